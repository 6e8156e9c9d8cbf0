"""Redundancy, risk and information under priors with no closed form."""

import math

import mpmath
import numpy as np
import pytest
import quadrature_oracle as oracle
from scipy import special, stats

import mixlib as mx
from mixlib.exact.quadrature import truth

COIN, COUNTS, NORMAL, WAITS = mx.Bernoulli(), mx.Poisson(), mx.Normal(), mx.Exponential()
BINS = np.linspace(0, 1, 7)


class Sine(stats.rv_continuous):
    def _pdf(self, x):
        return np.pi / 2 * np.sin(np.pi * x)


class Bell(stats.rv_continuous):
    def _pdf(self, x):
        return np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


def disguised(family, prior):
    """A conjugate prior that Mixture does not recognise, so that it is integrated."""
    return mx.Mixture(family, mx.blend([prior], [1]))


COIN_PRIORS = [
    (stats.truncnorm(-2, 2, 0.5, 0.2), ()),
    (stats.truncnorm(-500, 500, 0.5, 0.001), ()),
    (stats.triang(0.3), (0.3,)),
    (stats.uniform(0.2, 0.6), ()),
    (stats.beta(0.3, 0.3, 0.2, 0.6), ()),
    (stats.beta(0.1, 0.1, 0.1, 0.7), ()),
    (stats.beta(0.3, 0.3, 0.5, 1e-4), ()),
    (stats.rv_histogram(([1, 5, 2, 8, 1, 3], BINS), density=False), BINS[1:-1]),
]


@pytest.mark.parametrize(
    ("family", "prior", "kinks", "thetas"),
    [(COIN, prior, kinks, [0.05, 0.2, 0.5, 0.8]) for prior, kinks in COIN_PRIORS]
    + [
        (COUNTS, stats.lognorm(1), (), [0, 0.3, 4]),
        (COUNTS, stats.halfcauchy(), (), [0, 0.3, 4]),
        (COUNTS, stats.gamma(0.5, 2), (), [0, 2, 3]),
        (COUNTS, stats.weibull_min(0.33, 0.6), (), [0.6, 3]),
        (NORMAL, stats.cauchy(), (), [0, 2]),
        (NORMAL, stats.laplace(), (), [0, -3]),
        (NORMAL, stats.expon(), (), [-1, 0, 2]),
        (NORMAL, stats.dgamma(0.25), (), [0, 1]),
        (WAITS, stats.weibull_min(0.5), (), [0.01, 3]),
        (WAITS, stats.weibull_min(2), (), [0.1, 2]),
    ],
)
def test_redundancy_matches_the_definition(family, prior, kinks, thetas):
    m, grid = mx.Mixture(family, prior), oracle.prior_grid(prior, kinks)
    for theta, n in zip(thetas, [30, 1, 12, 60], strict=False):
        expected = oracle.redundancy(type(family).__name__, grid, theta, n)
        assert m.redundancy(theta, n) == pytest.approx(expected, rel=1e-9, abs=1e-11)


@pytest.mark.parametrize(("prior", "kinks"), COIN_PRIORS)
def test_information_matches_the_definition(prior, kinks):
    grid = oracle.prior_grid(prior, kinks)
    expected = [oracle.coin_information(grid, n) for n in (1, 7, 150)]
    got = mx.Mixture(COIN, prior).information([1, 7, 150])
    assert got == pytest.approx(expected, rel=1e-8, abs=1e-11)


@pytest.mark.parametrize(
    ("family", "prior", "thetas"),
    [
        (COIN, stats.beta(0.05, 0.1), [0, 1e-12, 0.3, 0.9999, 1]),
        (COIN, stats.uniform(), [0, 0.5, 1]),
        (COIN, stats.beta(3e5, 7e5), [0, 0.3, 0.9]),
        (COUNTS, stats.gamma(0.5, scale=4), [0, 1e-7, 0.6, 1e4]),
        (WAITS, stats.gamma(0.2), [1e-7, 0.6, 1e4]),
        (mx.Normal(2), stats.norm(1, 1e-3), [1, -3, 100]),
    ],
)
def test_integration_agrees_with_the_conjugate_formulas(family, prior, thetas):
    exact, m = mx.Mixture(family, prior), disguised(family, prior)
    n = np.array([1, 2, 30, 1e3, 1e6, 1e8])
    thetas = np.array(thetas)[:, None]
    assert m.redundancy(thetas, n) == pytest.approx(exact.redundancy(thetas, n), 1e-8, 1e-10)
    assert m.information(n) == pytest.approx(exact.information(n), 1e-8, 1e-10)


