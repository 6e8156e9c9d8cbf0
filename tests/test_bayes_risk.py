"""The posterior's divergences, against their definitions on a plain grid and closed forms."""

import math

import numpy as np
import pytest
from scipy import integrate, special, stats

import mixlib as mx

COIN, NORMAL, COUNTS, WAITS = mx.Bernoulli(), mx.Normal(), mx.Poisson(), mx.Exponential()
UNIFORM = mx.Mixture(COIN, stats.uniform())
EVERY = [
    mx.entropy_bound,
    mx.normality_gap,
    lambda m, n: mx.tilted_divergence(m, 0.3, n),
    lambda m, n: mx.mixture_divergence(m, mx.Mixture(COIN, stats.beta(2, 2)), n),
]


def gauss(edges):
    nodes, weights = special.roots_legendre(20)
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (1 + nodes)).ravel(), (half * weights).ravel()


class Grid:
    """The joint law of theta and the sum on a product grid. It uses nothing of mixlib's numbers."""

    def __init__(self, family, prior, n):
        self.family, self.n = family, n
        tiny = np.geomspace(1e-12, 0.1, 40)
        if family is COIN:
            edges = np.r_[tiny, np.arange(2, 9) / 10, 1 - tiny[::-1]]
            self.sums, self.ds = np.arange(n + 1), np.ones(n + 1)
        elif family is NORMAL:
            edges = np.linspace(-32, 32, 65)
            self.sums, self.ds = gauss(n * np.linspace(-30, 30, 41))
        elif family is COUNTS:
            edges = np.r_[tiny, np.arange(2, 10) / 10, 1:60]
            self.sums, self.ds = np.arange(40 * n), np.ones(40 * n)
        else:
            edges = np.r_[np.geomspace(1e-8, 1, 40), 2:50]
            self.sums, self.ds = gauss(np.geomspace(1e-5, 1e6, 50))
        phi, step = gauss(edges)
        inside = prior.logpdf(phi) > -np.inf
        self.phi, self.step = phi[inside], step[inside]
        self.log_prior = prior.logpdf(self.phi)
        joint = self.log_law(self.sums[:, None], self.phi) + self.log_prior
        self.log_marginal = special.logsumexp(joint, axis=1, b=self.step)
        self.log_posterior = joint - self.log_marginal[:, None]
        self.chance = np.exp(self.log_marginal) * self.ds

    def log_law(self, s, phi):
        if self.family is COIN:
            return stats.binom.logpmf(s, self.n, phi)
        if self.family is NORMAL:
            return stats.norm.logpdf(s, self.n * phi, math.sqrt(self.n))
        if self.family is COUNTS:
            return stats.poisson.logpmf(s, self.n * phi)
        return stats.gamma.logpdf(s, self.n, scale=1 / phi)

    def bound_and_gap(self):
        mass = np.exp(self.log_posterior) * self.step
        mean = (mass @ self.phi)[:, None]
        variance = (mass * (self.phi - mean) ** 2).sum(axis=1)
        normal = stats.norm.logpdf(self.phi, mean, np.sqrt(variance)[:, None])
        entropy = -(np.exp(self.log_prior) * self.log_prior) @ self.step
        bound = entropy - self.chance @ np.log(2 * np.pi * np.e * variance) / 2
        return bound, self.chance @ (mass * (self.log_posterior - normal)).sum(axis=1)

    def tilted(self, theta):
        truth = self.log_law(self.sums, theta)
        chance = np.exp(truth) * self.ds
        divergence = chance @ (truth[:, None] - self.log_law(self.sums[:, None], self.phi))
        log_tilted = self.log_prior - divergence
        log_tilted -= special.logsumexp(log_tilted, b=self.step)
        return chance @ (log_tilted - self.log_posterior) @ (np.exp(log_tilted) * self.step)


CASES = [
    (COIN, stats.beta(2, 3), stats.uniform(), 0.3),
    (COIN, stats.triang(0.3), stats.uniform(0.2, 0.6), 0.3),
    (COIN, stats.uniform(0.5, 0.3), stats.beta(2, 2), 0.1),
    (NORMAL, stats.norm(1, 2), stats.laplace(), -1),
    (NORMAL, stats.expon(), stats.norm(), 0),
    (NORMAL, stats.uniform(), stats.expon(), -2),
    (COUNTS, stats.gamma(2, scale=0.5), stats.expon(1), 2),
    (COUNTS, stats.expon(1), stats.gamma(2), 1.5),
    (WAITS, stats.gamma(3, scale=0.5), stats.expon(), 2),
    (WAITS, stats.weibull_min(3), stats.gamma(2), 0.5),
]


