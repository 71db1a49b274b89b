# Copy to reviewfleet.yml in this folder, and restart the workers. See docs/reference/configuration.md.
models:
  default: {provider: openai, model: gpt-4o}

# An MCP server's tools need the mcp extra, and a policy that allows them. See docs/reference/teams.md.
# mcp_servers:
#   owners: {command: python, args: [owners_server.py], env: [OWNERS_TOKEN], tools: [find_owner]}
# policy:
#   rules:
#     - {effect: allow, tool: [find_owner, read_field, find_text, lookup_code, spellcheck, "transfer_to_*"]}
