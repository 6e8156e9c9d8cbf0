"""Mixture as a reader meets it: identities, the forms that arguments take, and bad input."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import mixlib as mx
from mixlib.symbolic import FormulaFamily

COIN = mx.Mixture(mx.Bernoulli(), stats.beta(0.5, 2))
DIE = mx.Mixture(mx.Categorical(3), stats.dirichlet([1, 2, 3]))
COUNTS = mx.Mixture(mx.Poisson(), stats.gamma(2))
WAITS = mx.Mixture(mx.Exponential(), stats.gamma(2))
ATOMS = mx.Mixture(mx.Bernoulli(), mx.DiscretePrior([0.25, 0.5], [0.125, 0.875]))

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
shapes = st.floats(-3, 6).map(lambda power: 10**power)
mild = st.floats(1, 20)
chances = st.integers(0, 2**20).map(lambda k: k / 2**20)
sizes = st.floats(0, 12).map(lambda power: round(10**power))


def mixtures(shape):
    makers = [
        lambda a, b: mx.Mixture(mx.Bernoulli(), stats.beta(a, b)),
        lambda a, b: mx.Mixture(mx.Poisson(), stats.gamma(a, scale=b)),
        lambda a, b: mx.Mixture(mx.Exponential(), stats.gamma(a, scale=b)),
        lambda a, b: mx.Mixture(mx.Normal(2), stats.norm(a, b)),
    ]
    return st.builds(lambda make, a, b: make(a, b), st.sampled_from(makers), shape, shape)


@seeded
@given(mixtures(shapes), chances.filter(bool), sizes)
def test_redundancy_is_the_sum_of_nonnegative_risks(m, theta, start):
    for first in (0, start):
        risks = m.risk(theta, first + np.arange(20))
        before, after = m.redundancy(theta, [first, first + 20])
        assert before >= 0 and np.all(risks >= 0)
        assert before + risks.sum() == pytest.approx(after, rel=1e-12, abs=1e-14)


@seeded
@given(shapes, shapes, chances, sizes)
def test_a_coin_is_its_mirror_image_and_a_die_with_two_faces(a, b, theta, n):
    coin, mirror = (mx.Mixture(mx.Bernoulli(), stats.beta(*ab)) for ab in [(a, b), (b, a)])
    die = mx.Mixture(mx.Categorical(2), stats.dirichlet([a, b]))
    cost = pytest.approx(coin.redundancy(theta, n), rel=1e-12, abs=1e-15)
    assert mirror.redundancy(1 - theta, n) == cost
    assert die.redundancy([theta, 1 - theta], n) == cost
    assert mirror.information(n) == pytest.approx(coin.information(n), rel=1e-11, abs=0)


@seeded
@given(mixtures(mild), sizes)
def test_information_is_the_prior_mean_of_redundancy(m, n):
    u = np.arange(-3, 3.01, 0.04)  # the tanh-sinh rule on the prior's quantiles
    levels = stats.logistic.cdf(np.pi * np.sinh(u))
    weights = np.cosh(u) * levels * levels[::-1]
    mean = np.average(m.redundancy(m.prior.ppf(levels), n), weights=weights)
    assert m.information(n) == pytest.approx(mean, rel=1e-8)


@seeded
@given(mixtures(shapes), sizes)
def test_information_is_nondecreasing_and_concave(m, step):
    curve = m.information(step * np.arange(8))
    assert np.all(np.diff(curve) > 0)
    assert np.all(np.diff(curve, 2) <= 1e-12 * curve[-1])


@seeded
@given(mixtures(mild), chances.filter(bool), st.integers(1, 1000))
def test_redundancy_is_minus_the_mean_log_bayes_factor(m, theta, n):
    mean = m.family.expect(lambda total: m.log_bayes_factor(total, theta, n), theta, n)
    assert m.redundancy(theta, n) == pytest.approx(-mean, rel=1e-9, abs=1e-12)


def test_the_same_holds_for_a_die():
    theta = [0.2, 0.3, 0.5]
    mean = DIE.family.expect(lambda total: DIE.log_bayes_factor(total, theta, 12), theta, 12)
    assert DIE.redundancy(theta, 12) == pytest.approx(-mean, rel=1e-12)


@pytest.mark.parametrize(
    ("family", "prior"),
    [
        (mx.Bernoulli(), stats.truncnorm(-1, 1, 0.5, 0.5)),
        (mx.Poisson(), stats.lognorm(1)),
        (mx.Normal(0.5), stats.cauchy()),
        (mx.Exponential(), stats.weibull_min(2)),
    ],
)
def test_the_term_in_one_over_n_under_other_smooth_priors(family, prior):
    m, n = mx.Mixture(family, prior), np.array([250, 500, 1000])
    first, second = np.diff(n**2 * m.remainder(0.4, n, order=1))
    assert first / second == pytest.approx(2, rel=0.1)  # a wrong 1/n term would make it 1/2


@pytest.mark.parametrize(
    "m", [COIN, COUNTS, WAITS, mx.Mixture(mx.Normal(3), stats.norm(1, 2))], ids=repr
)
def test_the_formulas_do_not_depend_on_recognising_the_prior(m):
    hidden = mx.Mixture(m.family, mx.blend([m.prior], [1]))
    assert hidden.asymptotic_information(50) == pytest.approx(m.asymptotic_information(50), 1e-8)
    formula = m.asymptotic_redundancy(0.3, 50, order=1)
    assert hidden.asymptotic_redundancy(0.3, 50, order=1) == pytest.approx(formula, 1e-8)


def test_no_data():
    assert COIN.redundancy(0.3, 0) == COIN.information(0) == COIN.log_marginal([]) == 0
    assert COIN.log_bayes_factor(0, 0.3, 0) == 0
    assert COIN.risk(0.3, 0) == COIN.redundancy(0.3, 1)
    assert COIN.posterior([]).args == (0.5, 2)
    assert ATOMS.gap_to_atom(0.25, 0) == pytest.approx(np.log(8))


def test_the_gap_to_an_atom():
    n = [0, 1, 30]
    np.testing.assert_allclose(ATOMS.gap_to_atom(0.25, n), np.log(8) - ATOMS.redundancy(0.25, n))


@pytest.mark.parametrize("name", ["redundancy", "risk", "remainder", "asymptotic_redundancy"])
def test_broadcasting(name):
    n = [1, 40, 10**9]
    for m, thetas in [(COIN, [0.2, 0.7]), (DIE, [[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]])]:
        method = getattr(m, name)
        singly = [[method(theta, size) for size in n] for theta in thetas]
        assert type(singly[0][0]) is float
        np.testing.assert_allclose(method(np.array(thetas)[:, None], n), singly, rtol=1e-13)
        assert method(thetas[0], []).shape == (0,)


def test_a_long_curve_is_stitched_from_its_blocks():
    n = np.arange(20_000)
    np.testing.assert_allclose(np.diff(COIN.redundancy(0.3, n)), COIN.risk(0.3, n[:-1]), 1e-9)


@pytest.mark.parametrize("n", [2**31 - 1.0, np.int32(2**31 - 1), pd.Series([2**31 - 1])])
def test_forms_of_n(n):
    assert np.all(COIN.risk(0.3, n) == COIN.risk(0.3, 2**31 - 1))


@pytest.mark.parametrize(
    "sample",
    [
        {"data": (True, False, True)},
        {"data": np.array([1, 0, 1], np.uint8)},
        {"data": pd.Series([1, 0, 1], [7, 8, 9], "Int64")},
        {"data": pd.DataFrame({"toss": [1.0, 0.0, 1.0]})},
        {"data": (toss % 2 for toss in range(1, 4))},
        {"counts": [1, 2]},
        {"counts": {True: 2, False: 1}},
        {"counts": pd.Series([1, 0, 1]).value_counts()},
        {"data": [1, 0], "counts": [2, 1]},
    ],
)
def test_forms_of_data(sample):
    assert COIN.posterior(**sample).args == (2.5, 3)


@pytest.mark.parametrize(("m", "top"), [(COIN, 2), (DIE, 3), (COUNTS, 9), (COUNTS, 10**6)])
def test_a_long_array_gives_what_its_list_gives(m, top):
    data = np.random.default_rng(0).integers(top, size=5000)
    assert m.log_marginal(data) == pytest.approx(m.log_marginal(data.tolist()), rel=1e-13)


def test_sample_sizes():
    n = mx.sample_sizes(1, 1e12)
    assert (n[0], n[-1]) == (1, 10**12) and np.all(np.diff(n) > 0)


def test_a_million_weights_divided_by_their_sum():
    weights = np.random.default_rng(0).random(10**6)
    assert mx.checks.weights(weights / weights.sum()).sum() == pytest.approx(1, abs=1e-14)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("theta", lambda: COIN.redundancy(1.5, 3)),
        ("theta", lambda: COIN.risk(np.nan, 3)),
        ("theta", lambda: COIN.redundancy("0.5", 3)),
        ("theta", lambda: WAITS.redundancy(0, 3)),
        ("theta", lambda: DIE.redundancy([0.5, 0.5], 3)),
        ("theta", lambda: DIE.redundancy([0.5, 0.5, 0.5], 3)),
        ("theta", lambda: COIN.remainder([0.5, 0], 3)),
        ("theta", lambda: DIE.asymptotic_redundancy([0, 0.5, 0.5], 3)),
        ("theta", lambda: ATOMS.asymptotic_redundancy(0.5, 3)),
        ("theta", lambda: mx.Mixture(mx.Normal(), stats.laplace()).asymptotic_redundancy(0, 9, 1)),
        ("theta", lambda: COIN.gap_to_atom(0.5, 3)),
        ("theta", lambda: ATOMS.gap_to_atom(0.3, 3)),
        ("theta and n", lambda: COIN.redundancy([0.1, 0.2], [1, 2, 3])),
        ("theta and n", lambda: COIN.redundancy(np.zeros((10**4, 1)), np.arange(10**4))),
        ("theta and n", lambda: COUNTS.redundancy(1e305, 10**12)),
        ("n", lambda: COIN.redundancy(0.5, -1)),
        ("n", lambda: COIN.redundancy(0.5, 2.5)),
        ("n", lambda: COIN.redundancy(0.5, None)),
        ("n", lambda: COIN.information(10**400)),
        ("n", lambda: COIN.information(1e16)),
        ("n", lambda: COIN.remainder(0.5, 0)),
        ("n", lambda: COIN.asymptotic_information(0)),
        ("order", lambda: COIN.remainder(0.5, 9, order=2)),
        ("total", lambda: COIN.log_bayes_factor(4, 0.5, 3)),
        ("total", lambda: COUNTS.log_bayes_factor(1.5, 0.5, 3)),
        ("total", lambda: WAITS.log_bayes_factor(-1, 0.5, 3)),
        ("the sum of total", lambda: DIE.log_bayes_factor([1, 1, 0], [0.2, 0.3, 0.5], 3)),
        ("data", lambda: COIN.log_marginal([0, 2])),
        ("data", lambda: COIN.log_marginal(np.full(5000, 2))),
        ("data", lambda: COUNTS.log_marginal(np.full(5000, -1))),
        ("data", lambda: COIN.log_marginal("0120")),
        ("data", lambda: COIN.log_marginal({0: 3})),
        ("data", lambda: COIN.posterior([[0, 1], [1, 0]])),
        ("data", lambda: COIN.predictive(pd.Series([1, None], dtype="Int64"))),
        ("data", lambda: WAITS.log_marginal([1, np.nan])),
        ("counts", lambda: COIN.log_marginal(counts=[1, -1])),
        ("counts", lambda: COIN.log_marginal(counts=[1, 1, 1])),
        ("counts", lambda: COIN.log_marginal([0, 1], counts=[1])),
        ("prior", lambda: mx.Mixture(mx.Bernoulli(), stats.beta)),
        ("prior", lambda: mx.Mixture(mx.Bernoulli(), stats.norm())),
        ("prior", lambda: ATOMS.asymptotic_information(10)),
        ("family", lambda: mx.Mixture(mx.Bernoulli, stats.uniform())),
        ("low", lambda: mx.sample_sizes(0, 10)),
        ("high", lambda: mx.sample_sizes(10, 1)),
        ("level", lambda: mx.checks.level(1)),
    ],
)
def test_bad_input_is_named(name, call):
    with pytest.raises(ValueError, match=f"^{name} must"):
        call()


class LogCauchy(stats.rv_continuous):
    def _pdf(self, x):
        return stats.cauchy.pdf(np.log(x)) / x

    def _ppf(self, q):
        return np.exp(stats.cauchy.ppf(q))


def test_an_infinite_mean_of_log_fisher_gives_no_number():
    with pytest.raises(ValueError, match="heavy-tailed|infinite"):
        mx.Mixture(mx.Poisson(), LogCauchy(a=0)()).asymptotic_information(10)


def test_a_family_from_a_formula_has_the_formulas_but_no_exact_method():
    family = FormulaFamily("theta * exp(-theta * x)", support=(0, np.inf), space=(0, np.inf))
    m = mx.Mixture(family, WAITS.prior)
    assert m.asymptotic_redundancy(2, 50) == pytest.approx(WAITS.asymptotic_redundancy(2, 50))
    assert m.asymptotic_information(50) == pytest.approx(WAITS.asymptotic_information(50))
    with pytest.raises(ValueError, match="simulate"):
        m.redundancy(2, 50)
    with pytest.raises(ValueError, match="^order must"):
        m.asymptotic_redundancy(2, 50, order=1)


def test_the_formula_for_the_information_with_two_parameters():
    density = "exp(-((x - mu) / s)**2 / 2) / (s * sqrt(2 * pi))"
    family = FormulaFamily(density, theta="mu s", space=[(-np.inf, np.inf), (0, np.inf)])
    priors = stats.norm(), stats.lognorm(0.5, scale=3)
    volume = np.log(2) - 4 * np.log(3)  # det I is 2/s^4
    expected = np.log(50 / (2 * np.pi * np.e)) + volume / 2 + sum(w.entropy() for w in priors)
    assert mx.Mixture(family, priors).asymptotic_information(50) == pytest.approx(expected)


def test_bic_keeps_its_digits_when_one_face_has_nearly_all():
    n, die = 10**12, mx.Mixture(mx.Categorical(3), stats.dirichlet([1, 1, 1]))
    assert die.bic(counts=[1, 1, n - 2]) == pytest.approx(-3 * np.log(n) - 2, abs=1e-10)
