"""Amazon's pretrained Chronos forecasters, zero-shot."""

import wqbench


@wqbench.hookimpl
def wqbench_models() -> list[wqbench.Spec]:
    return [
        wqbench.Spec(name, f"{__name__}.models:{cls}", summary, opt_in=True, api_version=1)
        for name, cls, summary in (
            ("chronos-bolt", "ChronosBolt", "Pretrained Chronos-Bolt, one target at a time"),
            ("chronos-2", "Chronos2", "Pretrained Chronos-2, all variables together"),
        )
    ]
