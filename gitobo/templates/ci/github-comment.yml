# Keeps one comment with the report on each pull request, a fork's too. GitHub runs this file from the
# default branch. It runs none of the pull request's code and trusts none of its artifacts: it writes the
# report anew.
name: oboe comment

on:
  workflow_run:
    workflows: [oboe]
    types: [completed]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: oboe-${{ github.event.workflow_run.head_repository.full_name }}-${{ github.event.workflow_run.head_branch }}

env:
  # Keep these two as they are in oboe.yml.
  GITOBO_SOURCE: ""
  STATE_URL: ""

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    env:
      HEAD: ${{ github.event.workflow_run.head_sha }}
      FORK: ${{ github.event.workflow_run.head_repository.full_name != github.repository && format('{0}/{1}.git', github.server_url, github.event.workflow_run.head_repository.full_name) || '' }}
    steps:
      - name: Install gitobo
        run: pipx install "${GITOBO_SOURCE:?Set GITOBO_SOURCE in this workflow.}"

      - uses: actions/checkout@v7
        with:
          fetch-depth: 0

      # The event names no pull request when it comes from a fork.
      - name: Find the pull requests
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: ${{ github.event.workflow_run.head_repository.owner.login }}:${{ github.event.workflow_run.head_branch }}
        run: |
          gh api --method GET "repos/$GITHUB_REPOSITORY/pulls" -f state=open -f "head=$BRANCH" \
            --jq '.[] | select(.head.sha == env.HEAD) | "\(.number) \(.base.ref)"' > "$RUNNER_TEMP/pulls"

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

      - name: Write the reports
        run: |
          mkdir -p "$RUNNER_TEMP/reports"
          while read -r number base <&3; do
            git fetch --no-tags origin "refs/pull/$number/head"
            for format in md html; do
              git oboe report "refs/remotes/origin/$base..$HEAD" ${FORK:+--from "$FORK"} \
                -o "$RUNNER_TEMP/reports/$number.$format"
            done
          done 3< "$RUNNER_TEMP/pulls"

      - id: upload
        uses: actions/upload-artifact@v5
        with:
          name: oboe-report
          path: ${{ runner.temp }}/reports/*.html
          if-no-files-found: ignore

      # Also after a failure, so that an old verdict is never left standing.
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          REPORT_URL: ${{ steps.upload.outputs.artifact-url }}
          MARK: <!-- gitobo report -->
        run: |
          run_url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          while read -r number _ <&3; do
            {
              echo "$MARK"
              cat "$RUNNER_TEMP/reports/$number.md" || echo "gitobo could not write a report."
              printf '\n[Full report](%s) for %s\n' "${REPORT_URL:-$run_url}" "$HEAD"
            } > "$RUNNER_TEMP/comment"
            ours=$(gh api --paginate "repos/$GITHUB_REPOSITORY/issues/$number/comments" \
              --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id')
            if [ -n "$ours" ]; then
              gh api --silent --method PATCH "repos/$GITHUB_REPOSITORY/issues/comments/${ours%%[!0-9]*}" -F "body=@$RUNNER_TEMP/comment"
            else
              gh api --silent --method POST "repos/$GITHUB_REPOSITORY/issues/$number/comments" -F "body=@$RUNNER_TEMP/comment"
            fi
          done 3< "$RUNNER_TEMP/pulls"
