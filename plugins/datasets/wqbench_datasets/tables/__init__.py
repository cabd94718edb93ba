"""Tables of labelled water samples."""

from wqbench import Spec

SPECS = [
    Spec(name, f"{__name__}.{path}", summary, task="classification")
    for name, path, summary in (
        ("file", "file:TableFile", "Your own table: --dataset PATH --label COLUMN"),
        ("potability", "potability:Potability", "Kaggle's water potability table of 3,276 samples"),
        (
            "synthetic-potability",
            "synthetic:SyntheticPotability",
            "Generated samples whose best possible score is known",
        ),
    )
]
