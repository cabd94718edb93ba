"""Calling vl-convert in a process of its own.

Its JavaScript engine aborts the whole process where it cannot reserve its memory, as under the
`ulimit -v` that clusters set.
"""

import subprocess
import sys

from wqbench.core.errors import ChartError

PATIENCE = 300
"""Seconds. A chart takes about one."""
PROGRAM = """
import sys, vl_convert
spec = sys.stdin.buffer.read().decode()
made = vl_convert.vegalite_to_svg(spec) if spec else vl_convert.javascript_bundle()
sys.stdout.buffer.write(made.encode())
"""


def svg_of(spec: str) -> str:
    """Draw a Vega-Lite chart, given as JSON."""
    return _convert(spec)


def bundle_script() -> str:
    """Vega-Lite as one script for a page."""
    return _convert("")


def _convert(spec: str) -> str:
    command = [sys.executable, "-P", "-c", PROGRAM]
    try:
        finished = subprocess.run(
            command, input=spec.encode(), capture_output=True, timeout=PATIENCE, check=True
        )
    except (subprocess.SubprocessError, OSError) as error:
        raise ChartError(
            "No chart could be drawn, because vl-convert failed. It does where `ulimit -v` limits "
            "memory: lift that limit, or use another machine."
        ) from error
    return finished.stdout.decode()
