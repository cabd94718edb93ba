"""The built-in models. Each family lists its own, without importing them."""

from wqbench import Spec, hookimpl
from wqbench_models import (
    baselines,
    bayes_cnn,
    classifiers,
    gh_mdn,
    gh_mdn_plus,
    gh_mdn_pretrained,
    neural_baselines,
)


@hookimpl
def wqbench_models() -> list[Spec]:
    families = (
        baselines,
        gh_mdn,
        neural_baselines,
        bayes_cnn,
        gh_mdn_plus,
        gh_mdn_pretrained,
        classifiers,
    )
    return [spec for family in families for spec in family.SPECS]
