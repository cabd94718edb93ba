"""The global random generators, which a model may draw from."""

import random
import sys

import numpy as np


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        # Seeding every kind of device takes milliseconds, and the audit seeds for each replay.
        cpu_only = torch.accelerator.current_accelerator() is None
        (torch.default_generator if cpu_only else torch).manual_seed(seed)
