"""A run's figures as SVG files."""

from collections.abc import Collection
from pathlib import Path

from wqbench.reports.figures import Figures
from wqbench.reports.vega import image_spec, stored_svgs
from wqbench.results.own_files import write_own
from wqbench.results.run_folder import FIGURE_FILES


def write_images(
    drawn: Figures, folder: Path, only: Collection[str] = FIGURE_FILES.values()
) -> list[tuple[str, str]]:
    """Returns the file name and the caption of each."""
    named = {FIGURE_FILES[figure.title]: figure for figure in drawn.in_order}
    still = {name: figure.still(drawn.picked) for name, figure in named.items() if name in only}
    specs = {name: image_spec(drawing) for name, drawing in still.items() if drawing}
    images = stored_svgs(list(specs.values()))
    write_own({folder / name: image for name, image in zip(specs, images, strict=True)})
    return [(name, named[name].caption) for name in specs]
