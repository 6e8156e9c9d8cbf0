"""The law of the next observation under a posterior that has no closed form."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from mixlib import broadcast, checks
from mixlib.exact.quadrature.likelihoods import REACH
from mixlib.family import ExponentialFamily
from mixlib.numerics import Floats, Real, Size, plain
from mixlib.numerics.density import FAR
from mixlib.prior import Prior
from mixlib.prior.summaries import Summaries

STEPS = np.array([-REACH, 0, REACH])  # standard errors


class MassMethods:
    """scipy's names for the `_log_density` of a count."""

    _log_density: Callable[..., Real]

    def logpmf(self, x: ArrayLike) -> Real:
        """Return the log probability of x."""
        return self._log_density(x)

    def pmf(self, x: ArrayLike) -> Real:
        """Return the probability of x."""
        return plain(np.exp(self._log_density(x)))


class DensityMethods:
    """scipy's names for the `_log_density` of a measurement."""

    _log_density: Callable[..., Real]

    def logpdf(self, x: ArrayLike) -> Real:
        """Return the log density at x."""
        return self._log_density(x)

    def pdf(self, x: ArrayLike) -> Real:
        """Return the density at x."""
        return plain(np.exp(self._log_density(x)))


class Predictive(Summaries):
    """The family averaged over `posterior`, with the familiar methods of a scipy distribution."""

    probes = 1  # each value of the cdf is an integral of its own

    def __init__(
        self, family: ExponentialFamily, posterior: Prior, log_density: Callable[[Floats], Floats]
    ) -> None:
        self.family, self.posterior, self._formula = family, posterior, log_density

    def __repr__(self) -> str:
        return f"<predictive law for {self.family!r}>"

    def support(self) -> tuple[float, float]:
        """Return the ends of the sample space."""
        return self.family.sample_space

    def _log_density(self, x: ArrayLike) -> Real:
        points = checks.numbers(x, "x")
        low, high = self.support()
        possible = (low <= points) & (points <= high)
        if self.family.discrete:
            possible &= points == np.floor(points)
        logs = np.full(points.shape, -np.inf)
        if possible.any():
            logs[possible] = self._formula(points[possible])
        return broadcast.answer(logs, "x")

    def _average(self, method: str, x: ArrayLike) -> Real:
        def at(point: float) -> float:
            family, x = self.family, np.clip(point, *self.support()).clip(-FAR, FAR)
            with np.errstate(all="ignore"):  # the chance turns from 0 to 1 round x's estimate
                cuts = family.unflatten(family.flatten(family.estimate(x, 1)) + STEPS)
            return self.posterior.mean_of(
                lambda t: getattr(family.sum_law(t, 1), method)(point), "the chance", cuts
            )

        return plain(np.vectorize(at, otypes=[float])(checks.numbers(x, "x", False)).clip(0, 1))

    def cdf(self, x: ArrayLike) -> Real:
        """Return the probability of x or less."""
        return self._average("cdf", x)

    def sf(self, x: ArrayLike) -> Real:
        """Return the probability of more than x."""
        return self._average("sf", x)

    def mean(self) -> float:
        """Return the mean."""
        return self.posterior.mean_of(self.family.mean, "the mean")

    def var(self) -> float:
        """Return the variance: that within each law, plus that between their means."""
        centre, family = self.mean(), self.family
        return self.posterior.mean_of(
            lambda t: family.variance(t) + (family.mean(t) - centre) ** 2, "the variance"
        )

    def rvs(self, size: Size | None = None, random_state: object = None) -> Real:
        """Return independent draws, each at its own theta from the posterior."""
        rng = checks.generator(random_state)
        return self.family.sum_law(self.posterior.rvs(size, rng), 1).rvs(size, random_state=rng)


class CountPredictive(MassMethods, Predictive):
    """The law of the next count."""


class DensityPredictive(DensityMethods, Predictive):
    """The law of the next measurement."""
