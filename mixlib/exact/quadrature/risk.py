"""The cost of predicting the next observation, in a form in which nothing cancels.

Let r(x) be the predictive density over the true one. The cost is the mean of -log r(X), and r(X)
has mean 1. So it is also the mean of r - 1 - log r, which is never negative, and r - 1 is the
posterior mean of one observation's likelihood ratio less 1.
"""

import numpy as np
from scipy import special

from mixlib.exact.quadrature import truth
from mixlib.exact.quadrature.likelihoods import IMPOSSIBLE
from mixlib.exact.quadrature.posteriors import Posteriors, log_sum
from mixlib.numerics import TINY, Floats, Indices
from mixlib.numerics.integrate import integrate
from mixlib.numerics.special import log_tail

MAX_DEPTH, MAX_LOG_RATIO = 660.0, 700.0  # of the next observation: its ratio must not overflow
BATCH = 300  # values of the next observation tried at once
SMALL_RATIO = 1e-4  # below this, r is lost in 1 + (r - 1)


def log_cost(posteriors: Posteriors, odds: Floats, depth: Floats) -> Floats:
    """Return the log of each posterior's cost, and a guide to it: see `truth.small_mean`.

    Where two parameters fit equally well, the cost is level but for a dip as the posterior leaps
    from one to the other. The guide rises with the posterior mean, so the leap cannot hide in it.
    """
    family, theta = posteriors.likelihoods.family, posteriors.likelihoods.reference
    weights, share = posteriors.weights, special.expit(odds)

    def mean(values: Floats, group: Indices) -> Floats:
        return np.array([row @ weights[g] * share[g] for row, g in zip(values, group, strict=True)])

    def terms(x: Floats, group: Indices) -> Floats:
        at = theta[group, None, None]
        log_ratios = family.log_ratio(x[..., None], 1.0, posteriors.points[group, None], at)
        excess = mean(np.expm1(np.minimum(log_ratios, MAX_LOG_RATIO)), group)
        cost = -log_tail(excess)
        if (lost := excess < SMALL_RATIO - 1).any():
            row, node, total = np.nonzero(lost)
            heights = posteriors.log_heights()[group[row], :, total]
            log_rest = log_sum(log_ratios[row, node] + heights) - log_sum(heights)
            own = odds[group[row], total]
            log_r = np.logaddexp(special.log_expit(-own), special.log_expit(own) + log_rest)
            cost[lost] = np.where(log_r > IMPOSSIBLE, excess[lost] - log_r, np.inf)
        return np.exp(family.log_sum_density(x[..., None], at, 1.0)) * cost

    values = truth.likely_sums(family, theta, 1.0, np.minimum(depth, MAX_DEPTH))
    order = truth.order_for(family, values)
    inside = integrate(
        terms,
        values,
        "the risk",
        rtol=truth.SMALL_RTOL,
        atol=TINY,
        discrete=family.discrete,
        order=order,
        batch=BATCH // order,
    ).total
    # Beyond those values, only the r - 1 counts: it is a difference of two probabilities.
    outside = truth.chance_outside(family, values, np.c_[theta, posteriors.points], 1)
    costs = inside + mean(outside[:, 1:] - outside[:, :1], values.case)
    ruled_out = (posteriors.log_factor == -np.inf) & (odds == np.inf)
    costs = np.where(ruled_out, np.inf, np.maximum(costs, 0))
    distances = family.flatten(posteriors.points) - family.flatten(theta)[:, None]
    lean = share * posteriors.mean(distances[..., None])
    return np.stack([np.log(costs), special.log_expit(lean)], axis=-1)
