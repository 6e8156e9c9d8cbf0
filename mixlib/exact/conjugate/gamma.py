"""The Gamma prior, which is conjugate for Poisson counts and for waiting times."""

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
from mixlib.numerics import Floats, laws
from mixlib.numerics.special import gamma_entropy, log_gamma_density
from mixlib.prior.from_scipy import standard_form

# From the shapes of each of scipy's laws, the shape and the scale of the Gamma that it is.
_GAMMAS: dict[type, Callable[..., tuple[float, float]]] = {
    type(stats.gamma): lambda a: (a, 1),
    type(laws.gamma): lambda a: (a, 1),
    type(stats.erlang): lambda a: (a, 1),
    type(stats.expon): lambda: (1, 1),
    type(stats.chi2): lambda df: (df / 2, 2),
}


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
        return laws.gamma(shape, scale=1 / rate)

    def log_prior(self, theta: Floats) -> Floats:
        return log_gamma_density(self.a, self.rate * theta) - np.log(theta)

    def log_prior_derivatives(self, theta: Floats) -> tuple[Floats, Floats]:
        return (self.a - 1) / theta - self.rate, (1 - self.a) / theta**2

    def entropy(self) -> float:
        return float(gamma_entropy(self.a)) - math.log(self.rate)

    def mean_log_theta(self) -> float:
        """Return the prior mean of log theta."""
        return special.digamma(self.a) - math.log(self.rate)
