"""Means under the mixture's own law of the sufficient sum, the information among them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mixlib import checks
from mixlib.broadcast import in_blocks
from mixlib.exact.quadrature.likelihoods import REACH, in_groups
from mixlib.exact.quadrature.posteriors import Posteriors, batch_size, posteriors_for
from mixlib.exact.sums import NODES, count_ladder, mixture_means
from mixlib.family import RESOLUTION, RESOLVED, ExponentialFamily, require_resolved
from mixlib.numerics import EPS, TINY, Floats, Indices, Real, lobatto
from mixlib.numerics.integrate import Integral, Intervals
from mixlib.prior import Prior

# Takes posteriors, and the factor by which each one's variance is overstated: see `_summarise`.
Summary = Callable[[Posteriors, Floats], Floats]

RTOL, ATOL = 1e-10, 1e-12
SIZES = 50  # integrated at once
NEGLIGIBLE = 1e-14  # prior mass that may be left out of each tail
FLAT = 1e-5  # a change in the log prior, across a likelihood, whose square is negligible
FEATURES = "each atom, end and peak of the prior"
NEAREST = 1e-100  # to 0, where 0 is not in the parameter space
# The log likelihood is infinite on the boundary, so means of it need cuts this many standard
# errors from there.
BOUNDARY_CUTS = np.array([-1.5, -0.2, 0.2, 1.5])


class Marginal(NamedTuple):
    """A rule for means under the mixture: the mean of g(S) is ``weights @ g(totals)``.

    It is fitted to the marginal law and to the posterior's divergence and log variance, so g
    should be as smooth as they are. Long runs of counts are sampled between whole numbers.
    """

    totals: Floats
    weights: Floats
    mean: Floats  # of the posterior, at each total
    variance: Floats
    divergence: Floats  # of the posterior from the prior


def divergence(posteriors: Posteriors, widening: Floats) -> Floats:
    """Return each posterior's divergence from the prior, whose mean is the information."""
    return posteriors.mean(posteriors.log_ratios) - posteriors.log_factor + np.log(widening) / 2


def log_variance(posteriors: Posteriors, widening: Floats) -> Floats:
    """Return the log of each posterior's variance."""
    return np.log(np.maximum(posteriors.moments()[1] / widening, TINY))


def mean(
    family: ExponentialFamily,
    prior: Prior,
    g: Summary,
    n: Floats,
    rtol: float = RTOL,
    atol: float = ATOL,
) -> Floats:
    """Return the mean of g(posterior) under the mixture, at each sample size."""

    def means(sizes: Floats) -> Floats:
        return _integrate(family, prior, [g], sizes, [RTOL, rtol], [ATOL, atol]).total[:, 0]

    return in_blocks(means, SIZES, n)


def rule(family: ExponentialFamily, prior: Prior, n: float) -> Marginal:
    """Return the marginal law's nodes and weights, with the posterior's moments at each."""
    fitted = [divergence, log_variance] if prior.pieces else [divergence]
    low, high, _, _ = _integrate(family, prior, fitted, np.array([n], float), RTOL, ATOL).intervals
    rule = (lobatto.on_runs if family.discrete else lobatto.on_intervals)(low, high)
    totals, weights = rule.nodes[rule.weights > 0], rule.weights[rule.weights > 0]
    summaries = [lambda p, _: p.moments()[0], lambda p, w: p.moments()[1] / w, divergence]
    density, *columns = _summarise(family, prior, summaries, totals, np.full(len(totals), n)).T
    chances = weights * density / (weights @ density)
    return Marginal(*(column[density > 0] for column in (totals, chances, *columns)))


def _integrate(
    family: ExponentialFamily,
    prior: Prior,
    summaries: Sequence[Summary],
    n: Floats,
    rtol: ArrayLike,
    atol: ArrayLike,
) -> Integral:
    """Return the mean of each summary of the posterior."""

    def terms(totals: Floats, case: Indices) -> Floats:
        new = np.diff(totals, prepend=-np.inf) > 0  # a short run repeats its last count
        values = _summarise(family, prior, summaries, totals[new], n[case].repeat(new.sum(axis=1)))
        values[:, 1:] = np.where(values[:, :1] > 0, values[:, :1] * values[:, 1:], 0)
        return values[new.cumsum().reshape(new.shape) - 1]

    sums = Intervals.between(cuts(family, prior, n))
    return mixture_means(terms, sums, family.discrete, rtol, atol)


