"""A law for one parameter: weighted densities plus atoms."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mixlib import checks
from mixlib.numerics import EPS, Floats, Real, Size, derivatives, evaluate, lobatto, plain
from mixlib.numerics.density import Density
from mixlib.numerics.jumps import cuts_at_jumps
from mixlib.prior.summaries import Summaries

if TYPE_CHECKING:
    from mixlib.family import ExponentialFamily

TAIL_ROUNDING = 1e-13  # of a density's cdf or sf, as a share of it


class History(NamedTuple):
    """Where a posterior came from: a first prior, and the sum and size of all the data since."""

    family: "ExponentialFamily"
    prior: "Prior"
    total: float
    n: float


class Prior(Summaries):
    """A law for one parameter, with the familiar methods of a scipy distribution.

    `jeffreys`, `blend`, `DiscretePrior` and `Mixture.posterior` make these. Weights are kept as
    logarithms, since a posterior's can be far below the smallest float.

    Attributes
    ----------
    pieces : list of (float, Density)
        The log weight and the density of each continuous part.
    atoms, weights : ndarray
        The points that carry mass of their own, in increasing order, and those masses.
    """

    history: History | None = None
    log_tail_odds = -math.inf  # a bound on the mass that truncation left out, over the mass kept
    # Inherited, but named here so that the library reference lists them.
    ppf, median, interval, std = Summaries.ppf, Summaries.median, Summaries.interval, Summaries.std

    def __init__(
        self,
        pieces: Sequence[tuple[float, Density]] = (),
        atoms: ArrayLike = (),
        log_weights: ArrayLike = (),
    ) -> None:
        self.pieces = [piece for piece in pieces if piece[0] > -math.inf]
        points, logs = np.asarray(atoms, float), np.asarray(log_weights, float)
        points, logs = points[logs > -np.inf], logs[logs > -np.inf]
        if (points[1:] <= points[:-1]).any():
            order = np.argsort(points)
            points, logs = points[order], logs[order]
        if (repeated := points[1:] == points[:-1]).any():
            starts = np.flatnonzero(np.append(True, ~repeated))
            points, logs = points[starts], np.logaddexp.reduceat(logs, starts)
        self.atoms, self.log_weights, self.weights = points, logs, np.exp(logs)

    def __repr__(self) -> str:
        low, high = self.support()
        parts = f"densities: {len(self.pieces)}, atoms: {len(self.atoms)}"
        return f"<{type(self).__name__} on [{low:g}, {high:g}]; {parts}>"

    @functools.cached_property
    def point_masses(self) -> "Prior":
        """The atoms, together with the weighted points that stand in for the densities' poles."""
        poles = [(log - d.log_total, pole) for log, d in self.pieces for pole in d.mesh.poles]
        atoms = np.concatenate([self.atoms, *(pole.atoms for _, pole in poles)])
        logs = np.concatenate([self.log_weights, *(log + pole.log_weights for log, pole in poles)])
        return Prior((), atoms, logs)

    @property
    def cuts(self) -> Floats:
        """Points between which every density is smooth."""
        return np.unique(np.concatenate([[], *(piece.mesh.edges for _, piece in self.pieces)]))

    def log_regular(self, theta: Floats) -> Floats:
        """Return the log density of all that `point_masses` leaves out."""
        logs = (log + piece.log_regular(theta) for log, piece in self.pieces)
        return functools.reduce(np.logaddexp, logs, np.full(theta.shape, -np.inf))

    def log_scaled(self, theta: Floats) -> Floats:
        """Return `logpdf` as the integrals see it, with any error in its constant divided out."""
        logs = (log - piece.log_total + piece.logpdf(theta) for log, piece in self.pieces)
        return functools.reduce(np.logaddexp, logs)

    def without_atom(self, theta: float) -> "Prior":
        """Return the rest of the prior, with its weights as they were."""
        others = self.atoms != theta
        return Prior(self.pieces, self.atoms[others], self.log_weights[others])

    def support(self) -> tuple[float, float]:
        """Return the ends of the smallest interval that holds all the mass."""
        ends = [end for _, piece in self.pieces for end in (piece.low, piece.high)]
        ends += [*self.atoms[:1], *self.atoms[-1:]]
        return float(min(ends)), float(max(ends))

    def logpdf(self, theta: ArrayLike) -> Any:
        """Return the log density of the continuous part."""
        points = checks.numbers(theta, "theta")
        logs = np.full(points.shape, -np.inf)
        for log_weight, piece in self.pieces:
            logs = np.logaddexp(logs, log_weight + piece.logpdf(points))
        return plain(logs)

    def pdf(self, theta: ArrayLike) -> Real:
        """Return the density of the continuous part."""
        return plain(np.exp(self.logpdf(theta)))

    def logpmf(self, theta: ArrayLike) -> Any:
        """Return the log of the mass exactly at theta."""
        points = checks.numbers(theta, "theta")
        if not len(self.atoms):
            return plain(np.full(points.shape, -np.inf))
        index = np.searchsorted(self.atoms[:-1], points)
        return plain(np.where(self.atoms[index] == points, self.log_weights[index], -np.inf))

    def pmf(self, theta: ArrayLike) -> Real:
        """Return the mass exactly at theta."""
        return plain(np.exp(self.logpmf(theta)))

    def cdf(self, theta: ArrayLike) -> Real:
        """Return the mass at or below theta."""
        return self._tail(theta, upper=False)

    def sf(self, theta: ArrayLike) -> Real:
        """Return the mass above theta."""
        return self._tail(theta, upper=True)

    def _tail(self, theta: ArrayLike, upper: bool) -> Real:
        """Sum each tail from its own end, so that a small one keeps its digits."""
        points = checks.numbers(theta, "theta", finite=False)
        weights = self.weights[::-1] if upper else self.weights
        passed = np.searchsorted(self.atoms, points, "right")
        mass = np.append(0, weights.cumsum())[len(weights) - passed if upper else passed]
        for log, piece in self.pieces:
            mass = mass + math.exp(log) * piece.tail(points.ravel(), upper).reshape(points.shape)
        return plain(np.where(np.isinf(points), (points > 0) != upper, np.clip(mass, 0, 1)))

    def _search(self, levels: Floats) -> Floats:
        """Stop at an atom or an edge that reaches the level but for rounding: a gap may follow."""
        marks = np.unique(np.r_[self.atoms, self.cuts, self.support()[1]])
        slack = TAIL_ROUNDING + EPS * len(self.atoms)
        from_below = np.searchsorted(self.cdf(marks[:-1]), levels * (1 - slack))
        from_above = np.searchsorted(-self.sf(marks[:-1]), (levels - 1) * (1 + slack))
        first = marks[np.where(levels > 0.5, from_above, from_below)]
        return np.minimum(first, super()._search(levels)) if self.pieces else first

    def expect(self, f: Callable[[Floats], ArrayLike], what: str = "the mean of f") -> float:
        """Return the mean of f(theta), or raise a ValueError about `what` if it is infinite."""
        if not self.pieces:
            return self.mean_of(f, what)
        nodes = lobatto.on_intervals(self.cuts[:-1], self.cuts[1:]).nodes[:, 1:-1]
        slivers = [pole.depths() for _, piece in self.pieces for pole in piece.mesh.poles]
        grid = np.unique(np.concatenate([nodes, *slivers], None))
        jumps = cuts_at_jumps(f, grid[self.pdf(grid) > 0])
        return self.mean_of(f, what, np.concatenate([jumps, *slivers]))

    def mean_of(self, f: Callable[[Floats], ArrayLike], what: str, cuts: ArrayLike = ()) -> float:
        """Return `expect` for an f that is known to jump nowhere but at `cuts`."""
        values = evaluate(f, self.atoms) if len(self.atoms) else self.atoms
        if not np.isfinite(values).all():
            raise ValueError(f"{what} is infinite")
        means = [math.exp(log) * piece.expect(f, what, cuts) for log, piece in self.pieces]
        return float(values @ self.weights + sum(means))

    def mean(self) -> float:
        """Return the mean."""
        return self.mean_of(lambda theta: theta, "the mean")

    def var(self) -> float:
        """Return the variance."""
        centre = self.mean()
        return self.mean_of(lambda theta: (theta - centre) ** 2, "the variance")

    def entropy(self) -> float:
        """Return the entropy in nats: differential for a density, Shannon's for atoms."""
        if not self.pieces:
            return float(0 - self.weights @ self.log_weights)
        if len(self.atoms):
            raise ValueError("prior must be all density or all atoms to have an entropy")
        return -self.mean_of(self.log_scaled, "the prior's entropy")

    def log_derivatives(self, theta: ArrayLike) -> tuple[Floats, Floats]:
        """Return the first and second derivatives of the log density; raise at a kink."""
        points = checks.numbers(theta, "theta")
        distinct, index = np.unique(points, return_inverse=True)
        total = self.logpdf(distinct)
        checks.require(np.isfinite(total), distinct, "theta", "where the prior has a density")
        slope, bend = np.zeros((2, len(distinct)))
        for log_weight, piece in self.pieces:
            share = np.exp(log_weight + piece.logpdf(distinct) - total)
            for i in np.flatnonzero((share > 0) | np.isin(distinct, [piece.low, piece.high])):
                room = min(distinct[i] - piece.low, piece.high - distinct[i])
                first, second = derivatives.log_derivatives(piece.logpdf, distinct[i], room)
                slope[i] += share[i] * first
                bend[i] += share[i] * (second + first**2)
        return slope[index].reshape(points.shape), (bend - slope**2)[index].reshape(points.shape)

    def rvs(self, size: Size | None = None, random_state: object = None) -> Real:
        """Return independent draws. `random_state` is a seed or a numpy generator."""
        rng = checks.generator(random_state)
        shares = np.append([math.exp(log_weight) for log_weight, _ in self.pieces], self.weights)
        part = np.asarray(rng.choice(len(shares), size, p=shares / shares.sum()))
        draws = np.array(np.append(np.zeros(len(self.pieces)), self.atoms)[part])
        for i, (_, piece) in enumerate(self.pieces):
            draws[part == i] = piece.ppf(rng.random(np.count_nonzero(part == i)))
        return plain(draws)
