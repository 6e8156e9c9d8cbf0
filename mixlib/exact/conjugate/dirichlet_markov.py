"""A Markov chain whose rows have independent Dirichlet priors."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NoReturn

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats
from scipy.stats.distributions import rv_frozen

from mixlib import checks
from mixlib.broadcast import in_blocks
from mixlib.exact import Fit, Method
from mixlib.exact.simulation import Experiment, smoothed
from mixlib.labels import law_of_labels
from mixlib.numerics import Floats, Indices, chains, jensen
from mixlib.numerics.special import log_rising_error
from mixlib.prior.from_scipy import pseudo_counts

if TYPE_CHECKING:
    from mixlib.family.markov_chain import MarkovChain, Transitions

MAX_CONTEXTS = 32  # the work grows as the fourth power
MAX_EXACT_N = 10**7  # rounding errors grow in proportion to n, and here they near 1e-6
MAX_SIMULATED_N = 10**6
MAX_POSTERIORS = 10**4
CACHED = 1500  # the block of counts whose matrices stay in the cache has this over states^2


class DirichletMarkov(Method):
    r"""A die for each context. With transition counts N_ij, and visits N_i, a sequence has

    .. math:: m = \prod_i \frac{\Gamma(A_i)}{\Gamma(N_i + A_i)}
        \prod_j \frac{\Gamma(N_{ij} + a_{ij})}{\Gamma(a_{ij})}, \qquad A_i = \sum_j a_{ij}.

    So the redundancy is the log ratio at the mean counts, corrected by one Jensen gap for each
    count. A gap needs E exp(-tN), which is the chance that the chain survives n steps if each
    counted step kills it with probability 1 - exp(-t): a power of a matrix.
    """

    family: "MarkovChain"

    def __init__(self, family: "MarkovChain", prior: object) -> None:
        super().__init__(family, prior)
        laws = prior if isinstance(prior, list | tuple) else [prior]
        if len(laws) not in (1, family.contexts):
            raise ValueError(
                f"prior must be a scipy.stats.dirichlet with {family.k} parameters, "
                f"or a list of {family.contexts} of them"
            )
        # A row for each context, or one row for them all.
        self.alpha = np.array([pseudo_counts(law, family.k) for law in laws])

    def _refuse(self, what: str) -> NoReturn:
        raise ValueError(
            f"{self.family!r} has no exact method for {what}; it has one for the redundancy and "
            f"the risk, up to {MAX_CONTEXTS} contexts and n = {MAX_EXACT_N:,}. "
            "simulate(theta, n) estimates the redundancy"
        )

    def redundancy(self, theta: Floats, n: Floats) -> Floats:
        return np.maximum(self._for_each_chain(self._redundancy, theta, n), 0)

    def risk(self, theta: Floats, n: Floats) -> Floats:
        return np.maximum(self._for_each_chain(self._risk, theta, n), 0)

    def _for_each_chain(self, formula: Callable, theta: Floats, n: Floats) -> Floats:
        """Apply a formula for one matrix and many sizes, which share the matrix's powers."""
        if self.family.contexts > MAX_CONTEXTS or n.max() > MAX_EXACT_N:
            self._refuse("a case so large")
        distinct, which = np.unique(theta, return_inverse=True, axis=0)
        answers = np.empty(len(n))
        for i, chances in enumerate(distinct):
            answers[which == i] = formula(chances, n[which == i])
        return answers

    def _redundancy(self, theta: Floats, n: Floats) -> Floats:
        means = self._mean_counts(theta, n)
        gaps = self._gaps(jensen.log_gamma_gap, _excess, theta, n, means)
        return self._log_ratio(means, theta) + (gaps[..., -1] - gaps[..., :-1].sum(-1)).sum(-1)

    def _risk(self, theta: Floats, n: Floats) -> Floats:
        """Average the divergence of the next forecast, over the context in which it is made."""
        means, there = self._mean_counts(theta, n), chains.laws_after(self.family.moves(theta), n)
        gaps = self._gaps(jensen.log_gap, _excess_in_context, theta, n, means)
        forecasts = means + self.alpha
        at_means = special.rel_entr(theta, forecasts / forecasts.sum(-1, keepdims=True)).sum(-1)
        return (there * at_means + (theta * gaps[..., :-1]).sum(-1) - gaps[..., -1]).sum(-1)

    def _mean_counts(self, theta: Floats, n: Floats) -> Floats:
        return chains.visits(self.family.moves(theta), n)[..., None] * theta

    def _gaps(
        self, gap: Callable, excess: Callable, theta: Floats, n: Floats, means: Floats
    ) -> Floats:
        """Return a gap for each size, context and symbol, and then one for the context's visits."""
        states, k = theta.shape
        counted = np.c_[np.eye(k), np.ones(k)]  # which symbols each count takes in
        shifts = np.broadcast_to(self.alpha @ counted, (states, k + 1))
        centres, moves = means @ counted, self.family.moves(theta)

        def block(context: Indices, count: Indices) -> Floats:
            taken = np.eye(states)[context, :, None] * counted.T[count, None]
            spared, risky = (self.family.moves(theta * part) for part in (1 - taken, taken))

            def of(t: Floats) -> Floats:
                killed = _killed_chains(spared, risky, t)
                found = excess(
                    killed, moves, context, n, t[:, None] * centres.T[count, context, None]
                )
                return found.swapaxes(1, 2) * np.exp(-shifts[context, count, None, None] * t)

            return gap(of, shifts.min(), (n.max() + shifts.max()))

        gaps = in_blocks(block, 1 + CACHED // states**2, *np.indices(shifts.shape).reshape(2, -1))
        return gaps.T.reshape(len(n), states, k + 1)

    def _log_ratio(self, counts: Floats, theta: Floats) -> Floats:
        """Return log p/m for tables of transition counts, on the last two axes."""
        cells = special.xlogy(counts, theta) - _log_rising(self.alpha, counts)
        return (cells.sum(-1) + _log_rising(self.alpha.sum(-1), counts.sum(-1))).sum(-1)

    def experiment(self, theta: Floats, n: int) -> Experiment:
        checks.whole_number(n, "n", 0, MAX_SIMULATED_N)
        means = self._mean_counts(theta, np.array([n]))[0]

        def draw(law: Floats, draws: int, rng: np.random.Generator) -> Floats:
            counts, each = np.zeros((draws, theta.size)), np.arange(draws)
            for cell in chains.walk(law, (rng.random(draws) for _ in range(n))):
                counts[each, cell] += 1
            return counts.reshape(draws, *theta.shape)

        def controls(counts: Floats) -> Floats:
            # Each surprise is a martingale, so the mean of its square is known.
            surprises = counts - counts.sum(-1, keepdims=True) * theta
            return ((surprises**2 - means * (1 - theta)) / (means + 1)).sum((1, 2))[:, None]

        return Experiment(
            draw,
            loss=partial(self._log_ratio, theta=theta),
            controls=controls,
            neighbours=[smoothed(theta, n)],
            log_likelihood=lambda counts, law: special.xlogy(counts, law).sum((1, 2)),
            size=theta.size,
        )

    def log_marginal(self, data: "Transitions") -> float:
        seen, which = np.unique(data.contexts, return_inverse=True)
        cells = _log_rising(self.alpha[data.contexts % len(self.alpha), data.symbols], data.counts)
        strengths = self.alpha.sum(axis=1)[seen % len(self.alpha)]
        return float(cells.sum() - _log_rising(strengths, np.bincount(which, data.counts)).sum())

    def fit(self, data: "Transitions") -> Fit:
        family = self.family
        cells = checks.whole_number(
            family.contexts * family.k, "k**(order + 1)", 1, checks.MAX_VALUES
        )
        counts = np.bincount(data.contexts * family.k + data.symbols, data.counts, cells)
        counts = counts.reshape(family.theta_shape)
        visits = counts.sum(axis=1, keepdims=True)
        shares = counts / np.maximum(visits, 1)
        curvature = (family.k - 1) * np.log(visits).sum() - np.log(shares).sum()
        return Fit(shares, special.xlogy(counts, shares).sum(), curvature)

    def _updated(self, data: "Transitions", context: int) -> Floats:
        here = data.contexts == context
        counts = np.bincount(data.symbols[here], data.counts[here], self.family.k)
        return self.alpha[context % len(self.alpha)] + counts

    def posterior(self, data: "Transitions") -> list[rv_frozen]:
        contexts = checks.whole_number(self.family.contexts, "k**order", 1, MAX_POSTERIORS)
        return [stats.dirichlet(self._updated(data, context)) for context in range(contexts)]

    def predictive(self, data: "Transitions") -> rv_frozen:
        alpha = self._updated(data, data.last)
        return law_of_labels(self.family.labels, alpha / alpha.sum())

    def dice(self) -> tuple[Floats, int]:
        return self.alpha, self.family.contexts

    def log_prior(self, theta: Floats) -> Floats:
        scales = special.gammaln(self.alpha.sum(-1)) - special.gammaln(self.alpha).sum(-1)
        return (special.xlogy(self.alpha - 1, theta).sum(-1) + scales).sum(-1)

    def entropy(self) -> float:
        self._refuse("the information")


def _log_rising(a: Floats, count: NDArray) -> Floats:
    """Return log Gamma(a + count) - log Gamma(a), without that subtraction."""
    return a * np.log1p(count / a) + count * (np.log(a + count) - 1) - log_rising_error(a, count)


def _killed_chains(spared: Floats, risky: Floats, t: Floats) -> Floats:
    """Return, for each count and t, the chain with one more state: death by a risky move."""
    counts, states, _ = spared.shape
    killed = np.zeros((counts, len(t), states + 1, states + 1))
    killed[..., :-1, :-1] = spared[:, None] + np.exp(-t)[:, None, None] * risky[:, None]
    killed[..., :-1, -1] = -np.expm1(-t)[:, None] * risky.sum(axis=-1)[:, None]
    killed[..., -1, -1] = 1
    return killed


def _excess(killed: Floats, moves: Floats, context: Indices, n: Floats, decay: Floats) -> Floats:
    """Return E exp(-tN) - exp(-decay), from the chance of death or of survival: the smaller."""
    laws = chains.laws_after(killed, n)
    dead, alive = laws[..., -1], np.einsum("...j->...", laws[..., :-1])
    return np.where(dead < 0.5, -dead - np.expm1(-decay), alive - np.exp(-decay))


def _excess_in_context(
    killed: Floats, moves: Floats, context: Indices, n: Floats, decay: Floats
) -> Floats:
    """Return the same excess, counting only the sequences that end in the count's own context."""
    alive = chains.laws_after(killed, n)[np.arange(len(context)), ..., context]
    return alive - chains.laws_after(moves, n).T[context, None] * np.exp(-decay)
