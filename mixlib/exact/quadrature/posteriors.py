"""The inner integral: the Bayes factor B, which is the prior mean of the likelihood ratio.

On any interval that integral is at most the prior's mass times the largest ratio. So the prior is
cut into intervals, and only those whose bound could matter are integrated. This finds the
posterior even when it is far from the likelihood's peak.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mixlib.broadcast import in_blocks
from mixlib.exact.quadrature.likelihoods import IMPOSSIBLE, REACH, Likelihoods
from mixlib.numerics import Floats, Mask, lobatto
from mixlib.numerics.density import FAR, Density
from mixlib.numerics.integrate import (
    LOG_TINY,
    TOLERANCE,
    Indices,
    Intervals,
    integrate,
    log_sum_by_case,
)
from mixlib.numerics.lobatto import ORDER
from mixlib.prior import Prior

LOG_TOLERANCE = math.log(TOLERANCE)
LOG_NEGLIGIBLE = -27.0  # an interval whose bound is a smaller share of B is left out
LOG_DENORMAL = -760.0, -690.0  # a density in this range is about to underflow
BATCH = 500_000  # terms evaluated at once
SHORTEST_RUN = 16  # atoms that share one bound
MAX_INTERVALS = 4000  # held at once, over all the groups


class Nodes(NamedTuple):
    """Points that stand in for some of the prior, and their log weights: one group a row."""

    points: Floats
    log_weights: Floats
    group: Indices


class Part(NamedTuple):
    """What the atoms, or one density, give to B. `logs` has a row for each of the `intervals`."""

    intervals: Intervals
    logs: Floats
    nodes: Callable[[Intervals], Nodes]

    def log_total(self) -> Floats:
        """Return the log of the part's whole contribution."""
        return log_sum_by_case(self.logs, self.intervals)

    def weighty_nodes(self) -> Nodes:
        """Return the nodes of every interval that any posterior needs."""
        weighty = self.logs >= self.log_total()[self.intervals.case] + 2 * LOG_NEGLIGIBLE
        return self.nodes(self.intervals.take(np.flatnonzero(weighty.any(axis=1))))


@dataclass(frozen=True)
class Posteriors:
    """The posterior for each of some likelihoods. `log_factor` is log B, shaped like the sums."""

    likelihoods: Likelihoods
    log_factor: Floats
    parts: list[Part]

    @functools.cached_property
    def _nodes(self) -> tuple[Floats, Floats]:
        """Each group's nodes and their log prior weights, in rows padded to one length."""
        points, logs, group = zip(*(part.weighty_nodes() for part in self.parts), strict=True)
        owner = np.concatenate([g.repeat(p.shape[1]) for g, p in zip(group, points, strict=True)])
        order, counts = np.argsort(owner, kind="stable"), np.bincount(owner)
        column = np.arange(counts.max())
        rows = order[(counts.cumsum() - counts)[:, None] + np.minimum(column, counts[:, None] - 1)]
        padding = np.where(column < counts[:, None], 0, -np.inf)
        return np.concatenate(points, None)[rows], np.concatenate(logs, None)[rows] + padding

    @functools.cached_property
    def points(self) -> Floats:
        """Nodes, one group a row, on which the posteriors are as good as discrete."""
        return self._nodes[0]

    def log_heights(self) -> Floats:
        """Return each node's log posterior mass, less the largest: on axes group, node and sum."""
        logs = self.likelihoods.log_product(self._nodes[1], self.points, slice(None))
        logs.clip(IMPOSSIBLE, np.inf, out=logs)
        logs -= logs.max(axis=1, keepdims=True)
        return logs

    @functools.cached_property
    def log_ratios(self) -> Floats:
        """The log likelihood ratio at each node, on the same axes."""
        return self.likelihoods.log_ratio(self.points)

    @functools.cached_property
    def weights(self) -> Floats:
        """The posterior mass of each node, on the same axes."""
        heights = self.log_heights()
        np.exp(heights, out=heights)
        return np.divide(heights, heights.sum(axis=1, keepdims=True), out=heights)

    def mean(self, values: Floats) -> Floats:
        """Return each posterior's mean of finite values that broadcast against `weights`."""
        return np.einsum("gns,gns->gs", self.weights, values)

    def moments(self) -> tuple[Floats, Floats]:
        """Return each posterior's mean and variance."""
        mean = self.mean(self.points[..., None])
        return mean, self.mean((self.points[..., None] - mean[:, None]) ** 2)


@np.errstate(all="ignore")
def posteriors_for(
    prior: Prior, likelihoods: Likelihoods, cuts: Floats | None = None
) -> Posteriors:
    """Apply Bayes' rule for each likelihood. `cuts` adds to each group's first intervals."""
    parts = [_over_density(*piece, likelihoods, cuts) for piece in prior.pieces]
    if len(prior.point_masses.atoms):
        parts.append(_over_atoms(prior.point_masses, likelihoods))
    logs = np.logaddexp.reduce([part.log_total() for part in parts])
    for (log_weight, density), part in zip(prior.pieces, parts, strict=False):
        _refuse_false_edges(density, part, likelihoods, logs, log_weight)
    return Posteriors(likelihoods, np.where(logs > IMPOSSIBLE, logs, -np.inf), parts)


def batch_size(prior: Prior) -> int:
    """Return how many groups to `posteriors_for` at once."""
    intervals = sum(len(density.mesh.edges) + 2 for _, density in prior.pieces)
    return 1 + MAX_INTERVALS // (intervals + 1 + len(prior.point_masses.atoms) // ORDER)


