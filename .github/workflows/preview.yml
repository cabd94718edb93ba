name: Leaderboard preview

# This runs a contributor's code, so it gets no secret and no right to write.
on:
  pull_request:
    paths: ["harness/**", "plugins/**", "leaderboards/**", "pyproject.toml"]

permissions:
  contents: read

concurrency:
  group: preview-${{ github.ref }}
  cancel-in-progress: true

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      plan: ${{ steps.plan.outputs.plan }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 2
      - name: Refuse submitted scores
        if: github.event.pull_request.head.repo.full_name != github.repository
        run: |
          if git diff --name-only HEAD^ HEAD -- leaderboards ':!leaderboards/*.yaml' | grep .; then
            echo "::error::Scores are made by a workflow. Change only the YAML files in leaderboards/."
            exit 1
          fi
      - uses: ./.github/actions/install
      # An entry that has failed on main, and is unchanged, is no fault of this pull request.
      - id: plan
        run: |
          pending=$(.venv/bin/wqbench leaderboards --pending)
          plan=$(jq --compact-output 'del(.entries[] | select(.failed_before))' <<< "$pending")
          echo "plan=$plan" >> "$GITHUB_OUTPUT"

  built-ins:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/install
      - run: >-
          .venv/bin/wqbench leaderboards --only synthetic,potability --protocol quick
          --stored-entries --out runs/preview --runs runs/whole
      - uses: ./.github/actions/show-preview
        if: ${{ !cancelled() }}
        with:
          name: built-ins

  # Each new or changed entry is installed, put through `wqbench check`, and ranked under `quick`.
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
      - run: |
          preview=(.venv/bin/wqbench leaderboards --only "$BOARD" --protocol quick --out runs/preview)
          "${preview[@]}" --entry "$ENTRY"
          "${preview[@]}" --stored-entries --runs runs/whole
        env:
          BOARD: ${{ matrix.board }}
          ENTRY: ${{ matrix.entry }}
      - uses: ./.github/actions/show-preview
        if: ${{ !cancelled() }}
        with:
          name: ${{ matrix.board }}.${{ matrix.entry }}
