"""Closed forms, for a family under its conjugate prior: one class a pair.

`definitions.py` has the plain formulas. Those here equal them, with the large terms cancelled by
algebra, so that neither the time nor the rounding error grows with n.
"""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Self

import numpy as np

from mixlib import checks
from mixlib.exact.sums import SumMethod
from mixlib.family import ExponentialFamily, Sample
from mixlib.prior import Prior
from mixlib.prior.convert import as_prior

MAX_COST = 1e6  # nats; the tilted divergence is a difference of two numbers of this size


class Conjugate(SumMethod):
    """A one-parameter exponential family under its conjugate prior."""

    def __init__(self, family: ExponentialFamily, given: object) -> None:
        self.family, self.given = family, given

    @cached_property
    def prior(self) -> Prior:  # type: ignore[override]
        """The reader's prior in the general form, which few of a pair's formulas need."""
        return as_prior(self.given, self.family)

    @classmethod
    @abstractmethod
    def recognise(cls, family: Any, prior: object) -> Self | None:
        """Return the pair if the reader's prior is the conjugate one, and otherwise None."""

    def log_marginal(self, sample: Sample) -> float:
        # m = p_theta times the Bayes factor, at any theta. At the estimate both logs are modest.
        total, n = np.array([[sample.total], [sample.n]])
        theta = self.family.estimate(total, n)
        likelihood = (sample.counts * self.family.log_density(sample.values, theta)).sum()
        return (likelihood + self.log_bayes_factor(total, theta, n)).item()

    def tilted_divergence(self, theta: float, n: float) -> float:
        # The tilted prior is the posterior of a sample whose sum is exactly its mean.
        truth, size = np.array([theta]), np.array([n])
        cost = -self.log_bayes_factor(size * self.family.mean(truth), truth, size)
        checks.require(cost <= MAX_COST, theta, "theta", "nearer to the bulk of the prior")
        return max((cost - self.redundancy(truth, size)).item(), 0)
