"""What one sample teaches: the posterior, as a prior for further data, and the next forecast."""

from dataclasses import replace
from functools import partial

import numpy as np

from mixlib.exact.quadrature.likelihoods import IMPOSSIBLE, Likelihoods
from mixlib.exact.quadrature.posteriors import LOG_NEGLIGIBLE, posteriors_for
from mixlib.family import ExponentialFamily
from mixlib.numerics import Floats
from mixlib.numerics.density import Density
from mixlib.prior import History, Prior
from mixlib.prior.update import IMPOSSIBLE_DATA, bayes_rule, product, times

NARROWEST = 2e-10  # a posterior's spread, as a share of theta: on less, floats misplace its mass


def with_earlier_data(family: ExponentialFamily, prior: Prior, total: float, n: float) -> History:
    """Return the first prior and all the data, so that a run of updates is a single one."""
    past = prior.history
    if past and past.family == family:
        return History(family, past.prior, past.total + total, past.n + n)
    return History(family, prior, total, n)


@np.errstate(all="ignore")
def posterior(history: History) -> Prior:
    """Return the law of theta given one or more observations."""
    family, prior, total, n = history
    peak = Likelihoods.of(family, [total], n, family.estimate(total, n))
    unresolved: set[Density] = set()

    def update_density(density: Density) -> tuple[float, Density]:
        alone = Prior([(0, density)])
        first = posteriors_for(alone, peak)
        # Ratios against the posterior's own centre stay small even when it is far from the data.
        centred = replace(peak, reference=first.moments()[0][0].clip(density.low, density.high))
        posteriors = posteriors_for(alone, centred)
        hints = np.concatenate([density.mesh.edges, *posteriors.parts[0].intervals[:2]])
        own = times(density, partial(_log_ratio, centred), posteriors.log_factor.item(), hints)
        mean, variance = posteriors.moments()
        if variance < (NARROWEST * mean) ** 2:
            unresolved.add(own)
        return first.log_factor.item(), own

    result = bayes_rule(prior, partial(_log_ratio, peak), update_density, log_peak=0)
    if any(log > LOG_NEGLIGIBLE and piece in unresolved for log, piece in result.pieces):
        raise ValueError(f"data must leave a posterior wider than {NARROWEST:g} of theta")
    result.history = history
    return result


@np.errstate(all="ignore")
def log_factor(prior: Prior, likelihood: Likelihoods) -> float:
    """Return log B for one sum, which need not be whole.

    A fraction of a count changes the power of a pole, so then the pole is fitted afresh.
    """
    posteriors, ratio = posteriors_for(prior, likelihood), partial(_log_ratio, likelihood)
    if not any(density.mesh.poles for _, density in prior.pieces):
        return posteriors.log_factor.item()
    hints = np.concatenate(
        [part.intervals[:2] for part in posteriors.parts[: len(prior.pieces)]], None
    )
    pieces = [log + product(density, ratio, hints).log_total for log, density in prior.pieces]
    return float(np.logaddexp.reduce(np.append(pieces, prior.log_weights + ratio(prior.atoms))))


def _log_ratio(likelihood: Likelihoods, points: Floats) -> Floats:
    logs = likelihood.log_ratio(points[None])[0, :, 0]
    return np.where(logs > IMPOSSIBLE, logs, -np.inf)


@np.errstate(all="ignore")
def next_chances(history: History, values: Floats) -> Floats:
    """Return the posterior mean of the chance of each value that an observation can take."""
    family, prior, total, n = history
    middle = family.estimate(total + values.mean(), n + 1)
    # The posterior is an average of the next ones, so their nodes serve for it.
    after = posteriors_for(prior, Likelihoods.of(family, total + values, n + 1, middle))
    if (after.log_factor == -np.inf).all():
        raise ValueError(IMPOSSIBLE_DATA)
    now = replace(after, likelihoods=Likelihoods.of(family, [total], n, middle))
    chances = now.mean(np.exp(family.log_density(values, now.points[..., None])))[0]
    return chances / chances.sum()
