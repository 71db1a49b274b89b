# The policy of a worker whose configuration has none. It applies on top of the manifest:
# an agent can only ever call the tools, and hand off to the agents, that its entry lists.
default: deny
max_calls: 100
rules:
  - {name: built-in tools, effect: allow, tool: [read_field, find_text, lookup_code, spellcheck]}
  - {name: catalogue look-ups, effect: allow, tool: [catalogue_values, catalogue_siblings, catalogue_word], max_calls: 12}
  - {name: declared handoffs, effect: allow, tool: "transfer_to_*"}
