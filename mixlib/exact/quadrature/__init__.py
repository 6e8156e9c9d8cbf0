"""Exact quantities under any prior on one parameter, by numerical integration that checks itself.

The data enter through their sum S. The Bayes factor of the mixture against theta is

    B(S) = integral of w(phi) p_phi(x) / p_theta(x) dphi        (`posteriors.py`)

and the redundancy is the mean of -log B(S) when theta is true (`truth.py`). The information is a
mean under the mixture instead (`marginal.py`).

Start at `Quadrature._mean_loss`. The branches for small results only keep digits that it loses.
"""

import math
from functools import partial

import numpy as np
from scipy import special

from mixlib import checks
from mixlib.exact.quadrature import learning, marginal, normality, risk, truth
from mixlib.exact.quadrature.likelihoods import IMPOSSIBLE, Likelihoods, in_groups
from mixlib.exact.quadrature.posteriors import Posteriors, batch_size, posteriors_for
from mixlib.exact.quadrature.predictive import CountPredictive, DensityPredictive
from mixlib.exact.sums import SumMethod
from mixlib.family import RESOLUTION, Sample, require_resolved
from mixlib.labels import law_of_labels
from mixlib.numerics import EPS, Floats
from mixlib.numerics.lobatto import LOG_ROUNDING
from mixlib.numerics.special import exp_tail
from mixlib.numerics.threads import one_thread
from mixlib.prior import History, Prior

MAX_N = 10**12
MAX_N_DIFFERENCE = 10**8  # beyond it a remainder of order 1/n is lost in rounding
MAX_LABELS = 1000  # a predictive law with no more values than this is a table
# Where a result is this small, subtraction has spoilt it, and it is found another way.
SMALL_REDUNDANCY = 1e-5
SMALL_STEP = 1e-3  # a risk, as a share of the redundancy
SETTLED = 200  # from this n, where the prior has mass, a risk is about SMALL_STEP or less
SMALL_GAP = 1e-7
# And below these, rounding spoils that way too.
LEAST_REDUNDANCY, LEAST_RISK, LEAST_GAP = 1e-19, 1e-28, 1e-23
BLUR = 1e6 * EPS  # of theta: a risk from a smaller move of the posterior loses its digits
SLOPE_STEP = 1e-6  # of theta, over which the slope of the log prior is taken
TILTED_ATOL = 1e-10
OVERSHOOT = 1e-12  # the share by which rounding may carry a redundancy past log 1/w
DOUBT = marginal.FLAT**2 / 8  # allowed in taking a far tail of the sum's law to be the prior's


