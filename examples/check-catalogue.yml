# A GitHub Actions workflow. Copy it to .github/workflows/, and replace `catalogue` with your records' folder.
name: Check the catalogue

on:
  pull_request:
  push:
    branches: [main]

permissions:
  actions: read  # In a private repository, upload-sarif needs it to read its own run.
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # --changed-since needs the history.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # Set the repository variable REVIEWFLEET_SOURCE to reviewfleet's git URL, as git+https://…@REVISION.
      - run: pip install "$SOURCE"
        env:
          SOURCE: ${{ vars.REVIEWFLEET_SOURCE }}

      - name: Annotate the changed records
        if: github.event_name == 'pull_request'
        run: reviewfleet check catalogue --changed-since "origin/$GITHUB_BASE_REF" --format github

      - name: Check the whole catalogue
        if: github.event_name == 'push'
        # Status 1 means findings, which code scanning will show.
        run: reviewfleet check catalogue --format sarif > "$RUNNER_TEMP/reviewfleet.sarif" || [ $? -eq 1 ]
      - uses: github/codeql-action/upload-sarif@v4
        if: github.event_name == 'push'
        with:
          sarif_file: ${{ runner.temp }}/reviewfleet.sarif
