"""The library's one adaptive integrator.

Apply the Lobatto rule to every interval. Cut in four each interval whose error is too large a
share of its integral, and repeat. Many integrals are done together, each on its own intervals.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixlib.numerics import Floats, Indices, lobatto
from mixlib.numerics.lobatto import ORDER, Rule

Integrand = Callable[[Floats, Indices], Floats]

MAX_ROUNDS = 200
MAX_INTERVALS = 50_000  # that one integral may have waiting to be cut
TOLERANCE = 1e-11  # an interval's error, as a share of its whole integral
NOISE = 1e-7  # a relative error below this, which cutting does not reduce, is rounding
POLE = 1e-5  # rounded nodes may not excuse more than this in a plain integrand: it may be a pole
SLIVER = 1e-9  # the share allowed to the last few floats round a jump
COARSE = 1e12  # logarithms this large are too coarse to give an error estimate
UNRESOLVED = 1e-3  # with a relative error above this, a peak may lie between two nodes
CACHE = 45_000  # terms that stay in the processor's cache
LOG_TINY = -690.0  # exp is slow where it underflows


class Intervals(NamedTuple):
    """Intervals, each belonging to one of `cases` integrals."""

    low: Floats
    high: Floats
    case: Indices
    cases: int

    @classmethod
    def between(cls, cuts: ArrayLike) -> "Intervals":
        """Return the intervals between cuts, in any order: one row of cuts for each integral."""
        rows = np.sort(np.atleast_2d(np.asarray(cuts, float)))
        case, at = np.nonzero(rows[:, 1:] > rows[:, :-1])
        return cls(rows[case, at], rows[case, at + 1], case, len(rows))

    @classmethod
    def each(cls, low: Floats, high: Floats) -> "Intervals":
        """Return intervals that are one integral each."""
        return cls(low, high, np.arange(len(low)), len(low))

    def take(self, which: NDArray | slice | list[int]) -> "Intervals":
        """Return some of the intervals."""
        return Intervals(self.low[which], self.high[which], self.case[which], self.cases)

    def join(self, *others: "Intervals") -> "Intervals":
        """Return these intervals, followed by the others."""
        low, high, case, _ = zip(self, *others, strict=True)
        return Intervals(*map(np.concatenate, (low, high, case)), self.cases)  # type: ignore


class Integral(NamedTuple):
    """Each case's `total`, and the `parts` that the final `intervals` gave to it."""

    total: Floats
    intervals: Intervals
    parts: Floats
    log_errors: Floats  # of the parts


def integrate(
    f: Integrand,
    intervals: Intervals,
    what: str,
    *,
    rtol: ArrayLike = TOLERANCE,
    atol: ArrayLike | None = None,
    log: bool = False,
    discrete: bool = False,
    order: int = ORDER,
    batch: int = 1000,
) -> Integral:
    """Integrate f over each case's intervals, or raise a ValueError about `what`.

    Parameters
    ----------
    f : callable
        Takes nodes, one interval a row, and the case of each row. It returns the values there,
        perhaps with a last axis for several functions that share their intervals.
    rtol, atol : float
        Each interval's error must be below `atol`, or `rtol` times the integral of ``abs(f)``.
        Each may give one value a function, and `atol` one a case.
    log : bool
        Whether f's values, `atol`, the totals and the parts are all logarithms.
    discrete : bool
        Sum over whole numbers instead: see `lobatto.on_runs`.
    order, batch : int
        The nodes in an interval, and the most intervals in one call of f.
    """

    def measure(some: Intervals) -> Floats:
        portions = (some.take(slice(i, i + batch)) for i in range(0, len(some.low), batch))
        return np.concatenate([apply_rule(f, part, log, discrete, order) for part in portions])

    with np.errstate(all="ignore"):
        found, finished = measure(intervals), []
        shape = intervals.cases, *found.shape[2:]
        floor = np.broadcast_to(-np.inf if atol is None else atol if log else np.log(atol), shape)
        for _ in range(MAX_ROUNDS):
            # Every interval is judged afresh, since an early total may have been far too large.
            allowed = np.logaddexp(log_sum_by_case(found[:, 1], intervals) + np.log(rtol), floor)
            excess = _flat(found[:, 2] - allowed[intervals.case])
            rough = np.count_nonzero(excess > 0, axis=1) > 0
            if (sliver := rough & (lobatto.rounding(*intervals[:2]) > 1)).any():
                if (excess[sliver] > np.log(SLIVER / np.asarray(rtol)).clip(0)).any():
                    break
                rough &= ~sliver
            waiting = np.bincount(intervals.case[rough], minlength=intervals.cases)
            done = waiting[intervals.case] == 0
            finished.append((intervals.take(done), found[done]))
            if done.all():
                return _gather(finished, log)
            if waiting.max() > MAX_INTERVALS:
                break
            quarters, kept = _quarters(intervals.take(rough), discrete), ~done & ~rough
            finer = _forgive_noise(found[rough], measure(quarters))
            intervals, found = intervals.take(kept).join(quarters), np.r_[found[kept], finer]
    raise ValueError(f"{what} is infinite, or too irregular to integrate to its tolerance")


