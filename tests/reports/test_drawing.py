"""Charts that two processes share."""

from wqbench.reports import drawing


def test_shared_charts_come_back_in_their_order(monkeypatch):
    echo = "import json, sys; json.dump(json.load(sys.stdin), sys.stdout)"
    monkeypatch.setattr(drawing, "PROGRAM", echo)
    monkeypatch.setattr(drawing, "default_slots", lambda: 2)
    specs = [f"chart {number}" for number in range(drawing.WORTH_SHARING + 1)]
    assert drawing.svgs_of(specs) == specs