@pytest.mark.parametrize("theta", [-2, 0, 1e-3, 1])
@pytest.mark.parametrize("n", [1e4, 1e6, 1e10])
def test_large_samples_on_and_off_the_edge_of_the_support(theta, n):
    # Under the exponential prior the marginal density of the sample mean is a normal tail.
    z, weights = oracle.gauss(np.linspace(-10, 10, 41))
    mean = theta + z / math.sqrt(n)
    log_marginal = 0.5 / n - mean + special.log_ndtr(math.sqrt(n) * (mean - 1 / n))
    expected = (weights * stats.norm.pdf(z)) @ (
        stats.norm.logpdf(z) + math.log(n) / 2 - log_marginal
    )
    assert mx.Mixture(NORMAL, stats.expon()).redundancy(theta, n) == pytest.approx(expected, 1e-10)


@pytest.mark.parametrize("theta", [0.1, 0.2, 0.5, 0.8])
def test_a_million_tosses_under_poles_inside_the_interval(theta):
    # The density is constant in t = distance ** 0.3, and every hundredth count is enough.
    n, prior = 10**6, stats.beta(0.3, 0.3, 0.2, 0.6)
    near = np.union1d(np.linspace(0, 0.5**0.3, 900), np.geomspace(1e-4, 0.1, 60))
    t, weights = oracle.gauss(near, 8)
    d = t ** (1 / 0.3)
    weights = np.tile(weights / 0.3 * (1 - d) ** -0.7 / special.beta(0.3, 0.3), 2)
    points = np.concatenate([0.2 + 0.6 * d, 0.8 - 0.6 * d])
    heads = np.round(n * theta + np.arange(-4500, 4501, 100.0))[:, None]
    chances = stats.binom.pmf(heads[:, 0], n, theta)
    logs = heads * np.log(points / theta) + (n - heads) * np.log((1 - points) / (1 - theta))
    expected = -chances @ special.logsumexp(logs + np.log(weights), axis=1) / chances.sum()
    assert mx.Mixture(COIN, prior).redundancy(theta, n) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("family", "prior"),
    [(NORMAL, stats.cauchy()), (NORMAL, stats.t(0.5)), (WAITS, stats.halfcauchy())],
)
def test_information_under_heavy_tails_meets_its_asymptote(family, prior):
    m = mx.Mixture(family, prior)
    assert m.information(1e10) == pytest.approx(m.asymptotic_information(1e10), abs=2e-8)


def test_a_readers_own_density_needs_only_a_pdf():
    own, exact = mx.Mixture(NORMAL, Bell()), mx.Mixture(NORMAL, stats.norm())
    assert own.redundancy(3, [1, 1e6]) == pytest.approx(exact.redundancy(3, [1, 1e6]), 1e-10)
    expected = math.log(2)  # the sine density is symmetric, so one toss is fair
    assert mx.Mixture(COIN, Sine(a=0, b=1)).redundancy(1, 1) == pytest.approx(expected, 1e-12)


def test_a_density_that_underflows_where_the_data_lie_is_refused():
    with pytest.raises(ValueError, match="prior"):
        mx.Mixture(NORMAL, Bell()).redundancy(60, 100)


def test_both_sides_of_a_gap_between_steep_priors_are_found():
    parts = [stats.Normal(mu=-1, sigma=0.01), stats.Normal(mu=1.0001, sigma=0.01)]
    z, weights = oracle.gauss(np.linspace(-10, 10, 2001))
    spread, mean = math.hypot(0.01, 0.01), z / 100
    logs = np.logaddexp(
        stats.norm.logpdf(mean, -1, spread), stats.norm.logpdf(mean, 1.0001, spread)
    )
    expected = (weights * stats.norm.pdf(z)) @ (
        stats.norm.logpdf(mean, 0, 0.01) - logs + math.log(2)
    )
    got = mx.Mixture(NORMAL, stats.Mixture(parts)).redundancy(0, 10**4)
    assert got == pytest.approx(expected, rel=1e-10)


def test_a_pole_inside_the_support_may_sit_anywhere():
    n = [1, 10**4, 10**6]
    centred = mx.Mixture(NORMAL, stats.dgamma(0.5)).redundancy(0, n)
    assert mx.Mixture(NORMAL, stats.dgamma(0.5, 1)).redundancy(1, n) == pytest.approx(centred, 1e-9)


@pytest.mark.parametrize(
    ("family", "prior"),
    [
        (COIN, stats.beta(0.3, 0.3, 0.2, 0.6)),
        (COIN, stats.truncnorm(-500, 500, 0.5, 0.001)),
        (COIN, mx.DiscretePrior([0, 1])),
        (COIN, mx.DiscretePrior([0, 0.5])),
        (COUNTS, stats.lognorm(1)),
    ],
)
def test_a_curve_over_theta_is_its_points_one_by_one(family, prior):
    m, thetas = mx.Mixture(family, prior), np.linspace(0, 1, 41)
    for n in (1, 40, 1500):
        expected = [m.redundancy(theta, n) for theta in thetas[::5]]
        assert m.redundancy(thetas, n)[::5] == pytest.approx(expected, 1e-11, 1e-20)


