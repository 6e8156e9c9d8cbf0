"""Jensen's gap by Taylor's series in the central moments, for a variable with a large mean z.

The series splits into orders of 1/z. So a remainder can skip the orders that the theorem accounts
for, instead of subtracting them.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from mixlib.numerics import Floats

ORDERS = 10
LARGE = 300.0  # the z from which the first omitted order is below rounding error


class Series(NamedTuple):
    """Which law, binomial or Gamma, and which gap: that of log Gamma, or z times that of log."""

    binomial: bool
    log_gamma: bool

    def part(self, skip: int, z: Floats, variance: Floats, p: Floats) -> Floats:
        """Return the orders after the first `skip`; for a small z, minus those first orders."""
        series = _coefficients(*self).reshape(-1, ORDERS)
        by_p = np.vander(p, ORDERS, increasing=True) @ series.T
        spread = np.vander(variance / z, ORDERS + 1, increasing=True)
        orders = np.einsum("rji,ri->rj", by_p.reshape(len(z), ORDERS, -1), spread)
        orders *= np.vander(1 / z, ORDERS, increasing=True)
        return np.where(z >= LARGE, orders[:, skip:].sum(axis=1), -orders[:, :skip].sum(axis=1))


@cache
def _coefficients(binomial: bool, log_gamma: bool) -> Floats:
    """Return c such that the gap is the sum of c[j, i, l] z^-j (variance/z)^i p^l.

    The gap of log is multiplied by z, so that it starts at variance/2z as that of log Gamma does.
    """
    moments, series = _moments(binomial), np.zeros((ORDERS, ORDERS + 1, ORDERS))
    bernoulli = special.bernoulli(ORDERS) * (-1.0) ** np.arange(ORDERS + 1)
    for k in range(2, len(moments)):
        # The k-th derivative of log is one power of 1/z; that of log Gamma is a series of them.
        for r in range(ORDERS if log_gamma else 1):
            factor = special.poch(k, r - 1) / math.factorial(r) if log_gamma else 1
            for i in range(max(1, k + r - ORDERS), k // 2 + 1):
                term = (-1) ** k / k * bernoulli[r] * factor * moments[k, i, :ORDERS]
                series[k - 1 + r - i, i] += term
    return series


# A central moment is a polynomial in the variance and in p. These arrays hold its coefficients,
# by degree of the moment, power of the variance and power of p, so rolling an axis multiplies.
def _moments(binomial: bool) -> Floats:
    """Return the central moments of a binomial count, or of a Gamma variable of unit scale."""
    size = 2 * ORDERS + 1
    moments = np.zeros((size, ORDERS + 1, size))
    moments[0, 0, 0] = 1
    for k in range(2, size):
        times_variance, times_p = np.roll(moments, 1, axis=1), np.roll(moments, 1, axis=2)
        if binomial:
            for i in range(k - 1):
                moments[k] += math.comb(k - 1, i) * (times_variance[i] - times_p[i + 1])
        else:
            moments[k] = (k - 1) * (moments[k - 1] + times_variance[k - 2])
    return moments
