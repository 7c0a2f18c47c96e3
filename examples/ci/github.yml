# Copy this to .github/workflows/reducta.yml, and set the repository variable REDUCTA_URL to the
# git address of Reducta, with @TAG or @COMMIT at its end.
name: Reducta

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  release-risk:
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
      pull-requests: write
      security-events: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # every commit and tag
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      - name: Install Reducta
        env:
          REDUCTA_URL: ${{ vars.REDUCTA_URL }}
        run: python -m pip install "reducta @ git+${REDUCTA_URL:?set this repository variable}"

      # The store holds the reports of main, which `previous(auc, label: "main")` reads.
      - uses: actions/cache/restore@v4
        with:
          path: .reducta
          key: reducta-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: reducta-

      - name: Run
        id: run
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          if [ -n "$BASE" ]; then set -- --set "base=$BASE"; else set -- --label main; fi
          status=0
          reducta run std:release-risk --set repo=. "$@" || status=$?
          # After a fault there is no new report, and `latest` would be one from the cache.
          if [ "$status" -gt 1 ]; then exit "$status"; fi
          reducta show latest --format sarif --out reducta-out/report.sarif
          reducta show latest --format junit --out reducta-out/report.xml
          reducta show latest --format markdown --out reducta-out/report.md
          cat reducta-out/report.md >> "$GITHUB_STEP_SUMMARY"
          echo "reported=true" >> "$GITHUB_OUTPUT"
          exit "$status"

      - if: ${{ !cancelled() && steps.run.outputs.reported && github.event_name == 'push' }}
        uses: actions/cache/save@v4
        with:
          path: .reducta
          key: reducta-${{ github.run_id }}-${{ github.run_attempt }}

      - if: ${{ !cancelled() && steps.run.outputs.reported }}
        uses: actions/upload-artifact@v4
        with:
          name: reducta
          path: reducta-out

      - if: ${{ !cancelled() && steps.run.outputs.reported }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: reducta-out/report.sarif
          category: reducta

      # The token of a fork's pull request cannot comment.
      - name: Comment on the pull request
        if: >-
          !cancelled() && steps.run.outputs.reported &&
          github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file reducta-out/report.md --edit-last --create-if-none