def test_theta_between_two_atoms():
    grid = np.array([0.2, 0.8]), np.array([0.5, 0.5])
    got = mx.Mixture(COIN, mx.DiscretePrior(*grid)).redundancy(0.5, 10**4)
    assert got == pytest.approx(oracle.redundancy("Bernoulli", grid, 0.5, 10**4), rel=1e-11)


def test_an_outcome_that_the_mixture_rules_out_costs_infinity():
    m = mx.Mixture(COIN, mx.DiscretePrior([0, 1]))
    assert m.redundancy([0.5, 0.5, 1e-30, 1], [1, 2, 9, 9]) == pytest.approx(
        [0, math.inf, math.inf, math.log(2)]
    )
    assert m.risk(0.5, 3) == math.inf


@pytest.mark.parametrize("n", [1, 40, 2000, 13000])
def test_the_gap_to_an_atom_keeps_its_digits(n):
    p, q = mpmath.mpf(0.3), mpmath.mpf(0.6)
    expected, chance, odds = 0, (1 - p) ** n, 3 * ((1 - q) / (1 - p)) ** n
    for heads in range(n + 1):
        expected += chance * mpmath.log1p(odds)
        chance *= (n - heads) * p / ((heads + 1) * (1 - p))
        odds *= q * (1 - p) / (p * (1 - q))
    got = mx.Mixture(COIN, mx.DiscretePrior([0.3, 0.6], [0.25, 0.75])).gap_to_atom(0.3, n)
    assert got == pytest.approx(float(expected), rel=1e-9, abs=0)


def test_the_gap_falls_at_the_chernoff_rate_down_to_1e_300():
    m, n = mx.Mixture(NORMAL, mx.DiscretePrior([0, 1])), 5480
    # The mean of log(1 + e^L), L ~ N(-n/2, n), is 2 pi exp(-n/8)/sqrt(2 pi n) to first order.
    expected = math.sqrt(2 * math.pi / n) * math.exp(-n / 8)
    assert expected < 1e-298
    assert m.gap_to_atom(0, n) == pytest.approx(expected, rel=2e-3, abs=0)


def test_the_gap_under_a_spike_and_slab_completes_the_redundancy():
    m = mx.Mixture(COIN, mx.blend([mx.DiscretePrior([0.5]), stats.uniform()], [0.25, 0.75]))
    n = [1, 100, 1e6]
    assert m.gap_to_atom(0.5, n) + m.redundancy(0.5, n) == pytest.approx([math.log(4)] * 3, 1e-11)


def test_risk_and_remainder_agree_with_the_conjugate_formulas():
    prior, n = stats.beta(2, 3), [1, 100, 1e6, 1e8]
    exact, m = mx.Mixture(COIN, prior), disguised(COIN, prior)
    assert m.risk(0.3, n) == pytest.approx(exact.risk(0.3, n), rel=0, abs=1e-11)
    assert m.remainder(0.3, n) == pytest.approx(exact.remainder(0.3, n), rel=0, abs=1e-11)


@pytest.mark.parametrize(
    ("family", "prior", "data", "points"),
    [
        (COIN, stats.beta(0.5, 0.5), [1, 1, 1], [0, 1]),
        (COIN, stats.beta(2, 0.3), [1] * 100_000 + [0] * 3, [0, 1]),
        (COIN, stats.beta(2, 0.7), [1] * 100_000, [1]),
        (COUNTS, stats.gamma(0.5), [0, 0], [0, 3, 40]),
        (NORMAL, stats.norm(0, 0.01), [30.0, 31.0], [-1, 0.5]),
        (WAITS, stats.gamma(3), [0.2, 1.5, 4.0], [0, 0.1, 50]),
    ],
)
def test_updating_agrees_with_the_conjugate_formulas(family, prior, data, points):
    exact, m = mx.Mixture(family, prior), disguised(family, prior)
    assert m.log_marginal(data) == pytest.approx(exact.log_marginal(data), rel=1e-9)
    ours, theirs = m.posterior(data), exact.posterior(data)
    inside = theirs.ppf([0.1, 0.5, 0.9])
    assert ours.pdf(inside) == pytest.approx(theirs.pdf(inside), rel=1e-8)
    assert ours.cdf(inside) == pytest.approx([0.1, 0.5, 0.9], rel=1e-8)
    assert [ours.mean(), ours.var()] == pytest.approx([theirs.mean(), theirs.var()], 1e-8, 0)
    again = mx.Mixture(family, ours).redundancy(inside[1], 50)
    assert again == pytest.approx(mx.Mixture(family, theirs).redundancy(inside[1], 50), 1e-8, 1e-10)
    ours, theirs = m.predictive(data), exact.predictive(data)
    for name in ["pmf" if family.discrete else "pdf", "cdf"]:
        assert getattr(ours, name)(points) == pytest.approx(getattr(theirs, name)(points), 1e-8, 0)
    assert [ours.mean(), ours.var()] == pytest.approx([theirs.mean(), theirs.var()], 1e-8)


