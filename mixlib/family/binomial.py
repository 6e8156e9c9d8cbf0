"""Binomial counts: n of them are n * trials tosses of a coin."""

from typing import Self

import numpy as np
from scipy import stats
from scipy.stats.distributions import rv_frozen

from mixlib import checks
from mixlib.exact import Method
from mixlib.exact.conjugate import Conjugate
from mixlib.exact.conjugate.beta_bernoulli import BetaBernoulli
from mixlib.exact.conjugate.counts import beta_binomial
from mixlib.family import ExponentialFamily, Sample
from mixlib.family.bernoulli import Bernoulli
from mixlib.numerics import Floats, Real, laws, lobatto

MAX_TRIALS = 10**6
NODES = 24  # the most tosses of one observation at which the risk is computed
COIN = Bernoulli()


class Binomial(ExponentialFamily):
    """The number of successes in `trials` independent trials, each with chance theta.

    Examples
    --------
    >>> from mixlib import Binomial
    >>> Binomial(21).fisher(0.5)
    84.0
    """

    space = (0.0, 1.0)
    closed = discrete = True

    def __init__(self, trials: int) -> None:
        self.trials = checks.whole_number(trials, "trials", 1, MAX_TRIALS)
        self.sample_space, self.labels = (0.0, float(self.trials)), range(self.trials + 1)
        self.inverse_fisher_coefficients = (1 / self.trials, -1 / self.trials)
        self.max_n = COIN.max_n // self.trials

    def __repr__(self) -> str:
        return f"Binomial({self.trials})"

    def own_method(self, prior: object) -> Method | None:
        return BetaBinomial.recognise(self, prior)

    def proper_jeffreys(self) -> rv_frozen:
        return COIN.proper_jeffreys()

    def minimax_regret(self, n: Floats) -> Floats:
        return COIN.minimax_regret(n * self.trials)

    def _fisher(self, theta: Floats) -> Floats:
        return self.trials * COIN._fisher(theta)

    def _divergence(self, theta: Floats, other: Floats) -> Floats:
        return self.trials * COIN._divergence(theta, other)

    def mean(self, theta: Real) -> Real:
        return self.trials * theta

    def estimate(self, total: Real, n: Real) -> Real:
        return total / (n * self.trials)

    def variance(self, theta: Real) -> Real:
        return self.trials * COIN.variance(theta)

    def flatten(self, theta: Real) -> Floats:
        return COIN.flatten(theta) * self.trials**0.5

    def unflatten(self, u: Real) -> Floats:
        return COIN.unflatten(u / self.trials**0.5)

    def log_ratio(self, total: Real, n: Real, other: Real, theta: Real) -> Floats:
        return COIN.log_ratio(total, n * self.trials, other, theta)

    def log_sum_density(self, total: Real, theta: Real, n: Real) -> Floats:
        return COIN.log_sum_density(total, theta, n * self.trials)

    def sum_law(self, theta: Real, n: Real) -> rv_frozen:
        return COIN.sum_law(theta, n * self.trials)


class BetaBinomial(Conjugate):
    """Binomial counts with a Beta prior: the coin's answers, at `trials` times the size."""

    def __init__(self, family: Binomial, coin: BetaBernoulli) -> None:
        super().__init__(family, coin.given)
        self.coin, self.trials = coin, family.trials

    @classmethod
    def recognise(cls, family: Binomial, prior: object) -> Self | None:
        coin = BetaBernoulli.recognise(COIN, prior)
        return cls(family, coin) if coin else None

    def redundancy(self, theta: Floats, n: Floats) -> Floats:
        return self.coin.redundancy(theta, n * self.trials)

    def risk(self, theta: Floats, n: Floats) -> Floats:
        # The sum of the next tosses' risks, by a Gauss rule for sums.
        rule = lobatto.on_runs(n * self.trials, (n + 1) * self.trials, NODES)
        risks = self.coin.risk(theta.repeat(NODES), rule.nodes.ravel())
        return (rule.weights * risks.reshape(-1, NODES)).sum(axis=1)

    def remainder(self, theta: Floats, n: Floats, order: int = 0) -> Floats:
        return self.coin.remainder(theta, n * self.trials, order)

    def information(self, n: Floats) -> Floats:
        return self.coin.information(n * self.trials)

    def log_bayes_factor(self, total: Floats, theta: Floats, n: Floats) -> Floats:
        return self.coin.log_bayes_factor(total, theta, n * self.trials)

    def posterior(self, sample: Sample) -> rv_frozen:
        tosses = np.array([sample.counts @ (self.trials - sample.values), sample.total])
        return self.coin.posterior(Sample(np.arange(2.0), tosses))

    def predictive(self, sample: Sample) -> rv_frozen:
        return _BetaBinomialLaw(name="betabinom")(self.trials, *self.posterior(sample).args)

    def log_prior(self, theta: Floats) -> Floats:
        return self.coin.log_prior(theta)

    def log_prior_derivatives(self, theta: Floats) -> tuple[Floats, Floats]:
        return self.coin.log_prior_derivatives(theta)

    def asymptotic_information(self, n: Floats) -> Floats:
        return self.coin.asymptotic_information(n * self.trials)

    def marginal_cuts(self, n: float) -> Floats:
        return self.coin.marginal_cuts(n * self.trials)

    def entropy_bound(self, n: Floats) -> Floats:
        return self.coin.entropy_bound(n * self.trials)

    def normality_gap(self, n: Floats) -> Floats:
        return self.coin.normality_gap(n * self.trials)


class _BetaBinomialLaw(laws.WideCounts, type(stats.betabinom)):  # type: ignore[misc]
    """scipy's law, without the difference of log Beta functions that a large sample spoils."""

    def _logpmf(self, k: Floats, n: Floats, a: Floats, b: Floats) -> Floats:
        return beta_binomial(k, n - k, a, b, n).log_chance

    def _sf(self, k: Floats, n: Floats, a: Floats, b: Floats) -> Floats:
        return self._cdf(n - 1 - np.floor(k), n, b, a)
