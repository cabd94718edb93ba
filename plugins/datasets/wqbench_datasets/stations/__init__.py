"""Stations read from files: any logger's, and those of the GH-MDN paper."""

from wqbench import Spec

SPECS = [
    Spec(name, f"{__name__}.{path}", summary)
    for name, path, summary in (
        ("file", "file:StationFile", "Your own logger file or folder: --dataset PATH"),
        ("synthetic-paper", "public:SyntheticPaper", "The GH-MDN authors' synthetic river"),
        ("vub", "private:Vub", "The GH-MDN paper's Belgian station, from your own copy"),
        ("kenya", "private:Kenya", "The GH-MDN paper's Kenyan station, from your own copy"),
    )
]
