"""A density on an interval, known by its logarithm: its mesh, its tails and its means."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import elementwise

from mixlib.numerics import Floats, Function, evaluate, lobatto
from mixlib.numerics.integrate import Intervals, integrate
from mixlib.numerics.mesh import Mesh, find_mesh, find_spikes, log_integral, without_poles

FAR = 1e100  # where an infinite end is cut off
MASS_SOUGHT = 1e-10  # with more mass than this astray, the search for it is repeated more finely
MASS_TOLERANCE = 1e-8  # and with more than this, the density is refused
SINGLE_TOLERANCE = 1e-6  # unless the cause must be a normalising constant rounded to float32
MEAN_TOLERANCE = 1e-9  # on the share of a mean that lies out of the floats' reach
LOG_UNDERFLOW = -750.0
FINE_PARTS = 64  # into which a second search cuts each interval
_SCALES = 10.0 ** np.array([-30, -10, -3, 0, 1, 3, 10, 30])  # the first cuts, on each side of 0


@dataclass(frozen=True, eq=False)
class Density:
    """A probability density on (low, high). Nothing is computed until `mesh` is asked for."""

    formula: Function  # the log density
    low: float
    high: float
    quantile: Function | None = None
    cdf_formula: Function | None = None
    hints: ArrayLike = ()  # points at which to start looking for the mass
    normalised: bool = True
    single: bool = False  # whether the formula's constants are known to be float32
    beyond: tuple[float, float] = (0, 0)  # the mass below -FAR and above FAR

    def within(self, low: float, high: float) -> "Density":
        """Return this density, with any end that rounding put outside (low, high) moved in."""
        if low <= self.low and self.high <= high:
            return self
        return replace(self, low=max(low, self.low), high=min(high, self.high))

    def logpdf(self, points: ArrayLike) -> Floats:
        """Return the log density, which is -inf outside the support."""
        points = np.asarray(points, float)
        inside = (points >= self.low) & (points <= self.high)
        values = np.full(points.shape, -np.inf)
        with np.errstate(all="ignore"):
            values[inside] = self.formula(points[inside])
        return np.fmax(values, -np.inf)  # far out, a formula may give inf - inf

    def log_regular(self, points: Floats) -> Floats:
        """Return the log density without its poles' slivers, scaled so that the whole mass is 1."""
        return without_poles(self.logpdf, self.mesh.poles, points) - self.log_total

    @functools.cached_property
    def mesh(self) -> Mesh:
        """Intervals on which the density is smooth. The mass found must be 1."""
        for mesh, tolerance in self._searches():
            if abs(self._log_total(mesh)) < tolerance or not self.normalised:
                return mesh
        raise ValueError(
            f"prior must have a density that integrates to 1; found "
            f"{math.exp(min(self._log_total(mesh), 700)):.9g}. If it does, it is too narrow or "
            "heavy-tailed for floats: state its support, define _cdf, or use blend for a spike"
        )

    @functools.cached_property
    def log_total(self) -> float:
        """The log of the formula's integral."""
        return self._log_total(self.mesh)

    def _log_total(self, mesh: Mesh) -> float:
        tails = sum(self.beyond)
        return float(np.logaddexp(mesh.log_total, math.log(tails) if tails else -math.inf))

    def _searches(self) -> Iterator[tuple[Mesh, float]]:
        """Yield the mesh from coarse cuts and then from fine ones, with the mass allowed astray."""
        low, high = max(self.low, -FAR), min(self.high, FAR)
        ends = np.array([end for end in {low, high, 0} if low <= end <= high and abs(end) < FAR])
        cuts = np.unique(np.r_[low, high, 0, _SCALES, -_SCALES, self.hints].clip(low, high))
        mesh = find_mesh(self.logpdf, cuts, ends)
        spikes = find_spikes(self.logpdf, self.cdf_formula, mesh) if self.cdf_formula else cuts[:0]
        if len(spikes):
            mesh = find_mesh(self.logpdf, np.r_[cuts, spikes], ends)
        yield mesh, MASS_SOUGHT
        fine = lobatto.place(cuts[:-1], cuts[1:], np.arange(1, FINE_PARTS) / FINE_PARTS)[0]
        tolerance = SINGLE_TOLERANCE if self.single or self.cdf_formula else MASS_TOLERANCE
        yield find_mesh(self.logpdf, np.r_[fine.ravel(), cuts, spikes], ends), tolerance

    def landmarks(self, negligible: float) -> Floats:
        """Return the mesh's edges and poles, within ends that leave out a negligible mass."""
        edges, _, poles = self.mesh
        rule = lobatto.on_intervals(edges[:-1], edges[1:])
        masses = (np.exp(self.log_regular(rule.nodes)) * rule.weights).ravel()
        below, above = masses.cumsum() > negligible, masses[::-1].cumsum()[::-1] > negligible
        bulk = rule.nodes.ravel()[np.append(below[1:], True) & np.append(True, above[:-1])]
        ends = [pole.end for pole in poles if np.exp(pole.log_weights).sum() > negligible]
        return np.append(edges.clip(bulk[0], bulk[-1]), ends)

    def tail(self, points: Floats, upper: bool) -> Floats:
        """Return the mass above each point if `upper`, and otherwise below it, however small."""
        edges, masses = self.mesh.edges, self._masses
        x = points.clip(edges[0], edges[-1])
        i = (np.searchsorted(edges, x) - 1).clip(0)
        if upper:
            mass = self._mass(x, edges[i + 1]) + np.append(masses[:0:-1].cumsum()[::-1], 0)[i]
        else:
            mass = self._mass(edges[i], x) + np.append(0, masses.cumsum())[i]
        slivers = sum(pole.tail(points, upper) for pole in self.mesh.poles)
        return mass + (self.beyond[upper] + slivers) / math.exp(self.log_total)

    def ppf(self, levels: Floats) -> Floats:
        """Return the quantiles, by the density's own formula or else by solving for them."""
        if self.quantile:
            return self.quantile(levels)
        edges, _, poles = self.mesh
        nodes = lobatto.on_intervals(edges[:-1], edges[1:]).nodes
        grid = np.unique(
            np.concatenate([nodes, *([pole.end, *pole.atoms] for pole in poles)], None)
        )
        above = np.searchsorted(self.tail(grid, False), levels).clip(1, len(grid) - 1)
        bracket = grid[above - 1], grid[above]
        found = elementwise.find_root(lambda x, q: self.tail(x, False) - q, bracket, args=(levels,))
        return np.where(found.success, found.x, grid[above])

    @functools.cached_property
    def _masses(self) -> Floats:
        """The mass in each interval of the mesh, to a relative tolerance even far out in a tail."""
        return self._mass(self.mesh.edges[:-1], self.mesh.edges[1:])

    def _mass(self, low: Floats, high: Floats) -> Floats:
        if not (low < high).any():
            return np.zeros(len(low))
        intervals = Intervals.between(np.c_[low, high])
        return np.exp(log_integral(self.log_regular, intervals, atol=LOG_UNDERFLOW).total)

    def expect(
        self,
        f: Callable[[Floats], ArrayLike],
        what: str,
        cuts: ArrayLike = (),
        tolerance: float = MEAN_TOLERANCE,
    ) -> float:
        """Return the mean of f, which may jump at `cuts`, or raise if it is not finite."""

        def terms(points: Floats, _: object = None) -> Floats:
            density, values = np.exp(self.log_regular(points)), np.zeros(points.shape)
            values[density > 0] = evaluate(f, points[density > 0])
            if (infinite := np.isinf(values)).any():
                raise ValueError(f"{what} is infinite, or overflows at {points[infinite][0]:.6g}")
            return np.stack([density * values, density], axis=-1)

        edges = self.mesh.edges
        intervals = Intervals.between(np.append(edges, np.clip(cuts, edges[0], edges[-1])))
        found = integrate(terms, intervals, what, rtol=tolerance / 100)
        cut_off = edges[abs(edges) == FAR, None] * [1, 1e-3]  # what lies beyond is judged by these
        doubt = abs(cut_off * terms(cut_off)[..., 0]).sum() if len(cut_off) else 0
        # A narrow density's mass depends on how its nodes round, so divide by what these found.
        (total, mass), own = found.total[0], np.exp(self.mesh.log_masses - self.log_total).sum()
        sums = np.array([total * own / mass, abs(found.parts[:, 0]).sum(), doubt])
        for pole in self.mesh.poles:
            sums += np.array(pole.integrate(f, np.ravel(cuts))) / math.exp(self.log_total)
        total, size, doubt = sums.tolist()
        if not doubt <= tolerance * size < math.inf or sum(self.beyond) > tolerance:
            beside = ", or changes abruptly beside a pole of the prior" * bool(self.mesh.poles)
            raise ValueError(f"{what} is infinite, or converges too slowly to compute{beside}")
        return total
