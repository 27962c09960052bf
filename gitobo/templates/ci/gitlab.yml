# Holds each merge request to the target branch's .oboe.toml. In .gitlab-ci.yml, add:
#
#   include:
#     - local: .gitlab/oboe.yml
#
#   workflow:
#     rules:
#       - if: $CI_PIPELINE_SOURCE == "merge_request_event"
#       - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
#         when: never
#       - when: always
#
# These rules run your own jobs in the merge request's pipeline too. That is the pipeline which decides
# whether it can be merged. If you have workflow rules already, they must let merge_request_event through.
#
# The jobs' stage must be one of yours. Not .pre or .post: GitLab runs no pipeline that has only those.
#
# Put both files, .oboe.toml and the signers file under CODEOWNERS: a merge request runs its own copy of them.

oboe check:
  stage: "test"
  image: python:3.12
  needs: []
  inherit:
    default: false
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # Where pip gets gitobo: a wheel's URL, or git+https://HOST/gitobo.git@TAG. It is not on PyPI.
    GITOBO_SOURCE: ""
    # The https URL of the state. By default it is `[sync] url` in the target's .oboe.toml, or else the project.
    # If it is another private project, put a token that can read it in the variable OBOE_STATE_TOKEN.
    STATE_URL: ""
    # A new clone with all its history and no files: the merge request's commits are only read.
    GIT_STRATEGY: clone
    GIT_DEPTH: "0"
    GIT_CHECKOUT: "false"
  before_script:
    - python -I -m pip install "${GITOBO_SOURCE:?Set GITOBO_SOURCE in .gitlab/oboe.yml.}"
  script:
    - |
      upstream="$CI_REPOSITORY_URL" fork=
      if [ "$CI_PROJECT_ID" != "$CI_MERGE_REQUEST_PROJECT_ID" ]; then upstream="$CI_MERGE_REQUEST_PROJECT_URL.git"; fi
      if [ "$CI_MERGE_REQUEST_SOURCE_PROJECT_ID" != "$CI_MERGE_REQUEST_PROJECT_ID" ]; then fork="$CI_MERGE_REQUEST_SOURCE_PROJECT_URL.git"; fi
      base="refs/remotes/target/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
      range="$base..${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
      git fetch --no-tags "$upstream" "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:$base"
      git checkout --quiet --force --detach "$base"
      proposed=$(python3 -I -c 'import tomllib; print(tomllib.loads(open(".oboe.toml", encoding="utf-8-sig").read())["sync"]["url"])' 2>/dev/null || true)
      url=${STATE_URL:-${proposed:-$upstream}}
      git remote add state "$url"
      if [ -n "${OBOE_STATE_TOKEN-}" ]; then
        # The empty value drops the header that the runner may have set for the whole host.
        export GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0="http.$url.extraheader" GIT_CONFIG_VALUE_0=
        GIT_CONFIG_VALUE_1="Authorization: Basic $(printf 'x-access-token:%s' "$OBOE_STATE_TOKEN" | base64 -w0)"
        export GIT_CONFIG_KEY_1="$GIT_CONFIG_KEY_0" GIT_CONFIG_VALUE_1
      fi
      git oboe sync --fetch-only --remote state
      git oboe report "$range" ${fork:+--from "$fork"} -o oboe-report.html
      git oboe report "$range" ${fork:+--from "$fork"} -o oboe-report.md
      git oboe check "$range" ${fork:+--from "$fork"}
  artifacts:
    when: always
    expose_as: oboe report
    paths: [oboe-report.html, oboe-report.md]

# A job's own token cannot write notes. This one runs only where OBOE_COMMENT_TOKEN is set: a project
# access token with the Reporter role and the api scope. It has no clone, and so none of the request's code.
oboe comment:
  stage: "test"
  image: python:3.12
  needs: [oboe check]
  inherit:
    default: false
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $OBOE_COMMENT_TOKEN
      when: always
  variables:
    GIT_STRATEGY: none
  script:
    - |
      python -I - <<'END'
      import itertools, json, os, pathlib, urllib.request

      env, mark, report = os.environ, "<!-- gitobo report -->", pathlib.Path("oboe-report.md")
      notes = f"projects/{env['CI_MERGE_REQUEST_PROJECT_ID']}/merge_requests/{env['CI_MERGE_REQUEST_IID']}/notes"

      def api(method, path, **fields):
          headers = {"PRIVATE-TOKEN": env["OBOE_COMMENT_TOKEN"], "Content-Type": "application/json"}
          data = json.dumps(fields).encode() if fields else None
          request = urllib.request.Request(f"{env['CI_API_V4_URL']}/{path}", data, headers, method=method)
          with urllib.request.urlopen(request, timeout=60) as reply:
              return json.load(reply)

      text = report.read_text(encoding="utf-8") if report.exists() else "gitobo could not write a report.\n"
      body = f"{mark}\n{text}\n[Full report]({env['CI_PIPELINE_URL']}) for {env['CI_COMMIT_SHA']}\n"
      me = api("GET", "user")["id"]
      pages = itertools.takewhile(bool, (api("GET", f"{notes}?per_page=100&page={n}") for n in itertools.count(1)))
      ours = [note for page in pages for note in page if note["author"]["id"] == me and note["body"].startswith(mark)]
      api(*(("PUT", f"{notes}/{ours[0]['id']}") if ours else ("POST", notes)), body=body)
      END
