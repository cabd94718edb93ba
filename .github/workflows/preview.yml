name: Leaderboard preview

# This runs a contributor's code, so it gets no secret and no right to write.
on:
  pull_request:
    paths: ["harness/**", "plugins/**", "leaderboards/config.yaml", "pyproject.toml"]

permissions:
  contents: read

concurrency:
  group: preview-${{ github.ref }}
  cancel-in-progress: true

jobs:
  preview:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - name: Run the quick protocol
        run: >-
          .venv/bin/wqbench leaderboards --only synthetic,potability --protocol quick
          --out runs/preview --runs runs/whole
      - name: Put the leaderboards in the job summary
        if: ${{ !cancelled() }}
        # A summary cannot show files, so the figures' lines are left out.
        run: grep --no-filename --invert-match '^!\[' runs/preview/*/leaderboard.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: runs/whole
          retention-days: 14
