"""Families whose parameter is not their mean, written from the recipe in docs/architecture.md."""

import numpy as np
from scipy import special, stats

from mixlib.family import ExponentialFamily
from mixlib.numerics.special import log_poisson, log_quotient


class Failures(ExponentialFamily):
    """Failures before the third success: the mean falls with theta, and is unbounded."""

    space, sample_space = (0.0, 1.0), (0.0, np.inf)
    closed, discrete = (False, True), True

    def mean(self, theta):
        return 3 * (1 - theta) / theta

    def variance(self, theta):
        return self.mean(theta) / theta

    def estimate(self, total, n):
        return 3 * n / (3 * n + total)

    def _fisher(self, theta):
        return 3 / (theta**2 * (1 - theta))

    def log_det_fisher(self, theta):
        return np.log(3) - 2 * np.log(theta) - np.log1p(-theta)

    def _divergence(self, theta, other):
        return self.log_ratio(self.mean(theta), 1, theta, other)

    def flatten(self, theta):
        return -(12**0.5) * np.arcsinh(np.sqrt((1 - theta) / theta))

    def unflatten(self, u):
        return np.cosh(np.clip(u / 12**0.5, -170, 0)) ** -2

    def log_ratio(self, total, n, other, theta):
        failures = log_quotient(1 - other, 1 - theta, theta - other)
        return 3 * n * log_quotient(other, theta, other - theta) + total * failures

    def log_sum_density(self, total, theta, n):
        tosses = total + 3 * n
        both = log_poisson(3 * n, tosses * theta) + log_poisson(total, tosses * (1 - theta))
        return both - log_poisson(tosses, tosses) + np.log(3 * n / tosses)

    def sum_law(self, theta, n):
        return stats.nbinom(3 * n, theta)


class LogOdds(ExponentialFamily):
    """A coin by its log odds. A run of heads has no estimate, so theta stops at `far`."""

    sample_space, discrete, far = (0.0, 1.0), True, 70.0

    def mean(self, theta):
        return special.expit(theta)

    def variance(self, theta):
        return special.expit(theta) * special.expit(-theta)

    def estimate(self, total, n):
        return np.clip(special.logit(total / n), -self.far, self.far)

    def _fisher(self, theta):
        return self.variance(theta)

    def log_det_fisher(self, theta):
        return special.log_expit(theta) + special.log_expit(-theta)

    def _divergence(self, theta, other):
        return self.log_ratio(self.mean(theta), 1, theta, other)

    def flatten(self, theta):
        return 2 * np.arctan(np.exp(theta / 2))

    def unflatten(self, u):
        root_odds = np.tan(np.clip(u, 0, np.pi) / 2)
        return 2 * np.log(root_odds.clip(np.exp(-self.far / 2), np.exp(self.far / 2)))

    def log_ratio(self, total, n, other, theta):
        heads = special.log_expit(other) - special.log_expit(theta)
        tails = special.log_expit(-other) - special.log_expit(-theta)
        return total * heads + (n - total) * tails

    def log_sum_density(self, total, theta, n):
        heads = log_poisson(total, n * self.mean(theta))
        return heads + log_poisson(n - total, n * self.mean(-theta)) - log_poisson(n, n)

    def sum_law(self, theta, n):
        return stats.binom(np.asarray(n, np.int64), self.mean(theta))
