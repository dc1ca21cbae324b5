name: OMS verify
description: Judges a change by its base's own checks, with the existing tests sealed. It needs no secret and no model.

inputs:
  base:
    description: The commit or branch to judge against. By default it is the pull request's target, or what a push replaced.
    default: ""
  sandbox:
    description: Set it to false in a container or on macOS. The checks then run unconfined.
    default: "true"
  trust:
    description: Set it to true to grant what the base's .oms.json asks for, such as variables and ports.
    default: "false"
  require-proof:
    description: Set it to true to fail a change whose proof is incomplete.
    default: "false"
  cache:
    description: Set it to false to build and install afresh. Other jobs of a pull request can write to its caches.
    default: "true"
  artifact:
    description: The name under which the HTML report is uploaded. Each job of a run needs its own.
    default: oms-report

outputs:
  verdict:
    description: pass, fail, ask or error
    value: ${{ steps.verify.outputs.verdict }}

runs:
  using: composite
  steps:
    - id: keys
      name: Work out the cache keys
      shell: bash
      run: |
        if [ "$GITHUB_EVENT_NAME" = pull_request_target ]; then
          echo "::error::Use the pull_request event. Under pull_request_target, a change's code would run with your secrets."
          exit 1
        fi
        cd "$GITHUB_ACTION_PATH/../../.."
        source=$(find package.json package-lock.json .ci config docs skills src -type f -print0 | LC_ALL=C sort -z |
          xargs -0 git hash-object --no-filters | git hash-object --stdin)
        echo "build=oms-build-$RUNNER_OS-$RUNNER_ARCH-$source" >>"$GITHUB_OUTPUT"
        # OMS reuses an install only on the day when it was made.
        echo "installs=oms-installs-$RUNNER_OS-$RUNNER_ARCH-$GITHUB_JOB-$source-$(date -u +%F)-" >>"$GITHUB_OUTPUT"

    - id: built
      if: inputs.cache != 'false'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/oms
        key: ${{ steps.keys.outputs.build }}

    - id: build
      name: Build OMS
      if: steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: |
        mkdir -p "$RUNNER_TEMP/oms"
        cd "$GITHUB_ACTION_PATH/../../.."
        cp -R package.json package-lock.json tsconfig.json .ci .claude-plugin config docs skills src "$RUNNER_TEMP/oms"
        cd "$RUNNER_TEMP/oms"
        npm ci --ignore-scripts --include=dev --no-audit --no-fund
        npm run -s build
        npm prune --ignore-scripts --omit=dev --no-audit --no-fund

    # It is saved before any code of the change runs.
    - if: inputs.cache != 'false' && steps.built.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/oms
        key: ${{ steps.keys.outputs.build }}

    # Only a throw-away machine is changed. A runner of your own needs bubblewrap beforehand.
    - name: Install bubblewrap
      if: inputs.sandbox != 'false' && runner.os == 'Linux' && runner.environment == 'github-hosted' && !job.container.id
      shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install -y -qq bubblewrap slirp4netns
        sudo sysctl -e -w kernel.apparmor_restrict_unprivileged_userns=0

    - id: installs
      if: inputs.cache != 'false'
      uses: actions/cache/restore@v4
      with:
        path: ~/.oms/repos/*/verify/dependencies
        key: ${{ steps.keys.outputs.installs }}
        restore-keys: ${{ steps.keys.outputs.installs }}

    - id: verify
      name: Verify
      shell: bash
      env:
        BASE: ${{ inputs.base || (github.base_ref && format('origin/{0}', github.base_ref)) || github.event.merge_group.base_sha }}
        BEFORE: ${{ github.event.before }}
        LABELS: ${{ toJSON(github.event.pull_request.labels.*.name) }}
        SANDBOX: ${{ inputs.sandbox }}
        TRUST: ${{ inputs.trust }}
        REQUIRE_PROOF: ${{ inputs.require-proof }}
      run: |
        flags=(--format github --report "$RUNNER_TEMP/oms-report.html")
        # A new branch replaced nothing, and a forced push replaced a commit that is gone.
        if [ -z "$BASE" ] && git merge-base --is-ancestor "$BEFORE" HEAD 2>/dev/null; then BASE=$BEFORE; fi
        [ -z "$BASE" ] || flags+=("--base=$BASE")
        [ "$SANDBOX" != false ] || flags+=(--no-sandbox)
        [ "$TRUST" != true ] || flags+=(--trust)
        [ "$REQUIRE_PROOF" != true ] || flags+=(--require-proof)
        while IFS=':"' read -r _ _ id _; do flags+=(--accept "$id"); done < <(grep -oE '"oms-accept:[0-9a-f]{16}"' <<<"$LABELS")

        code=0
        OMS_IMAGE=${ImageVersion:+${ImageOS:-}-$ImageVersion} node "$RUNNER_TEMP/oms/dist/oms-verify.js" HEAD "${flags[@]}" || code=$?
        case $code in 0) verdict=pass ;; 1) verdict=fail ;; 3) verdict=ask ;; *) verdict=error ;; esac
        echo "verdict=$verdict" >>"$GITHUB_OUTPUT"
        shopt -s nullglob
        entries=(~/.oms/repos/*/verify/dependencies/*)
        [ ${#entries[@]} = 0 ] || echo "installs=$(echo "${entries[*]}" | git hash-object --stdin)" >>"$GITHUB_OUTPUT"
        exit "$code"

    - if: >-
        !cancelled() && inputs.cache != 'false' && steps.verify.outputs.installs &&
        steps.installs.outputs.cache-matched-key != format('{0}{1}', steps.keys.outputs.installs, steps.verify.outputs.installs)
      uses: actions/cache/save@v4
      with:
        path: ~/.oms/repos/*/verify/dependencies
        key: ${{ steps.keys.outputs.installs }}${{ steps.verify.outputs.installs }}

    - if: ${{ !cancelled() && steps.verify.outputs.verdict }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/oms-report.html
        if-no-files-found: ignore
        overwrite: true
