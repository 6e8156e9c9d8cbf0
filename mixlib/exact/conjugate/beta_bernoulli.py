"""A coin under a Beta prior."""

from collections.abc import Callable
from typing import Self

import numpy as np
from scipy import stats
from scipy.stats.distributions import rv_frozen

from mixlib import checks
from mixlib.exact.conjugate import Conjugate, counts
from mixlib.exact.conjugate.dirichlet_categorical import DirichletCategorical
from mixlib.family import ExponentialFamily, Sample
from mixlib.numerics import Floats, Real, laws
from mixlib.numerics.special import digamma_error, gamma_normality_gap
from mixlib.prior.from_scipy import standard_form

LEAST_SHARE = 1e-8  # of the terms that it is a difference of, for a normality gap to keep digits
# From the shapes of each of scipy's laws, the (a, b) of the Beta that it is.
_BETAS: dict[type, Callable[..., tuple[float, float]]] = {
    type(stats.beta): lambda a, b: (a, b),
    type(laws.beta): lambda a, b: (a, b),
    type(stats.uniform): lambda: (1, 1),
    type(stats.arcsine): lambda: (0.5, 0.5),
    type(stats.powerlaw): lambda a: (a, 1),
}


def _both(heads: Floats, whole: Real = 1) -> Floats:
    """Return the chances, or the counts, of tails and of heads, in two columns."""
    return np.column_stack([whole - heads, heads])


class BetaBernoulli(Conjugate):
    """A coin whose chance of heads has the prior Beta(a, b).

    A sequence with S heads in n tosses has the probability B(a + S, b + n - S)/B(a, b). That is a
    `die` with two faces, 0 and 1, whose pseudo-counts `alpha` are b and a.
    """

    def __init__(self, family: ExponentialFamily, prior: object, a: float, b: float) -> None:
        super().__init__(family, prior)
        self.a, self.b, self.alpha = a, b, np.array([b, a])
        self.die = DirichletCategorical(family, prior, self.alpha)

    @classmethod
    def recognise(cls, family: ExponentialFamily, prior: object) -> Self | None:
        form = standard_form(prior)
        if form is None or form.kind not in _BETAS or (form.loc, form.scale) != (0, 1):
            return None
        a, b = checks.numbers(_BETAS[form.kind](*form.shapes), "prior's parameters")
        return cls(family, prior, float(a), float(b))

    def redundancy(self, theta: Floats, n: Floats) -> Floats:
        return self.die.redundancy(_both(theta), n)

    def risk(self, theta: Floats, n: Floats) -> Floats:
        return self.die.risk(_both(theta), n)

    def remainder(self, theta: Floats, n: Floats, order: int = 0) -> Floats:
        return self.die.remainder(_both(theta), n, order)

    def information(self, n: Floats) -> Floats:
        return self.die.information(n)

    def log_bayes_factor(self, total: Floats, theta: Floats, n: Floats) -> Floats:
        return self.die.log_bayes_factor(_both(total, n), _both(theta), n)

    def posterior(self, sample: Sample) -> rv_frozen:
        return laws.beta(self.a + sample.total, self.b + (sample.n - sample.total))

    def predictive(self, sample: Sample) -> rv_frozen:
        return stats.bernoulli((self.a + sample.total) / (self.a + self.b + sample.n))

    def dice(self) -> tuple[Floats, int]:
        return self.die.dice()

    def log_prior(self, theta: Floats) -> Floats:
        return self.die.log_prior(_both(theta))

    def log_prior_derivatives(self, theta: Floats) -> tuple[Floats, Floats]:
        heads, tails = (self.a - 1) / theta, (self.b - 1) / (1 - theta)
        return heads - tails, -heads / theta - tails / (1 - theta)

    def entropy(self) -> float:
        return self.die.entropy()

    def mean_log_det_fisher(self) -> float:
        return self.die.mean_log_det_fisher()

    def marginal_cuts(self, n: float) -> Floats:
        return np.union1d(counts.beta_cuts(self.a, self.b, np.array([n])) % (n + 1), n + 1)

    def _over_sides(self, g: Callable[[Floats], Floats], n: Floats) -> Floats:
        """Return the mean of g(a + heads) + g(b + tails)."""
        sides = (self.a, self.b), (self.b, self.a)
        heads, tails = (counts.beta_mean(lambda x: g(x.a + x.count), *side, n) for side in sides)
        return heads + tails

    def mean_log_variance(self, n: Floats) -> Floats:
        size = self.a + self.b + n
        return self._over_sides(np.log, n) - np.log(size**2 * (size + 1))

    def normality_gap(self, n: Floats) -> Floats:
        # A Beta variable is one Gamma variable over the sum of two.
        cells, size = self._over_sides(gamma_normality_gap, n), self.a + self.b + n
        whole = gamma_normality_gap(size) + digamma_error(size)
        gap = cells - whole - (np.log1p(1 / size) + 1 / size) / 2
        enough = gap > LEAST_SHARE * cells
        checks.require(enough, self.alpha.min(), "the prior's a and b", "below about 1e7")
        return gap
