"""The redundancy by simulation: draw samples, and average log p(X^n) - log m(X^n).

A plain average can miss the rare samples on which that loss is unusual, and then its error bar is
too short. So some samples come from laws near the truth, under which those samples are common, and
each is weighted back to the truth: this is importance sampling.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from mixlib import broadcast, checks
from mixlib.numerics import Floats, Real, plain
from mixlib.progress import progress

if TYPE_CHECKING:
    from mixlib.exact import Method

MIN_DRAWS, MAX_DRAWS = 30, 10**6
MAX_N = 10**9
MAX_WORK = 10**8  # draws times the number of answers
BLOCK = 4 * 10**6  # numbers held at once
NEIGHBOURS_SHARE = 0.3  # of the samples
NEIGHBOURS_DISTANCE = 3.0  # standard errors
LEAST_ERROR = 1e-4  # nats: covers the integral over the prior, and samples rarer than any drawn
SAMPLES_A_CONTROL = 20  # with fewer, a control's coefficient cannot be learnt
DEPENDENT = 1e-6  # a combination of controls with a smaller spread is constant
MAX_LEVERAGE = 0.99  # above it one sample decides a coefficient


class Estimate(NamedTuple):
    """A simulated quantity and its standard error."""

    value: Real
    stderr: Real


class Experiment(NamedTuple):
    """How to simulate n observations at one truth. Samples are arrays, one on each row."""

    draw: Callable[[Floats, int, np.random.Generator], Floats]  # at a theta, so many samples
    loss: Callable[[Floats], Floats]  # log p/m of each sample
    controls: Callable[[Floats], Floats]  # columns whose means under the truth are 0
    neighbours: Sequence[Floats] = ()  # thetas under which the truth's rare samples are common
    log_likelihood: Callable[[Floats, Floats], Floats] | None = None  # up to a term free of theta
    size: int = 1  # numbers in one sample


def simulate(method: "Method", theta: ArrayLike, n: ArrayLike, draws: int, rng: object) -> Estimate:
    """Estimate the redundancy for each theta and n: see `Mixture.simulate`."""
    thetas, sizes = broadcast.check_cases(method.family, theta, n, most=MAX_N)
    shape, (thetas, sizes) = broadcast.to_rows(method.family, sizes, theta=thetas)
    draws = checks.whole_number(draws, "draws", MIN_DRAWS, MAX_DRAWS)
    # Every case starts from one seed, so that its answer does not depend on which others are asked.
    seed = checks.generator(rng).integers(2**63)
    work = draws * len(sizes)
    checks.require(work <= MAX_WORK, work, "draws times the number of answers", "at most 1e8")

    table = np.c_[thetas.reshape(len(sizes), math.prod(thetas.shape[1:])), sizes]
    _, firsts, repeats = np.unique(table, return_index=True, return_inverse=True, axis=0)
    results = np.zeros((len(firsts), 2))
    with np.errstate(all="ignore"):
        # Every case is set up, and may be refused, before any is run.
        cases = {k: i for k, i in enumerate(firsts) if sizes[i]}
        experiments = {k: method.experiment(thetas[i], int(sizes[i])) for k, i in cases.items()}
        with progress("simulating", "samples", total=draws * len(cases)) as bar:
            for k, experiment in experiments.items():
                blocks = []
                for block in _run(experiment, thetas[cases[k]], draws, np.random.default_rng(seed)):
                    blocks.append(block)
                    bar.update(len(block))
                results[k] = _weighted_mean(np.concatenate(blocks))
    return Estimate(*(plain(column.reshape(shape)) for column in results[repeats].T))


def smoothed(chances: Floats, n: int) -> Floats:
    """Return chances under which every possible outcome turns up about once in n, or more."""
    raised = chances + (chances > 0) / n
    return raised / raised.sum(axis=-1, keepdims=True)


def score_controls(scores: Floats) -> Floats:
    """Return columns of uncorrelated scores with mean 0 and variance 1, and their products."""
    i, j = np.triu_indices(scores.shape[1])
    return np.c_[scores, scores[:, i] * scores[:, j] - (i == j)]


def _run(
    experiment: Experiment, truth: Floats, draws: int, rng: np.random.Generator
) -> Iterator[Floats]:
    """Yield, in blocks, a row for each sample: its weight, its loss, and its controls."""
    laws, others = [truth, *experiment.neighbours], len(experiment.neighbours)
    shares = [1 - NEIGHBOURS_SHARE, *[NEIGHBOURS_SHARE / others] * others] if others else [1.0]
    block = max(1, BLOCK // experiment.size)
    for start in range(0, draws, block):
        counts = rng.multinomial(min(block, draws - start), shares)
        pairs = zip(laws, counts, strict=True)
        samples = np.concatenate([experiment.draw(law, k, rng) for law, k in pairs if k])
        weights = np.ones(len(samples))
        if experiment.log_likelihood and others:
            logs = np.array([experiment.log_likelihood(samples, law) for law in laws])
            weights = np.exp(logs[0] - special.logsumexp(logs.T, axis=1, b=shares))
        possible = weights > 0
        controls = experiment.controls(samples[possible])
        rows = np.zeros((len(samples), 2 + controls.shape[1]))
        rows[possible] = np.c_[weights[possible], experiment.loss(samples[possible]), controls]
        yield rows


def _weighted_mean(rows: Floats) -> tuple[float, float]:
    """Return the mean loss and its standard error. The weights' mean, 1, is one more control."""
    weights, loss, controls = rows[:, 0], rows[:, 1], rows[:, 2:]
    if np.isinf(loss).any():  # a sample to which the mixture gives no chance
        return np.inf, 0.0
    centre = np.average(loss, weights=weights)
    columns = np.c_[weights - 1, weights[:, None] * controls]
    mean, variance = _controlled_mean(weights * (loss - centre), columns)
    return centre + mean, np.sqrt(variance + LEAST_ERROR**2)


def _controlled_mean(values: Floats, controls: Floats) -> tuple[float, float]:
    """Return a mean regressed on controls whose true means are 0, and its variance.

    Both are the jackknife's: a plain regression is biased and too sure.
    """
    count, centre = len(values), controls.mean(axis=0)
    left, lengths, right = np.linalg.svd(controls - centre, full_matrices=False)
    kept = lengths > DEPENDENT * np.sqrt(count)
    basis = left[:, kept]
    leverage = 1 / count + (basis**2).sum(axis=1)
    if leverage.max() > MAX_LEVERAGE or count < SAMPLES_A_CONTROL * basis.shape[1]:
        return _controlled_mean(values, controls[:, :-1])
    weights = 1 / count - basis @ (right[kept] @ centre / lengths[kept])
    residuals = values - values.mean() - basis @ (basis.T @ (values - values.mean()))
    changes = weights * residuals / (1 - leverage)  # from leaving each sample out
    return weights @ values + (count - 1) * changes.mean(), (count - 1) * changes.var()