@pytest.mark.parametrize("n", [3, 12])
@pytest.mark.parametrize(("family", "prior", "rival", "theta"), CASES)
def test_against_the_definitions(family, prior, rival, theta, n):
    m, other = mx.Mixture(family, prior), mx.Mixture(family, rival)
    grid = Grid(family, prior, n)
    between = grid.chance @ (grid.log_marginal - Grid(family, rival, n).log_marginal)
    found = [
        mx.entropy_bound(m, n),
        mx.normality_gap(m, n),
        mx.tilted_divergence(m, theta, n),
        mx.mixture_divergence(m, other, n),
    ]
    assert found == pytest.approx([*grid.bound_and_gap(), grid.tilted(theta), between], abs=2e-8)


@pytest.mark.parametrize(("a", "b"), [(0.05, 0.05), (0.5, 0.5), (3000, 2), (400, 900)])
def test_long_sums_over_heads(a, b):
    n, m = 20_000, mx.Mixture(COIN, stats.beta(a, b))
    heads = np.arange(n + 1)
    logs = stats.betabinom.logpmf(heads, n, a, b)
    chance, variance = special.softmax(logs), stats.beta.var(a + heads, b + n - heads)
    bound = stats.beta.entropy(a, b) - chance @ np.log(2 * np.pi * np.e * variance) / 2
    assert mx.entropy_bound(m, n) == pytest.approx(bound, abs=1e-8)
    between = chance @ logs + math.log(n + 1)
    assert mx.mixture_divergence(m, UNIFORM, n) == pytest.approx(between, abs=1e-8)


@pytest.mark.parametrize(
    ("family", "prior", "theta"),
    [
        (COIN, stats.beta(2, 2), 0.3),
        (NORMAL, stats.cauchy(), 1),
        (COUNTS, stats.halfcauchy(), 2),
        (WAITS, stats.halfcauchy(), 2),
    ],
)
def test_limits(family, prior, theta):
    m, n = mx.Mixture(family, prior), 10**12
    assert mx.entropy_bound(m, n) == pytest.approx(m.asymptotic_information(n), abs=1e-8)
    assert mx.normality_gap(m, 1) > 1e-3
    assert abs(m.information(n) - mx.entropy_bound(m, n)) < 1e-8
    assert mx.tilted_divergence(m, theta, n) == pytest.approx(0.5, abs=1e-8)


def test_tilted_prior_far_from_the_truth():
    # Both laws are then nearly exponential, with rates n and n + Z sqrt(n).
    m = mx.Mixture(NORMAL, stats.expon())
    assert mx.tilted_divergence(m, -1, [1e6, 1e12]) == pytest.approx([5e-7, 5e-13], abs=1e-10)


def test_atoms():
    m, heads = mx.Mixture(COIN, mx.DiscretePrior([0.3, 0.6])), np.arange(11)
    law = stats.binom.pmf(heads[:, None], 10, [0.3, 0.6])
    tilted = special.softmax(-special.rel_entr(law[:, :1], law).sum(axis=0))
    each = special.rel_entr(tilted, law / law.sum(axis=1, keepdims=True)).sum(axis=1)
    assert mx.tilted_divergence(m, 0.3, 10) == pytest.approx(law[:, 0] @ each)
    between = special.rel_entr(law.mean(axis=1), 1 / 11).sum()
    assert mx.mixture_divergence(m, UNIFORM, 10) == pytest.approx(between)
    assert mx.tilted_divergence(m, [0, 1], 10).tolist() == [0, 0]
    assert (mx.entropy_bound(m, 10), mx.normality_gap(m, 10)) == (-math.inf, math.inf)
    certain = mx.Mixture(COIN, mx.DiscretePrior([0, 1]))
    assert mx.mixture_divergence(UNIFORM, certain, [1, 2]) == pytest.approx([0, math.inf])
    with pytest.raises(ValueError, match="theta must be at a finite divergence"):
        mx.tilted_divergence(certain, 0.5, 3)