@np.errstate(all="ignore")
def apply_rule(
    f: Integrand, intervals: Intervals, log: bool, discrete: bool = False, order: int = ORDER
) -> Floats:
    """Return, on axis 1, each interval's integral, the log of its size and the log of its error."""
    rule = (lobatto.on_runs if discrete else lobatto.on_intervals)(*intervals[:2], order)
    given = f(rule.nodes, intervals.case)
    values = given.reshape(*rule.nodes.shape, -1)
    noise = lobatto.rounding(intervals.low, intervals.high)[:, None]
    found = (_from_logs if log else _from_values)(values, rule, noise)
    return np.stack(found, axis=1).reshape(len(given), 3, *given.shape[2:])


def _from_values(values: Floats, rule: Rule, noise: Floats) -> list[Floats]:
    values = np.where(rule.weights[..., None] > 0, values, 0)
    part, *highest = (rule.matrices @ values).swapaxes(0, 1)
    size, error = (rule.matrices[:, :1] @ abs(values))[:, 0], abs(highest[0]) + abs(highest[1])
    return [part, np.log(size), np.log(np.where(error > np.minimum(noise, POLE) * size, error, 0))]


def _from_logs(logs: Floats, rule: Rule, noise: Floats) -> list[Floats]:
    top = logs.max(axis=1)
    step, sums = 1 + CACHE // logs[0].size, np.empty((len(top), 3, top.shape[1]))
    level = np.nan_to_num(top)[:, None]
    for i in range(0, len(top), step):
        values = (logs[i : i + step] - level[i : i + step]).clip(LOG_TINY, 0)
        sums[i : i + step] = rule.matrices[i : i + step] @ np.exp(values, out=values)
    size, *highest = abs(sums).swapaxes(0, 1)
    share = (highest[0] + highest[1]) / size
    part = top + np.log(size)
    rounding = lobatto.LOG_ROUNDING * abs(top)
    error = part + np.log(np.where(share > noise + rounding, share, 0))
    unresolved = (share > UNRESOLVED) & (noise < 1) & np.isfinite(top)
    if (coarse := unresolved & (abs(top) > COARSE)).any():
        # All of it is in doubt, and by a margin that so large a log does not round away.
        uneven = coarse & (np.ptp(logs, axis=1) > TOLERANCE * abs(top))
        error = np.where(uneven, part + rounding, error)
    if (peaked := unresolved & (top > np.maximum(logs[:, 0], logs[:, -1]))).any():
        error[peaked] += _hidden_rise(logs.swapaxes(1, 2)[peaked])
    return [part, part, error]


def _hidden_rise(logs: Floats) -> Floats:
    """Bound how far a concave function may rise above its highest node, by its fall beside it."""
    peak, rows = logs.argmax(axis=1), np.arange(len(logs))
    fall = logs[rows, peak] - np.minimum(logs[rows, peak - 1], logs[rows, peak + 1])
    return np.where(fall < np.inf, fall, 0)


def _quarters(some: Intervals, discrete: bool) -> Intervals:
    """Cut each interval in four: a round costs far more than an interval does."""
    low, high = some.low, some.high
    marks = np.c_[low, lobatto.place(low, high, np.arange(1, 4) / 4)[0], high]
    # Trouble at 0 may be on any scale, so close in on it faster.
    graded = np.array([0, 2.0**-10, 0.25, 0.5, 1])
    marks[low == 0] = high[low == 0, None] * graded
    marks[high == 0] = low[high == 0, None] * graded[::-1]
    marks = np.ceil(marks) if discrete else marks
    return Intervals(marks[:, :-1].ravel(), marks[:, 1:].ravel(), some.case.repeat(4), some.cases)


def _forgive_noise(before: Floats, after: Floats) -> Floats:
    """Drop small errors that fell in none of the quarters. A kink would spoil only one."""
    shares = (after[:, 2] - after[:, 1]).reshape(len(before), 4, *before.shape[2:])
    stalled = shares.min(axis=1) > before[:, 2] - before[:, 1] - np.log(8)
    after[:, 2][(stalled & (shares.max(axis=1) < np.log(NOISE))).repeat(4, axis=0)] = -np.inf
    return after


def _gather(finished: list[tuple[Intervals, Floats]], log: bool) -> Integral:
    intervals = Intervals.join(*(some for some, _ in finished))
    found = np.concatenate([found for _, found in finished])
    order = np.lexsort((intervals.low, intervals.case))
    intervals, (parts, _, log_errors) = intervals.take(order), found[order].swapaxes(0, 1)
    total = (log_sum_by_case if log else sum_by_case)(parts, intervals)
    return Integral(total, intervals, parts, log_errors)


def sum_by_case(terms: Floats, intervals: Intervals) -> Floats:
    """Add up terms, one row an interval, within each case."""
    return _reduce(np.add, terms, intervals, 0)


@np.errstate(all="ignore")
def log_sum_by_case(logs: Floats, intervals: Intervals) -> Floats:
    """Return the log of the sum of exp(logs), one row an interval, within each case."""
    top = _reduce(np.maximum, logs, intervals, -np.inf)
    scaled = np.exp(np.fmax(logs - top[intervals.case], LOG_TINY))
    return top + np.log(sum_by_case(scaled, intervals))


def _reduce(ufunc: np.ufunc, terms: Floats, intervals: Intervals, empty: float) -> Floats:
    width = _flat(terms).shape[1]
    totals = np.full(intervals.cases * width, empty, float)
    # `at` is quick only along a single axis.
    ufunc.at(totals, (intervals.case[:, None] * width + np.arange(width)).ravel(), terms.ravel())
    return totals.reshape(intervals.cases, *terms.shape[1:])


def _flat(array: Floats) -> Floats:
    return array.reshape(len(array), -1)
