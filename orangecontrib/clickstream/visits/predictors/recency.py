"""How fast to forget: the decay under which visitors' earlier visits best foretell their latest."""

import numpy as np
from numpy.typing import NDArray

from ..paths import Ints
from ..task import Factor

_PERIODS, _LATEST = 12, 3
_HALF_LIVES = np.array([np.inf, 6, 3, 1.5, 0.75])
"""In periods."""
_PULLS = (1, 3, 10, 30)
_MOST_VISITS = 100_000
_MOST_VISITORS = 5000


def recency_weights(visitor: Factor | None, outcome: Ints, classes: int) -> NDArray[np.float32]:
    """A weight for each training visit, oldest first, with 1 for the latest. Outcomes from `classes` on are ignored."""
    visits = len(outcome)
    if visitor is None:
        return np.ones(visits, np.float32)
    step = max(-(-visits // _MOST_VISITS), -(-visitor.size // _MOST_VISITORS))
    sampled = np.append(np.arange(visitor.size) % step == 0, False)
    rows = np.flatnonzero(sampled[visitor.train] & (outcome < classes))
    shape = (_PERIODS, -(-visitor.size // step), classes)
    cells = np.ravel_multi_index((rows * _PERIODS // visits, visitor.train[rows] // step, outcome[rows]), shape)
    counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(np.float32)
    past, latest = counts[:-_LATEST], counts[-_LATEST:].sum(axis=0)
    overall, returns = past.sum(axis=(0, 1)) / max(past.sum(), 1), latest.sum(axis=1)

    def errors(half_life: float) -> NDArray[np.float32]:
        """Each visitor's squared error, less a constant, under the best pull toward everyone's frequencies."""
        weighted = np.einsum("p,pvc->vc", (0.5 ** (np.arange(len(past))[::-1] / half_life)).astype(np.float32), past)
        mass = weighted.sum(axis=1, keepdims=True)
        guesses = ((weighted + pull * overall) / (mass + pull) for pull in _PULLS)
        return min(
            (np.einsum("vc,vc->v", guess, returns[:, None] * guess - 2 * latest) for guess in guesses), key=np.sum
        )

    tried = np.array([errors(half_life) for half_life in _HALF_LIVES])
    gains = tried[0] - tried
    # Forgetting must pay by more than chance.
    best = np.argmax(gains.sum(axis=1) - np.sqrt((gains**2).sum(axis=1)))
    return np.exp2(np.linspace(-_PERIODS / _HALF_LIVES[best], 0, visits, dtype=np.float32))
