"""The die: finitely many outcomes, each with a chance of its own."""

import itertools
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats
from scipy.stats.distributions import rv_frozen

from mixlib import broadcast, checks
from mixlib.codes.regret import die_regret
from mixlib.exact import Method
from mixlib.exact.conjugate.dirichlet_categorical import DirichletCategorical
from mixlib.family import Family
from mixlib.labels import Labels, by_label, distinct_labels, law_of_labels, symbol_positions
from mixlib.numerics import Floats, Mask, Real, Size, evaluate, plain
from mixlib.numerics.special import deviance, log_poisson
from mixlib.prior.from_scipy import pseudo_counts

MAX_FACES = 10**6
MAX_TABLES, MAX_ENTRIES = 10**6, 2 * 10**7  # tables of counts in one exact sum, and their cells


class Categorical(Family):
    """A die with k faces. The last axis of theta holds their k probabilities.

    The Fisher information is the matrix for the first k - 1 of them.

    Parameters
    ----------
    k : int, or a sequence of labels
        A number gives the faces 0 to k - 1. Labels may be a string of letters, a range, a list or
        a pandas categorical. Data, mappings and pandas objects are read by label. Plain lists,
        and the parameters of a Dirichlet prior, follow the order of the labels.

    Examples
    --------
    >>> from scipy import stats
    >>> from mixlib import Categorical, Mixture
    >>> Categorical(3).fisher([0.25, 0.25, 0.5]).tolist()
    [[6.0, 2.0], [2.0, 6.0]]
    >>> bases = Mixture(Categorical("ACGT"), stats.dirichlet([1, 1, 1, 1]))
    >>> bases.posterior("GATTACA").alpha.tolist()
    [4.0, 2.0, 2.0, 3.0]
    """

    space = (0.0, 1.0)
    closed = discrete = True

    def __init__(self, k: int | Labels) -> None:
        self.labels = distinct_labels(k, MAX_FACES)
        self.k = len(self.labels)
        self.dimension, self.theta_shape = self.k - 1, (self.k,)

    def __repr__(self) -> str:
        return f"Categorical({self.k if self.labels == range(self.k) else self.labels})"

    def own_method(self, prior: object) -> Method:
        return DirichletCategorical(self, prior, pseudo_counts(prior, self.k))

    def proper_jeffreys(self) -> rv_frozen:
        return stats.dirichlet(np.full(self.k, 0.5))

    def check_data(self, values: object) -> Floats:
        return symbol_positions(values, self.labels)

    def check_theta(self, theta: ArrayLike, name: str = "theta") -> Floats:
        chances = checks.weights(by_label(theta, self.labels, name), name)
        if chances.shape[-1] != self.k:
            raise ValueError(
                f"{name} must have {self.k} cells on its last axis; got {chances.shape}"
            )
        return chances

    def check_total(self, total: ArrayLike, n: Floats) -> Floats:
        table = checks.whole_numbers(by_label(total, self.labels, "total"), "total")
        if table.shape[-1:] != self.theta_shape:
            raise ValueError(f"total must have {self.k} counts on its last axis")
        throws = table.sum(axis=-1)
        checks.common_shape(total=throws.shape, n=n.shape)
        checks.require(throws == n, throws, "the sum of total", "n")
        return table

    def sufficient(self, values: Floats, counts: Floats) -> tuple[Floats, float]:
        """Return how often each face was seen, and the size of the sample."""
        return np.bincount(values.astype(int), counts, self.k).astype(float), float(counts.sum())

    def is_interior(self, theta: Floats) -> Mask:
        return np.all(theta > 0, axis=-1)

    def minimax_regret(self, n: Floats) -> Floats:
        return die_regret(self.k, n)

    def _fisher(self, theta: Floats) -> Floats:
        checks.common_shape(theta=(*theta.shape[:-1], self.dimension, self.dimension))
        diagonal = np.where(np.eye(self.dimension), 1 / theta[..., None, :-1], 0)
        return diagonal + 1 / theta[..., -1, None, None]

    def log_det_fisher(self, theta: Floats) -> Floats:
        return -np.log(theta).sum(axis=-1)

    def _divergence(self, theta: Floats, other: Floats) -> Floats:
        return deviance(theta, other).sum(axis=-1)

    def log_density(self, x: Floats, theta: Floats) -> Floats:
        places, theta = self.check_data(x).astype(int), self.check_theta(theta)
        shape = np.broadcast_shapes(places.shape, theta.shape[:-1])
        faces = np.broadcast_to(places, shape)[..., None]
        chance = np.take_along_axis(np.broadcast_to(theta, (*shape, self.k)), faces, -1)
        return special.xlogy(1, chance[..., 0])

    def sample(self, theta: Floats, size: Size, rng: np.random.Generator) -> Floats:
        return law_of_labels(self.labels, self.check_theta(theta)).rvs(size=size, random_state=rng)

    def sum_law(self, theta: ArrayLike, n: ArrayLike) -> rv_frozen:
        """Return the law of the table of counts, as a frozen scipy distribution."""
        return stats.multinomial(n, self.check_theta(theta))

    def expect(self, f: Callable[[Floats], ArrayLike], theta: ArrayLike, n: ArrayLike) -> Real:
        """Return the mean of f(S) over every table S of n throws, up to a million tables.

        `f` takes an array with one table a row, and returns one value a row.

        Examples
        --------
        >>> from mixlib import Categorical
        >>> die, theta = Categorical(3), [0.2, 0.3, 0.5]
        >>> print(f"{die.expect(lambda S: S[:, 0] * S[:, 1], theta, 5):.4f}")
        1.2000
        """
        thetas, sizes = broadcast.check_cases(self, theta, n)
        shape, (thetas, sizes) = broadcast.to_rows(self, sizes, theta=thetas)
        tables = special.comb(sizes + self.dimension, self.dimension)
        few = (tables <= MAX_TABLES) & (tables * self.k <= MAX_ENTRIES)
        checks.require(few, sizes, "n", f"small enough to leave at most {MAX_TABLES:,} tables")
        cases = zip(thetas, sizes, strict=True)
        return plain(np.reshape([self._expect(f, p, int(size)) for p, size in cases], shape))

    def _expect(self, f: Callable[[Floats], ArrayLike], theta: Floats, n: int) -> float:
        slots = n + self.dimension  # stars and bars
        choices = itertools.combinations(range(slots), self.dimension)
        bars = np.fromiter(itertools.chain.from_iterable(choices), int).reshape(-1, self.dimension)
        tables = np.diff(bars, prepend=-1, append=slots) - 1
        # Independent Poisson counts, given that they add up to n.
        logs = np.take_along_axis(log_poisson(np.arange(n + 1)[:, None], n * theta), tables, 0)
        chance = np.exp(logs.sum(axis=1) - log_poisson(n, n))
        return float(chance[chance > 0] @ evaluate(f, tables[chance > 0].astype(float)))
