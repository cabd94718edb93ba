import os

from wqbench.fingerprint.watch import files_read


def test_a_use_of_the_environment_survives_a_watch_that_another_thread_ends(monkeypatch):
    monkeypatch.setenv("RIVER", "Rhine")
    with files_read():  # as if the other thread had got this far, and then had to wait
        read, write, names = os.environ.__getitem__, os.environ.__setitem__, os.environ.__iter__
    assert read("RIVER") == "Rhine"
    write("RIVER", "Meuse")
    assert os.environ["RIVER"] == "Meuse"
    assert "RIVER" in names()
