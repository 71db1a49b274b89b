# No model takes part: only the checks run.
agents_manifest: []

checks: [spelling, consistency, completeness, validity, duplicates, vocabulary, catalogue]

exclusions:
  kinds: [capitalisation, whitespace, style, formatting, abbreviations, codes, missing_fields, structure, url_structure]
  fields: [proj_idno, version_statement, prod_date, version_date, changed, changed_by, contacts,
           database_id, visualization]
  states: [empty, empty_list, placeholder]
