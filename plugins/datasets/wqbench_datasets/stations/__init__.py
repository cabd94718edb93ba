"""Real stations: any logger file, the public datasets, and the GH-MDN paper's private ones."""

from wqbench import Spec

SPECS = [
    Spec(name, f"{__name__}.{path}", summary)
    for name, path, summary in (
        ("file", "file:StationFile", "Your own logger file or folder: --dataset PATH"),
        ("synthetic-paper", "public:SyntheticPaper", "The GH-MDN authors' synthetic river"),
        ("st-louis", "public:StLouis", "Four years of a Minnesota river, with flow (USGS)"),
        ("apalachicola", "public:Apalachicola", "Two years of a Florida bay, with rain (NERRS)"),
        ("vub", "private:Vub", "The GH-MDN paper's Belgian station, from your own copy"),
        ("kenya", "private:Kenya", "The GH-MDN paper's Kenyan station, from your own copy"),
    )
]
