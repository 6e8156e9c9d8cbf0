"""What is left of exp, log and log Gamma once their leading terms are taken away.

Each function is defined by a subtraction that would lose every digit where the result is
small, so there it is summed from its own series instead.
"""

import math

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike
from scipy import special

from mixlib.numerics import Floats, Real

LOG_2PI = math.log(2 * math.pi)
LOG_2PIE = LOG_2PI + 1
HUGE = 1e280  # stands in for an infinite logarithm, so that 0 log 0 comes out as 0
SHORT_STEP = 1e-3  # as a share of its start: a difference over a shorter step loses its digits
# Where the series below are right to rounding error.
NEAR, ATANH_WITHIN, STIRLING_FROM = 0.5, 0.2, 10
_ATANH_SERIES = [2 / j for j in range(3, 27, 2)]
_BERNOULLI_NUMBERS = [1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510]
_STIRLING_SERIES = [b / (2 * j * (2 * j - 1)) for j, b in enumerate(_BERNOULLI_NUMBERS, 1)]
_DIGAMMA_SERIES = [b / (2 * j) for j, b in enumerate(_BERNOULLI_NUMBERS, 1)]


def exp_tail(x: ArrayLike) -> Floats:
    """Return exp(x) - 1 - x."""
    near = np.clip(x, -NEAR, NEAR)
    return np.where(x == near, near**2 / 2 * special.hyp1f1(1, 3, near), np.expm1(x) - x)


def log_tail(x: ArrayLike) -> Floats:
    """Return log(1 + x) - x, for x >= -1."""
    x = np.asarray(x, float)
    y = x / (2 + x)  # log(1 + x) is 2 atanh y
    tail = y * y * polyval(y * y, _ATANH_SERIES)
    with np.errstate(divide="ignore"):
        return np.where(abs(y) < ATANH_WITHIN, y * (tail - x), np.log1p(x) - x)


def log_tail3(x: ArrayLike) -> Floats:
    """Return log(1 + x) - x + x^2/2, for x > -1."""
    near, plain = np.clip(x, -NEAR, NEAR), np.log1p(x) - x + np.square(x) / 2
    return np.where(x == near, near**3 / 3 * special.hyp2f1(1, 3, 4, -near), plain)


def stirling_error(z: ArrayLike) -> Floats:
    """Return log Gamma(z) - (z - 1/2) log z + z - log(2 pi)/2, for z > 0."""
    z = np.asarray(z, float)
    small = z < STIRLING_FROM
    inverse = 1 / np.where(small, z + STIRLING_FROM, z)
    error = np.asarray(inverse * polyval(inverse * inverse, _STIRLING_SERIES))
    if small.any():  # come down by the recurrence of the Gamma function
        steps = z[small][:, None] + np.arange(STIRLING_FROM)
        error[small] += ((steps + 0.5) * np.log1p(1 / steps) - 1).sum(axis=1)
    return error


def log_peak(a: Real) -> Floats:
    """Return a log a - a - log Gamma(a): the log density of log X at its mode, X being Gamma(a)."""
    return (np.log(a) - LOG_2PI) / 2 - stirling_error(a)


def log_gamma_density(a: Real, x: Real) -> Floats:
    """Return the log density of log X at X = x, for X ~ Gamma(a).

    scipy's formula loses nine digits at a shape of a million.
    """
    return log_peak(a) - deviance(a, x)


def digamma_error(z: ArrayLike) -> Floats:
    """Return log z - 1/(2z) - digamma(z), for z > 0."""
    z = np.asarray(z, float)
    square = np.maximum(z, STIRLING_FROM) ** -2.0
    series = square * polyval(square, _DIGAMMA_SERIES)
    return np.where(z < STIRLING_FROM, np.log(z) - 0.5 / z - special.digamma(z), series)


@np.errstate(all="ignore")
def deviance(x: ArrayLike, mu: ArrayLike, gap: ArrayLike | None = None) -> Floats:
    """Return x log(x/mu) - x + mu, the divergence of Poisson(x) from Poisson(mu).

    Pass `gap` where mu - x is known better than that subtraction would give it.
    """
    x, mu = np.asarray(x, float), np.asarray(mu, float)
    gap = mu - x if gap is None else np.asarray(gap, float)
    y = gap / (2 * x + gap)
    square = y * y
    series = y * (gap - x * square * polyval(square, _ATANH_SERIES[:9]))  # as in `log_tail`
    return np.where(abs(gap) < x / 4, series, special.rel_entr(x, mu) + gap)


def log_quotient(top: Real, bottom: Real, gap: Real) -> Floats:
    """Return log(top/bottom) given gap = top - bottom, with 0/0 as 1 and HUGE for infinity."""
    with np.errstate(all="ignore"):
        near = np.abs(gap) < bottom / 2
        logs = np.where(near, np.log1p(np.divide(gap, bottom)), np.log(top) - np.log(bottom))
    return np.where(gap == 0, 0, np.clip(logs, -HUGE, HUGE))


def log_poisson(count: ArrayLike, mu: ArrayLike, gap: ArrayLike | None = None) -> Floats:
    """Return the log probability of `count` under Poisson(mu). `gap` is as for `deviance`."""
    count = np.asarray(count, float)
    positive = np.where(count > 0, count, 1)
    scale = (LOG_2PI + np.log(positive)) / 2 + stirling_error(positive)
    return -deviance(count, mu, gap) - np.where(count > 0, scale, 0)


def deviance_tail(x: ArrayLike, mu: ArrayLike, gap: ArrayLike) -> Floats:
    """Return deviance(x, mu) less its leading term gap^2/(2x), for x > 0 and gap = mu - x."""
    x, gap = np.asarray(x, float), np.asarray(gap, float)
    near = abs(gap) < x / 2
    series = -x * log_tail3(np.where(near, gap / x, 0))
    return np.where(near, series, deviance(x, mu, gap) - gap * gap / (2 * x))


def stirling_tail(z: ArrayLike) -> Floats:
    """Return stirling_error(z) less its leading term 1/(12z)."""
    z = np.asarray(z, float)
    series = z**-3 * polyval(z**-2, _STIRLING_SERIES[1:])
    return np.where(z < STIRLING_FROM, stirling_error(z) - 1 / (12 * z), series)


def log_rising_error(a: ArrayLike, s: ArrayLike) -> Floats:
    """Return z log z - a log a - s - log(Gamma(z)/Gamma(a)), where z = a + s.

    This is what is left of the log of a rising factorial, once the deviances have taken its bulk.
    """
    a, s = np.asarray(a, float), np.asarray(s, float)
    fall = stirling_error(a) - stirling_error(a + s)
    if (short := (s > 0) & (s < SHORT_STEP * a) & (a < STIRLING_FROM)).any():
        # Integrate the slope by Gauss's two-point rule, since that subtraction lost its digits.
        slopes = [digamma_error(a + s * (0.5 + side / math.sqrt(12))) for side in (-1, 1)]
        fall = np.where(short, s * (slopes[0] + slopes[1]) / 2, fall)
    return np.log1p(s / a) / 2 + fall


def gamma_entropy(a: Real) -> Floats:
    """Return the entropy of Gamma(a): log Gamma(a) - (a - 1) digamma(a) + a."""
    return (LOG_2PIE + np.log(a)) / 2 - gamma_normality_gap(a)


def gamma_normality_gap(a: Real) -> Floats:
    """Return the divergence of Gamma(a) from the normal law with its mean and variance."""
    return 0.5 / a - stirling_error(a) - (a - 1) * digamma_error(a)
