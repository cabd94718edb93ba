name: Install wqbench
description: Make .venv, with pip's downloads cached between runs.

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.11"
        cache: pip
        cache-dependency-path: constraints.txt
    - run: make install
      shell: bash
