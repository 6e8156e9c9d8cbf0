"""The law that a mixture gives to the sufficient sum: means under it, and divergences of two."""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from mixlib import broadcast
from mixlib.exact import Fit, Method
from mixlib.exact.simulation import NEIGHBOURS_DISTANCE, Experiment, score_controls
from mixlib.family import ExponentialFamily, Sample, require_resolved
from mixlib.numerics import Floats, Function
from mixlib.numerics.integrate import Integral, Integrand, Intervals, integrate
from mixlib.numerics.special import LOG_2PIE
from mixlib.prior import Prior

RTOL, ATOL = 1e-10, 1e-11
NODES = 24  # in each interval
MASS_TOLERANCE = 2e-9  # on the total probability found
FIRST_RUN, RUN_RATIO = 16, 4  # runs of counts lengthen like this, away from an end of their range
DOUBT_TOLERANCE = 1e-8  # on the error from taking the far tail of the sum to be the prior's
FARTHEST = 100  # a tail is followed to a sum of 10^100, or of 10^-100
LEVEL = 1e-6  # a smaller change in a logarithm, from one decade to the next, counts as none
STRAIGHTENING = 0.9  # a curve whose bend falls to this share of what it was tends to a line


class SumMethod(Method, ABC):
    """A method for a one-parameter exponential family, which knows the law of the sum S.

    `bayes_risk.py` says what the last three methods mean. An array n is all 0, or has no 0.
    """

    family: ExponentialFamily
    prior: Prior

    @abstractmethod
    def marginal_cuts(self, n: float) -> Floats:
        """Return sums that bracket the law of S, close enough that no peak hides between two."""

    def log_marginal_of_sum(self, totals: Floats, n: float) -> tuple[Floats, Floats]:
        """Return the log probability, or density, of each sum, and its error beyond rounding."""
        theta, size = self.family.estimate(totals, n), np.full(len(totals), n)
        at_estimate = self.family.log_sum_density(totals, theta, size)
        return self.log_bayes_factor(totals, theta, size) + at_estimate, np.zeros(len(totals))

    def experiment(self, theta: Floats, n: int) -> Experiment:
        family = self.family
        if family.space[1] == math.inf:
            require_resolved(family, theta, n, "theta")
        law, regular = family.sum_law(theta, n), family.is_interior(theta)
        near = family.flatten(theta) + np.array([-1, 1]) * NEIGHBOURS_DISTANCE / math.sqrt(n)

        def loss(totals: Floats) -> Floats:
            distinct, which = np.unique(totals, return_inverse=True)
            size = np.array(float(n))
            logs = broadcast.apply(self.log_bayes_factor, family, size, total=distinct, theta=theta)
            return -np.take(logs, which)

        def controls(totals: Floats) -> Floats:
            scores = (totals[:, None] - law.mean()) / law.std()
            return score_controls(scores if regular else scores[:, :0])

        return Experiment(
            lambda other, draws, rng: family.sum_law(other, n).rvs(draws, random_state=rng) + 0.0,
            loss,
            controls,
            [other for other in family.unflatten(near) if regular and family.is_interior(other)],
            lambda totals, other: family.log_ratio(totals, n, other, theta),
        )

    def fit(self, sample: Sample) -> Fit:
        estimate = np.asarray(self.family.estimate(sample.total, sample.n))
        best = float(self.family.log_density(sample.values, estimate) @ sample.counts)
        return Fit(
            estimate, best, self.family.log_det_information(estimate, np.array(sample.n)).item()
        )

    def mean_log_variance(self, n: Floats) -> Floats:
        """Return the mean of the log of the posterior variance."""
        self._refuse("the posterior variance")

    def entropy_bound(self, n: Floats) -> Floats:
        """Return h(w) - (1/2) E log(2 pi e Var), for a prior with no atoms."""
        return self.entropy() - (LOG_2PIE + self.mean_log_variance(n)) / 2

    @abstractmethod
    def normality_gap(self, n: Floats) -> Floats:
        """Return the posterior's mean divergence from a normal law, for a prior with no atoms."""

    @abstractmethod
    def tilted_divergence(self, theta: float, n: float) -> float:
        """Return the mean divergence of the tilted prior from the posterior, for n >= 1."""


