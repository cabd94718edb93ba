name: Leaderboards

on:
  schedule:
    - cron: "17 3 1 * *"
  workflow_dispatch:
    inputs:
      only:
        description: Boards to make, such as synthetic,potability. Empty means all.
        type: string
        default: ""

permissions:
  contents: read

concurrency: leaderboards

jobs:
  make:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - name: Make the boards
        # A board that fails turns this job red and stays as it was. The others are still proposed.
        run: .venv/bin/wqbench leaderboards --only "$ONLY" --runs runs
        env:
          ONLY: ${{ inputs.only }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: leaderboards
          path: leaderboards
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: runs

  # Only this job may write, and it runs none of the project's code.
  propose:
    needs: make
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - run: rm -r leaderboards
      - uses: actions/download-artifact@v4
        with:
          name: leaderboards
          path: leaderboards
      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: update-leaderboards
        run: |
          git add --all leaderboards
          if git diff --cached --quiet; then exit 0; fi
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git commit --message "Update the leaderboards" --message "Made from $GITHUB_SHA."
          git push --force origin "HEAD:refs/heads/$BRANCH"
          body="Made from $GITHUB_SHA. The [run]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID) has the full reports, and names any board that failed."
          open=$(gh pr list --head "$BRANCH" --json number,isCrossRepository --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if [ -n "$open" ]; then
            gh pr edit "$open" --body "$body"
          else
            gh pr create --base "$GITHUB_REF_NAME" --head "$BRANCH" --title "Update the leaderboards" --body "$body"
          fi
