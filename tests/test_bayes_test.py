from fractions import Fraction
from math import comb

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import mixlib as mx

COIN = mx.Mixture(mx.Bernoulli(), stats.beta(1, 1))
COUNTS = mx.Mixture(mx.Poisson(), stats.gamma(2))
NORMAL = mx.Mixture(mx.Normal(), stats.norm())
WAITS = mx.Mixture(mx.Exponential(), stats.gamma(3, scale=0.5))


def close(value, rel=1e-9):
    return pytest.approx(value, rel=rel, abs=0)


def neyman_pearson(null, alternative, level):
    """Return each outcome's chance of rejection, from the lemma's own recipe."""
    rejects, ratios = np.zeros(len(null), object), alternative / null
    for ratio in sorted(set(ratios), reverse=True):
        rejects[ratios == ratio] = min(1, level / null[ratios == ratio].sum())
        level -= rejects[ratios == ratio] @ null[ratios == ratio]
    return rejects


def binomial(n, p):
    p = Fraction(p)
    return np.array([comb(n, s) * p**s * (1 - p) ** (n - s) for s in range(n + 1)])


@pytest.mark.parametrize("level", [1e-6, 0.05, 0.9])
@pytest.mark.parametrize("n", [1, 11, 200])
@pytest.mark.parametrize(
    ("theta0", "atoms"),
    [
        ("1/2", ["1/4", "3/4"]),  # mirror counts tie
        ("1/2", ["3/4"]),
        ("1/2", ["1/16", "17/32"]),  # the lower critical count is far out in the null's tail
        ("1/8", ["1/8", "7/8"]),  # the atom at theta0 swamps the Bayes factor
        ("1/2", ["0", "1"]),  # all but two counts tie
        ("1/4", ["1/4"]),  # every count ties
    ],
    ids=str,
)
def test_discrete_priors_against_exact_fractions(theta0, atoms, n, level):
    null, alternative = binomial(n, theta0), sum(binomial(n, a) for a in atoms) / len(atoms)
    rejects = neyman_pearson(null, alternative, Fraction(level))
    m = mx.Mixture(mx.Bernoulli(), mx.DiscretePrior([float(Fraction(a)) for a in atoms]))
    test = mx.BayesTest(m, float(Fraction(theta0)), n, level)
    assert test.size == close(level)
    assert test.type_two_error == close(float((1 - rejects) @ alternative))
    thetas = [0, 1 / 8, 1 / 4, 5 / 8, 1]
    assert test.power(thetas) == close([float(rejects @ binomial(n, p)) for p in thetas])


@pytest.mark.parametrize("prior", [stats.beta(2, 2), stats.triang(0.5)], ids=["beta", "triangle"])
@pytest.mark.parametrize("n", [1, 10, 1001, 10**6])
def test_a_symmetric_problem_has_a_symmetric_test(prior, n):
    test = mx.BayesTest(mx.Mixture(mx.Bernoulli(), prior), 0.5, n, 0.05)
    assert test.power(0.5 - 0.4 / n**0.5) == close(test.power(0.5 + 0.4 / n**0.5))
    assert test.size == close(0.05)


def test_poisson_against_the_negative_binomial():
    totals = np.arange(100)
    null, alternative = stats.poisson.pmf(totals, 12), stats.nbinom.pmf(totals, 2, 1 / 11)
    rejects = neyman_pearson(null, alternative, 0.05).astype(float)
    test = mx.BayesTest(COUNTS, 1.2, 10, 0.05)
    assert test.type_two_error == close((1 - rejects) @ alternative)
    assert test.power(0.7) == close(rejects @ stats.poisson.pmf(totals, 7))
    statistic = np.log(alternative / null)
    assert test.threshold == close(statistic[(rejects > 0) & (rejects < 1)][0])
    assert test.null_cdf(statistic[:30]) == close(
        [null[statistic <= t].sum() for t in statistic[:30]]
    )


