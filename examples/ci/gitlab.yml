# Copy this into .gitlab-ci.yml, and set the CI/CD variable REDUCTA_URL to the git address of
# Reducta, with @TAG or @COMMIT at its end.
release-risk:
  image: python:3.13
  variables:
    GIT_DEPTH: "0" # every commit and tag
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      variables:
        STORE_POLICY: pull
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables:
        STORE_POLICY: pull-push
  # The store holds the reports of the default branch, which `previous(auc, label: "main")` reads.
  cache:
    key: reducta
    paths: [.reducta]
    policy: $STORE_POLICY
    unprotect: true # or else a merge request gets a cache of its own
    when: always
  before_script:
    - python -m pip install "reducta @ git+${REDUCTA_URL:?set this CI/CD variable}"
    - git fetch --tags origin
  script:
    - |
      BASE="${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}"
      if [ -n "$BASE" ]; then set -- --set "base=$BASE"; else set -- --label main; fi
      status=0
      reducta run std:release-risk --set repo=. "$@" || status=$?
      # After a fault there is no new report, and `latest` would be one from the cache.
      if [ "$status" -gt 1 ]; then exit "$status"; fi
      reducta show latest --format sarif --out reducta-out/report.sarif
      reducta show latest --format junit --out reducta-out/report.xml
      reducta show latest --format markdown --out reducta-out/report.md
      exit "$status"
  artifacts:
    when: always
    expose_as: Reducta report
    paths: [reducta-out/]
    reports:
      junit: reducta-out/report.xml
