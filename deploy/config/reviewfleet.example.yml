# Copy to reviewfleet.yml in this folder, and restart the workers. See docs/reference/configuration.md.
models:
  default: {provider: openai, model: gpt-4o}

# An MCP server's tools need the mcp extra, and a policy that allows them. See docs/reference/teams.md.
# mcp_servers:
#   owners: {command: python, args: [owners_server.py], env: [OWNERS_TOKEN], tools: [find_owner]}
# policy:
#   rules:
#     - {effect: allow, tool: [find_owner, read_field, find_text, lookup_code, spellcheck, "transfer_to_*"]}

# For the watcher. See docs/how-to/watch-a-catalogue.md.
# watch:
#   portal: {source: "ckan+https://data.example.org", schedule: "0 6 * * mon", notify_env: [TEAM_CHAT]}
