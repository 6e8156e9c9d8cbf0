"""The parity prior, which answers Barron's question, and its exact loss on a sample.

The truth is uniform on [0, 1), and b_1, b_2, ... are an observation's binary digits. Half of the
prior is on *gentle* densities: the j-th has weight 2^-j within that half, and tilts b_1 alone, to
1 +- 2/(j + 2). The other half is on *parities*: one of length L makes b_(L+1) the sum, modulo 2,
of a secret subset of the first L digits. All subsets of one length are equally likely.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from mixlib import checks
from mixlib.numerics import Floats

__all__ = ["Posterior", "Record"]

MAX_OBSERVATIONS = 5000  # past the spike at 4^6; elimination is cubic
MAX_DIGITS = 20_000
MAX_LENGTHS = 100
ROUNDING = 1e-15  # by which weights that sum to 1/2 may miss it
LOG2 = np.log(2)


class Posterior(NamedTuple):
    """Posterior probabilities, with one row for each sample size 0, 1, ..., n.

    Examples
    --------
    >>> from mixlib.parity import Record
    >>> Record([0b101, 0b011, 0b110], digits=3).posterior({2: 0.5}).parities.shape
    (4, 1)
    """

    gentle: Floats  #: a column for each gentle density j = 1, 2, ... whose mass can matter
    parities: Floats  #: a column for each length, shortest first
    longer: Floats  #: the weight that was left over for longer parities


class Record:
    """A sample from [0, 1), kept as binary digits because a float has only 53.

    Each method answers for the first 0, 1, ..., n observations at once.

    Parameters
    ----------
    sample : iterable of int
        Up to 5,000 observations. The integer x stands for x / 2**digits.
    digits : int
        How many digits each has, up to 20,000.

    Examples
    --------
    The third of these is the sum of the first two, modulo 2:

    >>> from mixlib.parity import Record
    >>> record = Record([0b101, 0b011, 0b110], digits=3)
    >>> record.rank(2).tolist()
    [0, 1, 2, 2]

    All three obey b_3 = b_1 + b_2, so the forecast comes to trust that rule:

    >>> print(record.loss({2: 0.5}).round(2))
    [0.12 0.13 0.3  0.37]
    """

    def __init__(self, sample: Iterable[int], digits: int) -> None:
        self.digits = checks.whole_number(digits, "digits", 1, MAX_DIGITS)
        rows = _rows(sample, self.digits)
        self._n = np.arange(len(rows) + 1)
        self._ones = np.cumsum([0] + [row >> (self.digits - 1) for row in rows])
        self._pivots = self.digits + 1 - np.array(_eliminate(rows), dtype=np.int64)

    @classmethod
    def draw(cls, n: int, digits: int, rng: int | np.random.Generator | None = None) -> "Record":
        """Return n uniform observations. `rng` is a seed or a numpy generator."""
        n = checks.whole_number(n, "n", 0, MAX_OBSERVATIONS)
        digits = checks.whole_number(digits, "digits", 1, MAX_DIGITS)
        rows = checks.generator(rng).integers(256, size=(n, digits // 8 + 1), dtype=np.uint8)
        return cls([int.from_bytes(row.tobytes()) % 2**digits for row in rows], digits)

    def rank(self, length: int) -> NDArray[np.int64]:
        """Return the rank, modulo 2, of the matrix of the observations' first `length` digits."""
        length = checks.whole_number(length, "length", 0, self.digits)
        return np.cumsum(np.append(0, self._pivots <= length))

    def posterior(self, weights: Mapping[int, float]) -> Posterior:
        """Return the posterior probabilities under the prior with these `weights`, as in `loss`."""
        log_gentle, log_parities, log_longer = self._log_posterior(*self._clean(weights))
        gentle = np.exp(log_gentle)[:, None] * self._gentle[1]
        return Posterior(gentle, np.exp(log_parities).T, np.exp(log_longer))

    def loss(self, weights: Mapping[int, float]) -> Floats:
        r"""Return the divergence of the predictive density from the uniform truth, in nats.

        .. math:: D(P_0 \| \hat P_n) = -\int_0^1 \log \hat p_n(x) \, dx

        Parameters
        ----------
        weights : mapping
            The prior probability of each length of parity: up to 100 lengths, each below `digits`.
            What they leave of 1/2 is put on the uniform density. That stands for parities too long
            to list: once the n observations have rank n, those of length L have the uniform's
            marginal, and its forecast except on a set of probability 2^(n - L).
        """
        lengths, prior = self._clean(weights)
        log_gentle, log_parities, log_longer = self._log_posterior(lengths, prior)
        # The forecast of all but the parities: row 0 where b_1 = 0, and row 1 where b_1 = 1.
        tilt = self._gentle[1] @ _tilts(self._n[-1])
        base = np.logaddexp(log_longer, log_gentle + np.log1p([-tilt, tilt]))
        loss = -np.logaddexp(base, np.logaddexp.reduce(log_parities)).mean(axis=0)

        # Where a new point's first L digits are a sum of old points', length L stakes all on the
        # next digit, and every shorter length that survives has already staked and won.
        share_of_ones = np.where(self._ones > 0, 0.5, 0)
        for k, length in enumerate(lengths):
            shorter = LOG2 + np.logaddexp.reduce(log_parities[:k])
            longer = np.logaddexp.reduce(log_parities[k + 1 :])
            wrong = np.logaddexp(base, np.logaddexp(shorter, longer))
            undecided = np.logaddexp(wrong, log_parities[k])
            right = np.logaddexp(undecided, log_parities[k])
            at_zero, at_one = undecided - (right + wrong) / 2
            stake = at_zero + share_of_ones * (at_one - at_zero)
            loss += np.exp2(self.rank(length) - length) * stake
        return np.maximum(loss, 0)

    @cached_property
    def _gentle(self) -> tuple[Floats, Floats]:
        """The log marginal of the gentle half, and the posterior within it."""
        tilts = _tilts(self._n[-1])
        log_joint = np.outer(self._ones, np.log1p(tilts))
        log_joint += np.outer(self._n - self._ones, np.log1p(-tilts))
        log_joint -= LOG2 * np.arange(1, len(tilts) + 1)
        return special.logsumexp(log_joint, axis=1), special.softmax(log_joint, axis=1)

    def _log_posterior(self, lengths: list[int], prior: Floats) -> tuple[Floats, Floats, Floats]:
        left_over = 0.5 - prior.sum()
        joint = np.full((len(lengths) + 2, len(self._n)), -np.inf)
        joint[0] = self._gentle[0] - LOG2
        if left_over > ROUNDING:
            joint[-1] = np.log(left_over)
        for row, length, weight in zip(joint[1:-1], lengths, prior, strict=True):
            rank = self.rank(length)
            solvable = rank == self.rank(length + 1)
            row[solvable] = np.log(weight) + LOG2 * (self._n - rank)[solvable]
        joint -= np.logaddexp.reduce(joint)
        return joint[0], joint[1:-1], joint[-1]

    def _clean(self, weights: Mapping[int, float]) -> tuple[list[int], Floats]:
        if not hasattr(weights, "items") or len(weights) > MAX_LENGTHS:
            raise ValueError(f"weights must map up to {MAX_LENGTHS} lengths to their probabilities")
        table = dict(weights.items())
        checks.require(self.digits > 1 or not table, self.digits, "digits", "above every length")
        lengths = checks.whole_numbers(list(table), "each length in weights", 1, self.digits - 1)
        prior = checks.numbers(list(table.values()), "weights")
        checks.require(prior > 0, prior, "weights", "positive")
        checks.require(
            prior.sum() <= 0.5 + ROUNDING, prior.sum(), "the sum of weights", "at most 1/2"
        )
        order = np.argsort(lengths)
        return lengths[order].astype(int).tolist(), prior[order]


