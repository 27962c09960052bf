# Holds each pull request to the base branch's .oboe.toml. Make "oboe check" a required check, and put
# this file, .oboe.toml and the signers file under CODEOWNERS: a pull request runs its own copy of this file.
name: oboe

on:
  pull_request:
    types: [opened, reopened, synchronize, edited] # "edited" covers a change of base branch

permissions:
  contents: read

env:
  # Where pip gets gitobo: a wheel's URL, or git+https://HOST/gitobo.git@TAG. It is not on PyPI.
  GITOBO_SOURCE: ""
  # Where `git oboe sync` publishes the state, if that is not this repository.
  STATE_URL: ""

jobs:
  check:
    name: oboe check
    runs-on: ubuntu-latest
    timeout-minutes: 10
    env:
      NUMBER: ${{ github.event.pull_request.number }}
      BASE: ${{ github.event.pull_request.base.ref }}
      HEAD: ${{ github.event.pull_request.head.sha }}
      FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository && github.event.pull_request.head.repo.clone_url || '' }}
    steps:
      - name: Install gitobo
        run: pipx install "${GITOBO_SOURCE:?Set GITOBO_SOURCE in this workflow.}"

      # The base, not the pull request: its commits are only read, and never checked out.
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.ref }}
          fetch-depth: 0

      - name: Fetch the pull request and the state
        run: |
          git fetch --no-tags origin "refs/pull/$NUMBER/head"
          git remote add state "${STATE_URL:-$(git remote get-url origin)}"
          git oboe sync --fetch-only --remote state

      - name: Write the report
        run: git oboe report "refs/remotes/origin/$BASE..$HEAD" ${FORK:+--from "$FORK"} -o "$RUNNER_TEMP/oboe-report.html"

      - uses: actions/upload-artifact@v5
        with:
          name: oboe-report
          path: ${{ runner.temp }}/oboe-report.html

      - name: Check
        run: git oboe check "refs/remotes/origin/$BASE..$HEAD" ${FORK:+--from "$FORK"}
