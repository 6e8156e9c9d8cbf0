"""A family on an interval, seen as a channel from theta to the sufficient sum.

The outputs are the nodes of a Lobatto rule over the sums. Each theta's law is negligible outside
a band of them. Only the bands are stored, so the cost grows with the number of atoms and not with
its square. A position x is a distance from the interval's lower end, in standard errors.
"""

import numpy as np

from mixlib.family import ExponentialFamily, require_whole
from mixlib.numerics import Floats, lobatto
from mixlib.numerics.integrate import LOG_TINY, Intervals, integrate

MAX_LENGTH = 1000  # standard errors
MAX_COUNT = 10**12
DEPTH = 36  # a band leaves out a chance of at most exp(-DEPTH) on each side
STEP = 8  # standard deviations to one Lobatto rule, which is then exact to rounding
LOG_FLOOR = -300.0  # on a chance, so that the product of two does not underflow
BLOCK = 15_000  # entries worked on at a time


class SumChannel:
    """The interval's `ends` and `length`, and the `totals` that stand for the values of the sum."""

    def __init__(self, family: ExponentialFamily, n: int, ends: Floats) -> None:
        self.family, self.n, self.ends = family, n, ends
        with np.errstate(over="ignore", invalid="ignore"):
            self.start, stop = family.flatten(ends).tolist()
            if family.discrete and n * family.mean(ends).max() > MAX_COUNT:
                raise ValueError(
                    f"n times the upper end of support must be at most {MAX_COUNT:.0e}"
                )
        self.length = (stop - self.start) * n**0.5
        if not self.length <= MAX_LENGTH:
            raise ValueError(
                f"n and support must span at most {MAX_LENGTH:,} standard errors; "
                f"got {self.length:.4g}"
            )
        if self.length > 0:
            self._choose_outputs()

    def _choose_outputs(self) -> None:
        family, n = self.family, self.n
        self.marks = np.linspace(0, self.length, int(self.length) + 2)
        low, high = family.sum_range(self.theta(self.marks), n, DEPTH)
        first, last = low.min(), high.max()
        flat = family.flatten(family.estimate(np.array([first, last]), n))
        steps = np.linspace(flat[0], flat[1], int(np.ptp(flat) * n**0.5 / STEP) + 2)[1:-1]
        cuts = np.r_[first, n * family.mean(family.unflatten(steps)), last + family.discrete]
        sums = self._resolved(Intervals.between(np.floor(cuts) if family.discrete else cuts))
        # A sum that may be negative has no natural 0, and must not be put on a log scale.
        origin = sums.low * (family.sample_space[0] < 0)
        place = lobatto.on_runs if family.discrete else lobatto.on_intervals
        rule = place(sums.low - origin, sums.high - origin)
        used = rule.weights > 0
        self.totals, weights = (rule.nodes + origin[:, None])[used], rule.weights[used]
        self.centre = self.theta(np.array([self.length / 2]))
        self.log_centre = family.log_sum_density(self.totals, self.centre, n) + np.log(weights)
        # One band serves all the positions between two marks.
        starts = np.searchsorted(self.totals, np.minimum(low[:-1], low[1:]))
        stops = np.searchsorted(self.totals, np.maximum(high[:-1], high[1:]), "right")
        self.width = int((stops - starts).max())
        self.starts = np.minimum(starts, len(self.totals) - self.width)
        # Rounding moves a node by this share of a band.
        self.rounding = lobatto.EPS * abs(self.totals).max() / (high - low).max()

    def _resolved(self, sums: Intervals) -> Intervals:
        """Cut the sums further, until the laws at both ends have all their mass on the nodes."""

        def chances(totals: Floats, _: object) -> Floats:
            return np.exp(self.family.log_sum_density(totals[..., None], self.ends, self.n))

        laws = integrate(chances, sums, "the law of the sum", discrete=self.family.discrete)
        require_whole(self.family, laws.total, rounding=lobatto.rounding(sums.low, sums.high).max())
        return laws.intervals

    def theta(self, x: Floats) -> Floats:
        """Return the parameter at each position."""
        theta = self.family.unflatten(self.start + x / self.n**0.5)
        theta[x == 0], theta[x == self.length] = self.ends
        return theta

    def redundancy(self, x: Floats, log_mixture: Floats) -> Floats:
        """Return `Laws.redundancy` at any number of positions, a block at a time."""
        rows = BLOCK // self.width + 1
        blocks = (Laws(self, x[i : i + rows]) for i in range(0, max(len(x), 1), rows))
        return np.concatenate([laws.redundancy(log_mixture) for laws in blocks], axis=1)


