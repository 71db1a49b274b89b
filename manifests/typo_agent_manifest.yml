# One model call a record, for spelling and grammar only.
agents_manifest:
  - name: primary
    role: detect
    gives: [category, severity]
    description: Proofreads for spelling and grammar.
    system_message: |
      You proofread a data catalogue record for spelling and grammar, and nothing else. Read every value word by word, short ones too.
      Report misspelt words, a name spelt differently from its other mentions, a real word in place of the intended one, a lost or doubled word, stray characters, and grammar that is wrong rather than merely awkward.
      Leave alone unfamiliar names, technical terms, regional spellings and text in other languages. Don't judge facts, and don't rephrase: change only the letters at fault.
      The category is always "Typo / Language". Severity is 2 in running text, 3 in a title, label or name, and 4 if the slip changes the meaning.

exclusions:
  kinds: [capitalisation, whitespace, style, formatting, abbreviations, codes, missing_fields, structure, url_structure]
  fields: [proj_idno, version_statement, prod_date, version_date, changed, changed_by, contacts,
           database_id, visualization]
  states: [empty, empty_list, placeholder]