def _where_it_matters(
    intervals: Intervals,
    log_masses: Floats,
    likelihoods: Likelihoods,
    work: Callable[[Intervals, Floats | None], tuple[Intervals, Floats]],
) -> tuple[Intervals, Floats]:
    """Work on the intervals with the largest bounds, and then on any others that could matter."""
    bounds = log_masses[:, None] + likelihoods.largest(intervals)

    def matter(log_total: Floats) -> Mask:
        return np.asarray((bounds >= log_total[intervals.case] + LOG_NEGLIGIBLE).any(axis=1))

    likely = matter(log_sum_by_case(bounds, intervals))
    done, logs = work(intervals.take(likely), None)
    so_far = log_sum_by_case(logs, done)
    if (needed := matter(so_far) & ~likely).any():
        more, more_logs = work(intervals.take(needed), so_far + LOG_TOLERANCE)
        return done.join(more), np.r_[logs, more_logs]
    return done, logs


def _over_density(
    log_weight: float, density: Density, likelihoods: Likelihoods, cuts: Floats | None
) -> Part:
    sums = likelihoods.totals.shape[1]

    def log_prior(points: Floats) -> Floats:
        return log_weight + density.log_regular(points)

    def integrand(points: Floats, group: Indices) -> Floats:
        return likelihoods.log_product(log_prior(points), points, group)

    def work(some: Intervals, atol: Floats | None) -> tuple[Intervals, Floats]:
        what = "prior must be smooth enough where the likelihood lies: the Bayes factor"
        done = integrate(
            integrand, some, what, atol=atol, log=True, batch=1 + BATCH // (ORDER * sums)
        )
        return done.intervals, done.parts

    def nodes(some: Intervals) -> Nodes:
        rule = lobatto.on_intervals(some.low, some.high)
        return Nodes(rule.nodes, log_prior(rule.nodes) + np.log(rule.weights), some.case)

    edges, log_masses, _ = density.mesh
    window = likelihoods.cuts()
    _refuse_wide_slivers(density, likelihoods, window)
    marks = np.c_[window, np.tile(edges, (len(window), 1))]
    marks = marks if cuts is None else np.c_[marks, cuts]
    intervals = Intervals.between(marks.clip(edges[0], edges[-1]))
    within = np.searchsorted(edges, intervals.low, "right") - 1
    masses = log_weight + log_masses[within] - density.log_total
    return Part(*_where_it_matters(intervals, masses, likelihoods, work), nodes)


def _over_atoms(masses: Prior, likelihoods: Likelihoods) -> Part:
    """Sum over the atoms in runs, each of which is bounded as an interval is."""
    count, groups = len(masses.atoms), len(likelihoods.n)
    length = max(min(count, SHORTEST_RUN), math.isqrt(count))
    atoms = np.pad(masses.atoms, (0, -count % length), "edge").reshape(-1, length)
    logs = np.append(masses.log_weights, np.full(-count % length, -np.inf)).reshape(-1, length)

    def nodes(some: Intervals) -> Nodes:
        run = np.searchsorted(atoms[:, 0], some.low)
        return Nodes(atoms[run], logs[run], some.case)

    def add_up(points: Floats, log_weights: Floats, group: Indices) -> Floats:
        return log_sum(likelihoods.log_product(log_weights, points, group))

    def work(some: Intervals, _: Floats | None) -> tuple[Intervals, Floats]:
        return some, in_blocks(
            add_up, 1 + BATCH // (4 * length * likelihoods.totals.shape[1]), *nodes(some)
        )

    group, run = np.divmod(np.arange(groups * len(atoms)), len(atoms))
    intervals = Intervals(atoms[run, 0], atoms[run, -1], group, groups)
    return Part(*_where_it_matters(intervals, log_sum(logs)[run], likelihoods, work), nodes)


def log_sum(logs: Floats) -> Floats:
    """Return scipy's logsumexp over axis 1, in a third of its time."""
    top = logs.max(axis=1)
    terms = logs - top[:, None]
    return top + np.log(np.exp(np.fmax(terms, LOG_TINY, out=terms), out=terms).sum(axis=1))


def _refuse_false_edges(
    density: Density, part: Part, likelihoods: Likelihoods, log_factor: Floats, log_weight: float
) -> None:
    """Raise if a posterior piles up where the density underflows, or where its tail is cut off."""
    shares = np.fmax.reduce(part.logs - log_factor[part.intervals.case], axis=1)
    low, high, group, _ = part.intervals.take(shares > LOG_NEGLIGIBLE)
    ends = np.c_[low, high]
    logs = density.logpdf(ends)
    lower, higher = np.sort(logs).T
    lost = (lower == -np.inf) & (higher > LOG_DENORMAL[0]) & (higher < LOG_DENORMAL[1])
    if lost.any():
        raise ValueError(
            "prior must give its log density where the data point: its pdf underflows "
            f"near {ends[lost][0, 0]:.6g}, so define _logpdf"
        )
    row, side = np.nonzero(abs(ends) == FAR)
    beyond = likelihoods.log_ratio(ends[row, side, None], group[row])[:, 0] - log_factor[group[row]]
    if (beyond + logs[row, side, None] + log_weight + math.log(FAR) > LOG_TOLERANCE).any():
        raise ValueError(f"prior and data must keep the posterior within {FAR:g} of 0")


def _refuse_wide_slivers(density: Density, likelihoods: Likelihoods, window: Floats) -> None:
    """Raise if a likelihood is too narrow for the points that stand in for a pole."""
    for pole in density.mesh.poles:
        low, high = sorted([pole.end, pole.end + pole.reach])
        errors = np.ptp(likelihoods.family.flatten(np.array([low, high]))) * np.sqrt(likelihoods.n)
        if (
            pole.end
            and ((window[:, 0] < high) & (window[:, -1] > low) & (errors > 2 * REACH)).any()
        ):
            raise ValueError(f"n must be smaller to resolve the prior's pole at {pole.end:g}")