@pytest.mark.parametrize(
    ("family", "prior", "rival"),
    [
        (NORMAL, stats.cauchy(), stats.norm()),
        (NORMAL, stats.cauchy(), stats.laplace()),
        (NORMAL, stats.t(2), stats.norm()),
        (NORMAL, stats.cauchy(), stats.uniform()),
        (COUNTS, stats.halfcauchy(), stats.expon()),
        (COUNTS, stats.expon(), mx.DiscretePrior([0])),
        (WAITS, stats.expon(), stats.expon(1)),
    ],
)
def test_infinite_divergence(family, prior, rival):
    found = mx.mixture_divergence(mx.Mixture(family, prior), mx.Mixture(family, rival), [0, 5])
    assert found.tolist() == [0, math.inf]


def test_a_tail_of_negligible_mass_is_counted():
    heavy, light = mx.Mixture(NORMAL, stats.t(3)), mx.Mixture(NORMAL, stats.norm())
    limit = (math.log(2 * math.pi) + 3) / 2 - stats.t(3).entropy()
    assert mx.mixture_divergence(heavy, light, 1e12) == pytest.approx(limit, abs=1e-8)


def test_mixtures_rise_to_their_priors():
    w, v = stats.lognorm(0.5), stats.expon()
    limit = integrate.quad(lambda x: w.pdf(x) * (w.logpdf(x) + x), 0, 200, points=[1, 5])[0]
    found = mx.mixture_divergence(mx.Mixture(COUNTS, w), mx.Mixture(COUNTS, v), [1, 9, 99, 1e12])
    assert (np.diff(found) > 0).all()
    assert found[-1] == pytest.approx(limit, abs=1e-8)


def test_no_data_and_broadcasting():
    assert mx.normality_gap(UNIFORM, 0) == pytest.approx(math.log(2 * math.pi * math.e / 12) / 2)
    for function in EVERY:
        found = function(UNIFORM, [[0, 5], [7.0, 0]])
        assert found.shape == (2, 2)
        assert type(function(UNIFORM, 7)) is float
        assert found[1, 0] == pytest.approx(function(UNIFORM, np.int32(7)))
        assert function(UNIFORM, []).shape == (0,)
    assert mx.tilted_divergence(UNIFORM, [[0.2], [0.4]], [1, 2, 3]).shape == (2, 3)


@pytest.mark.parametrize("function", EVERY)
def test_bad_input(function):
    for n in [-1, 2.5, math.nan, 1e13, "ten"]:
        with pytest.raises(ValueError, match="^n must"):
            function(UNIFORM, n)
    for m in [stats.uniform(), mx.Mixture(mx.Categorical(3), stats.dirichlet([1, 1, 1]))]:
        with pytest.raises(ValueError, match="^m must"):
            function(m, 5)


def test_bad_theta_and_other():
    with pytest.raises(ValueError, match="^theta must"):
        mx.tilted_divergence(UNIFORM, 1.5, 5)
    for other in [stats.norm(), UNIFORM, mx.Mixture(mx.Normal(2), stats.norm())]:
        with pytest.raises(ValueError, match="^other must"):
            mx.mixture_divergence(mx.Mixture(NORMAL, stats.norm()), other, 5)


@pytest.mark.parametrize(
    ("family", "prior", "limit"),
    [
        (WAITS, stats.expon(), 1 / 3),
        (COUNTS, stats.gamma(3), 1 / 6),
        (COIN, stats.beta(3, 4), 1 / 3),
    ],
)
def test_a_small_gap_keeps_its_digits(family, prior, limit):
    # n times the gap tends to the prior mean of n skewness^2 / 12.
    assert 1e12 * mx.normality_gap(mx.Mixture(family, prior), 1e12) == pytest.approx(limit, 1e-6)


@pytest.mark.parametrize(
    ("prior", "limit"),
    [(stats.cauchy(), 19 / 96), (stats.cauchy(1e4), 19 / 96), (stats.gumbel_r(), 1 / 6)],
)
def test_a_tiny_gap_under_a_smooth_prior(prior, limit):
    # n^3 times the gap tends to the prior mean of (log w)'''^2 / 12.
    n = np.array([1e6, 1e7])
    assert n**3 * mx.normality_gap(mx.Mixture(NORMAL, prior), n) == pytest.approx(limit, 3e-5)


@pytest.mark.parametrize(
    ("family", "prior"),
    [(COIN, stats.beta(0.9, 1)), (COIN, stats.uniform()), (COUNTS, stats.gamma(2))],
)
def test_a_tiny_gap_by_quadrature_matches_the_closed_form(family, prior):
    disguised = mx.Mixture(family, mx.blend([prior, prior], [0.5, 0.5]))
    exact = mx.normality_gap(mx.Mixture(family, prior), 1e9)
    assert exact < 1e-7
    assert mx.normality_gap(disguised, 1e9) / exact == pytest.approx(1, 1e-5)


