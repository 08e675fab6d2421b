# Checks each pull request against the project's contracts.
#
# To approve an amendment or a waiver in pull request 42, put the digest that this job prints in the repository
# variable UPHOLD_APPROVE_42, and run the job again. A later push that changes what needs approval has another digest.
name: Uphold

on:
  pull_request:
  merge_group:
  # Only to build Uphold: what a pull request caches is its own, and what the default branch caches is for all.
  push:
    branches: [main, master, trunk]

permissions:
  contents: read

jobs:
  uphold:
    # A push checks nothing, so it must not pass for the required check.
    name: ${{ github.event_name == 'push' && 'cache' || 'uphold' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # Before the checkout, so that nothing in the pull request can affect the build.
      - name: Choose the version of Uphold
        id: version
        env:
          SOURCE: ${{ vars.UPHOLD_SOURCE }}
          REF: ${{ vars.UPHOLD_REF || 'HEAD' }}
        run: |
          if [ -z "$SOURCE" ]; then
            echo "::error::Set the repository variable UPHOLD_SOURCE to the git URL of Uphold."
            exit 1
          fi
          git init --quiet "$RUNNER_TEMP/uphold-source"
          cd "$RUNNER_TEMP/uphold-source"
          git fetch --quiet --depth=1 "$SOURCE" "$REF"
          git checkout --quiet FETCH_HEAD
          echo "commit=$(git rev-parse HEAD)" >> "$GITHUB_OUTPUT"
          echo "$RUNNER_TEMP/uphold/bin" >> "$GITHUB_PATH"

      - id: cache
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/uphold
          key: uphold-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.commit }}

      - name: Build Uphold
        if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --root "$RUNNER_TEMP/uphold" --path "$RUNNER_TEMP/uphold-source/server/uphold"

      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/uphold
          key: ${{ steps.cache.outputs.cache-primary-key }}

      - if: github.event_name != 'push'
        uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false

      # A merge queue names the pull request only in its branch, as in gh-readonly-queue/main/pr-42-COMMIT.
      - name: Find the pull request
        id: pull
        env:
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          queued=${GITHUB_REF_NAME##*/pr-}
          echo "number=${NUMBER:-${queued%%-*}}" >> "$GITHUB_OUTPUT"

      # It also writes all findings to GITHUB_STEP_SUMMARY, since GitHub shows only ten annotations of each level.
      - name: Check the change
        if: github.event_name != 'push'
        env:
          QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
          DIGEST: ${{ vars[format('UPHOLD_APPROVE_{0}', steps.pull.outputs.number)] }}
        run: uphold check --base "${QUEUE_BASE:-origin/$GITHUB_BASE_REF}" --approve="$DIGEST" --format github
