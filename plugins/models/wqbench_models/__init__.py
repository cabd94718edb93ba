"""The built-in models. Each family lists its own, without importing them."""

from wqbench import Spec, hookimpl
from wqbench_models import baselines, bayes_cnn, classifiers, gh_mdn, plus, rivals


@hookimpl
def wqbench_models() -> list[Spec]:
    families = (baselines, gh_mdn, rivals, bayes_cnn, plus, classifiers)
    return [spec for family in families for spec in family.SPECS]
