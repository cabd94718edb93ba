"""wqbench's own forecasters."""

from wqbench import Spec

SPECS = [
    Spec(
        "gh-mdn-plus",
        f"{__name__}.model:GhMdnPlus",
        "An adaptive linear baseline with a gated mixture of its errors, for all targets at once",
    ),
    Spec(
        "blend",
        f"{__name__}.blend:Blend",
        "gh-mdn-plus, xgboost and ar-garch, weighted by their losses so far",
    ),
]
