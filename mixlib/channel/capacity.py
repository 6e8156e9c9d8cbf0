"""The capacity of n observations from a family, and the least favourable prior that attains it.

The best prior has finitely many atoms. Newton's method moves them and their weights together, and
an atom is added wherever the redundancy still stands above the information. Positions x are in
standard errors from the interval's lower end, where all families look alike.
"""

import numpy as np
from scipy.linalg import lapack

from mixlib import checks
from mixlib.channel import GAP, Capacity
from mixlib.channel.bands import Laws, SumChannel
from mixlib.family import ExponentialFamily
from mixlib.numerics import TINY, Floats
from mixlib.numerics.threads import one_thread
from mixlib.prior.discrete import DiscretePrior

MAX_ROUNDS, MAX_STEPS = 40, 100
ROUNDING = 1e-14  # of a redundancy, for each standard error in the interval
SETTLED = GAP / 8  # how far the redundancy near the atoms may stand above the information
LEAST_GAIN = GAP / 1e4  # for which the search for a peak goes on
FIRST_DAMPING, LEAST_DAMPING = 1e-4, 1e-13
# Distances, in standard errors.
SCAN_STEP = 0.2
MAX_MOVE = 0.5  # of an atom in one step
SAME_ATOM, SAME_PEAK = 0.01, 0.4  # atoms this close are merged; a peak this close splits an atom
SPLIT = 0.1  # each half moves this far
# Weights, as shares of the mean weight.
DEAD_WEIGHT, NEW_WEIGHT = 1e-3, 0.02


def capacity(
    family: ExponentialFamily, n: int, support: tuple[float, float] | None = None
) -> Capacity:
    r"""Return the capacity, in nats, of the channel from theta to n observations.

    .. math:: \max_w I(\Theta; X^n) = C_n = \min_Q \max_\theta D(P_\theta^n \| Q)

    So any prior's information is a lower bound, and its largest redundancy is an upper bound.
    That largest value comes from a search: theta is scanned in fifths of a standard error, and
    each local maximum is polished by Newton's method. This is strong evidence, not a proof.

    Parameters
    ----------
    family : ExponentialFamily
        Such as ``Bernoulli()``, ``Poisson()`` or ``Normal()``.
    n : int
        The number of observations, from 0.
    support : (low, high)
        The interval in which theta lies; optional for a coin or a binomial. It may be up to 1,000
        standard errors long, which on [0, 1] allows 100,000 tosses.

    Returns
    -------
    Capacity
        Bounds at most 1e-9 apart, and the prior that gives them.

    Examples
    --------
    Two tosses can tell 17/8 messages apart:

    >>> import numpy as np
    >>> from mixlib import Bernoulli, capacity
    >>> two = capacity(Bernoulli(), 2)
    >>> print(f"{np.exp(two.lower):.6f}", two.prior.atoms.round(6))
    2.125000 [0.  0.5 1. ]
    """
    ends = _interval(family, support)
    channel = SumChannel(family, checks.whole_number(n), ends)
    if channel.length == 0:
        return Capacity(0.0, 0.0, DiscretePrior(ends[:1], [1]))
    with one_thread():
        return _solve(channel)


def _interval(family: ExponentialFamily, support: tuple[float, float] | None) -> Floats:
    if not isinstance(family, ExponentialFamily):
        raise ValueError(f"family must be a one-parameter exponential family; got {family!r:.60}")
    if support is None and not family.contains(np.array(family.space)).all():
        raise ValueError(
            "support must be given as (low, high): without it the capacity is infinite"
        )
    ends = family.check_theta(family.space if support is None else support, "support")
    if ends.shape != (2,) or ends[0] > ends[1]:
        raise ValueError(f"support must be (low, high) with low <= high; got {support!r:.60}")
    return ends


