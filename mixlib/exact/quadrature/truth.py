"""The outer integral: a mean over the samples that the true parameter gives."""

from collections.abc import Callable

import numpy as np

from mixlib.exact.quadrature.likelihoods import Likelihoods
from mixlib.exact.quadrature.posteriors import Posteriors, batch_size, posteriors_for
from mixlib.family import ExponentialFamily, require_resolved, require_whole
from mixlib.numerics import Floats, Indices, Real
from mixlib.numerics.integrate import Intervals, integrate
from mixlib.numerics.lobatto import ORDER, rounding
from mixlib.prior import Prior

# Sums are followed to a depth d: until the chance of the rest is below exp(-d).
DEPTH, MAX_DEPTH = 33.0, 740.0  # the first is enough for RTOL, and floats end at the second
MARGIN = 21.0  # a small mean needs this much more depth than minus its logarithm
RTOL, ATOL = 1e-10, 1e-12
SMALL_RTOL = 1e-9  # for a mean that keeps its digits however small it is
WHAT = "the mean over samples"


def likely_sums(family: ExponentialFamily, theta: Floats, n: Real, depth: Real) -> Intervals:
    """Return an interval of sums for each theta. A run of counts stops short of its upper end."""
    low, high = family.sum_range(theta, n, depth)
    if family.discrete:  # each length of run needs a rule of its own, so keep to a few
        unit = 2 ** np.maximum(np.floor(np.log2(high + 1 - low)) - 3, 0)
        longer = low + np.ceil((high + 1 - low) / unit) * unit
        high = np.minimum(longer, n * family.sample_space[1] + 1)
    return Intervals.each(low, high)


def order_for(family: ExponentialFamily, sums: Intervals) -> int:
    """Return how many nodes an interval needs: no more than the counts that it holds."""
    return int(min((sums.high - sums.low).max(), ORDER)) if family.discrete else ORDER


def mean_over_samples(
    family: ExponentialFamily,
    prior: Prior,
    g: Callable[[Posteriors], Floats],
    theta: Floats,
    n: Floats,
    atol: float = ATOL,
    reference: Floats | None = None,
    depth: float = DEPTH,
) -> Floats:
    """Return the mean of g(posterior). Its Bayes factors are against `reference`, or theta."""
    against = theta if reference is None else reference

    def terms(totals: Floats, case: Indices) -> Floats:
        chance = np.exp(family.log_sum_density(totals, theta[case, None], n[case, None]))
        values = g(posteriors_for(prior, Likelihoods(family, totals, n[case], against[case])))
        return np.stack([chance, np.where(values < np.inf, chance * values, np.inf)], axis=2)

    _require_resolved(family, prior, theta, n)
    sums, batch = likely_sums(family, theta, n, depth), batch_size(prior)
    integral = integrate(
        terms,
        sums,
        WHAT,
        rtol=RTOL,
        atol=atol,
        order=order_for(family, sums),
        discrete=family.discrete,
        batch=batch,
    )
    mass, total = integral.total.T
    require_whole(family, mass, rounding(sums.low, sums.high))
    return total / mass  # what is left of the difference is rounding, which the total shares


def small_mean(
    family: ExponentialFamily,
    prior: Prior,
    log_g: Callable[[Posteriors, Floats, Floats], Floats],
    theta: Floats,
    n: Floats,
) -> Floats:
    """Return the mean of a positive g, to a relative tolerance down to 1e-300.

    An atom at theta would drown the rest of the prior, so `log_g` takes the posteriors without it,
    the log posterior odds against it (inf if there is none), and each group's depth. It
    returns log g first on a last axis. Any other functions there only guide the integrator.
    """

    def to_depth(rest: Prior, theta: Floats, n: Floats, depth: Floats) -> Floats:
        def terms(totals: Floats, case: Indices) -> Floats:
            posteriors = posteriors_for(rest, Likelihoods(family, totals, n[case], theta[case]))
            log_atom = prior.logpmf(theta[case, None])
            odds = np.where(log_atom > -np.inf, posteriors.log_factor - log_atom, np.inf)
            log_chance = family.log_sum_density(totals, theta[case, None], n[case, None])
            return log_chance[..., None] + log_g(posteriors, odds, depth[case])

        sums, batch = likely_sums(family, theta, n, depth), 1 + batch_size(rest) // 16
        return integrate(
            terms,
            sums,
            WHAT,
            rtol=SMALL_RTOL,
            atol=-depth[:, None],
            log=True,
            discrete=family.discrete,
            batch=batch,
        ).total[:, 0]

    _require_resolved(family, prior, theta, n)
    logs, at_atom = np.full(len(n), -np.inf), prior.logpmf(theta) > -np.inf
    groups = [(prior.without_atom(atom), theta == atom) for atom in np.unique(theta[at_atom])]
    for rest, rows in [(prior, ~at_atom), *groups]:
        if rows.any() and (rest.pieces or len(rest.atoms)):
            depth = np.maximum(DEPTH, MARGIN + 1 + np.log(n))  # enough for a mean of 1/2n
            logs[rows] = to_depth(rest, theta[rows], n[rows], depth[rows])
            # A smaller mean comes from less likely sums.
            if (rows := rows & (MARGIN - logs > depth)).any():
                depth = np.minimum(MARGIN - logs[rows], MAX_DEPTH)
                logs[rows] = to_depth(rest, theta[rows], n[rows], depth)
    return np.exp(logs)


def chance_outside(family: ExponentialFamily, sums: Intervals, theta: Floats, n: Real) -> Floats:
    """Return the chance of a sum outside each interval, under each theta in that row."""
    law, last = family.sum_law(theta, n), sums.high[:, None] - family.discrete
    return law.cdf(sums.low[:, None] - family.discrete) + law.sf(last)


def _require_resolved(family: ExponentialFamily, prior: Prior, theta: Floats, n: Floats) -> None:
    spread = family.is_interior(theta) | bool(prior.pieces)
    require_resolved(family, theta[spread], n[spread], "theta")