def _tilts(n: int) -> Floats:
    # Whatever the n observations, the densities left out hold under 2^-60 of the gentle posterior.
    return 2 / (np.arange(1, 65 + int(5 * np.sqrt(n))) + 2)


def _eliminate(rows: list[int]) -> list[int]:
    """Return the bit length of each row once the earlier rows have cleared all that they can."""
    basis: dict[int, int] = {}
    leads = []
    for row in rows:
        while (lead := row.bit_length()) in basis:
            row ^= basis[lead]
        if row:
            basis[lead] = row
        leads.append(lead)
    return leads


def _rows(sample: Iterable[int], digits: int) -> list[int]:
    if not isinstance(sample, Iterable):
        raise ValueError(f"sample must be a sequence of integers; got {sample!r:.60}")
    rows: list[int] = []
    for value in sample:
        whole = isinstance(value, Integral | np.bool_) or (
            isinstance(value, float | np.floating) and float(value).is_integer()
        )
        if not whole or value < 0 or int(value).bit_length() > digits:
            raise ValueError(
                f"sample must hold integers from 0 to 2**{digits} - 1; entry {len(rows)} is not one"
            )
        if len(rows) == MAX_OBSERVATIONS:
            raise ValueError(f"sample must have at most {MAX_OBSERVATIONS:,} observations")
        rows.append(int(value))
    return rows