@pytest.mark.parametrize("level", [1e-30, 0.05, 0.999])
@pytest.mark.parametrize("n", [1, 100, 10**9])
def test_normal_closed_forms(n, level):
    test, z = mx.BayesTest(NORMAL, 0, n, level), stats.norm.isf(level / 2)
    assert test.threshold == close((z * z * n / (n + 1) - np.log1p(n)) / 2)
    assert test.size == close(level)
    assert test.type_two_error == close(special.erf(z / np.sqrt(2 * n + 2)))
    assert test.power(2 / np.sqrt(n)) == close(stats.norm.sf(z - 2) + stats.norm.sf(z + 2), 1e-8)
    squares = np.array([0.01, 1, 9])
    values = (squares * n / (n + 1) - np.log1p(n)) / 2
    assert test.null_cdf(values) == close(stats.chi2.cdf(squares, 1))
    assert test.null_cdf([-50, 500]).tolist() == [0, 1]


@pytest.mark.parametrize(
    "prior",
    [stats.expon(), mx.DiscretePrior([1]), mx.DiscretePrior([0, 3])],
    ids=["density", "point", "point and null"],
)
def test_a_one_sided_prior_gives_the_z_test(prior):
    test = mx.BayesTest(mx.Mixture(mx.Normal(), prior), 0, 25, 0.05)
    thetas = np.array([-2, -0.1, 0, 0.3, 2])
    assert test.power(thetas) == close(stats.norm.sf(stats.norm.isf(0.05) - 5 * thetas))
    assert test.p_value([0.5] * 25) == close(stats.norm.sf(2.5))


def test_the_error_against_a_point_survives_underflow():
    test = mx.BayesTest(mx.Mixture(mx.Normal(), mx.DiscretePrior([1])), 0, 10**4, 0.05)
    assert test.log_type_two_error == close(stats.norm.logcdf(stats.norm.isf(0.05) - 100), 1e-12)


@pytest.mark.parametrize("n", [1, 30, 10**4])
def test_exponential_against_the_beta_prime_law(n):
    null, alternative = stats.gamma(n), stats.betaprime(n, 3, scale=2)

    def ends(lower_tail):
        return np.array([null.ppf(lower_tail), null.isf(0.05 - lower_tail)])

    def imbalance(lower_tail):
        return np.diff(alternative.logpdf(ends(lower_tail)) - null.logpdf(ends(lower_tail)))[0]

    low, high = ends(optimize.brentq(imbalance, 1e-12, 0.05 - 1e-12, xtol=1e-15))
    test = mx.BayesTest(WAITS, 1, n, 0.05)
    assert test.type_two_error == close(alternative.cdf(high) - alternative.cdf(low), 1e-8)
    assert test.power(1.01) == close(null.cdf(1.01 * low) + null.sf(1.01 * high), 1e-8)
    assert test.p_value([high / n] * n) == close(0.05, 1e-8)


@pytest.mark.parametrize(
    ("family", "prior", "theta0"),
    [
        (mx.Bernoulli(), stats.uniform(0.2, 0.5), 0.3),
        (mx.Poisson(), stats.lognorm(1), 2),
        (mx.Normal(2), stats.cauchy(), 1),
        (mx.Exponential(), stats.weibull_min(2), 0.5),
    ],
    ids=["coin", "counts", "normal", "waits"],
)
def test_type_two_error_is_the_priors_average_of_one_less_the_power(family, prior, theta0):
    test = mx.BayesTest(mx.Mixture(family, prior), theta0, 50, 0.05)
    ends = np.clip([theta0 - 6, theta0 + 6], *prior.support()) + [1e-9, -1e-9]
    average, _ = integrate.fixed_quad(lambda t: prior.pdf(t) * (1 - test.power(t)), *ends, n=400)
    assert test.type_two_error == close(average, 1e-7)
    assert test.size == close(0.05)


def test_a_spike_at_the_null_changes_the_threshold_but_not_the_decision():
    spiked = mx.Mixture(mx.Normal(), mx.blend([mx.DiscretePrior([0]), stats.norm()], [0.25, 0.75]))
    test, plain = mx.BayesTest(spiked, 0, 20, 0.05), mx.BayesTest(NORMAL, 0, 20, 0.05)
    assert test.threshold == close(np.log(0.25 + 0.75 * np.exp(plain.threshold)))
    assert test.type_two_error == close(0.25 * 0.95 + 0.75 * plain.type_two_error)
    assert test.null_cdf([-9, test.threshold]) == close([0, 0.95])
    assert test.statistic([0.3] * 20) == close(spiked.log_bayes_factor(6, 0, 20))


