name: Verify a pull request's evidence
description: Passes if an allowed signer has shared evidence for the commit that meets the base's policy.
inputs:
  release:
    description: The URL of the slipway release to install. Leave it out if slipway is on PATH.
    default: ""
  base:
    description: The commit whose policy applies. By default, the branch that the pull request is to be merged into.
    default: refs/remotes/origin/${{ github.base_ref }}
  commit:
    description: The commit to verify. By default, the pull request's head, and not its merge with the base.
    default: ${{ github.event.pull_request.head.sha }}
runs:
  using: composite
  steps:
    - if: inputs.release != ''
      shell: bash
      # Outside the checkout, where nothing of the pull request's can pass for a file of the release.
      working-directory: ${{ runner.temp }}
      env:
        RELEASE: ${{ inputs.release }}
      run: |
        curl -fsSL "$RELEASE/install.sh" | sh -s -- --from "$RELEASE" --prefix "$RUNNER_TEMP/slipway"
        echo "$RUNNER_TEMP/slipway/bin" >> "$GITHUB_PATH"
    - shell: bash
      env:
        BASE: ${{ inputs.base }}
        COMMIT: ${{ inputs.commit }}
      run: |
        # A refused ref still gives a report, and must not hold up every pull request. A failed transfer gives none.
        report=$(slipway fetch --json) || [ -n "$report" ]
        slipway verify --base "$BASE" --commit "$COMMIT"