def divergence(first: SumMethod, second: SumMethod, n: float) -> float:
    """Return the divergence between two mixtures' laws of the sum, for n >= 1."""

    def terms(totals: Floats, _: object = None) -> Floats:
        own, _ = first.log_marginal_of_sum(totals.ravel(), n)
        rival, doubt = second.log_marginal_of_sum(totals.ravel(), n)
        chance = np.exp(own)
        loss = np.where(rival > -np.inf, chance * (own - rival), np.inf)
        return np.where(own > -np.inf, [chance, loss, chance * doubt], 0).T.reshape(
            *totals.shape, 3
        )

    family, cuts = first.family, first.marginal_cuts(n)
    low, high = family.sample_space
    # Where the second law has the lighter tail, the first's negligible mass may still matter.
    means = n * family.mean(first.prior.atoms)
    outliers = first.prior.atoms[(means < cuts[0]) | (means >= cuts[-1])]
    least, greatest = family.sum_range(outliers, n)
    cuts = np.unique(np.r_[cuts, least, greatest + family.discrete])
    tails = [
        (cuts[-1], 1, high == math.inf and cuts[-1] > 0),
        (cuts[0], 1, low == -math.inf and cuts[0] < 0),
        (cuts[0], -1, low == 0 and not family.discrete),
    ]
    for start, direction, exists in tails:
        if exists:
            decades = _follow_tail(lambda totals: terms(totals)[:, 1], start, direction)
            if decades is None:
                return math.inf
            cuts = np.union1d(cuts, decades)
    cuts = np.append(cuts, second.marginal_cuts(n).clip(cuts[0], cuts[-1]))
    sums, atol = Intervals.between(cuts), [ATOL, ATOL, math.inf]
    loss, doubt = mixture_means(terms, sums, family.discrete, atol=atol).total[0]
    if doubt > DOUBT_TOLERANCE * max(loss, 1):
        raise ValueError("other must have a heavier tail: the divergence converges too slowly")
    return max(float(loss), 0.0)


def _follow_tail(f: Function, start: float, direction: int) -> Floats | None:
    """Return a cut each decade until f stops adding to its integral; None if that is infinite."""
    count = max(FARTHEST - direction * math.log10(abs(start)), 4)
    decades, shares = start * 10.0 ** (direction * np.arange(count)), []
    for i, total in enumerate(decades):
        shares.append(abs(total * f(np.array([total])).item()))
        if shares[-1] == math.inf:
            return None
        falling = shares[-1] == 0 or (i > 1 and shares[-1] < shares[-2] < shares[-3])
        if falling and shares[-1] < ATOL / 10 * max(1, *shares):
            return decades[: i + 1]
    # The shares of a power law lie on a line on a log scale, or straighten towards one. A
    # log-normal's bend steadily, and will come down, though beyond the reach of floats.
    slopes = np.diff(np.log(shares))
    bends = -np.diff(slopes)
    if slopes[-1] > -LEVEL and bends[-1] < max(LEVEL, STRAIGHTENING * bends[len(bends) // 2]):
        return None
    raise ValueError("the divergence between the mixtures is infinite, or converges too slowly")


def count_ladder(reach: float) -> Floats:
    """Return distances from an end of the counts' range, near which terms vary on every scale."""
    return FIRST_RUN * RUN_RATIO ** np.arange(math.log(1 + reach, RUN_RATIO), dtype=float)


def mixture_means(
    terms: Integrand,
    sums: Intervals,
    discrete: bool,
    rtol: ArrayLike = RTOL,
    atol: ArrayLike | None = None,
) -> Integral:
    """Integrate terms over the sums. The first is their law, whose mass is checked and left out."""
    what = "the mean under the mixture"
    found = integrate(terms, sums, what, rtol=rtol, atol=atol, discrete=discrete, order=NODES)
    mass, totals = found.total[:, :1], found.total[:, 1:]
    whole = (abs(mass - 1) < MASS_TOLERANCE) | (totals[:, :1] == np.inf)
    if not whole.all():
        raise ValueError(
            "prior must have tails and poles that floats can follow at this n: the law of the sum "
            f"has mass {mass[~whole][0]:.10f}"
        )
    return found._replace(total=totals / mass)
