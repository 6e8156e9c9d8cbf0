"""What every parametric family offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats.distributions import rv_frozen

from mixlib import broadcast, checks
from mixlib.labels import Labels, frequency_table, is_table, positions, repeats
from mixlib.numerics import Floats, Mask, Real, Size, plain

if TYPE_CHECKING:
    from mixlib.exact import Method


class Sample(NamedTuple):
    """Observations whose order does not matter: each of `values` was seen `counts` times."""

    values: Floats
    counts: Floats

    @property
    def n(self) -> float:
        """The number of observations."""
        return float(self.counts.sum())

    @property
    def total(self) -> float:
        """Their sum."""
        return float(self.values @ self.counts)


class Family(ABC):
    """A set of laws for the data, indexed by a parameter theta.

    A subclass sets the attributes below, and supplies `_fisher`, `_divergence`, `log_density` and
    `sample`, which take clean arrays. If its observations are not independent and alike, it also
    overrides `statistic` and `log_det_information`.
    """

    dimension = 1  # free parameters
    theta_shape: tuple[int, ...] = ()  # the trailing axes that one theta takes up
    space = (-math.inf, math.inf)  # the ends of the parameter space
    closed: bool | tuple[bool, bool] = False  # whether its finite ends belong to it, or which
    discrete = False  # whether observations are whole numbers
    labels: Labels = ()  # every possible observation, if they are finitely many
    max_n = checks.MAX_SAMPLE_SIZE
    cases_at_once: int | None = None  # handed to a method, if not as many as suit the cache
    marginals: Sequence["Family"] = ()  # with independent priors, a one-parameter family for each
    # (b, c), if 1/I(theta) = a + b theta + c theta^2, and theta is proportional to the mean or is
    # a rate of waiting.
    inverse_fisher_coefficients: tuple[float, float] | None = None

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return False
        return all(
            np.array_equal(value, getattr(other, name)) for name, value in vars(self).items()
        )

    def __hash__(self) -> int:
        return hash(type(self))

    def own_method(self, prior: object) -> "Method | None":
        """Return the family's own way to compute under this prior, such as a conjugate pair.

        None leaves it to `Mixture`, which integrates numerically.
        """
        return None

    def proper_jeffreys(self) -> rv_frozen | None:
        """Return Jeffreys' prior on the whole parameter space, if it is one of scipy's laws."""
        return None

    def minimax_regret(self, n: Floats) -> Floats:
        """Return the log of Shtarkov's sum, for n >= 1."""
        raise ValueError(f"family must be one whose minimax regret is known; got {self!r}")

    def check_theta(self, theta: ArrayLike, name: str = "theta") -> Floats:
        """Return `theta` as floats, or raise if it is outside the parameter space."""
        values = checks.numbers(theta, name)
        if not (inside := self.contains(values)).all():
            (low, high), (has_low, has_high) = self.space, self.contains(np.array(self.space))
            interval = f"{'[' if has_low else '('}{low:g}, {high:g}{']' if has_high else ')'}"
            checks.require(inside, values, name, f"in {interval} for {self!r}")
        return values

    def contains(self, theta: Real) -> Mask:
        """Return whether each value of a single parameter is in the parameter space."""
        low, high = np.where(np.isfinite(self.space) & self.closed, self.space, np.nan)
        return self.is_interior(theta) | (theta == low) | (theta == high)

    def check_data(self, values: object) -> Floats:
        """Return observations as floats (labels by their places), or raise if one is impossible."""
        return positions(values, self.labels) if self.labels else checks.numbers(values, "data")

    def check_total(self, total: ArrayLike, n: Floats) -> Floats:
        """Return a sufficient sum as floats, or raise if n observations cannot add up to it."""
        raise ValueError(f"total must be a sufficient sum, and {self!r} has none")

    def statistic(self, data: object = None, counts: object = None) -> Any:
        """Return what the likelihood needs of the data: here a `Sample`, which forgets the order.

        Arguments are as for `Mixture.log_marginal`. Any statistic has its size as `n`.
        """
        if is_table(data):
            raise ValueError("data must list observations, and this is a table: use counts=")
        if data is None and counts is None:
            raise ValueError("give data (the observations) or counts (a frequency table)")
        if data is None:
            values, times = self._tabulated(*frequency_table(counts))
        else:
            values = checks.column(self.check_data(data), "data")
            times = np.ones(len(values)) if counts is None else repeats(data, counts, len(values))
        checks.whole_number(times.sum(), "the number of observations", 0, self.max_n)
        return Sample(values[times > 0], times[times > 0])

    def _tabulated(self, keys: Labels | None, counts: Floats) -> Sample:
        """Return the sample in a frequency table. With no keys, entry j counts the j-th value."""
        keys, seen = keys or self.labels or range(len(counts)), np.flatnonzero(counts).tolist()
        if seen and seen[-1] >= len(keys):
            raise ValueError(f"counts must have at most {len(keys)} entries for {self!r}")
        try:
            return Sample(self.check_data([keys[i] for i in seen]), counts[seen])
        except ValueError as error:
            raise ValueError(f"counts must be of possible values only ({error})") from None

    def is_interior(self, theta: Any) -> Mask:
        """Return whether each theta is off the boundary of the parameter space."""
        return (theta > self.space[0]) & (theta < self.space[1])

    def fisher(self, theta: ArrayLike) -> Real:
        """Return the Fisher information of one observation: a matrix for several parameters.

        Examples
        --------
        >>> from mixlib import Bernoulli
        >>> Bernoulli().fisher([0.5, 0]).tolist()
        [4.0, inf]
        """
        with np.errstate(divide="ignore", over="ignore"):
            return plain(self._fisher(self.check_theta(theta)))

    def log_det_fisher(self, theta: Floats) -> Floats:
        """Return the log determinant of the Fisher information, at interior points.

        A family whose information overflows near an end of its space writes this in logs.
        """
        information = self._fisher(theta)
        return np.linalg.slogdet(information)[1] if self.theta_shape else np.log(information)

    def log_det_information(self, theta: Floats, n: Floats) -> Floats:
        """Return the log determinant of the Fisher information in n observations, here nI."""
        cases = theta.shape[: theta.ndim - len(self.theta_shape)]
        each = self.log_det_fisher(theta.reshape(-1, *self.theta_shape))
        return self.dimension * np.log(n) + each.reshape(cases)

    def divergence(self, theta: ArrayLike, other: ArrayLike) -> Real:
        r"""Return :math:`D(P_\theta \| P_{other})` for one observation, in nats.

        Examples
        --------
        >>> from mixlib import Bernoulli
        >>> Bernoulli().divergence(1, [1, 0.5, 0]).round(4).tolist()
        [0.0, 0.6931, inf]
        """
        first, second = self.check_theta(theta), self.check_theta(other, "other")
        broadcast.same_cases(self, theta=theta, other=other)
        checks.common_shape(theta=first.shape, other=second.shape)
        with np.errstate(over="ignore"):
            return plain(self._divergence(first, second) + 0.0)

    @abstractmethod
    def _fisher(self, theta: Floats) -> Floats: ...

    @abstractmethod
    def _divergence(self, theta: Floats, other: Floats) -> Floats: ...

    @abstractmethod
    def log_density(self, x: Floats, theta: Floats) -> Floats:
        """Return the log probability, or density, of each observation; x broadcasts with theta."""

    @abstractmethod
    def sample(self, theta: Floats, size: Size, rng: np.random.Generator) -> Floats:
        """Return an array of shape `size` of independent observations at one theta."""


def check_family(family: object) -> None:
    """Raise unless `family` is one: a common slip is the class without its brackets."""
    if not isinstance(family, Family):
        raise ValueError(f"family must be a family such as Bernoulli(); got {family!r:.60}")
