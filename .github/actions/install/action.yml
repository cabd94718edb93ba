name: Install wqbench
description: Make .venv, with the CPU build of torch.

# Nothing is cached between runs, since a job that runs an entry's code could write to the cache.
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.11"
    - run: make install
      shell: bash
