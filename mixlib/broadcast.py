"""Apply a formula written for flat arrays to theta, n and a sum, as a reader gives them."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixlib import checks, labels
from mixlib.numerics import Floats, Real, plain

if TYPE_CHECKING:
    from mixlib.family import Family

Formula = Callable[..., Floats]

BLOCK = 8000  # numbers handed to a formula at a time


def in_blocks(formula: Formula, size: int, *arrays: NDArray) -> Floats:
    """Apply `formula` to `size` rows of the arrays at a time, to bound its memory."""
    starts = range(0, len(arrays[0]), size)
    return np.concatenate([formula(*(x[i : i + size] for x in arrays)) for i in starts])


def same_cases(family: "Family", n: object = None, **arguments: object) -> None:
    """Raise if pandas arguments list their cases in different orders."""
    # A Series that holds one theta's cells is not a list of cases.
    rank = len(family.theta_shape)
    labels.same_rows(**{k: x for k, x in arguments.items() if getattr(x, "ndim", 0) > rank}, n=n)


def check_cases(
    family: "Family", theta: ArrayLike, n: ArrayLike, least: int = 0, most: float = math.inf
) -> tuple[Floats, Floats]:
    """Return a reader's theta and n as clean arrays that broadcast, with n from least to most."""
    same_cases(family, theta=theta, n=n)
    thetas = family.check_theta(theta)
    sizes = checks.whole_numbers(n, "n", least, min(most, family.max_n))
    _shape_of(family, sizes, theta=thetas)
    return thetas, sizes


def _shape_of(family: "Family", n: Floats, **arrays: Floats) -> tuple[int, ...]:
    """Return the shape of the answer: the arrays' last axes may hold one theta's cells."""
    shapes = {name: x.shape[: x.ndim - len(family.theta_shape)] for name, x in arrays.items()}
    return checks.common_shape(**shapes, n=n.shape)


def to_rows(family: "Family", n: Floats, **arrays: Floats) -> tuple[tuple[int, ...], list[Floats]]:
    """Return the shape of the answer, and the arrays and then n with one row a case."""
    shape, cell = _shape_of(family, n, **arrays), family.theta_shape
    columns = [np.broadcast_to(x, shape + cell).reshape(-1, *cell) for x in arrays.values()]
    return shape, [*columns, np.broadcast_to(n, shape).reshape(-1)]


def apply(
    formula: Formula, family: "Family", n: Floats, at_zero: Formula | None = None, **arrays: Floats
) -> Real:
    """Return formula(*arrays, n), broadcast. Where n is 0, use `at_zero` or give 0."""
    shape, columns = to_rows(family, n, **arrays)
    answers, empty = np.zeros(len(columns[-1])), columns[-1] == 0
    block = family.cases_at_once or 1 + BLOCK // math.prod(family.theta_shape)
    with np.errstate(all="ignore"):
        for function, rows in [(formula, ~empty), (at_zero, empty)]:
            if function and rows.any():
                chosen = [column[rows] for column in columns]
                answers[rows] = in_blocks(function, block, *chosen)
    return answer(answers.reshape(shape), " and ".join([*arrays, "n"]))


def answer(values: ArrayLike, arguments: str) -> Real:
    """Return a float or an array, never NaN."""
    if np.isnan(values).any():
        raise ValueError(f"{arguments} must be less extreme for this prior: floats overflow")
    return plain(values)


def finite(values: ArrayLike, arguments: str) -> Real:
    """Return an `answer` that can be infinite only by overflow."""
    return plain(values) if np.isfinite(values).all() else answer(np.nan, arguments)
