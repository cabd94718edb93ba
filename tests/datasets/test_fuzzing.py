import pytest

from datasets.fuzzing import Plugin, run_case
from wqbench import InputError
from wqbench.core.notation import parse
from wqbench.plugins.parameters import build


def test_damaged_input_gives_a_result_or_an_input_error():
    assert {run_case(seed) for seed in range(80)} == {"read", "refused"}


@pytest.mark.parametrize("value", ["2021-13-45", "!!bool x", "9" * 5000, "[" * 900 + "]" * 900])
def test_a_value_on_which_yaml_fails_is_refused_by_name(value):
    with pytest.raises(InputError, match="cannot take size="):
        build(Plugin, "net", {"size": value})


@pytest.mark.parametrize("text", ["net[size=[1,2]3]", "net[size=1]x[rate=2]"])
def test_stray_brackets_are_refused(text):
    with pytest.raises(InputError):
        parse(text).sweep()