def _solve(channel: SumChannel) -> Capacity:
    """Improve the prior, and add atoms to it, until its two bounds meet."""
    guess = _first_guess(channel)
    slack = ROUNDING * channel.length + channel.rounding
    for _ in range(MAX_ROUNDS):
        guess, settled = _climb(guess)
        if (merged := _merged(guess)) is not guess:
            guess, settled = _climb(merged)
        peaks, heights = _peaks(guess)
        lower = max(0.0, guess.information - slack)
        upper = max(float(heights.max()), lower) + slack
        if upper - lower <= GAP:
            prior = DiscretePrior.from_log_weights(channel.theta(guess.x), np.log(guess.weights))
            return Capacity(lower, upper, prior)
        if settled or guess.redundancy.max() < (lower + upper) / 2:
            # Both of a symmetric problem's twin peaks get an atom, so that it stays symmetric.
            guess = _with_atoms(guess, peaks[heights > upper - (upper - lower) / 20])
    raise ArithmeticError(f"the bracket [{lower}, {upper}] would not close to {GAP}")


class _Guess:
    """A prior, with the redundancy and its derivatives at its atoms. The two ends never move."""

    def __init__(self, channel: SumChannel, x: Floats, weights: Floats) -> None:
        self.channel, self.x, self.weights = channel, x, weights / weights.sum()
        self.laws = Laws(channel, x)
        self.mixture = self.laws.mix(self.weights) + TINY
        self.log_mixture = np.log(self.mixture)
        self.redundancy, self.slope, self.bend = self.laws.redundancy(self.log_mixture)
        ends = slice(None, None, len(x) - 1)
        self.slope[ends], self.bend[ends], self.laws.score[ends] = 0, -1, 0
        self.information = float(self.weights @ self.redundancy)
        # One row an atom: how the information answers to its weight, then to its position.
        self.imbalance = np.array([self.redundancy - self.information, self.slope]).T

    def is_settled(self) -> bool:
        """Return whether the redundancy at and beside every atom is down to the information."""
        if self.imbalance[:, 0].max() > SETTLED:
            return False
        # Beside an atom it rises by about slope^2 / bend, or by the slope where it is flat.
        rise = self.slope**2 / (np.maximum(abs(self.bend), abs(self.slope)) + TINY)
        return bool(rise.max() < SETTLED)

    def curvature(self, whole: bool) -> Floats:
        """Return minus the information's Hessian or, if not `whole`, its positive definite part.

        The variables are dw / sqrt(w) and dx sqrt(w), atom by atom, in which all atoms look alike.
        """
        matrix = self.laws.gram(self.weights, self.mixture)
        if whole:
            flat, stride = matrix.reshape(-1), 2 * len(matrix) + 2
            flat[1::stride] -= self.slope
            flat[len(matrix) :: stride] -= self.slope
            flat[len(matrix) + 1 :: stride] -= self.bend
        return matrix

    def step(self, curvature: Floats, damping: float) -> "_Guess | None":
        """Return the prior one damped Newton step on, or None if that step is too bold."""
        root, damped = np.sqrt(self.weights), curvature.copy()
        damped.flat[:: len(damped) + 1] += damping
        gradient = (root[:, None] * self.imbalance).ravel()
        _, change, indefinite = lapack.dposv(damped.T, gradient, overwrite_a=True)
        if indefinite:
            return None
        weights, shift = self.weights + change[::2] * root, change[1::2] / root
        x = self.x + shift
        if weights.min() <= 0 or abs(shift).max() > MAX_MOVE or x.min() < 0 or x.max() > x[-1]:
            return None
        return _Guess(self.channel, x, weights)


def _first_guess(channel: SumChannel) -> _Guess:
    """Space the atoms as the optimum does: like j^(-1/4) for the j-th from the nearer end."""
    ranks = np.arange(int(channel.length) + 2)
    gaps = np.maximum(2.5 * (ranks + 0.5) ** -0.25, 1.1)
    to_middle = np.interp(channel.length / 2, np.cumsum(gaps) - gaps, ranks)
    ranks = ranks[: max(round(2 * to_middle), 1)]
    gaps = gaps[np.minimum(ranks, ranks[::-1])]
    x = np.concatenate([[0], np.cumsum(gaps)])
    cells = np.concatenate([[4], gaps, [4]])
    return _Guess(channel, x / x[-1] * channel.length, cells[:-1] + cells[1:])


