# Copy to reviewfleet.yml in this folder, and restart the workers. See docs/configuration.md.
models:
  default: {provider: openai, model: gpt-4o}