def test_laplaces_births():
    girls, boys = 241_945, 251_527
    test = mx.BayesTest(COIN, 0.5, girls + boys, 0.05)
    statistic = special.betaln(girls + 1, boys + 1) + (girls + boys) * np.log(2)
    assert test.statistic(counts=[boys, girls]) == close(statistic)
    assert test.p_value(counts=[boys, girls]) == close(
        2 * stats.binom.cdf(girls, girls + boys, 0.5)
    )
    assert test.rejects(counts={0: boys, 1: girls})
    assert not test.rejects(counts=[246_700, 246_772])


def test_a_tie_is_settled_at_random():
    test, rng = mx.BayesTest(COIN, 0.5, 10, 0.05), np.random.default_rng(0)
    assert test.randomisation == close((0.05 * 1024 - 22) / 90)
    rejections = [test.rejects([True] * 8 + [False] * 2, rng=rng) for _ in range(500)]
    assert np.mean(rejections) == pytest.approx(test.randomisation, abs=0.06)


@pytest.mark.parametrize("m", [COIN, COUNTS, NORMAL, WAITS], ids=lambda m: repr(m.family))
def test_without_data_the_test_is_a_guess(m):
    test = mx.BayesTest(m, 0.5, 0, 0.05)
    assert [test.size, test.power(0.9), 1 - test.type_two_error] == close([0.05] * 3)
    assert (test.threshold, test.statistic([]), test.p_value([]), test.null_cdf(0)) == (0, 0, 1, 1)


@pytest.mark.parametrize(("m", "none"), [(COIN, 1 / 10), (COUNTS, 1 / 100)], ids=["coin", "counts"])
def test_a_null_on_the_boundary(m, none):
    test = mx.BayesTest(m, 0, 9, 0.05)
    assert test.size == close(0.05)
    assert test.type_two_error == close(0.95 * none)
    assert test.power(0.1) == close(1 - 0.95 * m.family.sum_law(0.1, 9).pmf(0))
    assert test.rejects([0] * 8 + [1])
    assert (test.statistic([0] * 8 + [1]), test.p_value([0] * 8 + [1])) == (np.inf, 0)


def test_counts_that_neither_hypothesis_allows_are_rejected():
    test = mx.BayesTest(mx.Mixture(mx.Bernoulli(), mx.DiscretePrior([1])), 0, 30, 0.05)
    assert [test.size, test.type_two_error, test.power(0.5)] == close([0.05, 0, 1 - 0.95 / 2**30])


def test_one_wait_under_a_heavy_tailed_prior():
    test = mx.BayesTest(mx.Mixture(mx.Exponential(), stats.halfcauchy()), 1, 1, 0.05)
    assert test.size == close(0.05)


@pytest.mark.parametrize("m", [COUNTS, WAITS], ids=["counts", "waits"])
def test_a_small_level_in_a_large_sample(m):
    """The tails here are where scipy's incomplete gamma function fails. Both are nearly normal."""
    test = mx.BayesTest(m, 1, 1e8, 1e-7)
    half_width = stats.norm.isf(0.5e-7) / 1e4
    assert test.size == close(1e-7)
    assert test.type_two_error == close(2 * half_width * m.prior.pdf(1), 1e-5)


