"""Exponential waiting times."""

import math

import numpy as np
from scipy.stats.distributions import rv_frozen

from mixlib.exact import Method
from mixlib.exact.conjugate.gamma_exponential import GammaExponential
from mixlib.family import ExponentialFamily
from mixlib.numerics import Floats, Real, laws
from mixlib.numerics.special import deviance, log_poisson, log_quotient

# These keep the square of a rate within the range of floats.
MAX_LOG_RATE = 340
LEAST_WAIT = 1e-150


class Exponential(ExponentialFamily):
    """Waiting times with rate theta, so with mean 1/theta.

    Examples
    --------
    >>> from mixlib import Exponential
    >>> Exponential().fisher(2)
    0.25
    """

    space = sample_space = (0.0, math.inf)
    inverse_fisher_coefficients = (0, 1)  # the term in 1/n has the same form for a rate

    def own_method(self, prior: object) -> Method | None:
        return GammaExponential.recognise(self, prior)

    def minimax_regret(self, n: Floats) -> Floats:
        return np.full(n.shape, np.inf)

    def _fisher(self, theta: Floats) -> Floats:
        return (1 / theta) ** 2

    def log_det_fisher(self, theta: Floats) -> Floats:
        return -2 * np.log(theta)

    def _divergence(self, theta: Floats, other: Floats) -> Floats:
        return deviance(theta, other) / theta

    def mean(self, theta: Real) -> Real:
        return 1 / theta

    def estimate(self, total: Real, n: Real) -> Floats:
        return n / np.maximum(total, LEAST_WAIT)

    def variance(self, theta: Real) -> Real:
        return 1 / np.square(theta)

    def flatten(self, theta: Real) -> Floats:
        return np.log(theta)

    def unflatten(self, u: Real) -> Floats:
        return np.exp(np.clip(u, -MAX_LOG_RATE, MAX_LOG_RATE))

    def log_ratio(self, total: Real, n: Real, other: Real, theta: Real) -> Floats:
        return n * log_quotient(other, theta, other - theta) - total * (other - theta)

    def log_sum_density(self, total: Real, theta: Real, n: Real) -> Floats:
        # The nth arrival comes at time S if n - 1 came before it, and then one more.
        return np.log(theta) + log_poisson(n - 1, theta * total)

    def sum_law(self, theta: Real, n: Real) -> rv_frozen:
        return laws.gamma(n, scale=np.divide(1, theta))
