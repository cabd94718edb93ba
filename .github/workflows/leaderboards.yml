name: Leaderboards

on:
  schedule:
    - cron: "17 3 1 * *"
  push:
    branches: [main]
    paths: ["leaderboards/entries.yaml"]
  workflow_dispatch:
    inputs:
      only:
        description: Boards to make, such as synthetic,potability. Empty means all.
        type: string
        default: ""

permissions:
  contents: read

concurrency: leaderboards

# Each entry and each board has a job of its own, so that it fits into six hours and fails alone.
# Uploads overwrite, or else a job that is run again would hand on its first attempt's files.
jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      plan: ${{ steps.plan.outputs.plan }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - id: plan
        run: |
          plan=$(.venv/bin/wqbench leaderboards --only "$ONLY" --pending)
          echo "plan=$plan" >> "$GITHUB_OUTPUT"
        env:
          ONLY: ${{ inputs.only }}

  # Only this job runs outside code. It has no secret and no right to write.
  entry:
    needs: plan
    if: fromJSON(needs.plan.outputs.plan).entries[0]
    runs-on: ubuntu-latest
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.plan).entries }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0  # an entry may be pinned to a commit of this repository
      - uses: ./.github/actions/install
      - run: .venv/bin/wqbench leaderboards --only "$BOARD" --entry "$ENTRY"
        env:
          BOARD: ${{ matrix.board }}
          ENTRY: ${{ matrix.entry }}
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: entry.${{ matrix.board }}.${{ matrix.entry }}
          path: leaderboards/${{ matrix.board }}/entries/${{ matrix.entry }}
          overwrite: true

  board:
    needs: [plan, entry]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 350
    permissions:
      contents: read
      actions: read
    strategy:
      fail-fast: false
      matrix:
        board: ${{ fromJSON(needs.plan.outputs.plan).boards }}
    env:
      BOARD: ${{ matrix.board }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - name: Take each entry's scores, and nothing else that its job left
        env:
          GH_TOKEN: ${{ github.token }}
          PLAN: ${{ needs.plan.outputs.plan }}
        run: |
          for entry in $(jq --raw-output '.entries[] | select(.board == env.BOARD).entry' <<< "$PLAN"); do
            left="$RUNNER_TEMP/$entry" kept="leaderboards/$BOARD/entries/$entry"
            gh run download "$GITHUB_RUN_ID" --name "entry.$BOARD.$entry" --dir "$left" || continue
            rm -rf "$kept" && mkdir -p "$kept"
            for file in entry.json summary.json models.csv scores.csv folds.csv; do
              if [ -f "$left/$file" ]; then cp "$left/$file" "$kept"; fi
            done
          done
      - run: .venv/bin/wqbench leaderboards --only "$BOARD" --stored-entries --runs runs
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: board.${{ matrix.board }}
          path: leaderboards/${{ matrix.board }}
          overwrite: true
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: report.${{ matrix.board }}
          path: runs
          overwrite: true

  index:
    needs: [plan, board]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - name: Gather the boards. One that was not made stays as it was.
        env:
          GH_TOKEN: ${{ github.token }}
          PLAN: ${{ needs.plan.outputs.plan }}
        run: |
          for board in $(jq --raw-output '.boards[]' <<< "$PLAN"); do
            gh run download "$GITHUB_RUN_ID" --name "board.$board" --dir "$RUNNER_TEMP/$board" || continue
            rm -rf "leaderboards/$board" && mv "$RUNNER_TEMP/$board" leaderboards
          done
      - run: .venv/bin/wqbench leaderboards --index
      - uses: actions/upload-artifact@v6
        with:
          name: leaderboards
          path: leaderboards
          overwrite: true

  # Only this job may write, and it runs none of the project's code.
  propose:
    needs: index
    if: ${{ !cancelled() && needs.index.result == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - run: rm -r leaderboards
      - uses: actions/download-artifact@v7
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
