"""Priors that are all atoms."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from mixlib import checks, labels
from mixlib.numerics import EPS, Floats, Real, plain
from mixlib.numerics.density import Density
from mixlib.prior import Prior

MAX_ATOMS = 10**7
OVERSHOOT = 1e-12  # by which rounding may carry a sum of weights past 1


class DiscretePrior(Prior):
    """A prior with all its mass on finitely many points.

    Parameters
    ----------
    atoms : array_like
        Up to ten million points. Repeats are merged, and the rest sorted.
    weights : array_like, optional
        Their probabilities, which sum to 1. Equal by default. A mapping or a pandas Series is
        read by its labels, which are the atoms, unless `atoms` is a Series with the same index.

    Examples
    --------
    >>> from mixlib import DiscretePrior
    >>> DiscretePrior([0.25, 0.75], [0.5, 0.5]).mean()
    0.5
    """

    def __init__(self, atoms: ArrayLike, weights: ArrayLike | None = None) -> None:
        points = np.atleast_1d(checks.numbers(atoms, "atoms"))
        if points.ndim > 1 or not 0 < len(points) <= MAX_ATOMS:
            raise ValueError(f"atoms must be a list of 1 to {MAX_ATOMS:,} numbers")
        masses = np.full(len(points), 1 / len(points))
        if weights is not None:
            masses = checks.weights(_in_order(weights, atoms, points))
        if masses.shape != points.shape:
            raise ValueError(f"weights must have one entry for each of the {len(points)} atoms")
        super().__init__((), points, special.xlogy(1, masses))

    @classmethod
    def from_log_weights(cls, atoms: Floats, log_weights: Floats) -> "DiscretePrior":
        """Return the prior with these normalised log weights, however small they are."""
        prior = cls.__new__(cls)
        Prior.__init__(prior, (), atoms, log_weights)
        return prior

    @classmethod
    def countable(
        cls, atom: Callable[[Floats], ArrayLike], weight: Callable[[Floats], ArrayLike], terms: int
    ) -> "DiscretePrior":
        """Return the first `terms` atoms of a countable prior, their weights scaled to sum to 1.

        `atom` and `weight` take the array 1, 2, 3, ..., and the whole series of weights must sum
        to 1. The mass left out is `tail`; `truncation_error` bounds its effect.

        Examples
        --------
        >>> from mixlib import DiscretePrior
        >>> prior = DiscretePrior.countable(lambda k: 1 / (k + 1), lambda k: 0.5**k, 30)
        >>> print(f"{prior.tail:.1e} {prior.truncation_error(1 / 3):.1e}")
        9.3e-10 3.7e-09
        """
        if not (callable(atom) and callable(weight)):
            raise ValueError("atom and weight must be functions of the index 1, 2, 3, ...")
        index = np.arange(1.0, checks.whole_number(terms, "terms", 1, MAX_ATOMS) + 1)
        masses = checks.numbers(weight(index), "weight")
        kept = math.fsum(masses.ravel().data)
        valid = 0 < kept <= 1 + OVERSHOOT
        checks.require(valid, kept, "the sum of weight", "positive and at most 1")
        prior = cls(atom(index), masses / kept)
        prior.log_tail_odds = math.log(max(1 - kept, EPS) / kept)
        return prior

    @property
    def tail(self) -> float:
        """The mass that `countable` left out; for a posterior or a blend, a bound on it."""
        return float(special.expit(self.log_tail_odds))

    def truncation_error(self, theta: ArrayLike) -> Real:
        r"""Return a bound, for every n, on how far truncation moves the redundancy at an atom.

        With tail mass t, the whole prior's mixture is at least 1 - t times the truncated one,
        so its redundancy is larger by at most :math:`-\log(1 - t)`, at any theta. At a kept atom
        of original weight w, Jensen's inequality makes it smaller by at most
        :math:`\log(1 + t/w)`. Elsewhere an atom left out may matter without limit: that gives inf.
        """
        logs = self.logpmf(theta)
        if self.log_tail_odds == -math.inf:
            return plain(np.zeros(np.shape(logs)))
        return plain(np.logaddexp(0, self.log_tail_odds - logs))


def _in_order(weights: ArrayLike, atoms: ArrayLike, points: Floats) -> ArrayLike:
    """Pair two pandas columns row by row, and otherwise read labelled weights by their atoms."""
    if hasattr(atoms, "iloc") and hasattr(weights, "iloc"):
        labels.same_rows(atoms=atoms, weights=weights)
        return np.asarray(weights)
    if not hasattr(weights, "keys"):
        return weights
    places = np.array_equal(np.sort(points), np.arange(len(points)))  # like pandas' default index
    return labels.by_label(weights, points.astype(int if places else float).tolist(), "weights")


def assemble(
    pieces: Sequence[tuple[float, Density]], atoms: Floats, logs: Floats, log_tail_odds: float
) -> Prior:
    """Return the prior with these densities and atoms: a `DiscretePrior` if it has no density."""
    prior = Prior(pieces, atoms, logs)
    if not prior.pieces:
        prior = DiscretePrior.from_log_weights(prior.atoms, prior.log_weights)
    prior.log_tail_odds = log_tail_odds
    return prior
