# No model takes part: only the checks run.
agents_manifest: []

checks: [spelling, consistency]

exclusions:
  kinds: [capitalisation, whitespace, style, formatting, abbreviations, codes, missing_fields, structure, url_structure]
  fields: [idno, proj_idno, version_statement, prod_date, version_date, changed, changed_by, contacts,
           topics, tags, database_id, visualization, uri]
  states: [empty, empty_list, placeholder]
