"""Poisson counts under a Gamma prior."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import special
from scipy.stats.distributions import rv_frozen

from mixlib.exact.conjugate import counts
from mixlib.exact.conjugate.cells import Cells
from mixlib.exact.conjugate.gamma import GammaPrior
from mixlib.family import Sample
from mixlib.numerics import Floats, Size, laws
from mixlib.numerics.special import deviance, gamma_normality_gap

_GAUSS_RULE = special.roots_legendre(10)


class GammaPoisson(GammaPrior):
    """Poisson counts whose mean has the prior Gamma(a, rate): a single cell.

    Counts x with sum S have the probability
    rate^a Gamma(a + S) / (Gamma(a) (rate + n)^(a + S) x_1! ... x_n!).
    """

    def _cells(self, theta: Floats, n: Floats) -> Cells:
        return Cells(np.array([self.a]), self.rate, n, theta[:, None])

    def updated(self, sample: Sample) -> tuple[float, float]:
        return self.a + sample.total, self.rate + sample.n

    def redundancy(self, theta: Floats, n: Floats) -> Floats:
        return np.maximum(self._cells(theta, n).redundancy(), 0)

    def risk(self, theta: Floats, n: Floats) -> Floats:
        # A cell's risk is the rate at which the redundancy grows, if time flows continuously.
        x, weights = _GAUSS_RULE
        times = n[:, None] + (1 + x) / 2
        rates = self._cells(np.repeat(theta, len(x)), times.ravel()).risk()
        return rates.reshape(times.shape) @ weights / 2

    def remainder(self, theta: Floats, n: Floats, order: int = 0) -> Floats:
        return self._cells(theta, n).remainder(order)

    def information(self, n: Floats) -> Floats:
        return counts.gamma_mean(counts.Outcome.divergence, self.a, self.rate, n)

    def log_bayes_factor(self, total: Floats, theta: Floats, n: Floats) -> Floats:
        return deviance(total, n * theta) - self._cells(total / n, n).loss_at_mean()

    def predictive(self, sample: Sample) -> rv_frozen:
        return _NegativeBinomial(name="negative binomial")(*self.updated(sample))

    def mean_log_det_fisher(self) -> float:
        return -self.mean_log_theta()

    def marginal_cuts(self, n: float) -> Floats:
        return np.unique(counts.gamma_cuts(self.a, self.rate, np.array([n])))

    def mean_log_variance(self, n: Floats) -> Floats:
        log_shape = counts.gamma_mean(lambda x: np.log(x.a + x.count), self.a, self.rate, n)
        return log_shape - 2 * np.log(self.rate + n)

    def normality_gap(self, n: Floats) -> Floats:
        return counts.gamma_mean(lambda x: gamma_normality_gap(x.a + x.count), self.a, self.rate, n)


class _NegativeBinomial(laws.WideCounts):
    """scipy's nbinom, by its Gamma's shape and rate: p = rate/(rate + 1) would round the mean."""

    def _logpmf(self, k: Floats, shape: Floats, rate: Floats) -> Floats:
        return counts.negative_binomial(k, shape, rate, 1).log_chance

    def _pmf(self, k: Floats, shape: Floats, rate: Floats) -> Floats:
        return np.exp(self._logpmf(k, shape, rate))

    def _cdf(self, k: Floats, shape: Floats, rate: Floats) -> Floats:
        by_p = special.betainc(shape, np.floor(k) + 1, rate / (rate + 1))
        return np.where(rate < 1, by_p, special.betaincc(np.floor(k) + 1, shape, 1 / (rate + 1)))

    def _sf(self, k: Floats, shape: Floats, rate: Floats) -> Floats:
        by_p = special.betaincc(shape, np.floor(k) + 1, rate / (rate + 1))
        return np.where(rate < 1, by_p, special.betainc(np.floor(k) + 1, shape, 1 / (rate + 1)))

    def _stats(self, shape: Floats, rate: Floats) -> tuple[Floats, ...]:
        variance = shape / rate * (1 + 1 / rate)
        return shape / rate, variance, (1 + 2 / rate) / np.sqrt(variance), 6 / shape + 1 / variance

    def _rvs(self, shape: Floats, rate: Floats, size: Size, random_state: Generator) -> ArrayLike:
        return random_state.poisson(random_state.gamma(shape, 1 / rate, size))
