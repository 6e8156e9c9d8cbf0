"""One-parameter exponential families: those in which the sum of the observations is sufficient."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats.distributions import rv_frozen

from mixlib import broadcast, checks
from mixlib.family.base import Family, Size
from mixlib.family.expectation import mean_over_sums
from mixlib.numerics import Floats, Real, plain

DEPTH = 42  # a chance of exp(-DEPTH) is lost in the rounding of a sum
# The ends of the likely sums are sought on a log scale, from 1 to MAX_REACH standard errors away.
MAX_REACH, BISECTIONS = 1e4, 11
MAX_OBSERVATION = 1e100  # in size, so that squares and sums do not overflow
RESOLUTION = 2e-9  # the narrowest likelihood that floats resolve, as a share of theta
RESOLVED = "small enough that the standard error is above 2e-9 of it, or n smaller"
MASS_TOLERANCE = 1e-9  # on the total probability of the likely sums
THETA_RANGE = 1e-140, 1e90  # the sizes of theta over which integrals can be taken


class ExponentialFamily(Family):
    """A one-parameter family for which the sum S of the observations is sufficient.

    Given the abstract methods below, `Mixture` serves it under any prior.
    """

    sample_space = (-math.inf, math.inf)  # the ends of one observation's range

    def check_data(self, values: object) -> Floats:
        data, (low, high) = super().check_data(values), self.sample_space
        if self.discrete:
            return checks.whole_numbers(data, "data", low, min(high, checks.MAX_SAMPLE_SIZE))
        checks.require(data >= low, data, "data", f"at least {low:g} for {self!r}")
        checks.require(data <= high, data, "data", f"at most {high:g} for {self!r}")
        checks.require(abs(data) <= MAX_OBSERVATION, data, "data", "at most 1e100 in size")
        return data

    def check_total(self, total: ArrayLike, n: Floats) -> Floats:
        sums = checks.numbers(total, "total")
        checks.common_shape(total=sums.shape, n=n.shape)
        if self.discrete:
            checks.whole_numbers(sums, "total", 0, math.inf)
        low, high = (np.where(n > 0, end, 0) * n for end in self.sample_space)
        checks.require((low <= sums) & (sums <= high), sums, "total", "a sum of n observations")
        return sums

    def sufficient(self, values: Floats, counts: Floats) -> tuple[float, float]:
        """Return the sum and the size of a sample that holds each value `counts` times."""
        return float(values @ counts), float(counts.sum())

    def mean(self, theta: Real) -> Any:
        """Return the mean of one observation."""
        return theta

    def estimate(self, total: Real, n: Real) -> Any:
        """Return the maximum-likelihood estimate from n observations that sum to `total`."""
        return total / n

    @abstractmethod
    def variance(self, theta: Real) -> Real:
        """Return the variance of one observation."""

    @abstractmethod
    def flatten(self, theta: Real) -> Floats:
        """Return the coordinate u in which the Fisher information is 1."""

    @abstractmethod
    def unflatten(self, u: Real) -> Floats:
        """Return the theta whose flat coordinate is u, stopping at the ends of the space."""

    @abstractmethod
    def log_ratio(self, total: Real, n: Real, other: Real, theta: Real) -> Floats:
        """Return the log likelihood ratio of `other` to `theta`; below -1e200 stands for -inf.

        It is linear in `total` and `n`, which may be any numbers. It may overflow to -inf as
        `other` nears an end of the space, but not to NaN.
        """

    @abstractmethod
    def log_sum_density(self, total: Real, theta: Real, n: Real) -> Floats:
        """Return the log probability, or density, of S at `total`, without cancellation."""

    @abstractmethod
    def sum_law(self, theta: Real, n: Real) -> rv_frozen:
        """Return the law of S for n >= 1, as a frozen scipy distribution."""

    def log_density(self, x: Floats, theta: Floats) -> Floats:
        return self.log_sum_density(x, theta, 1.0)

    def sample(self, theta: Floats, size: Size, rng: np.random.Generator) -> Floats:
        return np.asarray(self.sum_law(theta, 1).rvs(size, random_state=rng), float)

    def sum_range(self, theta: Real, n: Real, depth: Real = DEPTH) -> tuple[Floats, Floats]:
        """Return the least and the greatest likely value of S, for arrays of theta and n.

        By Chernoff's bound S falls on either side of them with probability below exp(-depth).
        """
        ends = self._sum_at(theta, n, self._reach(theta, n, depth))
        ends = np.where(self.is_interior(theta), ends, n * self.mean(theta))
        least, greatest = ends.min(axis=0), ends.max(axis=0)
        return (np.floor(least), np.ceil(greatest)) if self.discrete else (least, greatest)

    def _sum_at(self, theta: Real, n: Real, errors: Floats) -> Floats:
        """Return the sum whose estimate lies this many standard errors from theta."""
        estimates = self.unflatten(self.flatten(theta) + errors / np.sqrt(n))
        with np.errstate(over="ignore"):
            return n * self.mean(np.where(errors == 0, theta, estimates))

    def _reach(self, theta: Real, n: Real, depth: Real) -> Floats:
        """Return the standard errors, down and then up, at which Chernoff's exponent is `depth`."""
        far = np.multiply.outer([-1, 1], np.full(np.broadcast(theta, n, depth).shape, MAX_REACH))
        for step in MAX_REACH**0.5 ** np.arange(1, BISECTIONS + 1):
            with np.errstate(over="ignore", invalid="ignore"):
                estimates = self.unflatten(self.flatten(theta) + far / step / np.sqrt(n))
                exponent = self.log_ratio(n * self.mean(estimates), n, estimates, theta)
            far = np.where(exponent >= depth, far / step, far)
        return far

    def sum_cuts(self, theta: float, n: float, depth: float = DEPTH, step: float = 3.8) -> Floats:
        """Return values of S, `step` standard deviations apart, that span its law.

        They cover `sum_range`. For counts they are whole, and the last is one more than the
        largest count to keep.
        """
        if not self.is_interior(theta):
            return n * self.mean(theta) + np.array([0.0, 1.0])
        below, above = np.ceil(abs(self._reach(theta, n, depth)) / step)
        totals = np.sort(self._sum_at(theta, n, step * np.arange(-below, above + 1)))
        if self.discrete:
            totals[-1] = math.ceil(totals[-1]) + 1
        return np.unique(np.floor(totals) if self.discrete else totals)

    def expect(self, f: Callable[[Floats], ArrayLike], theta: ArrayLike, n: ArrayLike) -> Real:
        """Return the mean of f(S), S being the sum of n observations drawn at theta.

        Counts are summed one by one, as far out as their probabilities are above 1e-300. A
        continuous S is integrated to a relative 1e-10 of the mean of ``abs(f)``; f may jump,
        and its numpy arithmetic is followed, to find an interval or a peak that a grid would miss.

        Parameters
        ----------
        f : callable
            Takes an array of sums and returns one value for each.
        theta, n : array_like
            The true parameter and whole sample sizes, broadcast together.

        Examples
        --------
        >>> from mixlib import Bernoulli
        >>> print(f"{Bernoulli().expect(lambda heads: heads >= 9, 0.5, 10) * 1024:.6f}")
        11.000000
        """
        thetas, sizes = broadcast.check_cases(self, theta, n)
        shape, (thetas, sizes) = broadcast.to_rows(self, sizes, theta=thetas)
        if not self.discrete:
            require_resolved(self, thetas, np.maximum(sizes, 1), "theta")
        means = [mean_over_sums(self, f, *case) for case in zip(thetas, sizes, strict=True)]
        return plain(np.reshape(means, shape))


def require_resolved(family: ExponentialFamily, theta: Real, n: Real, name: str) -> None:
    """Raise if the likelihood near theta is too narrow for floats to integrate over."""
    least, most = THETA_RANGE
    checks.require(np.abs(theta) < most, theta, name, "below 1e90 in size")
    if not family.contains(0):
        checks.require(np.abs(theta) > least, theta, name, "above 1e-140 in size")
    flat, reach = family.flatten(theta), 2 / np.sqrt(n)
    width = (family.unflatten(flat + reach) - family.unflatten(flat - reach)) / 4
    checks.require(width >= RESOLUTION * np.abs(theta), theta, name, RESOLVED)


def require_whole(family: ExponentialFamily, mass: Floats, rounding: Real) -> None:
    """Raise unless the likely sums were found to have all the probability, but for `rounding`."""
    name = f"the total of {family!r}'s log_sum_density, over the sums that floats can hold,"
    checks.require(abs(mass - 1) < MASS_TOLERANCE + rounding, mass, name, "1")
