"""The capacity of a channel with finitely many inputs and outputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from scipy.linalg import blas, lapack

from mixlib import checks, labels
from mixlib.numerics import TINY, Floats
from mixlib.numerics.threads import one_thread
from mixlib.prior.discrete import DiscretePrior

GAP = 1e-9  # the widest bracket that is returned
MAX_SHORT_SIDE = 2048
MAX_STEPS = 200
RELATIVE_RIDGE, RIDGE = 1e-14, 1e-13  # added to the curvature: repeated rows make it singular
SHRINK = 0.1  # of weight times slack, in one step
SAFE_SHARE = 0.99  # of the step that would take a weight or a slack to 0


@dataclass(frozen=True)
class Capacity:
    """A bracket on a capacity, in nats, and the prior that proves both of its ends.

    Attributes
    ----------
    lower : float
        The mutual information under `prior`.
    upper : float
        The largest redundancy of the mixture under `prior`; at most 1e-9 above `lower`.
    prior : DiscretePrior
        The input distribution. Others may close the bracket as well as it does.
    """

    lower: float
    upper: float
    prior: DiscretePrior


def channel_capacity(matrix: ArrayLike) -> Capacity:
    r"""Return the capacity, in nats, of a discrete memoryless channel.

    .. math:: \sum_i p_i D(W_i \| pW) \le C \le \max_i D(W_i \| pW)

    This holds for every input distribution p. An interior-point method moves p until the two
    sides are within 1e-9.

    Parameters
    ----------
    matrix : array_like
        Row i is the law of the output given input i. The shorter side may be up to 2,048 long.
        Rows that are mappings or pandas Series are matched by their labels.

    Returns
    -------
    Capacity
        The atoms of its prior are the row numbers, or the rows' labels if those are numbers.

    Examples
    --------
    A channel that erases a quarter of its bits carries the other three quarters:

    >>> import numpy as np
    >>> from mixlib import channel_capacity
    >>> erasure = channel_capacity([[0.75, 0.25, 0], [0, 0.25, 0.75]])
    >>> print(f"{erasure.lower / np.log(2):.6f}")
    0.750000
    """
    names, rows = _rows(matrix)
    laws = _stochastic(rows)
    inputs, outputs = laws.shape
    entropies = special.entr(laws).sum(axis=1)
    # The optimum needs no more inputs than there are outputs, so a tall matrix starts from a few
    # of its rows, and takes in others as they break the upper bound.
    batch = max(256, 2 * outputs)
    used = np.union1d(np.arange(0, inputs, -(-inputs // batch)), laws.argmax(axis=0))
    while True:
        weights = np.zeros(inputs)
        with one_thread():
            weights[used] = _interior_point(laws[used], entropies[used])
        redundancy = _redundancies(laws, entropies, weights @ laws)
        lower = max(0.0, float(weights @ redundancy))
        upper = max(lower, float(redundancy.max()))
        if upper - lower <= GAP:
            return Capacity(lower, upper, DiscretePrior(names or range(inputs), weights))
        breaking = np.setdiff1d(np.flatnonzero(redundancy > lower + GAP), used)
        if not breaking.size:
            raise ArithmeticError(f"the bracket [{lower}, {upper}] would not close to {GAP}")
        worst_first = breaking[np.argsort(-redundancy[breaking])]
        used = np.union1d(used, worst_first[:: -(-len(breaking) // batch)])


def _rows(matrix: ArrayLike) -> tuple[list[float], ArrayLike]:
    """Return the inputs' labels, if they are distinct numbers, and the rows, aligned."""
    names = list(matrix) if isinstance(matrix, Mapping) else list(getattr(matrix, "axes", [[]])[0])
    if not (all(isinstance(name, Real) for name in names) and len(set(names)) == len(names)):
        names = []
    rows = matrix.values() if isinstance(matrix, Mapping) else matrix
    if hasattr(rows, "shape") or not np.iterable(rows):
        return names, rows
    listed = list(rows)
    outputs = dict.fromkeys(key for row in listed if hasattr(row, "keys") for key in row.keys())  # noqa: SIM118
    return names, [labels.by_label(row, list(outputs), "matrix") for row in listed]


def _stochastic(matrix: ArrayLike) -> Floats:
    """Return the checked matrix, without the outputs that never occur."""
    laws = checks.numbers(matrix, "matrix")
    if laws.ndim != 2 or not laws.size:
        raise ValueError(f"matrix must have a row for each input; got shape {laws.shape}")
    if min(laws.shape) > MAX_SHORT_SIDE:
        raise ValueError(f"matrix must have at most {MAX_SHORT_SIDE:,} rows or that many columns")
    totals = np.minimum(abs(laws), 2).sum(axis=1)  # absurd entries must not overflow
    for row in np.flatnonzero((laws.min(axis=1) < 0) | (abs(totals - 1) > checks.SUM_TOLERANCE)):
        with np.errstate(over="ignore"):
            checks.weights(laws[row], f"row {row} of matrix")
    return laws[:, laws.any(axis=0)] / totals[:, None]


def _redundancies(laws: Floats, entropies: Floats, mixture: Floats) -> Floats:
    return -entropies - laws @ np.log(mixture + TINY)


def _interior_point(laws: Floats, entropies: Floats) -> Floats:
    """Return the best weights on the rows, by a primal-dual interior-point method.

    At the optimum each row's redundancy falls short of the capacity by a slack, and weight times
    slack is 0. Newton's method follows that product down to 0 with both factors kept positive.
    """
    size = len(laws)
    weights, slack = np.full(size, 1 / size), np.empty(size)
    for step in range(MAX_STEPS):
        mixture = weights @ laws
        excess = _redundancies(laws, entropies, mixture)
        excess -= weights @ excess
        gap = excess.max()
        if gap <= GAP / 2:
            break
        if step == 0:
            slack = 2 * gap - excess
        curvature = blas.dsyrk(1.0, (laws / np.sqrt(mixture + TINY)).T, trans=1)
        curvature.flat[:: size + 1] *= 1 + RELATIVE_RIDGE
        curvature.flat[:: size + 1] += slack / weights + RIDGE
        factor, _ = lapack.dpotrf(curvature, overwrite_a=True, clean=False)
        pull = SHRINK * max(weights @ slack, gap / 10) / size / weights
        change, spread = lapack.dpotrs(factor, np.c_[excess + pull, np.ones(size)])[0].T
        change -= spread * (change.sum() / spread.sum())  # the weights keep their sum
        slack_change = pull - slack * (1 + change / weights)
        fall = -min((change / weights).min(), (slack_change / slack).min())
        length = SAFE_SHARE / max(fall, SAFE_SHARE)
        weights = weights + length * change
        weights /= weights.sum()
        slack += length * slack_change
    return weights
