"""Waiting times under a Gamma prior on their rate."""

import numpy as np
from scipy import special
from scipy.stats.distributions import rv_frozen

from mixlib import checks
from mixlib.exact.conjugate.counts import sharpening
from mixlib.exact.conjugate.gamma import GammaPrior
from mixlib.exact.conjugate.gaps import gamma_log_gap, gamma_reciprocal_gap
from mixlib.family import Sample
from mixlib.numerics import Floats, laws
from mixlib.numerics.special import (
    deviance,
    deviance_tail,
    digamma_error,
    gamma_normality_gap,
    log_rising_error,
    log_tail,
    stirling_error,
    stirling_tail,
)

TAIL_CHANCES = np.geomspace(1e-16, 0.5, 12)  # at whose quantiles the law of the sum is cut
WAIT_RANGE = 1e-100, 1e100  # the sums over which that law is followed
LEAST_NORMAL = 1e-307  # smaller floats have fewer digits


class GammaExponential(GammaPrior):
    """Waiting times whose rate theta has the prior Gamma(a, rate).

    Waits with sum S have the density rate^a Gamma(a + n) / (Gamma(a) (rate + S)^(a + n)).
    In units of 1/theta, the total wait Y is Gamma(n) and the prior's rate is c = rate * theta.
    """

    def updated(self, sample: Sample) -> tuple[float, float]:
        return self.a + sample.n, self.rate + sample.total

    def _c(self, theta: Floats) -> Floats:
        c = self.rate * theta
        checks.require(c > LEAST_NORMAL, theta, "theta", "above 1e-307 of the prior's scale")
        return c

    def _log_ratio(self, wait: Floats, c: Floats, n: Floats) -> Floats:
        """Return log m/p where Y = wait."""
        ratio = (n + self.a) / (wait + c)  # of the posterior mean to theta
        excess = ((n - wait) + (self.a - c)) / (wait + c)
        centred = (n - wait) * excess + n * log_tail(excess)
        data = np.where(abs(excess) < 0.5, centred, n * np.log(ratio) - wait * excess)
        prior = deviance(self.a, c * ratio, (n * c - self.a * wait) / (wait + c))
        return data - prior - log_rising_error(self.a, n)

    def redundancy(self, theta: Floats, n: Floats) -> Floats:
        c = self._c(theta)
        gap = (n + self.a) / (n + c) * gamma_log_gap(n, c)
        return np.maximum(-self._log_ratio(n, c, n) - gap, 0)

    def risk(self, theta: Floats, n: Floats) -> Floats:
        c, shape = self._c(theta), n + self.a
        z = n + 1 + c
        gap = shape * gamma_reciprocal_gap(n + 1, c) - gamma_log_gap(n + 1, c) / z
        return deviance(1, shape / z, (self.a - c - 1) / z) + gap

    def remainder(self, theta: Floats, n: Floats, order: int = 0) -> Floats:
        a, c = self.a, self._c(theta)
        shape, z = n + a, n + c
        gap = shape / z * gamma_log_gap(n, c, order + 1)
        if order == 0:
            stirling = np.log1p(a / n) / 2 - stirling_error(shape)
            spread = (n * (2 * c - a) + c * c) / (2 * z * z)
            return stirling + spread - deviance(shape, z, c - a) - gap
        # Each term above is a multiple of 1/n to first order; take that from each in turn.
        s = n / z
        stirling = log_tail(a / n) / 2 - stirling_tail(shape) + a / (12 * n * shape)
        spread = c * (n * c - (2 * c - a) * (2 * n + c)) / (2 * n * z * z)
        misfit = deviance_tail(shape, z, c - a) - a * (c - a) ** 2 / (2 * n * shape)
        skew = (a - c) * s * s * (3 * s / 4 - 2 / 3) - c * ((1 + s) / 12 + 3 * s * s / 4)
        return stirling + spread - misfit - gap - skew / (n * z)

    def information(self, n: Floats) -> Floats:
        shape = n + self.a
        shift = n / (2 * shape) + self.a * (digamma_error(self.a) - digamma_error(shape))
        return sharpening(self.a, n) + shift

    def log_bayes_factor(self, total: Floats, theta: Floats, n: Floats) -> Floats:
        return self._log_ratio(theta * total, self._c(theta), n)

    def predictive(self, sample: Sample) -> rv_frozen:
        shape, rate = self.updated(sample)
        return laws.lomax(shape, scale=rate)

    def mean_log_det_fisher(self) -> float:
        return -2 * self.mean_log_theta()

    def marginal_cuts(self, n: float) -> Floats:
        # S/rate is Gamma(n) over Gamma(a): it is large when the one is large and the other small.
        long = special.gammainccinv(n, TAIL_CHANCES) / special.gammaincinv(self.a, TAIL_CHANCES)
        short = special.gammaincinv(n, TAIL_CHANCES) / special.gammainccinv(self.a, TAIL_CHANCES)
        return np.unique(np.clip(self.rate * np.append(short, long), *WAIT_RANGE))

    def mean_log_variance(self, n: Floats) -> Floats:
        # The variance is (a + n)/(rate + S)^2, and rate/(rate + S) is Beta(a, n).
        mean_log_beta = special.digamma(self.a) - special.digamma(self.a + n)
        return np.log(self.a + n) + 2 * (mean_log_beta - np.log(self.rate))

    def normality_gap(self, n: Floats) -> Floats:
        return gamma_normality_gap(self.a + n)
