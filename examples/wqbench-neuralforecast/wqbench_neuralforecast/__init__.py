"""The networks of Nixtla's neuralforecast."""

import wqbench


@wqbench.hookimpl
def wqbench_models() -> list[wqbench.Spec]:
    return [
        wqbench.Spec(name, f"{__name__}.models:{cls}", summary, opt_in=True, api_version=1)
        for name, cls, summary in (
            ("neuralforecast", "Network", "Any network of neuralforecast, by name"),
            ("nhits", "Nhits", "neuralforecast's NHITS, with the other variables as inputs"),
        )
    ]