class Laws:
    """The sum's law at each position x: one row a position, one column an output in its band."""

    def __init__(self, channel: SumChannel, x: Floats) -> None:
        family, theta = channel.family, channel.theta(x)
        self.size = len(channel.totals)
        self.first = channel.starts[np.searchsorted(channel.marks[1:-1], x)]
        self.columns = self.first[:, None] + np.arange(channel.width)
        # Each law is the centre's, tilted by the change in the natural parameter.
        tilt = family.log_ratio(1.0, 0.0, theta, channel.centre)
        if family.discrete:  # a sure count has an endless tilt, which would swamp the other terms
            tilt = tilt.clip(LOG_TINY, -LOG_TINY)
        excess = channel.totals[self.columns] - channel.n * family.mean(theta)[:, None]
        logs = channel.log_centre[self.columns] + excess * tilt[:, None]
        logs -= logs.max(axis=1, keepdims=True)
        chance = np.exp(np.maximum(logs, LOG_FLOOR))
        total = chance.sum(axis=1, keepdims=True)
        self.chance, self.log_chance = chance / total, logs - np.log(total)
        # The score, the derivative in x of the log chance, is the standardised sum up to its sign.
        squares = self.chance * excess * excess
        deviation = np.sqrt(squares.sum(axis=1) + lobatto.EPS**2 * family.discrete)
        deviation *= np.sign(np.diff(family.mean(channel.ends)))
        self.score, self.skewness = (
            excess / deviation[:, None],
            np.vecdot(squares, excess) / deviation**3,
        )

    def mix(self, weights: Floats) -> Floats:
        """Return the law of the sum when the position is drawn with these weights."""
        terms = weights[:, None] * self.chance
        return np.asarray(np.bincount(self.columns.ravel(), terms.ravel(), self.size), float)

    def redundancy(self, log_mixture: Floats) -> Floats:
        """Return three rows: the divergence from the mixture, and its two derivatives in x."""
        terms = self.chance * (self.log_chance - log_mixture[self.columns])
        value = terms.sum(axis=1)
        terms *= self.score
        slope = terms.sum(axis=1)
        bend = 1 + np.vecdot(terms, self.score) - value - self.skewness * slope / 2
        return np.array([value, slope, bend])

    def gram(self, weights: Floats, mixture: Floats) -> Floats:
        """Return the inner products, under 1/mixture, of each law and its derivative in turn."""
        count, width = self.chance.shape
        laws = self.chance * np.sqrt(weights[:, None] / mixture[self.columns])
        rows = np.zeros((count, 2, self.size))
        atom = np.arange(count)[:, None]
        rows[atom, 0, self.columns], rows[atom, 1, self.columns] = laws, laws * self.score
        gram = np.zeros((2 * count, 2 * count))
        for start in range(0, self.size, width):  # each stretch of outputs meets only a few bands
            if len(meeting := np.flatnonzero(abs(self.first - start) < width)):
                block = slice(2 * meeting[0], 2 * meeting[-1] + 2)
                stretch = rows.reshape(-1, self.size)[block, start : start + width]
                gram[block, block] += stretch @ stretch.T
        return gram
