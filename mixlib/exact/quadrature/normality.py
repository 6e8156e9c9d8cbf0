"""A posterior's divergence from a normal law, where it is too small to take as a difference."""

import numpy as np
from scipy import special

from mixlib.exact.quadrature.posteriors import Posteriors
from mixlib.numerics import EPS, Floats
from mixlib.numerics.special import LOG_2PI, exp_tail
from mixlib.prior import Prior

RTOL = 1e-6  # on the mean gap
LOG_REMOTE = -100.0  # where the standardised posterior is below this, q/p may overflow
AGREEMENT = 1e-12  # of the plain and the careful formula, beyond the rounding of the nodes
MAX_OUTSIDE = 1e-6  # the normal's mass beyond the prior's support, in the careful formula


def gaps(prior: Prior, posteriors: Posteriors, _: Floats) -> Floats:
    """Return the divergence of each posterior p from the normal q with its mean and variance.

    It is the mean of q/p - 1 - log(q/p), which is never negative, plus the mass of q where p = 0.
    """
    centre, variance = posteriors.moments()
    spread = np.sqrt(variance)
    z = (posteriors.points[..., None] - centre[:, None]) / spread[:, None]
    level = posteriors.log_factor - np.log(spread) - LOG_2PI / 2
    log_p = posteriors.log_ratios + prior.log_scaled(posteriors.points)[..., None] - level[:, None]
    logs = np.where(log_p > LOG_REMOTE, -z * z / 2 - log_p, 0)
    plain = -posteriors.mean(logs)
    # Rounded nodes blur the moments of p. The differences between q's and p's are far sharper.
    excess = np.expm1(logs)
    for hermite, norm in (np.ones(z.shape), 1), (z, 1), (z * z - 1, 2):
        logs -= (
            np.where(log_p > LOG_REMOTE, hermite, 0)
            * posteriors.mean(excess * hermite)[:, None]
            / norm
        )
    low, high = prior.support()
    outside = special.ndtr((low - centre) / spread) + special.ndtr((centre - high) / spread)
    careful = posteriors.mean(exp_tail(logs)) + outside
    # Where the two differ by more than rounding, the nodes of p have missed some of q.
    agree = abs(careful - plain) < AGREEMENT + 64 * EPS * abs(centre) / spread
    return np.where(agree & (outside < MAX_OUTSIDE), careful, plain)
