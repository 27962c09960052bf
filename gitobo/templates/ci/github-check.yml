# Holds each pull request to the base branch's .oboe.toml. Make "oboe check" a required check, and put
# this file, .oboe.toml and the signers file under CODEOWNERS: a pull request runs its own copy of this file.
name: oboe

on:
  pull_request:
    types: [opened, reopened, synchronize, edited] # "edited" covers a change of base branch
  merge_group:

permissions:
  contents: read

env:
  # Where pip gets gitobo: a wheel's URL, or git+https://HOST/gitobo.git@TAG. It is not on PyPI.
  GITOBO_SOURCE: ""
  # The https URL of the state. By default it is `[sync] url` in the base's .oboe.toml, or else this repository.
  # If it is another private repository, put a token that can read it in the secret OBOE_STATE_TOKEN.
  STATE_URL: ""

jobs:
  check:
    name: oboe check
    runs-on: ubuntu-latest
    timeout-minutes: 10
    env:
      # A merge queue's event has no pull request. Its commits hold every change that is ahead in the queue.
      BASE: ${{ github.event.merge_group.base_ref || github.event.pull_request.base.ref }}
      HEAD: ${{ github.event.merge_group.head_sha || github.event.pull_request.head.sha }}
      HEAD_REF: ${{ github.event.merge_group.head_ref || format('refs/pull/{0}/head', github.event.pull_request.number) }}
      FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository && github.event.pull_request.head.repo.clone_url || '' }}
    steps:
      - name: Install gitobo
        run: pipx install "${GITOBO_SOURCE:?Set GITOBO_SOURCE in this workflow.}"

      # The base, not the pull request: its commits are only read, and never checked out.
      - uses: actions/checkout@v7
        with:
          ref: ${{ env.BASE }}
          fetch-depth: 0

      - name: Fetch the commits
        run: git fetch --no-tags origin "$HEAD_REF"

      - name: Fetch the state
        env:
          OBOE_STATE_TOKEN: ${{ secrets.OBOE_STATE_TOKEN }}
        run: |
          proposed=$(python3 -I -c 'import tomllib; print(tomllib.loads(open(".oboe.toml", encoding="utf-8-sig").read())["sync"]["url"])' 2>/dev/null || true)
          url=${STATE_URL:-${proposed:-$(git remote get-url origin)}}
          git remote add state "$url"
          if [ -n "$OBOE_STATE_TOKEN" ]; then
            # The empty value drops the header that the checkout has set for the whole host.
            export GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0="http.$url.extraheader" GIT_CONFIG_VALUE_0=
            GIT_CONFIG_VALUE_1="Authorization: Basic $(printf 'x-access-token:%s' "$OBOE_STATE_TOKEN" | base64 -w0)"
            export GIT_CONFIG_KEY_1="$GIT_CONFIG_KEY_0" GIT_CONFIG_VALUE_1
          fi
          git oboe sync --fetch-only --remote state

      - name: Write the report
        run: git oboe report "refs/remotes/origin/${BASE#refs/heads/}..$HEAD" ${FORK:+--from "$FORK"} -o "$RUNNER_TEMP/oboe-report.html"

      - uses: actions/upload-artifact@v5
        with:
          name: oboe-report
          path: ${{ runner.temp }}/oboe-report.html

      - name: Check
        run: git oboe check "refs/remotes/origin/${BASE#refs/heads/}..$HEAD" ${FORK:+--from "$FORK"}
