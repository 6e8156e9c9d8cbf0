"""The conjugate prior for a regression whose variance is unknown."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, stats
from scipy.stats.distributions import rv_frozen

from mixlib import checks, labels
from mixlib.numerics import Floats, Real, Size, laws, plain
from mixlib.numerics.least_squares import lower_root
from mixlib.numerics.special import LOG_2PI, log_gamma_density

VARIANCE = "variance"  # its label in theta
ASYMMETRY = 1e-6  # allowed in a correlation: the inverse of a symmetric matrix has some


class NormalInverseGamma:
    """The law of (coefficients, v): v is InverseGamma(a, b), and then they are N(mean, v cov).

    Parameters
    ----------
    mean : array_like
        One entry for each coefficient, or one number for them all.
    cov : array_like or scipy.stats.Covariance
        A positive definite matrix, its diagonal, or a multiple of the identity.
    a, b : float
        The variance has a density proportional to v^(-a - 1) exp(-b/v).

    Attributes
    ----------
    mean, a, b
        As above, with `mean` a vector.

    Examples
    --------
    >>> import mixlib as mx
    >>> prior = mx.NormalInverseGamma([0, 0], 4, a=3, b=2)
    >>> print(f"{prior.variance().mean():.2f} {prior.coefficient(1).std():.2f}")
    1.00 2.00
    """

    def __init__(
        self, mean: ArrayLike, cov: ArrayLike | stats.Covariance, a: float, b: float
    ) -> None:
        self.a, self.b = checks.number(a, "a"), checks.number(b, "b")
        checks.require(min(self.a, self.b) > 0, min(self.a, self.b), "a and b", "positive")
        axes = [list(axis) for given in (mean, cov) for axis in getattr(given, "axes", [])]
        if any(axis != axes[0] for axis in axes):
            raise ValueError("mean and cov must have the same labels, in the same order")
        centre, root = checks.numbers(mean, "mean"), covariance_root(cov, np.size(mean))
        if centre.shape not in [(), (len(root),)]:
            raise ValueError(f"mean must have {len(root)} entries, like cov; got {centre.shape}")
        self.mean, self.root = centre + np.zeros(len(root)), root
        self.names = axes[0] if axes and axes[0] != list(range(len(root))) else None

    @property
    def cov(self) -> Floats:
        """The covariance of the coefficients when the variance is 1."""
        return self.root @ self.root.T

    def __repr__(self) -> str:
        return f"<NormalInverseGamma: {len(self.mean)} coefficients, a={self.a:g}, b={self.b:g}>"

    def variance(self) -> rv_frozen:
        """Return the law of the variance alone."""
        return laws.invgamma(self.a, scale=self.b)

    def coefficient(self, j: int | str) -> rv_frozen:
        """Return the law of one coefficient, by its name or its number. It is Student's."""
        place = (
            labels.positions([j], self.names, "j")[0] if self.names and isinstance(j, str) else j
        )
        i = checks.whole_number(place, "j", 0, len(self.mean) - 1)
        scale = np.linalg.norm(self.root[i]) * np.sqrt(self.b / self.a)
        return stats.t(2 * self.a, self.mean[i], scale)

    def logpdf(self, theta: ArrayLike) -> Real:
        """Return the log density at theta: the coefficients and the variance, on the last axis."""
        names = [*(self.names or range(len(self.mean))), VARIANCE]
        values = labels.named_vector(theta, names, "theta")
        possible = values[..., -1] > 0
        v = np.where(possible, values[..., -1], 1)
        log = log_gamma_density(self.a, self.b / v) - np.log(v)
        log = log + log_normal(values[..., :-1] - self.mean, self.root, v)
        return plain(np.where(possible, log, -np.inf))

    def pdf(self, theta: ArrayLike) -> Real:
        """Return the density."""
        return plain(np.exp(self.logpdf(theta)))

    def rvs(self, size: Size | None = None, random_state: object = None) -> Floats:
        """Return independent draws of theta. `random_state` is a seed or a numpy generator."""
        rng = checks.generator(random_state)
        v = self.b / np.asarray(rng.gamma(self.a, size=size))[..., None]
        noise = rng.standard_normal((*v.shape[:-1], len(self.mean))) @ self.root.T
        return np.concatenate([self.mean + np.sqrt(v) * noise, v], axis=-1)


def covariance_root(cov: Any, size: int) -> Floats:
    """Return the Cholesky factor of a covariance. A single number is one for `size` entries."""
    if hasattr(cov, "_colorize"):  # scipy holds a factor, which has more digits than its square
        root = lower_root(cov.colorize(np.eye(cov.shape[-1])).T)
        checks.require(root.diagonal() > 0, root.diagonal(), "cov", "positive definite")
        return root
    matrix = checks.numbers(getattr(cov, "covariance", cov), "cov")
    if matrix.ndim < 2:
        matrix = np.diag(matrix if matrix.ndim else np.full(size, matrix))
    if matrix.shape != (len(matrix), len(matrix)) or not matrix.size:
        raise ValueError(f"cov must be a square matrix; got shape {matrix.shape}")
    spreads = np.sqrt(abs(matrix.diagonal()))
    if (abs(matrix - matrix.T) > ASYMMETRY * np.outer(spreads, spreads)).any():
        raise ValueError("cov must be symmetric")
    try:
        return linalg.cholesky(matrix, lower=True)
    except np.linalg.LinAlgError:
        raise ValueError("cov must be positive definite") from None


def standardise(deviations: Floats, root: Floats) -> Floats:
    """Return the t for which each deviation, on the last axis, is `root` times t."""
    flat = deviations.reshape(-1, len(root))
    return linalg.solve_triangular(root, flat.T, lower=True).T.reshape(deviations.shape)


def log_normal(deviations: Floats, root: Floats, v: Real = 1.0) -> Floats:
    """Return the log density of N(0, v root root')."""
    squares = (standardise(deviations, root) ** 2).sum(axis=-1) / v
    return -(squares + len(root) * (LOG_2PI + np.log(v))) / 2 - np.log(root.diagonal()).sum()