def test_a_tiny_gap_counts_the_normal_mass_beyond_the_prior():
    # Cutting a mass t off a normal law at 7 costs t, less what the variance then wins back.
    gap = mx.normality_gap(mx.Mixture(mx.Normal(1e3), stats.truncnorm(-7, 7)), 1)
    assert gap / (2 * stats.norm.sf(7)) == pytest.approx(1, 1e-4)


def test_what_would_be_lost_to_rounding_is_exact_or_refused():
    normal = mx.Mixture(NORMAL, stats.norm())
    assert mx.normality_gap(normal, 1e6) == 0
    assert mx.tilted_divergence(normal, 1e9, 9) == pytest.approx(0.45, 1e-12)
    with pytest.raises(ValueError, match="n must be small enough to leave a gap"):
        mx.normality_gap(mx.Mixture(NORMAL, stats.cauchy()), 1e9)
    with pytest.raises(ValueError, match="n must be at least 1"):
        mx.normality_gap(mx.Mixture(NORMAL, stats.t(1e5)), 0)
    with pytest.raises(ValueError, match="a and b must be below"):
        mx.normality_gap(mx.Mixture(COIN, stats.beta(1e9, 1e9)), 5)
    with pytest.raises(ValueError, match="theta must be nearer"):
        mx.tilted_divergence(mx.Mixture(COUNTS, stats.expon()), 1e12, 9)


@pytest.mark.parametrize(
    "prior",
    [stats.lognorm(5), stats.lognorm(7), stats.weibull_min(0.04), stats.truncpareto(0.9, 1e30)],
)
def test_a_large_divergence_is_not_called_infinite(prior):
    # The mean square of theta swamps everything else.
    found = mx.mixture_divergence(mx.Mixture(NORMAL, prior), mx.Mixture(NORMAL, stats.norm()), 5)
    assert found == pytest.approx(prior.moment(2) * 5 / 12, rel=1e-8)


def test_a_large_divergence_between_counts():
    m, other = mx.Mixture(COUNTS, stats.lognorm(9)), mx.Mixture(COUNTS, stats.expon())
    assert mx.mixture_divergence(m, other, 5) == pytest.approx(
        5 * math.exp(81 / 2) * math.log(6 / 5), rel=1e-8
    )


def test_a_divergence_beyond_the_reach_of_floats_is_refused():
    m, other = mx.Mixture(NORMAL, stats.lognorm(12)), mx.Mixture(NORMAL, stats.norm())
    with pytest.raises(ValueError, match="too slowly"):
        mx.mixture_divergence(m, other, 5)


def test_a_remote_part_of_the_prior_counts_however_light():
    normal, weights = mx.Mixture(NORMAL, stats.norm()), [1 - 1e-15, 1e-15]
    tainted = mx.Mixture(NORMAL, mx.blend([stats.norm(), stats.cauchy()], weights))
    assert mx.mixture_divergence(tainted, normal, 5) == math.inf
    near = mx.mixture_divergence(mx.Mixture(NORMAL, mx.DiscretePrior([0])), normal, 5)
    both = mx.mixture_divergence(mx.Mixture(NORMAL, mx.DiscretePrior([0, 1e6], weights)), normal, 5)
    assert both - near == pytest.approx(1e-15 * 1e12 * 5 / 12, rel=1e-5)


@pytest.mark.parametrize(("a", "b", "theta", "n"), [(0.1, 0.1, 0.99, 1), (0.001, 1, 0.001, 10)])
def test_a_fraction_of_a_count_tilts_a_pole(a, b, theta, n):
    heads = np.arange(n + 1)
    mean = stats.binom.pmf(heads, n, theta) @ special.betaln(a + heads, b + n - heads)
    expected = mean - special.betaln(a + n * theta, b + n * (1 - theta))
    m = mx.Mixture(mx.Bernoulli(), mx.blend([stats.beta(a, b)], [1]))
    assert mx.tilted_divergence(m, theta, n) == pytest.approx(expected, abs=1e-9)


def test_a_sure_coin_that_the_prior_rules_out_has_no_tilted_prior():
    with pytest.raises(ValueError, match="finite divergence"):
        mx.tilted_divergence(mx.Mixture(mx.Bernoulli(), mx.DiscretePrior([1])), 0, 5)
