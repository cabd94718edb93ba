"""Calling vl-convert in a process of its own.

Its JavaScript engine aborts the whole process where it cannot reserve its memory, as under the
`ulimit -v` that clusters set.
"""

import json
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from wqbench.core.errors import ChartError
from wqbench.execution.workers.resources import default_slots

PATIENCE = 300
"""Seconds. All the charts of a run take a few."""
WORTH_SHARING = 8
"""Charts from which two processes draw them. One takes as long to start as to draw a few."""
PROGRAM = """
import json, sys, vl_convert
specs = json.load(sys.stdin.buffer)
made = list(map(vl_convert.vegalite_to_svg, specs)) if specs else [vl_convert.javascript_bundle()]
json.dump(made, sys.stdout)
"""


def svgs_of(specs: Sequence[str]) -> list[str]:
    """Draw Vega-Lite charts, given as JSON."""
    if len(specs) < WORTH_SHARING or default_slots() == 1:
        return _convert(specs) if specs else []
    half = len(specs) // 2
    with ThreadPoolExecutor(2) as both:
        first, second = both.map(_convert, (specs[:half], specs[half:]))
    return first + second


def bundle_script() -> str:
    """Vega-Lite as one script for a page."""
    return _convert([])[0]


def _convert(specs: Sequence[str]) -> list[str]:
    command, given = [sys.executable, "-P", "-c", PROGRAM], json.dumps(specs).encode()
    try:
        finished = subprocess.run(
            command, input=given, capture_output=True, timeout=PATIENCE, check=True
        )
    except (subprocess.SubprocessError, OSError) as error:
        raise ChartError(
            "No chart could be drawn, because vl-convert failed. It does where `ulimit -v` limits "
            "memory: lift that limit, or use another machine."
        ) from error
    return json.loads(finished.stdout)
