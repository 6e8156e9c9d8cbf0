"""Bayes' rule for a `Prior`: multiply each atom and each density by the likelihood."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from mixlib.numerics import Floats, Function
from mixlib.numerics.density import Density
from mixlib.prior import Prior
from mixlib.prior.discrete import assemble

IMPOSSIBLE_DATA = "data must be possible under the mixture; it has probability 0"


def updated(prior: Prior, log_likelihood: Function, hints: ArrayLike = ()) -> Prior:
    """Return the posterior under any likelihood. `hints` are points round its peaks."""

    def update_density(density: Density) -> tuple[float, Density]:
        joint = product(density, log_likelihood, hints)
        return joint.log_total, times(density, log_likelihood, joint.log_total, joint.mesh.edges)

    return bayes_rule(prior, log_likelihood, update_density)


def bayes_rule(
    prior: Prior,
    log_likelihood: Function,
    update_density: Callable[[Density], tuple[float, Density]],
    log_peak: float = math.inf,
) -> Prior:
    """Return the posterior, given each density's log evidence and its own posterior.

    `log_peak` bounds the log likelihood, and so the evidence for what a truncation left out.
    """
    pieces = [(log, *update_density(density)) for log, density in prior.pieces]
    atoms = prior.log_weights + (log_likelihood(prior.atoms) if len(prior.atoms) else 0)
    log_evidence = special.logsumexp(np.append(atoms, [log + own for log, own, _ in pieces]))
    if log_evidence == -math.inf:
        raise ValueError(IMPOSSIBLE_DATA)
    densities = [(log + own - log_evidence, density) for log, own, density in pieces]
    odds = prior.log_tail_odds
    odds += log_peak - log_evidence if odds > -math.inf else 0
    return assemble(densities, prior.atoms, atoms - log_evidence, odds)


def product(density: Density, log_factor: Function, hints: ArrayLike) -> Density:
    """Return the density times a factor. Its `log_total` is the log of the factor's mean."""
    marks = np.append(density.mesh.edges, hints)
    return replace(times(density, log_factor, 0, marks), normalised=False)


def times(density: Density, log_factor: Function, log_evidence: float, hints: Floats) -> Density:
    """Return the density times a factor, over the factor's mean."""
    formula = partial(_log_product, density, log_factor, log_evidence + density.log_total)
    return Density(formula, density.low, density.high, hints=hints)


def _log_product(density: Density, log_factor: Function, log_scale: float, x: Floats) -> Floats:
    return density.logpdf(x) + log_factor(x) - log_scale
