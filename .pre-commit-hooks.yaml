- id: reviewfleet
  name: reviewfleet check
  description: Find typos and inconsistencies in the metadata of a data catalogue.
  entry: reviewfleet check
  language: python
  # Most TOML in a repository is settings, so it is checked only where a project sets `files`.
  files: (?i)\.(json|jsonl|ndjson|jsonld|ya?ml|cff|csv|tsv|xlsx|xml|rdf|ttl|nt|md|markdown)(\.gz)?$
  exclude: (^|/)(\.|reviewfleet\.yml$)
  # One process gets the files together, and builds one index.
  require_serial: true
