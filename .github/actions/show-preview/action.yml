name: Show a preview
description: Put the boards of runs/preview in the job summary, and keep the reports of runs/whole.

inputs:
  name:
    description: What was previewed.
    required: true

runs:
  using: composite
  steps:
    # A summary cannot show files, so the figures' lines are left out.
    - run: grep --no-filename --invert-match '^!\[' runs/preview/*/leaderboard.md >> "$GITHUB_STEP_SUMMARY"
      shell: bash
    - uses: actions/upload-artifact@v6
      with:
        name: report.${{ inputs.name }}
        path: runs/whole
        overwrite: true
        retention-days: 14
