"""Read scipy's distributions, frozen or of the newer kind."""

import copy
import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from scipy.stats.distributions import rv_frozen

from mixlib.numerics import Floats, Function, laws
from mixlib.numerics.density import FAR, Density
from mixlib.prior.discrete import MAX_ATOMS

_GENERATORS = stats.rv_continuous, stats.rv_discrete
_MENDED = {type(getattr(stats, law.name)): law for law in (laws.beta, laws.gamma, laws.laplace)}
HEAVY = 1e-14  # a tail is heavy if its density at FAR, times FAR, is above this


def read(prior: Any) -> Density | tuple[Floats, Floats]:
    """Return a continuous distribution's density, or a discrete one's atoms and weights."""
    # A reader's own subclass or histogram has nothing to freeze; scipy's named ones do.
    named = isinstance(prior, _GENERATORS) and hasattr(stats, str(prior.name))
    if isinstance(prior, _GENERATORS) and not prior.numargs and not named:
        prior = prior()
    frozen = isinstance(getattr(prior, "dist", None), _GENERATORS)
    if not frozen and (isinstance(prior, type) or not hasattr(prior, "icdf")):
        raise ValueError(
            "prior must be a one-dimensional scipy.stats distribution with its parameters given, "
            f"such as stats.beta(2, 2), or a DiscretePrior, blend or jeffreys; got {prior!r:.60}"
        )
    prior = _in_double_precision(prior) if frozen else prior
    low, high = _checked_support(prior, frozen)
    kinds = [kind.__name__ for kind in type(prior.dist if frozen else prior).__mro__]
    if "rv_discrete" in kinds or "DiscreteDistribution" in kinds:
        return _atoms(prior, low, high)
    if low == high:
        raise ValueError("prior must have a support wider than rounding; use a DiscretePrior")
    if not frozen:
        cdf, single = _cdf_formula(prior), np.asarray(low).dtype == np.float32
        return Density(prior.logpdf, float(low), float(high), prior.icdf, cdf, single=single)
    mended = _MENDED.get(type(prior.dist))
    prior = mended(*prior.args, **prior.kwds) if mended else _taking_arrays(prior)
    cdf = None if type(prior.dist)._cdf is stats.rv_continuous._cdf else prior.cdf
    beyond = _beyond(prior) if cdf and max(-low, high) > FAR else (0, 0)
    return Density(prior.logpdf, float(low), float(high), prior.ppf, cdf, beyond=beyond)


def _checked_support(prior: Any, frozen: bool) -> tuple[float, float]:
    with np.errstate(all="ignore"):
        low, high = prior.support()
    if np.ndim(low) or np.ndim(high):
        raise ValueError("prior must be one distribution; its parameters are arrays")
    if not low <= high or (frozen and not np.isfinite(_parameters(prior)[1:]).all()):
        raise ValueError("prior must have valid parameters; scipy rejects these")
    return low, high


def _in_double_precision(frozen: rv_frozen) -> rv_frozen:
    """Return the law with float64 parameters: scipy computes in float32 if they are."""
    given = [*frozen.args, *frozen.kwds.values()]
    if not any(np.asarray(value).dtype in (np.float16, np.float32) for value in given):
        return frozen
    named = {name: np.float64(value) for name, value in frozen.kwds.items()}
    return frozen.dist(*map(np.float64, frozen.args), **named)


def _cdf_formula(variable: Any) -> Function | None:
    """Return a random variable's cdf, unless scipy would have to integrate for it."""
    cdf = partial(variable.cdf, method="formula")
    try:
        cdf(np.mean(np.clip(variable.support(), -1, 1)))
    except NotImplementedError:
        return None
    return cdf


def _taking_arrays(frozen: rv_frozen) -> rv_frozen:
    """Return the distribution, or a copy that loops if its formula takes one number at a time."""
    if type(frozen.dist).__module__.startswith(("scipy.", "mixlib.")):
        return frozen
    low, high = frozen.support()
    anchor, step = np.clip(0, low, high), min(high - low, 1) / 4
    try:
        with np.errstate(all="ignore"):
            frozen.logpdf(anchor + step * np.array([-2, -1, 1, 2]))
        return frozen
    except (TypeError, ValueError):
        looping = copy.deepcopy(frozen)
    for name, nothing in [("_pdf", 0), ("_logpdf", -math.inf), ("_cdf", math.nan)]:
        if getattr(type(frozen.dist), name) is not getattr(stats.rv_continuous, name):
            setattr(looping.dist, name, partial(_loop, getattr(frozen.dist, name), nothing))
    return looping


def _loop(formula: Callable[..., float], nothing: float, *arrays: Floats) -> Floats:
    def one(*arguments: float) -> float:
        try:
            return formula(*arguments)
        except ZeroDivisionError:
            return math.inf
        except (OverflowError, ValueError):  # math raises where numpy gives inf or nan
            return nothing

    return np.vectorize(one, otypes=[float])(*arrays)


def _beyond(frozen: rv_frozen) -> tuple[float, float]:
    """Return the mass of a heavy tail below -FAR and above FAR."""
    with warnings.catch_warnings(action="ignore"):
        heavy = frozen.logpdf([-FAR, FAR]) > math.log(HEAVY / FAR)
        return frozen.cdf(-FAR) if heavy[0] else 0, frozen.sf(FAR) if heavy[1] else 0


def _atoms(prior: Any, low: float, high: float) -> tuple[Floats, Floats]:
    listed = getattr(prior, "dist", None)
    if listed is not None and hasattr(listed, "xk"):
        return listed.xk + (low - listed.xk[0]), listed.pk
    if not high - low < MAX_ATOMS:
        raise ValueError(
            f"prior must have at most {MAX_ATOMS:,} atoms: see DiscretePrior.countable"
        )
    atoms = low + np.arange(round(high - low) + 1.0)
    return atoms, prior.pmf(atoms)


def _parameters(frozen: rv_frozen) -> tuple[list[float], float, float]:
    """Return a frozen distribution's shapes, loc and scale, however they were passed."""
    shapes = (frozen.dist.shapes or "").replace(",", " ").split()
    given = dict(zip([*shapes, "loc", "scale"], frozen.args, strict=False)) | frozen.kwds
    return [given[name] for name in shapes], given.get("loc", 0), given.get("scale", 1)


def pseudo_counts(prior: object, k: int) -> Floats:
    """Return the parameters of a Dirichlet prior on k chances."""
    alpha = np.asarray(getattr(prior, "alpha", ()), float)
    if alpha.shape != (k,) or not np.isfinite(alpha).all():
        raise ValueError(f"prior must be a scipy.stats.dirichlet with {k} parameters")
    return alpha


class Form(NamedTuple):
    """One of scipy's continuous laws: the type of `stats.beta`, say, and its parameters."""

    kind: type
    shapes: list[float]
    loc: float
    scale: float


def standard_form(prior: Any) -> Form | None:
    """Return which of scipy's continuous laws the prior is, if any, so that a pair can tell."""
    frozen = isinstance(getattr(prior, "dist", None), stats.rv_continuous)
    if not (frozen or isinstance(prior, stats.Normal | stats.Uniform)):
        return None
    _checked_support(prior, frozen)
    if isinstance(prior, stats.Normal):
        return Form(type(stats.norm), [], float(prior.mean()), float(prior.standard_deviation()))
    if isinstance(prior, stats.Uniform):
        return Form(type(stats.uniform), [], float(prior.a), float(prior.b - prior.a))
    shapes, loc, scale = _parameters(prior)
    return Form(type(prior.dist), shapes, float(loc), float(scale))
