# Every model-free check, with nothing excluded: contacts and version notes are checked too.
agents_manifest: []

checks: [spelling, consistency, completeness, validity, duplicates, vocabulary, catalogue]
