name: testberth
description: Run tests with testberth, keep its history between jobs, and upload its report. testberth must be on the PATH.
inputs:
  arguments:
    description: What follows the word testberth, such as `--test-dir build -j8`. Quotes work; nothing is expanded.
  deadline:
    description: Some minutes under the job's timeout-minutes, such as 55m. It counts from the job's first `testberth step`.
  name:
    description: For the cache and the report. Give each job of a matrix its own.
    default: ${{ github.job }}
runs:
  using: composite
  steps:
    # A cache entry cannot be changed, so each run saves under a new key, and the newest is restored.
    # A history that is in the checkout stands, since shards must all read the same one.
    - uses: actions/cache/restore@v4
      id: cache
      if: hashFiles('testberth.history') == ''
      with:
        path: testberth.history
        key: testberth/${{ inputs.name }}/${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: testberth/${{ inputs.name }}/
    - shell: bash
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        DEADLINE: ${{ inputs.deadline }}
      run: |
        export TESTBERTH_HISTORY=$PWD/testberth.history TESTBERTH_OUTPUT_HTML=$PWD/testberth-report.html
        [[ -z $DEADLINE ]] || export TESTBERTH_DEADLINE=$DEADLINE
        xargs -r printf '%s\0' <<<"$ARGUMENTS" >"$RUNNER_TEMP/testberth-words"
        mapfile -d '' words <"$RUNNER_TEMP/testberth-words"
        exec testberth "${words[@]}"
    - uses: actions/cache/save@v4
      if: always() && steps.cache.outcome == 'success'
      with:
        path: testberth.history
        key: testberth/${{ inputs.name }}/${{ github.run_id }}-${{ github.run_attempt }}
    - uses: actions/upload-artifact@v4
      if: always()
      with:
        name: testberth-${{ inputs.name }}
        path: testberth-report.html
        overwrite: true
