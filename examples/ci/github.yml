# Copy this to .github/workflows/reducta.yml. In place of OWNER/reducta@TAG, name the repository
# that holds Reducta, and a tag or a commit of it.
name: Reducta

on:
  pull_request:
  merge_group:
  # A run on the default branch saves the store, so that a request reads only the newer commits.
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write # for the comment

jobs:
  change-risk:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: OWNER/reducta@TAG
        with:
          gate: warn # With `error`, a change of the review level `high` fails the job.
