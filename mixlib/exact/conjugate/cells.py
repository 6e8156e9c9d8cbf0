"""What coins, dice and Poisson counts share under their conjugate priors.

All three are sums over cells. A cell has a count S and a pseudo-count a, the prior as a whole is
worth A observations, and the posterior mean is (S + a)/(n + A). Stirling's formula turns the
Gamma functions of the mixture into deviances, which are never negative, and small corrections,
so that no answer is the difference of two much larger numbers.
"""

import numpy as np

from mixlib.exact.conjugate.gaps import count_log_gamma_gap, count_log_gap
from mixlib.numerics import Floats
from mixlib.numerics.special import (
    deviance,
    deviance_tail,
    log_rising_error,
    log_tail,
    stirling_error,
    stirling_tail,
)


def others(x: Floats) -> Floats:
    """Return the sum of all the other entries on the last axis, without subtracting."""
    rest = np.zeros(x.shape)
    rest[..., 1:] = np.cumsum(x[..., :-1], axis=-1)
    rest[..., :-1] += np.cumsum(x[..., :0:-1], axis=-1)[..., ::-1]
    return rest


class Cells:
    """One row a case, one column a cell, whose count has mean n * rate.

    The count is binomial with the chances p = rate and q, or Poisson if no `q` is given. On average
    the posterior has `z` pseudo-counts in the cell, and is worth `size` observations.
    `offset` is A * rate - a: how far the truth lies from the prior's mean, in pseudo-counts.

    Each method sums the cells' parts of a quantity. A die then adds a term for the whole die.
    docs/numerics-conjugate.md sets out the formulas.
    """

    def __init__(
        self, a: Floats, strength: float, n: Floats, rate: Floats, q: Floats | None = None
    ) -> None:
        self.a, self.strength, self.n, self.rate = a, strength, n[:, None], rate
        self.mean = self.n * rate
        self.z, self.size = self.mean + a, self.n + strength
        if q is None:  # Poisson
            self.p, self.q, self.offset = 0 * rate, np.ones(rate.shape), strength * rate - a
        else:
            self.p, self.q, self.offset = rate, q, rate * others(a) - q * a

    def loss_at_mean(self) -> Floats:
        """Return the part of log p/m, where every count equals its mean.

        The posterior mean lies between the data's estimate and the prior's, and each pays for its
        distance from it. Stirling's formula leaves the third term, about (1/2) log(z/a).
        """
        pull = self.n * self.offset / self.size  # the mean count, less n times the posterior mean
        estimate = self.z / self.size
        data = deviance(self.mean, self.n * estimate, -pull)
        prior = deviance(self.a, self.strength * estimate, pull)
        return (data + prior + log_rising_error(self.a, self.mean)).sum(axis=1)

    def redundancy(self) -> Floats:
        """Return the part of E log p/m, in which only log Gamma(S + a) is not linear in S."""
        gaps = count_log_gamma_gap(self.mean, self.a, self.p, self.q)
        return self.loss_at_mean() - gaps.sum(axis=1)

    def risk(self) -> Floats:
        """Return the divergence of the mean forecast, plus what its randomness adds."""
        bias = deviance(self.rate, self.z / self.size, -self.offset / self.size)
        return (bias + self.rate * count_log_gap(self.mean, self.a, self.p, self.q)).sum(axis=1)

    def remainder(self, order: int) -> Floats:
        """Return `redundancy` less the theorem's terms, up to that in 1/n if `order` is 1."""
        a, z, mean, q, offset = self.a, self.z, self.mean, self.q, self.offset
        if order == 0:
            terms = np.log1p(a / mean) / 2 - stirling_error(z) + q * a / (2 * z)
            terms -= deviance(z, self.size * self.rate, offset)
        else:
            # Each term above is c/z or c/mean to first order; take c/mean from each in turn.
            x = mean / z
            jensen = q * (1 + 4 * self.p) / 12 * (1 + x) + q * q / 4 * (1 + x + x * x)
            terms = a / (z * mean) * (offset**2 / 2 + 1 / 12 - q * a / 2 + jensen)
            terms += log_tail(a / mean) / 2 - stirling_tail(z)
            terms -= deviance_tail(z, self.size * self.rate, offset)
        return (terms - count_log_gamma_gap(mean, a, self.p, q, skip=order + 1)).sum(axis=1)