class Quadrature(SumMethod):
    """A one-parameter exponential family under densities, atoms or both.

    Redundancy and information are right to 1e-8 of their size, or to 1e-10 if that is larger.
    """

    max_n = MAX_N

    def redundancy(self, theta: Floats, n: Floats) -> Floats:
        loss = self._mean_loss(theta, n)
        if (small := loss < SMALL_REDUNDANCY).any():
            loss[small] = self._small_redundancy(theta[small], n[small])
        bound = 0 - self.prior.logpmf(theta)  # an atom of mass w costs at most log 1/w
        if (loss > bound + OVERSHOOT * (bound + OVERSHOOT)).any():
            raise ArithmeticError("the redundancy at an atom came out above log 1/w")
        return np.minimum(loss, bound)

    def _mean_loss(self, theta: Floats, n: Floats) -> Floats:
        """Return the redundancy by its definition, the mean of -log B."""
        return truth.mean_over_samples(
            self.family, self.prior, lambda posteriors: -posteriors.log_factor, theta, n
        )

    def _small_redundancy(self, theta: Floats, n: Floats) -> Floats:
        """Return the mean of B - 1 - log B, which is the same since B has mean 1.

        No term is negative. Beyond the likely sums, the mean of B is the mixture's chance of them.
        """
        depth = -math.log(LEAST_REDUNDANCY)
        family, sums = self.family, truth.likely_sums(self.family, theta, n, depth)

        def beyond(i: int) -> float:
            def chance(points: Floats) -> Floats:  # the floor spares needless digits
                return truth.chance_outside(family, sums.take([i]), points, n[i])[0] + EPS

            return self.prior.mean_of(chance, "the redundancy") - chance(theta[[i]]).item()

        def excess(posteriors: Posteriors) -> Floats:
            return exp_tail(posteriors.log_factor)

        within = truth.mean_over_samples(
            family, self.prior, excess, theta, n, LEAST_REDUNDANCY, depth=depth
        )
        return np.maximum(within + [beyond(i) for i in range(len(n))], 0)

    def risk(self, theta: Floats, n: Floats) -> Floats:
        family, prior = self.family, self.prior
        before, after = losses = np.zeros((2, len(n)))  # a settled posterior's step is small
        if (early := (n < SETTLED) | (prior.logpdf(theta) < -n)).any():
            cases = np.tile(theta[early], 2), np.r_[n[early], n[early] + 1]
            losses[:, early] = self._mean_loss(*cases).reshape(2, -1)
        step = np.where(after < np.inf, after - before, np.inf)
        # A step above n moves the posterior off its nodes, and is too large to be lost anyway.
        if (small := step < np.clip(SMALL_STEP * after, SMALL_REDUNDANCY, n)).any():
            with one_thread():
                step[small] = truth.small_mean(family, prior, risk.log_cost, theta[small], n[small])
        rounding = family.fisher(theta) * (BLUR * theta) ** 2 + LEAST_RISK
        blurred = (step < rounding) & family.is_interior(theta) & (prior.logpmf(theta) == -np.inf)
        if prior.pieces and blurred.any():
            raise ValueError("prior must be wider: the risk is lost in the rounding of theta")
        return step

    def remainder(self, theta: Floats, n: Floats, order: int = 0) -> Floats:
        checks.whole_numbers(n, high=MAX_N_DIFFERENCE)
        return super().remainder(theta, n, order)

    def log_atom(self, theta: Floats) -> Floats:
        checks.require(np.isin(theta, self.prior.atoms), theta, "theta", "an atom of the prior")
        return self.prior.logpmf(theta)

    def gap_to_atom(self, theta: Floats, n: Floats) -> Floats:
        """Return the mean of log(1 + the posterior odds against theta), to a relative 1e-8."""

        def log_gap(_: Posteriors, odds: Floats, __: Floats) -> Floats:
            logs = np.where(odds < math.log(EPS), odds, np.log(-special.log_expit(-odds)))
            return logs[..., None]

        return truth.small_mean(self.family, self.prior, log_gap, theta, n)

    def tilted_divergence(self, theta: float, n: float) -> float:
        """Return the mean of log B, less its value at the mean sum."""
        family, prior, thetas, sizes = self.family, self.prior, np.array([theta]), np.array([n])
        certain = not family.is_interior(theta)  # of the sum, whatever n is
        size = 1 if certain else n
        require_resolved(family, theta, size, "theta")
        typical = [size * family.mean(theta)]
        tilted = posteriors_for(prior, Likelihoods.of(family, typical, size, theta))
        finite = tilted.log_factor > -np.inf
        checks.require(finite, theta, "theta", "at a finite divergence from some of the prior")
        if certain:
            return 0.0  # the posterior is the tilted prior
        # Any reference gives the same mean. This one keeps log B small when the prior is far off.
        centre = tilted.moments()[0][0]
        level = learning.log_factor(prior, Likelihoods.of(family, typical, n, centre.item()))
        rise = truth.mean_over_samples(
            family,
            prior,
            lambda posteriors: posteriors.log_factor - level,
            thetas,
            sizes,
            TILTED_ATOL,
            centre,
        )
        return max(rise.item(), 0.0)

    # Means under the mixture.

    def information(self, n: Floats) -> Floats:
        return np.maximum(marginal.mean(self.family, self.prior, marginal.divergence, n), 0)

    def mean_log_variance(self, n: Floats) -> Floats:
        if not n.any():
            return np.full(len(n), math.log(self.prior.var()))
        return marginal.mean(self.family, self.prior, marginal.log_variance, n)

    def normality_gap(self, n: Floats) -> Floats:
        gap = (self.information(n) if n.any() else 0) - self.entropy_bound(n)
        if (small := gap < SMALL_GAP).any():
            checks.require(n > 0, n, "n", "at least 1 under a prior so nearly normal")
            gaps, tolerances = partial(normality.gaps, self.prior), (normality.RTOL, LEAST_RISK)
            gap[small] = marginal.mean(self.family, self.prior, gaps, n[small], *tolerances)
        what = f"small enough to leave a gap above {LEAST_GAP:g}, unless the prior is conjugate"
        checks.require(gap >= LEAST_GAP, n, "n", what)
        return gap

    def marginal(self, n: float) -> marginal.Marginal:
        """Return a rule for means under the marginal law of S, with posterior moments a node."""
        return marginal.rule(self.family, self.prior, checks.whole_number(n, "n", 1, self.max_n))

    def marginal_cuts(self, n: float) -> Floats:
        return np.unique(marginal.cuts(self.family, self.prior, np.array([n])))

    # Given data.

    def require_resolved(self, theta: Floats, n: Floats) -> None:
        if self.prior.pieces and not self.family.discrete:
            require_resolved(self.family, theta, np.maximum(n, 1), "theta")

    @np.errstate(invalid="ignore")
    def log_bayes_factor(self, total: Floats, theta: Floats, n: Floats) -> Floats:
        references, logs = self._log_factors(total, n)
        shift = self.family.log_ratio(total, n, references, theta)
        logs += np.where(shift > -IMPOSSIBLE, np.inf, shift)
        if np.isnan(logs).any():
            raise ValueError("total must be possible under theta or under the mixture")
        return logs

    def _log_factors(self, totals: Floats, n: Floats) -> tuple[Floats, Floats]:
        """Return a parameter near each sum's estimate, and log B against it."""
        references, logs = np.empty((2, len(totals)))
        for rows, likelihoods in in_groups(self.family, totals, n, batch_size(self.prior)):
            references[rows] = likelihoods.reference[:, None]
            logs[rows] = posteriors_for(self.prior, likelihoods).log_factor
        return references, logs

    @np.errstate(all="ignore")
    def log_marginal_of_sum(self, totals: Floats, n: float) -> tuple[Floats, Floats]:
        # Far out in a tail the likelihood is too narrow for floats, and S follows the prior.
        # The error of that is half the square of the log prior's change over a standard error.
        family, estimates = self.family, self.family.estimate(totals, n)
        shares = marginal.relative_error(family, estimates, n)
        logs, doubt = np.full(len(totals), -np.inf), np.zeros(len(totals))
        if (far := shares < RESOLUTION).any():
            theta, step = estimates[far], SLOPE_STEP
            log_prior, *sides = self.prior.logpdf(np.outer([1, 1 - step, 1 + step], theta))
            logs[far] = (
                log_prior - np.log(n * n * family.variance(theta) * family.fisher(theta)) / 2
            )
            slope = abs(sides - log_prior).min(axis=0) / step  # one side may be past an edge
            doubt[far] = (slope * shares[far]) ** 2 / 2
        near = logs == -np.inf
        logs[near], doubt[near] = self._log_marginal_of_sum(totals[near], n), 0
        return logs, doubt

    def _log_marginal_of_sum(self, totals: Floats, n: float) -> Floats:
        references, logs = self._log_factors(totals, np.full(len(totals), n))
        return logs + self.family.log_sum_density(totals, references, n)

    def log_marginal(self, sample: Sample) -> float:
        self._check(sample.total, sample.n)
        reference, log = self._log_factors(np.array([sample.total]), np.array([sample.n]))
        return float(log[0] + sample.counts @ self.family.log_density(sample.values, reference))

    def posterior(self, sample: Sample) -> Prior:
        return learning.posterior(self._history(sample)) if sample.n else self.prior

    def _history(self, sample: Sample) -> History:
        history = learning.with_earlier_data(self.family, self.prior, sample.total, sample.n)
        self._check(history.total, history.n)
        return history

    def _check(self, total: float, n: float) -> None:
        checks.require(n <= self.max_n, n, "the size of data", f"at most {self.max_n:,}")
        if total and self.prior.pieces:
            estimate = self.family.estimate(total, n)
            require_resolved(self.family, estimate, n, "the estimate from data")

    def predictive(self, sample: Sample) -> object:
        family, labels = self.family, self.family.labels
        if labels and len(labels) <= MAX_LABELS:
            values = np.array(labels, float)
            return law_of_labels(labels, learning.next_chances(self._history(sample), values))
        given = Quadrature(family, self.posterior(sample))
        kind = CountPredictive if family.discrete else DensityPredictive
        return kind(family, given.prior, given._log_next)

    @np.errstate(all="ignore")
    def _log_next(self, x: Floats) -> Floats:
        """Return the log probability, or density, of a first observation."""
        logs, doubt = self.log_marginal_of_sum(x, 1)
        estimates = self.family.estimate(x, 1)
        steep = doubt > DOUBT + LOG_ROUNDING * abs(logs)
        if (far := marginal.relative_error(self.family, estimates, 1) < RESOLUTION).any():
            marginal.require_level(self.family, self.prior, estimates[far & ~steep], 1)
        logs[steep] = self._log_marginal_of_sum(x[steep], 1)
        return logs
