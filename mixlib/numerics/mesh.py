"""A density's mesh: its poles, and intervals on each of which the rest of it is smooth."""

import warnings
from functools import partial
from typing import NamedTuple

import numpy as np

from mixlib.numerics import EPS, Floats, Function, lobatto
from mixlib.numerics.integrate import Integral, Intervals, apply_rule, integrate
from mixlib.numerics.poles import Pole, find_pole, infinite_points

TOLERANCE = 1e-13  # on an interval's mass, as a share of the whole
SMOOTH = 1e-12  # on an interval's mass, as a share of itself
CDF_ROUNDING = 4e-15  # in a difference of two values of a cdf
LEAST_JUMP = 1e-12  # a smaller step in a cdf may be its own error
MAX_SHARE = 1e-4  # of an interval's mass, that a cdf and a pdf may disagree by
SEARCH_WIDTH, SEARCH_DEPTH = 32, 12  # the parts into which a spike's interval is cut, and how often


class Mesh(NamedTuple):
    """The intervals' edges, the log of the mass in each, and the poles beside them."""

    edges: Floats
    log_masses: Floats
    poles: list[Pole]

    @property
    def log_total(self) -> float:
        """The log of all the mass found."""
        parts = [self.log_masses, *(pole.log_weights for pole in self.poles)]
        return float(np.logaddexp.reduce(np.concatenate(parts)))


def without_poles(logpdf: Function, poles: list[Pole], points: Floats) -> Floats:
    """Return the log density, less the slivers of `poles`."""
    logs = logpdf(points)
    logs[logs == np.inf] = -np.inf
    for pole in poles:
        depth = (points - pole.end) * np.sign(pole.reach)
        logs[(depth > 0) & (depth < abs(pole.reach) * (1 - 4 * EPS))] = -np.inf
    return logs


def find_mesh(logpdf: Function, cuts: Floats, ends: Floats) -> Mesh:
    """Return the mesh that refines `cuts`. Poles are sought at `ends`, and where they show."""
    mesh = _refine(logpdf, cuts, ends)
    # A pole inside the support gives itself away by the narrow intervals round it.
    inside = np.setdiff1d(infinite_points(logpdf, mesh.edges), ends)
    return _refine(logpdf, cuts, np.append(ends, inside)) if len(inside) else mesh


def _refine(logpdf: Function, cuts: Floats, ends: Floats) -> Mesh:
    sides = [(end, far) for end in ends.tolist() for far in (cuts.min(), cuts.max()) if end != far]
    poles = [pole for side in sides if (pole := find_pole(logpdf, *side))]
    for pole in poles:
        cuts = cuts[abs(cuts - pole.end) > abs(pole.reach)]
    cuts = np.append(cuts, [pole.end + pole.reach for pole in poles])
    regular = partial(without_poles, logpdf, poles)
    found = log_integral(regular, Intervals.between(cuts), rtol=TOLERANCE)
    edges = np.append(found.intervals.low, cuts.max())
    masses = np.fmax(found.parts, found.log_errors)  # a negligible mass is only bounded
    return Mesh(*_merge(regular, edges, masses), poles)


def log_integral(logpdf: Function, intervals: Intervals, **tolerances: float) -> Integral:
    """Integrate a density, in logs."""
    what = "prior must be piecewise smooth, with no pole worse than a power: its mass"
    return integrate(lambda x, _: logpdf(x), intervals, what, log=True, **tolerances)  # type: ignore


def _merge(logpdf: Function, edges: Floats, masses: Floats) -> tuple[Floats, Floats]:
    """Undo the cuts that were not needed, such as those that led the way to a kink or a jump."""
    trying = np.arange(1, len(masses))
    while len(trying):
        low, high = edges[trying - 1], edges[trying + 1]
        pairs, apart = Intervals.each(low, high), np.logaddexp(masses[trying - 1], masses[trying])
        joint, _, error = apply_rule(lambda x, _: logpdf(x), pairs, log=True).T
        rounding = lobatto.rounding(low, high) + lobatto.LOG_ROUNDING * np.nan_to_num(abs(apart))
        agree = np.isclose(joint, apart, rtol=0, atol=TOLERANCE + rounding)
        spare = trying[agree & (error <= joint + np.log(SMOOTH))]
        # Of a run of spare cuts drop every second one, since each was judged between the others.
        index = np.arange(len(spare))
        start = np.maximum.accumulate(np.where(np.diff(spare, prepend=-1) > 1, index, 0))
        drop = spare[(index - start) % 2 == 0]
        masses[drop - 1] = np.logaddexp(masses[drop - 1], masses[drop])
        edges, masses = np.delete(edges, drop), np.delete(masses, drop)
        merged = drop - np.arange(len(drop))
        trying = np.union1d(merged - 1, merged)
        trying = trying[(trying > 0) & (trying < len(masses))]
    return edges, masses


def find_spikes(logpdf: Function, cdf: Function, mesh: Mesh) -> Floats:
    """Return cuts round any mass that `cdf` shows, and that fell between the mesh's nodes."""
    low, high, masses = mesh.edges[:-1], mesh.edges[1:], np.exp(mesh.log_masses)
    for pole in mesh.poles:
        masses[(low < pole.end) & (pole.end < high)] = np.inf  # its slivers are accounted for
    cuts, share, regular = np.empty(0), SMOOTH, partial(without_poles, logpdf, mesh.poles)
    for _ in range(SEARCH_DEPTH):
        with warnings.catch_warnings(action="ignore"):
            missing = np.diff(cdf(np.array([low, high])), axis=0)[0] - masses
        allowed = CDF_ROUNDING + (share + lobatto.rounding(low, high)) * masses
        short = np.flatnonzero(missing > allowed)
        if not len(short):
            return cuts
        short = short[np.argsort(-missing[short])[:SEARCH_WIDTH]]
        inner = lobatto.place(low[short], high[short], np.arange(1, SEARCH_WIDTH) / SEARCH_WIDTH)[0]
        low, high, _, _ = Intervals.between(np.c_[low[short], inner, high[short]])
        # A spike's share of its interval grows at each cut, and a formula's error does not.
        share = min(share * SEARCH_WIDTH, MAX_SHARE)
        parts = Intervals.each(low, high)
        found = log_integral(regular, parts, rtol=share / 4, atol=np.log(CDF_ROUNDING / 4))
        masses, cuts = np.exp(found.total), np.r_[cuts, found.intervals.low, high]
    if missing.max() > LEAST_JUMP:
        raise ValueError(f"prior must have no jump in its cdf, as near {low[0]:.6g}: use blend")
    return cuts
