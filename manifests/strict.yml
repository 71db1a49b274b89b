# Every model-free check, with nothing excluded: codes, URLs and placeholders are reported too.
agents_manifest: []

checks: [spelling, consistency, validity, catalogue]
