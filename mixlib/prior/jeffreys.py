"""Jeffreys' prior, on the whole parameter space or on an interval of it."""

import math
from functools import partial

import numpy as np
from numpy.polynomial import Chebyshev
from scipy.stats.distributions import rv_frozen

from mixlib import checks
from mixlib.family import ExponentialFamily, Family, check_family
from mixlib.numerics import Floats, Function
from mixlib.numerics.density import Density
from mixlib.prior import Prior

FIT_TOLERANCE = 1e-9  # on the log of a Fisher information that is interpolated


def jeffreys(family: Family, support: tuple[float, float] | None = None) -> Prior | rv_frozen:
    """Return Jeffreys' prior, proportional to the square root of det I(theta).

    Parameters
    ----------
    family : Family
    support : (low, high), optional
        The interval to keep. Needed unless the prior is proper on the whole parameter space.

    Examples
    --------
    >>> import math
    >>> from mixlib import Bernoulli, jeffreys
    >>> print(f"{jeffreys(Bernoulli(), (0.25, 0.75)).pdf(0.5) * math.pi:.4f}")
    6.0000
    """
    check_family(family)
    proper = family.proper_jeffreys()
    if proper and support is None:
        return proper
    if family.theta_shape or family.dimension > 1:
        if proper:
            raise ValueError(f"support needs a family with one parameter; got {family!r}")
        raise ValueError(
            f"family must be a die or have one parameter, for Jeffreys' prior; got {family!r}. "
            "Its help names the priors that it takes"
        )
    ends = np.array(family.space) if support is None else checks.numbers(support, "support", False)
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise ValueError(f"support must be a pair (low, high) with low < high; got {support!r:.60}")
    low, high = ends.tolist()
    if low < family.space[0] or high > family.space[1]:
        raise ValueError(f"support must lie within {family.space} for {family!r}; got {support}")
    if proper and (low, high) == family.space:
        return proper
    log_volume: Function = family.log_det_fisher
    quantile, length = None, math.inf
    if isinstance(family, ExponentialFamily):
        with np.errstate(divide="ignore"):
            start = float(family.flatten(low))
        length = float(family.flatten(high) - start)
        quantile = partial(_quantile, family, start, length, low, high)
    elif family.contains(ends).all():
        if family.is_interior(ends).all():
            log_volume = _interpolate(log_volume, low, high)
        root = Density(partial(_log_density, log_volume, 0), low, high, normalised=False)
        length = math.exp(root.log_total)
    if not math.isfinite(length):
        raise ValueError(
            f"support must be a bounded interval inside the parameter space: Jeffreys' prior "
            f"for {family!r} is improper on ({low:g}, {high:g})"
        )
    formula = partial(_log_density, log_volume, math.log(length))
    return Prior([(0.0, Density(formula, low, high, quantile))])


def _log_density(log_volume: Function, log_length: float, theta: Floats) -> Floats:
    return log_volume(theta) / 2 - log_length


def _quantile(
    family: ExponentialFamily, start: float, length: float, low: float, high: float, q: Floats
) -> Floats:
    """Jeffreys' prior is uniform in the flat coordinate."""
    return np.clip(family.unflatten(start + q * length), low, high)


def _interpolate(f: Function, low: float, high: float) -> Function:
    """Return a polynomial close to f: a formula's Fisher information is an integral."""
    there, back = (np.log, np.exp) if low > 0 else (np.positive, np.positive)
    for degree in 2 ** np.arange(4, 10):
        fit = Chebyshev.interpolate(lambda t: f(back(t)), degree, there([low, high]))
        if np.abs(fit.coef[-4:]).max() < FIT_TOLERANCE:
            break
    else:
        raise ValueError("support must be an interval on which the Fisher information is smooth")
    return partial(_composed, fit, there)


def _composed(outer: Function, inner: Function, x: Floats) -> Floats:
    return outer(inner(x))