def test_a_posterior_squeezed_against_a_pole():
    ours = disguised(COIN, stats.beta(2, 0.5)).posterior(counts=[0, 10**7])
    theirs, points = stats.beta(2 + 10**7, 0.5), 1 - np.array([1e-6, 1e-7, 1e-9])
    assert ours.cdf(points) == pytest.approx(theirs.cdf(points), abs=1e-8)


def test_updating_twice_is_updating_once_and_revives_a_buried_atom():
    m = mx.Mixture(COIN, mx.blend([mx.DiscretePrior([0.5]), stats.triang(0.3)], [0.5, 0.5]))
    first = m.posterior(counts=[0, 3000])
    assert first.pmf(0.5) == 0
    twice, once = (
        mx.Mixture(COIN, first).posterior(counts=[3000, 0]),
        m.posterior(counts=[3000, 3000]),
    )
    assert twice.pmf(0.5) == pytest.approx(once.pmf(0.5), rel=1e-9)


def test_bayes_factors_for_scattered_and_crowded_sums():
    prior, totals = stats.beta(0.5, 2), np.r_[0, 1, 2000:2600, 9999, 10000]
    got = disguised(COIN, prior).log_bayes_factor(totals, 0.2, 10**4)
    assert got == pytest.approx(mx.Mixture(COIN, prior).log_bayes_factor(totals, 0.2, 10**4), 1e-10)


@pytest.mark.parametrize(
    ("family", "prior"),
    [(COIN, stats.uniform()), (COIN, stats.beta(2, 1)), (COUNTS, stats.expon())],
)
def test_information_keeps_its_digits_where_posteriors_touch_the_boundary(family, prior):
    n = np.r_[1:40, mx.sample_sizes(40, 1e6, 30)]  # more sizes than one block holds
    exact = mx.Mixture(family, prior).information(n)
    assert disguised(family, prior).information(n) == pytest.approx(exact, rel=1e-10)


def test_the_marginal_rule_carries_the_posterior_moments():
    rule = disguised(COUNTS, stats.gamma(2)).method.marginal(500)
    assert rule.mean == pytest.approx((2 + rule.totals) / 501, rel=1e-9)
    assert rule.variance == pytest.approx((2 + rule.totals) / 501**2, rel=1e-8)
    assert rule.weights @ rule.totals == pytest.approx(1000, rel=1e-9)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: mx.Mixture(COIN, stats.triang(0.3)).redundancy(0.3, 1e13), "n must"),
        (lambda: mx.Mixture(COIN, stats.triang(0.3)).risk(0.3, 1e13), "n must"),
        (lambda: mx.Mixture(COIN, stats.triang(0.3)).remainder(0.3, 1e9), "n must"),
        (lambda: mx.Mixture(NORMAL, stats.cauchy()).redundancy(1e12, 100), "theta must"),
        (lambda: mx.Mixture(NORMAL, stats.logistic(1e9)).information(100), "prior must"),
        (lambda: mx.Mixture(COIN, mx.DiscretePrior([0.3, 0.6])).gap_to_atom(0.5, 9), "theta must"),
        (lambda: mx.Mixture(COIN, mx.DiscretePrior([0, 1])).posterior([0, 1]), "data must"),
        (lambda: mx.Mixture(COIN, Sine(a=0, b=0.5)).redundancy(0.3, 9), "integrates to 1"),
        (lambda: mx.Mixture(WAITS, stats.halfcauchy()).log_marginal([0]), "prior and data"),
    ],
)
def test_what_cannot_be_computed_is_refused(call, name):
    with pytest.raises(ValueError, match=name):
        call()


def test_a_redundancy_above_log_one_over_the_weight_is_not_hidden(monkeypatch):
    m = mx.Mixture(COIN, mx.DiscretePrior([0.3, 0.6]))
    assert (m.redundancy(0.3, [10**3, 10**6, 10**12]) <= math.log(2)).all()
    mean = truth.mean_over_samples
    monkeypatch.setattr(truth, "mean_over_samples", lambda *given: mean(*given) * (1 + 1e-9))
    with pytest.raises(ArithmeticError, match="above log 1/w"):
        m.redundancy(0.3, 10**6)
