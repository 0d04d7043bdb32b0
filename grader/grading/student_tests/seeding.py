"""Random numbers that nobody has seeded are made the same in every run, so that a grade repeats."""

import os
import random
from typing import Any


def repeat(seed: int) -> None:
    """Seed `random`, `random.Random()`, `numpy.random.default_rng()`, `secrets` and `uuid.uuid4`."""
    source, set_seed = random.Random(seed), random.Random.seed

    def seeded(generator: random.Random, a: Any = None, version: int = 2) -> None:
        set_seed(generator, source.getrandbits(64) if a is None else a, version)

    random.Random.seed = seeded  # type: ignore[method-assign,assignment]
    vars(random)["seed"] = vars(random)["_inst"].seed
    vars(os)["urandom"] = vars(random)["_urandom"] = source.randbytes
    random.seed()
