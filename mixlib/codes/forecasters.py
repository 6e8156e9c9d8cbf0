"""Turn a mixture, or a reader's function, into the forecasts that the coder needs."""

import functools
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from mixlib import checks
from mixlib.codes import FLOAT_BITS, Choose, Forecaster
from mixlib.labels import Labels, by_label
from mixlib.mixture import Mixture
from mixlib.progress import progress

Rule = Callable[[list], ArrayLike]
Model = Mixture | Forecaster | Rule

FEW_FACES = 12  # up to which a loop raises a die's edges sooner than numpy does
KEPT_BITS = 24  # of an integrated forecast: its last bits may differ from one machine to the next


def as_forecaster(m: Model) -> Forecaster:
    """Return the forecaster of any model that `encode` takes."""
    if isinstance(m, Forecaster):
        return m
    if isinstance(m, Mixture) and m.family.labels:
        dice = m.method.dice()
        return Counting(m.family.labels, *dice) if dice else Predicting(m)
    if callable(m) and not hasattr(m, "rvs"):
        return FromRule(m)
    raise ValueError(
        "m must be a Mixture whose family has finitely many outcomes, a ContextTree, or a "
        f"function of the past; got {m!r:.60}"
    )


class Counting(Forecaster):
    """A Dirichlet prior's forecasts, (count + a) / (n + sum of a), exactly, in each context.

    `alpha` has a row for each context, or one row for them all.
    """

    def __init__(self, labels: Labels, alpha: np.ndarray, contexts: int) -> None:
        self.labels, self.contexts = labels, contexts
        ratios = [[a.as_integer_ratio() for a in row] for row in alpha.tolist()]
        self.unit = max(bottom for row in ratios for _, bottom in row)  # a power of 2
        weights = ([top * self.unit // bottom for top, bottom in row] for row in ratios)
        self.priors = [[0, *accumulate(row)] for row in weights]

    def largest_total(self, n: int) -> int:
        return max(edges[-1] for edges in self.priors) + n * self.unit

    def forecast(self, n: int, choose: Choose) -> list[int]:
        k, unit, contexts = len(self.labels), self.unit, self.contexts
        arrays = k > FEW_FACES and self.largest_total(n + 1) < 2**63
        # A symbol raises the edges above it by one unit.
        rises = list(sliding_window_view(np.array([0] * k + [unit] * k), k + 1))[::-1]
        above = [range(symbol + 1, k + 1) for symbol in range(k)]

        @functools.cache
        def die(context: int) -> tuple[Any, Sequence[int]]:
            """Return a context's edges, and a view of them that gives Python's integers."""
            prior = self.priors[context % len(self.priors)]
            edges: Any = np.array(prior) if arrays else prior.copy()
            return edges, edges.data if arrays else edges

        context, symbols, (edges, readable) = 0, [], die(0)
        for _ in progress("coding", "symbols", range(n)):
            symbols.append(symbol := choose(readable))
            if arrays:
                edges += rises[symbol]
            else:
                for i in above[symbol]:
                    edges[i] += unit
            if contexts > 1:
                edges, readable = die(context := (context * k + symbol) % contexts)
        return symbols


class FromRule(Forecaster):
    """The forecasts of a function that is given the symbols so far."""

    max_symbols = 10**6

    def __init__(self, rule: Rule) -> None:
        self.rule, first = rule, rule([])
        k = max(np.size(first), 2)  # one number is the chance that a bit is 1
        self.labels = tuple(first.keys()) if hasattr(first, "keys") else range(k)

    def forecast(self, n: int, choose: Choose) -> list[int]:
        past: list = []
        symbols = []
        for _ in progress("coding", "symbols", range(n)):
            symbols.append(choose(_edges(self._chances(past))))
            past.append(self.labels[symbols[-1]])
        return symbols

    def _chances(self, past: list) -> list[float]:
        name = f"m's forecast at position {len(past)}"
        chances = checks.numbers(by_label(self.rule(past), self.labels, name), name)
        chances = checks.weights(chances if chances.ndim else [1 - chances, chances], name)
        if chances.shape != (len(self.labels),):
            raise ValueError(f"{name} must have {len(self.labels)} probabilities, as its first had")
        return chances.tolist()


class Predicting(Forecaster):
    """The predictive laws of a mixture whose prior is not conjugate: an integral a symbol."""

    max_symbols = 10**5

    def __init__(self, m: Mixture) -> None:
        self.m, self.labels = m, m.family.labels

    def forecast(self, n: int, choose: Choose) -> list[int]:
        counts, symbols = np.zeros(len(self.labels)), []
        for _ in progress("coding", "symbols", range(n)):
            fractions, exponents = np.frexp(self.m.predictive(counts=counts).pmf(self.labels))
            rounded = np.ldexp(np.round(np.ldexp(fractions, KEPT_BITS)), exponents - KEPT_BITS)
            symbols.append(choose(_edges(rounded.tolist())))
            counts[symbols[-1]] += 1
        return symbols


def _edges(chances: list[float]) -> list[int]:
    """Return the running sums of floats from 0 to 1, as exact multiples of the smallest float."""
    ratios = map(float.as_integer_ratio, chances)
    return [0, *accumulate((top << FLOAT_BITS) // bottom for top, bottom in ratios)]
