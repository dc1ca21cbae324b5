# A job for merge requests. Include this file, and set OMS_SOURCE and OMS_COMMIT to the copy of OMS that you trust.
oms-verify:
  image: node:22
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - oms=$(mktemp -d)
    - git clone -q "$OMS_SOURCE" "$oms"
    - (cd "$oms" && git checkout -q --detach "$OMS_COMMIT" && npm ci --ignore-scripts --include=dev && npm run -s build)
    - accepted=$(echo "$CI_MERGE_REQUEST_LABELS" | tr , '\n' | sed -n 's/^oms-accept:\([0-9a-f]\{16\}\)$/--accept=\1/p')
    # A job's container allows no sandbox inside it. The first variable is set only in a pipeline for merged results.
    - >-
      node "$oms/dist/oms-verify.js" HEAD --no-sandbox $accepted
      --base "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
      --report oms-report.html --format gitlab >oms-code-quality.json
  artifacts:
    when: always
    paths: [oms-report.html]
    reports:
      codequality: oms-code-quality.json
