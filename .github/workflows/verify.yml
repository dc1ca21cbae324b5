name: Verify

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]

permissions:
  contents: read

jobs:
  oms-verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Take the verifier from the target branch, so that a change does not judge itself
        run: git restore --worktree --source "origin/$GITHUB_BASE_REF" .
      - uses: ./.github/actions/verify