TEN = mx.BayesTest(COIN, 0.5, 10, 0.05)
DIE = mx.Mixture(mx.Categorical(2), stats.dirichlet([1, 1]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mx.BayesTest(stats.norm(), 0, 5, 0.05), "m must be"),
        (lambda: mx.BayesTest(DIE, [0.5, 0.5], 5, 0.05), "m must be"),
        (lambda: mx.BayesTest(COIN, 1.5, 5, 0.05), "theta0 must be in"),
        (lambda: mx.BayesTest(COIN, np.nan, 5, 0.05), "theta0 must be finite"),
        (lambda: mx.BayesTest(COIN, [0.2, 0.5], 5, 0.05), "theta0 must be a single"),
        (lambda: mx.BayesTest(COIN, 0.5, 2.5, 0.05), "n must be a whole number"),
        (lambda: mx.BayesTest(COIN, 0.5, 1e14, 0.05), "n must leave at most"),
        (lambda: mx.BayesTest(COIN, 0.5, 5, 0), "level must be strictly between"),
        (lambda: mx.BayesTest(COIN, 0.5, 5, 5), "level must be strictly between"),
        (lambda: mx.BayesTest(COIN, 0.5, 5, 1e-200), "level must be at least"),
        (lambda: TEN.power(2), "theta must be in"),
        (lambda: TEN.null_cdf(np.nan), "value must be finite"),
        (lambda: TEN.rejects([0, 1]), "data must hold the test's n = 10"),
        (lambda: TEN.statistic([2] * 10), "data must be a whole number from 0 to 1"),
        (lambda: TEN.statistic([np.nan] * 10), "data must be finite"),
        (lambda: TEN.rejects(), "give data"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_level_is_kept_where_the_bayes_factor_is_flat_to_rounding():
    test = mx.BayesTest(mx.Mixture(mx.Exponential(), mx.DiscretePrior([2])), 1, 1, 1e-30)
    assert test.power([1, 2]) == close([1e-30, 2e-30])
    assert test.rejects([1e-31]) and not test.rejects([1e-29])
    assert test.p_value([1e-25]) == close(1e-25)


def test_power_at_one_theta_does_not_depend_on_the_others():
    for prior in [stats.norm(), mx.DiscretePrior([-1, 3], [1e-30, 1])]:
        test = mx.BayesTest(mx.Mixture(mx.Normal(), prior), 0, 10)
        assert test.power([0.5, -2.5, 1e30])[:2] == close(test.power([0.5, -2.5]))
    assert mx.BayesTest(COUNTS, 1, 5).power([1, 1e30]) == close([0.05, 1])


def test_what_floats_cannot_hold_is_refused():
    with pytest.raises(ValueError, match="theta0 must be small enough"):
        mx.BayesTest(NORMAL, 1e15, 10)
    with pytest.raises(ValueError, match="theta must be such that"):
        mx.BayesTest(WAITS, 1, 5).power(1e-300)
    with pytest.raises(ValueError, match="rng must be"):
        mx.BayesTest(COIN, 0.5, 1).rejects([1], rng="a")


def test_a_near_tie_is_not_a_tie():
    test = mx.BayesTest(mx.Mixture(mx.Bernoulli(), stats.beta(1, 1.000001)), 0.5, 10)
    assert test.randomisation == close((0.05 * 1024 - 22) / 45)  # at 2 heads, and not at 8


@pytest.mark.parametrize(
    "m", [COIN, WAITS, mx.Mixture(mx.Bernoulli(), stats.uniform(0.45, 0.5))], ids=repr
)
def test_a_curve_is_its_tests_one_by_one(m):
    sizes = [300, 0, 1, 17, 17, 20_000]
    for n, test in zip(sizes, mx.BayesTest.curve(m, 0.5, sizes, 0.01), strict=True):
        alone = mx.BayesTest(m, 0.5, n, 0.01)
        assert (test.n, test.size) == (n, close(0.01))
        assert [test.threshold, test.type_two_error] == close(
            [alone.threshold, alone.type_two_error]
        )


@pytest.mark.parametrize("atoms", [[0.29, 0.31], [0.01, 0.8], [0.3001], [0.295, 1]], ids=str)
@pytest.mark.parametrize("n", [3000, 200_000])
def test_long_tables_agree_with_scoring_every_count(atoms, n):
    # Between far atoms the score has a corner, which no polynomial follows.
    m, heads = mx.Mixture(mx.Bernoulli(), mx.DiscretePrior(atoms)), np.arange(n + 1)
    theta0 = 0.3 if atoms[0] > 0.1 else 0.267
    null = stats.binom.pmf(heads, n, theta0)
    heads, null = heads[null > 1e-30], null[null > 1e-30]
    scores = m.log_bayes_factor(heads, theta0, n)
    order = np.argsort(-scores)
    accepted = np.clip(null[order].cumsum() - 0.05, 0, null[order])
    test = mx.BayesTest(m, theta0, n)
    assert test.log_type_two_error == close(special.logsumexp(scores[order], b=accepted))
    assert test.size == close(0.05)
    middle = slice(len(heads) // 2 - 60, len(heads) // 2 + 60, 7)
    found = [test.statistic(counts=[n - s, s]) for s in heads[middle]]
    assert found == pytest.approx(scores[middle], rel=1e-12, abs=1e-11)


def test_a_prior_too_close_about_the_null_is_refused():
    def against(width):
        return mx.BayesTest(mx.Mixture(mx.Normal(), stats.uniform(-width, 2 * width)), 0, 1)

    assert against(1e-3).p_value([1.5]) == pytest.approx(2 * stats.norm.sf(1.5), rel=1e-8)
    with pytest.raises(ValueError, match="rank the samples"):
        against(1e-7)