@np.errstate(all="ignore")
def _summarise(
    family: ExponentialFamily, prior: Prior, summaries: Sequence[Summary], totals: Floats, n: Floats
) -> Floats:
    """Return a row for each sum: its marginal density, and then each summary of its posterior.

    Far out in a heavy tail the likelihood is too narrow for floats, and the prior is flat under
    it. A smaller sample then has the same posterior, but for a known widening. The density
    alone needs no posterior, so `log_marginal_of_sum` takes it straight from the prior.
    """
    estimates = family.estimate(totals, n)
    widening = np.maximum((RESOLUTION / relative_error(family, estimates, n)) ** 2, 1)
    ends = family.flatten(np.array(family.space))
    ends = ends[np.isfinite(ends), None]  # those that a likelihood can reach
    values = np.zeros((len(totals), 1 + len(summaries)))
    groups = in_groups(family, totals / widening, n / widening, 1 + batch_size(prior) // 4, NODES)
    for rows, likelihoods in groups:
        reference, size = likelihoods.reference[:, None], likelihoods.n[:, None]
        near_ends = ends + BOUNDARY_CUTS / np.sqrt(size[..., None])
        posteriors = posteriors_for(
            prior, likelihoods, family.unflatten(near_ends.reshape(len(size), -1))
        )
        log_density = posteriors.log_factor + family.log_sum_density(
            likelihoods.totals, reference, size
        )
        columns = [summary(posteriors, widening[rows]) for summary in summaries]
        values[rows] = np.stack([np.exp(log_density) / widening[rows], *columns], axis=2)
    if (far := (widening > 1) & (values[:, 0] * abs(totals) > NEGLIGIBLE)).any():
        require_level(family, prior, estimates[far], n[far] / widening[far])
    return values


def require_level(family: ExponentialFamily, prior: Prior, theta: Floats, n: Real) -> None:
    """Raise if a likelihood that is too narrow for floats meets an atom, an edge or a slope."""
    steps = np.outer(
        np.maximum(relative_error(family, theta, n), EPS), np.arange(-REACH, REACH + 1)
    )
    near = theta[:, None] * (1 + steps)
    logs, no_atom = prior.logpdf(near), np.ptp(np.searchsorted(prior.atoms, near), axis=1) == 0
    flat = abs(np.diff(logs)) < FLAT + lobatto.LOG_ROUNDING * abs(logs[:, 1:])
    level = (no_atom & flat.all(axis=1)) | (logs == -np.inf).all(axis=1)
    checks.require(level, theta, FEATURES, RESOLVED)


def relative_error(family: ExponentialFamily, theta: Floats, n: Real) -> Floats:
    """Return the standard error as a share of theta, or inf where theta cannot be far out."""
    shares, far = np.full(len(theta), np.inf), family.is_interior(theta) & (abs(theta) > NEAREST)
    if family.space[1] == math.inf:
        shares[far] = np.exp(-family.log_det_fisher(theta[far]) / 2) / abs(theta[far])
    return shares / np.sqrt(n)


@np.errstate(all="ignore")
def cuts(family: ExponentialFamily, prior: Prior, n: Floats) -> Floats:
    """Return, a row for each n, sums that bracket their law and surround the prior's features."""
    atoms = prior.atoms[prior.weights > NEGLIGIBLE / max(len(prior.atoms), 1)]
    if family.space[1] == math.inf:
        require_resolved(family, atoms, n.max(), FEATURES)
    pieces = [density for log, density in prior.pieces if log > math.log(NEGLIGIBLE)]
    marks = np.concatenate([atoms, *(density.landmarks(NEGLIGIBLE) for density in pieces)])
    if family.space[0] == 0 and not family.contains(0):
        marks = np.maximum(marks, NEAREST)
    n, step = n[:, None], REACH / np.sqrt(n[:, None])
    places = np.unique(np.floor(family.flatten(marks) / step.min())) * step.min()
    around = np.hstack([np.floor(places / step) + shift for shift in range(-1, 3)])
    totals = n * family.mean(family.unflatten(around * step))
    low, high = family.sum_range(np.array([marks.min(), marks.max()]), n, REACH**2 / 2)
    first, last = low.min(1, keepdims=True), high.max(1, keepdims=True) + family.discrete
    if family.discrete:
        ladder = count_ladder(last.max())
        totals = np.floor(np.c_[totals, 0 * n + ladder, n * family.sample_space[1] + 1 - ladder])
    return np.c_[first, last, 0 * n, totals].clip(first, last)
