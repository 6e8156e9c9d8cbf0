"""A die under a Dirichlet prior."""

from functools import partial

import numpy as np
from scipy import special, stats
from scipy.stats.distributions import rv_frozen

from mixlib.broadcast import in_blocks
from mixlib.exact import Fit, Method
from mixlib.exact.conjugate.cells import Cells, others
from mixlib.exact.conjugate.counts import Outcome, beta_mean, sharpening
from mixlib.exact.simulation import Experiment, smoothed
from mixlib.family import Family, Sample
from mixlib.labels import law_of_labels
from mixlib.numerics import Floats
from mixlib.numerics.special import (
    deviance,
    gamma_entropy,
    log_gamma_density,
    log_peak,
    log_rising_error,
    log_tail,
    stirling_error,
    stirling_tail,
)

MEANS = 4000  # over one cell's count, taken at once


class DirichletCategorical(Method):
    """A die whose chances have the prior Dirichlet(alpha), which is worth `strength` throws.

    A sequence with counts S has the probability B(alpha + S)/B(alpha), B being the Beta function.
    That is a factor Gamma(a + S)/Gamma(a) for each face, which `Cells` deals with, over one such
    factor for the whole die, whose count n is not random.
    """

    def __init__(self, family: Family, prior: object, alpha: Floats) -> None:
        super().__init__(family, prior)
        self.alpha, self.strength = alpha, float(alpha.sum())

    def _cells(self, theta: Floats, n: Floats) -> Cells:
        return Cells(self.alpha, self.strength, n, theta, others(theta))

    def _tally(self, sample: Sample) -> Floats:
        return np.bincount(sample.values.astype(int), sample.counts, len(self.alpha)).astype(float)

    def redundancy(self, theta: Floats, n: Floats) -> Floats:
        cells = self._cells(theta, n).redundancy()
        return np.maximum(cells - log_rising_error(self.strength, n), 0)

    def risk(self, theta: Floats, n: Floats) -> Floats:
        return self._cells(theta, n).risk()

    def remainder(self, theta: Floats, n: Floats, order: int = 0) -> Floats:
        cells, size = self._cells(theta, n).remainder(order), n + self.strength
        if order == 0:
            return cells + stirling_error(size) - np.log1p(self.strength / n) / 2
        stirling = stirling_tail(size) - self.strength / (12 * n * size)
        return cells + stirling - log_tail(self.strength / n) / 2

    def information(self, n: Floats) -> Floats:
        _, firsts, repeats = np.unique(self.alpha, return_index=True, return_counts=True)
        cases = np.broadcast_arrays(self.alpha[firsts], others(self.alpha)[firsts], n[:, None])
        cells = in_blocks(partial(beta_mean, Outcome.divergence), MEANS, *map(np.ravel, cases))
        return cells.reshape(len(n), -1) @ repeats - sharpening(self.strength, n)

    def _log_best_ratio(self, counts: Floats, n: Floats) -> Floats:
        """Return the log of the mixture over the greatest likelihood."""
        share, rest = counts / n[:, None], others(counts) / n[:, None]
        cost = Cells(self.alpha, self.strength, n, share, rest).loss_at_mean()
        return log_rising_error(self.strength, n) - cost

    def log_bayes_factor(self, total: Floats, theta: Floats, n: Floats) -> Floats:
        return deviance(total, n[:, None] * theta).sum(axis=1) + self._log_best_ratio(total, n)

    def log_marginal(self, sample: Sample) -> float:
        tally, n = self._tally(sample), np.array([sample.n])
        return float(_log_best(tally) + self._log_best_ratio(tally[None], n)[0])

    def posterior(self, sample: Sample) -> rv_frozen:
        return stats.dirichlet(self.alpha + self._tally(sample))

    def predictive(self, sample: Sample) -> rv_frozen:
        alpha = self.alpha + self._tally(sample)
        return law_of_labels(self.family.labels, alpha / alpha.sum())

    def dice(self) -> tuple[Floats, int]:
        return self.alpha[None], 1

    def fit(self, sample: Sample) -> Fit:
        counts = self._tally(sample)
        shares = counts / sample.n
        curvature = self.family.log_det_information(shares, np.array(sample.n)).item()
        return Fit(shares, _log_best(counts), curvature)

    def experiment(self, theta: Floats, n: int) -> Experiment:
        def pearson(counts: Floats) -> Floats:
            squares = (counts - n * theta) ** 2 - n * theta * (1 - theta)
            return (squares / (n * theta + 1)).sum(axis=1, keepdims=True)

        return Experiment(
            draw=lambda law, draws, rng: rng.multinomial(n, law, draws).astype(float),
            loss=lambda counts: (
                -self.log_bayes_factor(counts, theta[None], np.full(len(counts), n + 0.0))
            ),
            controls=pearson,
            neighbours=[smoothed(theta, n)],
            log_likelihood=lambda counts, law: -deviance(counts, n * law).sum(axis=1),
            size=len(theta),
        )

    def log_prior(self, theta: Floats) -> Floats:
        cells = log_gamma_density(self.alpha, self.strength * theta) - np.log(theta)
        return cells.sum(axis=-1) - log_peak(self.strength)

    def first_order(self, theta: Floats) -> Floats:
        a, strength, p, q = self.alpha, self.strength, theta, 1 - theta
        cells = a * (1 + q) - (strength * p - a) ** 2 - (1 + q * (5 - q)) / 6
        return (cells / (2 * p)).sum(axis=-1) - strength / 2 + 1 / 12

    def entropy(self) -> float:
        scale = (len(self.alpha) - 1) * special.digamma(self.strength)
        return float(gamma_entropy(self.alpha).sum() - gamma_entropy(self.strength) - scale)

    def mean_log_det_fisher(self) -> float:
        return float((special.digamma(self.strength) - special.digamma(self.alpha)).sum())


def _log_best(counts: Floats) -> float:
    """Return the greatest log likelihood, keeping its digits when one face has nearly all."""
    return -special.xlog1py(counts, others(counts) / np.maximum(counts, 1)).sum()