def _climb(guess: _Guess) -> tuple[_Guess, bool]:
    """Raise the information by Levenberg and Marquardt's method; say whether it has settled."""
    curvature, damping = None, FIRST_DAMPING
    for _ in range(MAX_STEPS):
        if guess.is_settled():
            return guess, True
        if curvature is None:
            curvature = guess.curvature(whole=True)
        floor = guess.information - ROUNDING
        trial = guess.step(curvature, damping)
        if trial and trial.information < floor:
            # The ridge is narrow and curved: a good step along it falls off, so climb back on.
            caution = max(damping, abs(trial.imbalance).max() / len(trial.x) ** 0.5)
            trial = trial.step(trial.curvature(whole=False), caution)
        if trial and trial.information >= floor:
            guess, curvature, damping = trial, None, max(damping / 8, LEAST_DAMPING)
        else:
            damping *= 4
    return guess, False


def _peaks(guess: _Guess) -> tuple[Floats, Floats]:
    """Return the places and heights of the redundancy's local maxima over the whole interval."""
    channel, length = guess.channel, guess.channel.length
    grid = np.linspace(0, length, int(length / SCAN_STEP) + 2)
    profile = channel.redundancy(grid, guess.log_mixture)
    height = np.concatenate([[-np.inf], profile[0], [-np.inf]])
    top = (height[1:-1] >= height[:-2]) & (height[1:-1] >= height[2:])
    # A flat top may hide two maxima within one step, so start from its neighbours too.
    bend = profile[2]
    flat = top[1:-1] & (-4 * bend[1:-1] < abs(bend[:-2]) + abs(bend[2:]))
    top[:-2] |= flat
    top[2:] |= flat
    x, (heights, slope, bend) = grid[top], profile[:, top]
    # Where Newton's step leads straight to an atom, the search from that atom will do.
    shift = slope / np.maximum(-bend, 1e-100)
    miss = abs((x + shift)[:, None] - guess.x[1:-1]).min(axis=1, initial=np.inf)
    slope[(miss < abs(shift) / 5) & (miss < SCAN_STEP / 5)] = 0
    at_atoms = [guess.x, guess.redundancy, guess.slope, guess.bend]
    x, heights, slope, bend = np.concatenate([[x, heights, slope, bend], at_atoms], axis=1)
    moving, best = np.arange(len(x)), x.copy()
    for _ in range(MAX_STEPS):
        shift = slope / np.maximum(-bend, abs(slope) / (SCAN_STEP / 2) + TINY)
        target = np.minimum(np.maximum(x[moving] + shift, 0), length)
        gaining = (target - x[moving]) * slope > LEAST_GAIN
        moving = moving[gaining]
        if not moving.size:
            break
        x[moving] = target[gaining]
        reached, slope, bend = channel.redundancy(x[moving], guess.log_mixture)
        higher = reached > heights[moving]  # a step may also overshoot
        best[moving[higher]], heights[moving[higher]] = x[moving[higher]], reached[higher]
    return best, heights


def _merged(guess: _Guess) -> _Guess:
    """Join atoms that have run together, as they do when there are more than the optimum needs."""
    order = np.argsort(guess.x)
    x, weights = guess.x[order], guess.weights[order]
    apart = x[1:] - x[:-1] > SAME_ATOM
    if apart[1:-1].all():
        return guess
    apart[[0, -1]] = True
    starts = np.flatnonzero(np.append(True, apart))
    return _Guess(guess.channel, x[starts], np.add.reduceat(weights, starts))


def _with_atoms(guess: _Guess, places: Floats) -> _Guess:
    """Add a light atom at each place, or split the atom that is already there."""
    keep = guess.weights * len(guess.x) > DEAD_WEIGHT
    keep[[0, -1]] = True
    x, weights = guess.x[keep], guess.weights[keep]
    places = np.sort(places)
    for cluster in np.split(places, np.flatnonzero(np.diff(places) > 2 * SAME_PEAK) + 1):
        place = cluster.mean()
        nearest = abs(x - place).argmin()
        if abs(x[nearest] - place) < SAME_PEAK and 0 < nearest < len(guess.x[keep]) - 1:
            weights[nearest] /= 2
            x, weights = np.append(x, x[nearest] + SPLIT), np.append(weights, weights[nearest])
            x[nearest] -= SPLIT
        else:
            x, weights = np.append(x, place), np.append(weights, NEW_WEIGHT / len(guess.x))
    order = np.argsort(x)
    return _Guess(guess.channel, x[order], weights[order])
