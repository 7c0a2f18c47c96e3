# Copy this into .gitlab-ci.yml, and fill in REDUCTA_URL.
change-risk:
  image: python:3.13
  variables:
    # Reducta's git address. It stands here, since a fork does not get the project's variables.
    REDUCTA_URL: https://HOST/OWNER/reducta.git@TAG
    REDUCTA_GATE: warn # With `error`, a change of the review level `high` fails the job.
    GIT_DEPTH: "0" # the whole history
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      variables:
        STORE_POLICY: pull
    # A run on the default branch saves the store, so that a request reads only the newer commits.
    # It also gives the empty Code Quality report that GitLab compares a request's with.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables:
        STORE_POLICY: pull-push
  cache:
    key: reducta
    paths: [.reducta]
    policy: $STORE_POLICY
    unprotect: true # or else a merge request gets a cache of its own
    when: always
  before_script:
    - pip install --quiet "reducta @ git+$REDUCTA_URL"
  script:
    - |
      if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
        git fetch --quiet --unshallow origin
      fi
      if [ -z "$CI_MERGE_REQUEST_IID" ]; then
        set -- --set base=HEAD --label main
      elif [ -n "$CI_MERGE_REQUEST_TARGET_BRANCH_SHA" ]; then
        # Merged results, or a train: the checkout is the request on top of this commit.
        set -- --set "base=$CI_MERGE_REQUEST_TARGET_BRANCH_SHA"
      elif [ "$CI_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
        git fetch --quiet origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
        set -- --set "base=$(git rev-parse FETCH_HEAD)"
      else
        # In a fork, origin lacks the target branch or has an old copy of it.
        set -- --set "base=$CI_MERGE_REQUEST_DIFF_BASE_SHA"
      fi
      status=0
      reducta run std:change-risk --set "gate=$REDUCTA_GATE" "$@" --out reducta-out/report.json ||
        status=$?
      if [ "$status" -gt 1 ]; then exit "$status"; fi
      for ending in codequality.json xml html; do
        reducta show reducta-out/report.json --out "reducta-out/report.$ending" > /dev/null
      done
      reducta prune --keep 10 > /dev/null
      exit "$status"
  artifacts:
    when: always
    expose_as: Reducta report
    paths: [reducta-out/report.html]
    reports:
      codequality: reducta-out/report.codequality.json
      junit: reducta-out/report.xml
