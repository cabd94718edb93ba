"""The statistical forecasters of Nixtla's statsforecast."""

import wqbench


@wqbench.hookimpl
def wqbench_models() -> list[wqbench.Spec]:
    return [
        wqbench.Spec(name, f"{__name__}.models:{cls}", summary, opt_in=True, api_version=1)
        for name, cls, summary in (
            ("statsforecast", "Statistical", "Any model of statsforecast, by name"),
            ("mstl", "Mstl", "statsforecast's MSTL: a seasonal cycle plus a smoothed trend"),
        )
    ]
