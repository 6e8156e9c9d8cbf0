"""Normal measurements under a normal prior on their mean."""

import math
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import stats
from scipy.stats.distributions import rv_frozen

from mixlib.exact.conjugate import Conjugate
from mixlib.family import Sample
from mixlib.numerics import Floats
from mixlib.numerics.special import LOG_2PIE, deviance, log_tail
from mixlib.prior.from_scipy import standard_form

if TYPE_CHECKING:
    from mixlib.family.normal import Normal

DEVIATIONS = np.arange(-9.0, 10, 2)  # at which the law of the sum is cut


class NormalNormal(Conjugate):
    """A normal mean with the prior N(centre, spread^2), which is worth `strength` observations.

    With z the distance of theta from the centre in spreads, the redundancy is
    (1/2) log(1 + n/strength) + (z^2 - 1) n / 2(n + strength).
    """

    def __init__(self, family: "Normal", prior: object, centre: float, spread: float) -> None:
        super().__init__(family, prior)
        self.centre, self.spread, self.sigma = centre, spread, family.sigma
        self.strength = (self.sigma / spread) ** 2

    @classmethod
    def recognise(cls, family: "Normal", prior: object) -> Self | None:
        form = standard_form(prior)
        if form is None or form.kind is not type(stats.norm):
            return None
        return cls(family, prior, form.loc, form.scale)

    def _surprise(self, theta: Floats) -> Floats:
        return ((theta - self.centre) / self.spread) ** 2

    def _updated(self, sample: Sample) -> tuple[float, float]:
        size = self.strength + sample.n
        centre = (self.strength * self.centre + sample.total) / size
        return centre, self.sigma / math.sqrt(size)

    def redundancy(self, theta: Floats, n: Floats) -> Floats:
        size = n + self.strength
        narrowing = deviance(1, self.strength / size, -n / size)
        return (narrowing + self._surprise(theta) * n / size) / 2

    def risk(self, theta: Floats, n: Floats) -> Floats:
        size = n + self.strength
        narrowing = deviance(1, size / (size + 1), -1 / (size + 1))
        return (narrowing + (n + self.strength * self._surprise(theta)) / (size * (size + 1))) / 2

    def remainder(self, theta: Floats, n: Floats, order: int = 0) -> Floats:
        ratio = self.strength / n
        shrinkage = (1 - self._surprise(theta)) * ratio / (1 + ratio)
        if order == 0:
            return (np.log1p(ratio) + shrinkage) / 2
        return (log_tail(ratio) - ratio * shrinkage) / 2

    def information(self, n: Floats) -> Floats:
        return np.log1p(n / self.strength) / 2

    def log_bayes_factor(self, total: Floats, theta: Floats, n: Floats) -> Floats:
        error, offset = (total - n * theta) / self.sigma, (theta - self.centre) / self.sigma
        exponent = error**2 - self.strength * offset * (2 * error + n * offset)
        return exponent / (2 * (n + self.strength)) - self.information(n)

    def posterior(self, sample: Sample) -> rv_frozen:
        return stats.norm(*self._updated(sample))

    def predictive(self, sample: Sample) -> rv_frozen:
        centre, spread = self._updated(sample)
        return stats.norm(centre, math.hypot(self.sigma, spread))

    def log_prior_derivatives(self, theta: Floats) -> tuple[Floats, Floats]:
        return (self.centre - theta) / self.spread**2, np.full(theta.shape, -(self.spread**-2))

    def entropy(self) -> float:
        return LOG_2PIE / 2 + math.log(self.spread)

    def mean_log_det_fisher(self) -> float:
        return -2 * math.log(self.sigma)

    def marginal_cuts(self, n: float) -> Floats:
        return n * (self.centre + DEVIATIONS * math.hypot(self.spread, self.sigma / math.sqrt(n)))

    def mean_log_variance(self, n: Floats) -> Floats:
        return np.log(self.sigma**2 / (n + self.strength))

    def normality_gap(self, n: Floats) -> Floats:
        return np.zeros(len(n))

    def tilted_divergence(self, theta: float, n: float) -> float:
        return n / (n + self.strength) / 2
