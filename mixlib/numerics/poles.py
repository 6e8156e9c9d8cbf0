"""A pole of a density: a point beside which it is a fractional power of the distance.

Floats are too coarse there to integrate on: Beta(0.3, 0.3) has 1e-5 of its mass between 1 and
the float below it. So on the last short stretch, the sliver, the density's shape is fitted, and
weighted points stand in for it.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from mixlib.numerics import EPS, Floats, Function, evaluate, lobatto

SLIVER_AT_ZERO = 1e-100  # the sliver's length at 0, where floats are dense
SLIVER = 2e-7  # and elsewhere, as a share of the pole's position
MAX_SLIVER = 1e-4  # as a share of the support
FEWEST_FLOATS = 512  # that a sliver must hold
MISFIT = 1e-8  # allowed in the fitted log density
EXACT_FIT = 1e-11  # a misfit that further terms are not asked to improve
MAX_POWER = 1.99  # with a higher one the density is mild enough for the integrator
MIN_POWER, DISTINCT_POWER = 0.01, 0.05  # a fit cannot tell d^power from 1, or from d, within these
MAX_FACTOR = 60  # with a larger one in its shape, the density is too steep across the sliver
NARROW = 1e-6  # an interval with this much rounding may have closed in on a pole
DEPTHS, NEAREST_TO_ZERO = 64, 1e-150  # the points at which a function is checked in a sliver
JACOBI_NODES, LOBATTO_NODES = 8, 24  # in the sliver's innermost part, and in each other part
# Distances from the pole, as shares of the sliver: its parts' ends, and where shapes are fitted.
_PARTS = 2.0 ** np.array([-17, -11, -5, -3, -2, -1, 0])
_PROBES = np.geomspace(1 / 8, 16, 29)


class Shape(NamedTuple):
    """The log density (power - 1) log d + sum(factors * d**exponents), and the error of its fit."""

    power: float
    exponents: Floats
    factors: Floats
    misfit: float

    def smooth_part(self, d: Floats) -> Floats:
        """Return the sum, without the term in log d."""
        return d[..., None] ** self.exponents @ self.factors


class Pole(NamedTuple):
    """The sliver of points `end` + d * `reach`, for d from 0 to 1."""

    end: float
    reach: float  # signed, pointing into the support
    shape: Shape
    offsets: Floats  # the values of d at the points that stand in for it
    log_weights: Floats

    @property
    def atoms(self) -> Floats:
        """The points that stand in for the sliver."""
        return self.end + self.reach * self.offsets

    def tail(self, points: Floats, upper: bool) -> Floats:
        """Return the sliver's mass above each point if `upper`, and otherwise below it."""
        d = ((points - self.end) / self.reach).clip(0, 1)
        whole, inside = np.exp(self.log_weights).sum(), (d > 0) & (d < 1)
        smooth = self.shape.smooth_part
        logs = self.log_weights + smooth(d[inside, None] * self.offsets) - smooth(self.offsets)
        nearer = d * whole
        nearer[inside] = d[inside] ** self.shape.power * np.exp(logs).sum(axis=1)
        return whole - nearer if upper == (self.reach > 0) else nearer

    def depths(self) -> Floats:
        """Return points of the sliver on every scale, as near to the pole as floats go."""
        nearest = (EPS * abs(self.end) + NEAREST_TO_ZERO) / abs(self.reach)
        return self.end + self.reach * np.geomspace(nearest, 1, DEPTHS)

    def integrate(
        self, f: Callable[[Floats], ArrayLike], cuts: Floats
    ) -> tuple[float, float, float]:
        """Return the integral of f over the sliver, a bound on that of |f|, and the likely error.

        Floats cannot reach the pole, so f is continued to it in powers of d and of log d. That
        continuation is checked at any `cuts` within the sliver, where f may jump.
        """
        inside = cuts[abs((cuts - self.end) / self.reach - 0.5) < 0.5]
        probes = np.r_[self.end + self.reach * _PROBES, inside]
        d, values, fitted = (probes - self.end) / self.reach, evaluate(f, probes), len(_PROBES)
        if not np.isfinite(values).all():
            return math.inf, math.inf, math.inf
        power, largest = self.shape.power, abs(values[:fitted]).max()
        exponents = np.append(np.arange(4), [power] if abs(power - 1) > DISTINCT_POWER else [])
        basis = np.c_[d[:, None] ** exponents, np.log(d), np.log(d) ** 2]
        # Take the fewest terms that fit, since a steep pole magnifies a needless one.
        for terms in range(4, basis.shape[1] + 1):
            fit, misfit = _fit(basis[:fitted, :terms], values[:fitted])
            if misfit <= EXACT_FIT * largest:
                break
        fit = np.pad(fit, (0, basis.shape[1] - terms))
        # A miss counts for the mass that is nearer to the pole.
        misses = abs(basis @ fit - values) * np.minimum(d, 1) ** power
        # The mean of log d is -1/power, and rounding beside an end other than 0 blurs the power.
        drift = abs(fit[-2]) * self.shape.misfit / power**2 if self.end else 0
        # In the innermost part log d is exponential, so its moments are known.
        logs, variance = np.log(self.offsets), np.zeros(len(self.offsets))
        logs[:JACOBI_NODES], variance[:JACOBI_NODES] = math.log(_PARTS[0]) - 1 / power, power**-2
        continued = np.c_[self.offsets[:, None] ** exponents, logs, logs**2 + variance] @ fit
        weights, error = np.exp(self.log_weights), max(misfit, misses.max(), drift)
        return weights @ continued, weights @ abs(continued).clip(largest), weights.sum() * error


