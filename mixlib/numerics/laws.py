"""Some of scipy's laws, mended where a large parameter spoils them.

scipy's incomplete gamma function is 4% out at shape 1e7, beyond 4.5 deviations below the mean.
Its incomplete beta function is not, so the gamma function is taken as the beta function's limit.
Its log densities subtract log Gamma functions, and lose a digit for each digit of the shape.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

from mixlib.numerics import TINY, Floats, Function, Mask
from mixlib.numerics.search import first_true
from mixlib.numerics.special import HUGE, gamma_entropy, log_gamma_density, log_poisson

VAST = 2.0**100  # a Beta's second shape, large enough to make it a Gamma
SMALL_SHAPE = 30  # below which scipy's log densities, which are faster, are right to 1e-13
LARGE_SHAPE = 1e5  # from which scipy's Gamma quantiles need mending
MAX_COUNTS = 2 * 10**7  # in one sum


def _below(shape: Floats, x: Floats) -> Floats:
    limit = special.betainc(shape, VAST, np.minimum(x / VAST, 1))
    return np.where(x > 1, limit, special.gammainc(shape, x))  # a tiny x / VAST would underflow


def _above(shape: Floats, x: Floats) -> Floats:
    limit = special.betaincc(shape, VAST, np.minimum(x / VAST, 1))
    return np.where(x > 1, limit, special.gammaincc(shape, x))


class WideCounts(stats.rv_discrete):
    """A law whose means run over all its likely counts, where scipy stops after a thousand."""

    def expect(
        self, func: Function | None = None, args: tuple = (), *more: Any, **named: Any
    ) -> float:
        """Return scipy's sum, with a first chunk that is long enough for a geometric tail."""
        mean, variance = self.stats(*args)
        bulk = min(12 * variance**0.5 + 50 * variance / (mean + TINY), self.support(*args)[1])
        if bulk > MAX_COUNTS:
            raise ValueError(f"the law must have at most {MAX_COUNTS:,} likely counts to sum")
        chunk = 32 + int(bulk)
        return super().expect(
            func, args, *more, **{"chunksize": chunk, "maxcount": 32 * chunk} | named
        )

    def _entropy(self, *shapes: float) -> float:
        return self.expect(lambda k: -np.maximum(self._logpmf(k, *shapes), -HUGE), shapes)


class _Poisson(WideCounts, type(stats.poisson)):  # type: ignore[misc]
    def _logpmf(self, k: Floats, mu: Floats) -> Floats:
        return log_poisson(k, mu)

    def _cdf(self, k: Floats, mu: Floats) -> Floats:
        return _above(np.floor(k) + 1, mu)

    def _sf(self, k: Floats, mu: Floats) -> Floats:
        return _below(np.floor(k) + 1, mu)

    def _ppf(self, q: Floats, mu: Floats) -> Floats:
        return _least_count(lambda k: self._cdf(k, mu) >= q, mu)

    def _isf(self, q: Floats, mu: Floats) -> Floats:
        return _least_count(lambda k: self._sf(k, mu) <= q, mu)


def _least_count(is_enough: Callable[[Floats], Mask], mu: Floats) -> Floats:
    """Search between counts so far from the mean mu that their tails underflow."""
    shape, mu = np.shape(mu), np.ravel(mu)
    reach = 40 * np.sqrt(mu) + 200
    low, high = np.floor(np.maximum(mu - reach, 0)), np.ceil(mu + reach)
    return first_true(lambda k: is_enough(k.T).T, low, high, whole=True).reshape(shape)


class _Gamma(type(stats.gamma)):  # type: ignore[misc]
    def _logpdf(self, x: Floats, a: Floats) -> Floats:
        plain = super()._logpdf(x, a)
        if np.all(a < SMALL_SHAPE):
            return plain
        with np.errstate(all="ignore"):
            logs = log_gamma_density(a, x) - np.log(x)
        return np.where(np.isfinite(logs), logs, plain)

    def _cdf(self, x: Floats, a: Floats) -> Floats:
        return _below(a, x)

    def _sf(self, x: Floats, a: Floats) -> Floats:
        return _above(a, x)

    def _ppf(self, q: Floats, a: Floats) -> Floats:
        x = special.gammaincinv(a, q)
        if np.max(a) > LARGE_SHAPE:
            for _ in range(4):  # Newton's method mends the lower tail
                below, density = _below(a, x), np.exp(log_poisson(a - 1, x))
                x = np.where(
                    (a > LARGE_SHAPE) & (q < 0.5), x - np.log(below / q) * below / density, x
                )
        return x

    def _isf(self, q: Floats, a: Floats) -> Floats:
        return np.where(q > 0.5, self._ppf(1 - q, a), super()._isf(q, a))


class _InverseGamma(type(stats.invgamma)):  # type: ignore[misc]
    def _logpdf(self, x: Floats, a: Floats) -> Floats:
        return log_gamma_density(a, 1 / x) - np.log(x)

    def _sf(self, x: Floats, a: Floats) -> Floats:
        return _below(a, 1 / x)

    def _isf(self, q: Floats, a: Floats) -> Floats:
        return 1 / gamma.ppf(q, a)


class _Beta(type(stats.beta)):  # type: ignore[misc]
    def _logpdf(self, x: Floats, a: Floats, b: Floats) -> Floats:
        plain = super()._logpdf(x, a, b)
        if np.all(a + b < SMALL_SHAPE):
            return plain
        # Two Gamma variables, given their sum.
        with np.errstate(all="ignore"):
            parts = log_gamma_density(a, (a + b) * x) + log_gamma_density(b, (a + b) * (1 - x))
            logs = parts - log_gamma_density(a + b, a + b) - np.log(x * (1 - x))
        return np.where(np.isfinite(logs), logs, plain)

    def _entropy(self, a: float, b: float) -> Floats:
        return gamma_entropy(a) + gamma_entropy(b) - gamma_entropy(a + b) - special.digamma(a + b)


class _Lomax(type(stats.lomax)):  # type: ignore[misc]
    def _stats(self, c: Floats) -> tuple[Floats, ...]:
        with np.errstate(divide="ignore"):
            return np.where(c > 1, 1 / (c - 1), np.inf), *super()._stats(c)[1:]

    def _isf(self, q: Floats, c: Floats) -> Floats:
        return np.expm1(-np.log(q) / c)


class _Laplace(type(stats.laplace)):  # type: ignore[misc]
    def _logpdf(self, x: Floats) -> Floats:
        return -abs(x) - np.log(2)  # scipy takes the log of a pdf that underflows


poisson, laplace = _Poisson(name="poisson"), _Laplace(name="laplace")
gamma, lomax = _Gamma(a=0.0, name="gamma"), _Lomax(a=0.0, name="lomax")
beta, invgamma = _Beta(a=0.0, b=1.0, name="beta"), _InverseGamma(a=0.0, name="invgamma")
