"""The likelihoods of many samples at once, each sample known by its size and its sum."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mixlib.family import ExponentialFamily
from mixlib.numerics import Floats, Indices
from mixlib.numerics.integrate import Intervals
from mixlib.numerics.lobatto import ORDER
from mixlib.numerics.special import HUGE

REACH = 8.5  # standard errors from its peak, beyond which a likelihood is below rounding
WIDEST = 18.5  # standard errors that one interval's nodes can resolve
MAX_CUTS = 40  # under one group's likelihoods; the integrator adds any more that it needs
CROWD = 8  # fewer sums than this are not worth grouping
IMPOSSIBLE = -1e200  # a log likelihood ratio below this stands for -inf


@dataclass(frozen=True)
class Likelihoods:
    """Likelihood ratios, in groups whose sums lie close enough to share an integral's nodes.

    `totals` has one group a row, in increasing order. A group has one sample size `n`, and one
    `reference`: the parameter in the ratio's denominator.
    """

    family: ExponentialFamily
    totals: Floats
    n: Floats
    reference: Floats

    @classmethod
    def of(cls, family: ExponentialFamily, totals: ArrayLike, n: float, reference: float) -> Self:
        """Return a single group."""
        return cls(family, np.array([totals]), np.array([n]), np.array([reference]))

    @property
    def estimates(self) -> Floats:
        """Where each likelihood peaks."""
        return self.family.estimate(self.totals, self.n[:, None])

    def log_ratio(self, points: Floats, group: Indices | slice = slice(None)) -> Floats:
        """Return the log ratios at points, one group a row. The sums take a new last axis."""
        n, reference = self.n[group, None, None], self.reference[group, None, None]
        return self._finite_ratio(self.totals[group, None], n, points[..., None], reference)

    def _finite_ratio(self, totals: Floats, n: Floats, points: Floats, reference: Floats) -> Floats:
        """Return the family's log ratio, in a form that a weight of 0 can multiply."""
        logs = np.maximum(self.family.log_ratio(totals, n, points, reference), -HUGE)
        if np.isnan(logs.min(initial=0)):
            at = np.broadcast_to(points, logs.shape)[np.isnan(logs)][0]
            raise ValueError(f"{self.family!r} must have a log_ratio at {at:.6g}; it gives nan")
        return logs

    def log_product(self, logs: Floats, points: Floats, group: Indices | slice) -> Floats:
        """Return `logs` plus `log_ratio`.

        Off the boundary the log ratio is a line in the sum, so this is one product of matrices.
        """
        if not self.family.is_interior(points).all():
            return logs[..., None] + self.log_ratio(points, group)
        totals, n, ones = self.totals[group], self.n[group], np.ones(len(points))
        # One call gives the line's height at the first sum, and its slope: the log ratio for a
        # sum of 1 and a size of 0. Both have the shape of `points`.
        sums, sizes = np.array([[totals[:, 0], ones], [n, 0 * ones]])[..., None]
        height, slope = self._finite_ratio(sums, sizes, points, self.reference[group, None])
        steps = np.stack([np.ones(totals.shape), totals - totals[:, :1]], axis=1)
        return np.stack([logs + height, slope], axis=2) @ steps  # height + slope * (sum - first)

    def largest(self, intervals: Intervals) -> Floats:
        """Return each log ratio's maximum on each interval: at its peak, or at the nearer end."""
        low, high, group, _ = intervals
        peaks = self.estimates
        at_peak = self._finite_ratio(self.totals, self.n[:, None], peaks, self.reference[:, None])
        at_low, at_high = self.log_ratio(np.c_[low, high], group).swapaxes(0, 1)
        from_above = np.where(peaks[group] > high[:, None], at_high, at_peak[group])
        return np.where(peaks[group] < low[:, None], at_low, from_above)

    def cuts(self) -> Floats:
        """Return parameters, one group a row, that span its likelihoods in even steps."""
        reach = REACH / np.sqrt(self.n[:, None])
        ends = self.family.flatten(self.estimates[:, [0, -1]])
        first, span = ends.min(axis=1, keepdims=True) - reach, abs(np.diff(ends)) + 2 * reach
        steps = np.minimum(np.ceil(span / reach * REACH / WIDEST), MAX_CUTS)
        shares = np.minimum(np.arange(steps.max() + 1) / steps, 1)
        return self.family.unflatten(first + span * shares)


def in_groups(
    family: ExponentialFamily, totals: Floats, n: Floats, most: int, width: int = ORDER
) -> Iterator[tuple[Indices, Likelihoods]]:
    """Yield indices into scattered sums, and their likelihoods, `most` groups of `width` at a time.

    Each group's reference is the estimate at its middle, which keeps its log ratios small.
    """
    estimates = family.estimate(totals, n)
    stretch = np.floor(family.flatten(estimates) * np.sqrt(n) / (2 * REACH))
    if not len(order := np.lexsort((totals, n))):
        return
    starts = np.flatnonzero(np.r_[True, (np.diff(stretch[order]) != 0) | (np.diff(n[order]) != 0)])
    lengths = np.diff(starts, append=len(order))
    crowded = lengths >= CROWD
    rank = np.arange(len(order)) - starts.repeat(lengths)
    firsts = np.flatnonzero((rank % width == 0) & crowded.repeat(lengths))
    lasts = (starts + lengths - 1).repeat(lengths)[firsts]
    crowds = order[np.minimum(firsts[:, None] + np.arange(width), lasts[:, None])]
    for groups in crowds, order[~crowded.repeat(lengths), None]:
        # Sums near the boundary have small variances, and need more nodes: batch them together.
        ranks = np.argsort((n[groups] * family.variance(estimates[groups])).min(axis=1))
        for start in range(0, len(groups), most):
            rows = groups[ranks[start : start + most]]
            size = n[rows[:, 0]]
            middle = family.estimate(totals[rows[:, [0, -1]]].mean(axis=1), size)
            yield rows, Likelihoods(family, totals[rows], size, middle)
