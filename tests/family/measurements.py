"""Families of positive measurements, written from the recipe in docs/architecture.md."""

import math

import numpy as np
from scipy import stats

from mixlib.family import ExponentialFamily
from mixlib.numerics import laws
from mixlib.numerics.special import deviance, log_gamma_density, log_quotient


class GammaScale(ExponentialFamily):
    """A Gamma law with a known shape, by its scale."""

    space = sample_space = (0.0, math.inf)

    def __init__(self, shape):
        self.shape = shape

    def __repr__(self):
        return f"GammaScale({self.shape})"

    def mean(self, theta):
        return self.shape * theta

    def estimate(self, total, n):
        return np.maximum(total, 1e-150) / (n * self.shape)

    def variance(self, theta):
        return self.shape * np.square(theta)

    def _fisher(self, theta):
        return self.shape / np.square(theta)

    def log_det_fisher(self, theta):
        return math.log(self.shape) - 2 * np.log(theta)

    def _divergence(self, theta, other):
        return self.shape * deviance(other, theta) / other

    def flatten(self, theta):
        return math.sqrt(self.shape) * np.log(theta)

    def unflatten(self, u):
        return np.exp(np.clip(u / math.sqrt(self.shape), -340, 340))

    def log_ratio(self, total, n, other, theta):
        gap = other - theta
        return total * (gap / other / theta) - n * self.shape * log_quotient(other, theta, gap)

    def log_sum_density(self, total, theta, n):
        return log_gamma_density(n * self.shape, total / theta) - np.log(total)

    def sum_law(self, theta, n):
        return laws.gamma(n * self.shape, scale=theta)


class InverseGaussian(ExponentialFamily):
    """By its mean. Its flat coordinate is bounded, and its log ratio overflows near 0."""

    space = sample_space = (0.0, math.inf)

    def __init__(self, lam):
        self.lam = lam

    def __repr__(self):
        return f"InverseGaussian({self.lam})"

    def estimate(self, total, n):
        return np.maximum(total / n, 1e-100)

    def variance(self, theta):
        return theta**3 / self.lam

    def _fisher(self, theta):
        return self.lam / theta**3

    def log_det_fisher(self, theta):
        return math.log(self.lam) - 3 * np.log(theta)

    def _divergence(self, theta, other):
        return self.lam * ((theta - other) / other) ** 2 / (2 * theta)

    def flatten(self, theta):  # rises to 0 as theta goes to infinity
        return -2 * np.sqrt(self.lam / theta)

    def unflatten(self, u):
        return 4 * self.lam / np.clip(u, -1e50, -1e-50) ** 2

    def log_ratio(self, total, n, other, theta):
        fall = (other - theta) / other / theta  # 1/theta - 1/other
        return self.lam * fall * (total * (1 / theta + 1 / other) / 2 - n)

    def log_sum_density(self, total, theta, n):
        front = np.log(n) + (math.log(self.lam / (2 * math.pi)) - 3 * np.log(total)) / 2
        return front - self.lam * (total / theta - n) ** 2 / (2 * total)

    def sum_law(self, theta, n):
        return stats.invgauss(theta / (n * self.lam), scale=n * n * self.lam)
