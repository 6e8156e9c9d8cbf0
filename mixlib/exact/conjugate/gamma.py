"""The Gamma prior, which is conjugate for Poisson counts and for waiting times.

A Dirichlet law is independent Gamma variables over their sum, so it uses these functions too.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Self

import numpy as np
from scipy import special, stats
from scipy.stats.distributions import rv_frozen

from mixlib import checks
from mixlib.exact.conjugate import Conjugate
from mixlib.family import ExponentialFamily, Sample
from mixlib.numerics import Floats, Real
from mixlib.numerics.special import LOG_2PIE, digamma_error, log_gamma_density, stirling_error
from mixlib.prior.from_scipy import standard_form

# From the shapes of each of scipy's laws, the shape and the scale of the Gamma that it is.
_GAMMAS: dict[type, Callable[..., tuple[float, float]]] = {
    type(stats.gamma): lambda a: (a, 1),
    type(stats.erlang): lambda a: (a, 1),
    type(stats.expon): lambda: (1, 1),
    type(stats.chi2): lambda df: (df / 2, 2),
}


def gamma_entropy(a: Real) -> Floats:
    """Return the entropy of Gamma(a): log Gamma(a) - (a - 1) digamma(a) + a."""
    return (LOG_2PIE + np.log(a)) / 2 - gamma_normality_gap(a)


def gamma_normality_gap(a: Real) -> Floats:
    """Return the divergence of Gamma(a) from the normal law with its mean and variance."""
    return 0.5 / a - stirling_error(a) - (a - 1) * digamma_error(a)


class GammaPrior(Conjugate):
    """A family whose theta has the prior Gamma(a, rate)."""

    def __init__(self, family: ExponentialFamily, prior: object, a: float, rate: float) -> None:
        super().__init__(family, prior)
        self.a, self.rate = a, rate

    @classmethod
    def recognise(cls, family: ExponentialFamily, prior: object) -> Self | None:
        form = standard_form(prior)
        if form is None or form.kind not in _GAMMAS or form.loc != 0:
            return None
        a, unit = checks.numbers(_GAMMAS[form.kind](*form.shapes), "prior's parameters").tolist()
        rate = checks.number(1 / (unit * form.scale), "prior's rate")
        return cls(family, prior, a, rate)

    @abstractmethod
    def updated(self, sample: Sample) -> tuple[float, float]:
        """Return the posterior's shape and rate."""

    def posterior(self, sample: Sample) -> rv_frozen:
        shape, rate = self.updated(sample)
        return stats.gamma(shape, scale=1 / rate)

    def log_prior(self, theta: Floats) -> Floats:
        return log_gamma_density(self.a, self.rate * theta) - np.log(theta)

    def log_prior_derivatives(self, theta: Floats) -> tuple[Floats, Floats]:
        return (self.a - 1) / theta - self.rate, (1 - self.a) / theta**2

    def entropy(self) -> float:
        return float(gamma_entropy(self.a)) - math.log(self.rate)

    def mean_log_theta(self) -> float:
        """Return the prior mean of log theta."""
        return special.digamma(self.a) - math.log(self.rate)