def infinite_points(logpdf: Function, edges: Floats) -> Floats:
    """Return the floats, within the narrowest intervals, at which the density is infinite."""
    low, high = edges[:-1], edges[1:]
    narrow = lobatto.rounding(low, high) > NARROW
    if not narrow.any():
        return np.empty(0)
    peak, reach = (low + high)[narrow] / 2, (high - low)[narrow] / 2
    for _ in range(7):  # each round closes in 16 times
        points = peak[:, None] + reach[:, None] * np.linspace(-1, 1, 33)
        peak, reach = points[np.arange(len(peak)), logpdf(points).argmax(axis=1)], reach / 16
    return peak[logpdf(peak) == np.inf]


def find_pole(logpdf: Function, end: float, far: float) -> Pole | None:
    """Return the pole at `end`, on the side of `far`, if there is one."""
    longest = min(SLIVER * (abs(end) or 1), MAX_SLIVER * abs(far - end))
    # A shifted formula cannot tell 1e-100 from 0, and a steep one needs a thinner sliver.
    for length in [SLIVER_AT_ZERO, longest] if end == 0 else longest / 16.0 ** np.arange(3):
        reach = (end + math.copysign(length, far - end)) - end
        probes = end + reach * _PROBES
        logs = logpdf(probes)
        if abs(reach) < FEWEST_FLOATS * EPS * abs(end) or not np.isfinite(logs).all():
            continue
        shape = _fit_shape((probes - end) / reach, logs)
        gentle = abs(shape.factors[1:]).max() < MAX_FACTOR
        if gentle and shape.misfit < MISFIT + 32 * EPS * abs(end / reach):
            fractional = 0 < shape.power < MAX_POWER and abs(shape.power - 1) > 100 * MISFIT
            return _pole(end, reach, shape) if fractional else None
    return None


def _pole(end: float, reach: float, shape: Shape) -> Pole:
    inner, inner_weights = special.roots_sh_jacobi(JACOBI_NODES, shape.power, shape.power)
    outer = lobatto.on_intervals(_PARTS[:-1], _PARTS[1:], LOBATTO_NODES)
    d = np.append(inner * _PARTS[0], outer.nodes)
    outer_weights = outer.weights * outer.nodes ** (shape.power - 1)
    weights = np.append(inner_weights * _PARTS[0] ** shape.power, outer_weights) * abs(reach)
    return Pole(end, reach, shape, d, np.log(weights) + shape.smooth_part(d))


def _fit_shape(d: Floats, logs: Floats) -> Shape:
    def attempt(*more: float) -> Shape:
        exponents = np.array([0.0, 1, 2, *more])
        # The term in 1/d absorbs the rounding of the end itself.
        fit, misfit = _fit(np.c_[np.log(d), 1 / d, d[:, None] ** exponents], logs)
        return Shape(1 + fit[0], exponents, fit[2:], misfit)

    best = attempt()
    # Weibull's density and its kin also have terms in d^power and its square.
    for multiples in np.array([1]), np.array([1, 2]):
        if not (MIN_POWER < best.power < MAX_POWER and best.misfit > EXACT_FIT):
            break
        trial = best
        for _ in range(6):
            trial = attempt(*np.clip(trial.power, MIN_POWER, 2) * multiples)
        best = trial if trial.misfit < best.misfit / 5 else best
    return best


def _fit(basis: Floats, values: Floats) -> tuple[Floats, float]:
    coefficients = np.asarray(np.linalg.lstsq(basis, values)[0], float)
    return coefficients, abs(basis @ coefficients - values).max()
