"""Jensen's gaps for a binomial, Poisson or Gamma variable plus a constant, whose mean is z.

A small z takes one integral of the variable's Laplace transform (`numerics/jensen.py`), and a
large z takes Taylor's series (`taylor.py`).

A count S has the given `mean`, and is binomial with the chances p and q = 1 - p, or Poisson, which
is the limit p = 0. The constant is its pseudo-count a.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from mixlib.broadcast import in_blocks
from mixlib.exact.conjugate.taylor import LARGE, Series
from mixlib.numerics import Floats, Mask, Real, jensen
from mixlib.numerics.special import exp_tail, log_tail

ROWS = 256  # integrals at a time, to bound the memory for their nodes
POISSON_CHANCE = 1e-100  # a binomial with this p is a Poisson, to rounding error
MAX_EXPONENT = 700  # exp overflows soon after
LEAST_SHIFT = 1e-18  # below it a Gamma variable's own transform ends the integral


def count_log_gamma_gap(mean: Floats, a: Floats, p: Floats, q: Floats, skip: int = 0) -> Floats:
    """Return E log Gamma(S + a) - log Gamma(z), less `skip` orders of its series.

    It is the integral over t > 0 of [E exp(-t(S + a)) - exp(-tz)] / [t (1 - exp(-t))].
    With s = variance/z, the series begins s/2 + (s (1 + 4p)/12 + s^2/4)/z.
    """
    z = mean + a
    integral = _where(z < LARGE, partial(_count_integral, jensen.log_gamma_gap), mean, a, p, q)
    return integral + _taylor(Series(binomial=True, log_gamma=True), skip, z, mean * q, p)


def count_log_gap(mean: Floats, a: Floats, p: Floats, q: Floats) -> Floats:
    """Return log z - E log(S + a)."""
    z = mean + a
    integral = _where(z < LARGE, partial(_count_integral, jensen.log_gap), mean, a, p, q)
    return integral + _taylor(Series(binomial=True, log_gamma=False), 0, z, mean * q, p) / z


def gamma_log_gap(n: Floats, shift: Floats, skip: int = 0) -> Floats:
    """Return z (log z - E log(Y + shift)), for Y ~ Gamma(n) and z = n + shift, less `skip` orders.

    With s = n/z, the series begins s/2 + (3s^2/4 - 2s/3)/z.
    """
    z = n + shift
    integral = _where(z < LARGE, partial(_gamma_integral, jensen.log_gap), n, shift)
    return z * integral + _taylor(Series(binomial=False, log_gamma=False), skip, z, n, 0)


def gamma_reciprocal_gap(n: Floats, shift: Floats) -> Floats:
    """Return E 1/(Y + shift) - 1/z, for Y ~ Gamma(n) with n >= 2, and z = n + shift."""
    return in_blocks(partial(_gamma_integral, jensen.reciprocal_gap), ROWS, n, shift)


@np.errstate(divide="ignore")
def _count_integral(gap: Callable[..., Floats], *columns: Floats) -> Floats:
    mean, a, p, q = (column[:, None] for column in columns)
    p = np.maximum(p, POISSON_CHANCE)

    def excess(t: Floats) -> Floats:
        # One trial has the transform q + p exp(-t), and there are mean/p trials.
        fall = p * np.expm1(-t)
        log_trial = np.where(fall > -0.5, np.log1p(fall), np.logaddexp(np.log(q), np.log(p) - t))
        centred = np.log1p(q * exp_tail(np.minimum(p * t, MAX_EXPONENT)) + p * exp_tail(-q * t))
        return jensen.excess_from_logs(mean * (log_trial / p) - a * t, mean * (centred / p))

    return gap(excess, a.min(), LARGE)


def _gamma_integral(gap: Callable[..., Floats], n: Floats, shift: Floats) -> Floats:
    def excess(t: Floats) -> Floats:
        log_transform = -np.outer(n, np.log1p(t)) - np.outer(shift, t)
        return jensen.excess_from_logs(log_transform, -np.outer(n, log_tail(t)))

    return gap(excess, max(shift.min(), LEAST_SHIFT), (n + shift).max())


def _taylor(series: Series, skip: int, z: Floats, variance: Floats, p: Real) -> Floats:
    return _where((z >= LARGE) | (skip > 0), partial(series.part, skip), z, variance, p)


def _where(wanted: Mask, formula: Callable[..., Floats], *arguments: Real) -> Floats:
    """Return the formula where it is wanted, and 0 elsewhere."""
    values = np.zeros(wanted.shape)
    if wanted.any():
        chosen = (np.broadcast_to(x, wanted.shape)[wanted] for x in arguments)
        values[wanted] = in_blocks(formula, ROWS, *chosen)
    return values
