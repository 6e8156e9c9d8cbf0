"""What every family must do. A new family needs one line in CASES, and nothing else."""

import itertools
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from measurements import GammaScale
from negative_binomial import NegativeBinomial
from other_parameters import Failures, LogOdds
from scipy import special, stats

import mixlib as mx
from mixlib import definitions
from mixlib.family import ExponentialFamily


def from_source(source, name):
    namespace = globals()  # where pickle will look for the class
    exec(source, namespace)
    return namespace[name]()


class Subclass(mx.Bernoulli):
    pass


ROOT = Path(__file__).parents[2]
POISSON = (ROOT / "mixlib/family/poisson.py").read_text(encoding="utf-8")
MANUAL = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
COPY = from_source(POISSON.replace("class Poisson", "class Copy"), "Copy")
RECIPE = from_source(re.search(r"```python\n(.*?)```", MANUAL, re.S)[1], "Geometric")
DESIGN = np.c_[np.ones(10**5), np.sin(np.arange(10**5))]

# A family, a smooth prior, and a theta. The oracle lists every count that the prior makes likely,
# so their law must have a light tail. Use the conjugate prior, if the family recognises one.
CASES = [
    (mx.Bernoulli(), stats.beta(2, 3), 0.3),
    (mx.Binomial(5), stats.beta(2, 3), 0.3),
    (mx.Poisson(), stats.gamma(3, scale=0.5), 2.0),
    (mx.Normal(2), stats.norm(1, 1.5), -0.5),
    (mx.Exponential(), stats.gamma(8, scale=0.25), 1.5),
    (mx.Categorical("xyz"), stats.dirichlet([2, 3, 4]), [0.2, 0.3, 0.5]),
    (mx.Regression(DESIGN, 2), stats.multivariate_normal([1, 0], [[2, 1], [1, 3]]), [0.5, -1]),
    (mx.Regression(DESIGN, None), mx.NormalInverseGamma([1, 0], [2, 3], 4, 5), [0.5, -1, 2]),
    (Subclass(), stats.beta(2, 3), 0.3),
    (COPY, stats.lognorm(0.5), 3.0),
    (RECIPE, stats.gamma(6, scale=0.25), 2.0),
    (NegativeBinomial(3), stats.gamma(6, scale=0.25), 2.0),
    (NegativeBinomial(0.5), stats.gamma(6, scale=0.25), 2.0),
    (GammaScale(0.3), stats.gamma(8, scale=0.25), 1.5),
    (Failures(), stats.beta(20, 5), 0.95),
    (LogOdds(), stats.norm(0, 1), 0.4),
]


def over(cases):
    return pytest.mark.parametrize(
        ("family", "prior", "theta"), cases, ids=[repr(case[0]) for case in cases]
    )


every_family = over(CASES)
every_family_with_a_sum = over([case for case in CASES if isinstance(case[0], ExponentialFamily)])


def prior_rule(prior):
    """Return thetas and weights that integrate a smooth function against the prior."""
    if not hasattr(prior, "ppf"):
        return None
    u = np.arange(-3, 3.01, 0.05)  # the tanh-sinh rule on its quantiles
    levels = special.expit(np.pi * np.sinh(u))
    weights = np.cosh(u) * levels * levels[::-1]
    return prior.ppf(levels), weights / weights.sum()


def laws_of_the_sum(family, thetas, n):
    """Return a row of probabilities for each theta, from scipy's laws and no formula of ours."""
    law = family.sum_law(thetas[:, None], n)
    low, high = law.ppf(1e-15).min(), law.isf(1e-15).max()
    if family.discrete:
        assert high < 10**5, "choose a prior under which large sums are rarer"
        return law.pmf(np.arange(high + 1))
    grid = np.geomspace(low, high, 1000) if low > 0 else np.linspace(low, high, 1000)
    return special.softmax(law.logpdf(grid) + np.log(np.gradient(grid)), axis=1)


@every_family
def test_risk_is_a_difference_of_redundancies(family, prior, theta):
    m, n = mx.Mixture(family, prior), np.array([0, 1, 10])
    steps = m.redundancy(theta, n + 1) - m.redundancy(theta, n)
    assert m.risk(theta, n) == pytest.approx(steps, rel=1e-7)


@every_family
def test_information_is_the_mean_redundancy(family, prior, theta):
    m = mx.Mixture(family, prior)
    if rule := prior_rule(prior):
        assert m.information(6) == pytest.approx(m.redundancy(rule[0], 6) @ rule[1], rel=1e-7)
    else:
        costs = m.redundancy(prior.rvs(4000, random_state=0), 6)
        assert m.information(6) == pytest.approx(costs.mean(), abs=4 * stats.sem(costs))


@every_family
def test_the_theorem(family, prior, theta):
    m, n = mx.Mixture(family, prior), 10**5
    gap = m.redundancy(theta, n) - m.asymptotic_redundancy(theta, n)
    assert abs(gap) < 100 / n
    assert m.remainder(theta, n) == pytest.approx(gap, abs=1e-9)
    assert m.information(n) == pytest.approx(m.asymptotic_information(n), abs=100 / n)


@every_family
def test_the_marginal_is_the_product_of_the_predictives(family, prior, theta):
    m, data = mx.Mixture(family, prior), family.sample(np.array(theta), 3, np.random.default_rng(0))
    laws = [m.predictive(data[:i]) for i in range(3)]
    logs = [(w.logpmf if family.discrete else w.logpdf)(x) for w, x in zip(laws, data, strict=True)]
    assert m.log_marginal(data) == pytest.approx(sum(logs), rel=1e-8)


@every_family
def test_bayes_rule(family, prior, theta):
    m, data = mx.Mixture(family, prior), family.sample(np.array(theta), 5, np.random.default_rng(1))
    joint = prior.logpdf(theta) + family.log_density(data, np.array(theta)).sum()
    assert m.posterior(data).logpdf(theta) + m.log_marginal(data) == pytest.approx(joint, rel=1e-8)


@every_family
def test_a_mixture_survives_pickling(family, prior, theta):
    m = mx.Mixture(family, prior)
    cost = m.redundancy(theta, 4)
    copy = pickle.loads(pickle.dumps(m))
    assert (copy.family, copy.redundancy(theta, 4)) == (family, cost)


@every_family_with_a_sum
def test_the_definitions_agree(family, prior, theta):
    atoms = prior.ppf([0.1, 0.5, 0.8]), np.array([0.2, 0.5, 0.3])
    for given, (thetas, weights) in [(prior, prior_rule(prior)), (mx.DiscretePrior(*atoms), atoms)]:
        m, kept = mx.Mixture(family, given), weights > 1e-12
        truth, *laws = laws_of_the_sum(family, np.append(theta, thetas[kept]), 4)
        cost = definitions.redundancy(truth, laws, weights[kept])
        assert m.redundancy(theta, 4) == pytest.approx(cost, rel=1e-7)
        assert m.information(4) == pytest.approx(definitions.information(laws, weights[kept]), 1e-7)


@every_family_with_a_sum
def test_recognising_the_prior_changes_no_answer(family, prior, theta):
    def answers(m):
        return [
            m.risk(theta, 7),
            m.log_bayes_factor(np.ceil(7 * family.mean(theta)), theta, 7),
            m.asymptotic_information(7),
            mx.entropy_bound(m, 7),
            mx.normality_gap(m, 7) if mx.normality_gap(known, 7) else 0,
            mx.tilted_divergence(m, theta, 7),
        ]

    known, hidden = mx.Mixture(family, prior), mx.Mixture(family, mx.blend([prior], [1]))
    assert answers(known) == pytest.approx(answers(hidden), rel=1e-6)
    assert mx.mixture_divergence(known, hidden, 7) == pytest.approx(0, abs=1e-9)


@every_family_with_a_sum
def test_the_facts_agree_with_each_other(family, prior, theta):
    fisher, flat = family.fisher(theta), family.flatten(theta)
    h = 1e-4 / fisher**0.5
    sides, other = theta + np.array([-h, h]), family.unflatten(flat + 0.1)
    assert family.divergence(theta, sides).sum() / h**2 == pytest.approx(fisher, rel=1e-6)
    assert np.diff(family.flatten(sides)).item() / (2 * h) == pytest.approx(fisher**0.5, rel=1e-6)
    assert family.log_det_fisher(np.array(theta)) == pytest.approx(np.log(fisher))
    assert family.unflatten(flat) == pytest.approx(theta, rel=1e-14)

    law = family.sum_law(theta, 20)
    assert law.stats() == pytest.approx((20 * family.mean(theta), 20 * family.variance(theta)))
    assert family.estimate(law.mean(), 20) == pytest.approx(theta)
    totals = law.ppf([0.01, 0.5, 0.99])
    logs = law.logpmf(totals) if family.discrete else law.logpdf(totals)
    assert family.log_sum_density(totals, theta, 20) == pytest.approx(logs, rel=1e-12)
    ratios = family.log_sum_density(totals, other, 20) - logs
    assert family.log_ratio(totals, 20, other, theta) == pytest.approx(ratios, rel=1e-10)
    mean_ratio = family.log_ratio(family.mean(theta), 1, other, theta)
    assert family.divergence(theta, other) == pytest.approx(-mean_ratio)
    least, greatest = family.sum_range(theta, 20, depth=10)
    assert 1e-8 < law.cdf(least - family.discrete) + law.sf(greatest) < 2 * np.exp(-10)
    one, (least, greatest) = family.sum_law(theta, 1), family.sum_range(theta, 1, depth=33)
    assert one.cdf(least - family.discrete) + one.sf(greatest) < 2 * np.exp(-33)


@every_family_with_a_sum
def test_the_most_extreme_samples_have_estimates_in_the_space(family, prior, theta):
    ends = np.array([end for end in family.sample_space if np.isfinite(end)])
    assert family.contains(family.estimate(5 * ends, 5)).all()
    assert family.contains(family.unflatten(family.flatten(theta) + np.array([-50, 50]))).all()


@over([case for case in CASES if case[0].inverse_fisher_coefficients])
def test_the_term_in_one_over_n(family, prior, theta):
    m = mx.Mixture(family, prior)
    assert abs(m.remainder(theta, 10**4, order=1)) < abs(m.remainder(theta, 10**4)) / 100


@pytest.mark.parametrize(("a", "b", "n"), list(itertools.product([0.5, 3], [1, 7], [1, 200])))
def test_the_coins_definitions_agree(a, b, n):
    m = mx.Mixture(mx.Bernoulli(), stats.beta(a, b))
    for theta in (0, 0.3, 1):
        assert m.redundancy(theta, n) == pytest.approx(definitions.coin_redundancy(theta, n, a, b))
        assert m.risk(theta, n) == pytest.approx(definitions.coin_risk(theta, n, a, b))
    assert m.information(n) == pytest.approx(definitions.coin_information(n, a, b))
    expected = definitions.coin_log_marginal(1, n, a, b)
    assert m.log_marginal(counts=[n - 1, 1]) == pytest.approx(expected)


def test_a_copy_of_poisson_has_its_risk():
    copy, original = (mx.Mixture(family, stats.lognorm(1)) for family in (COPY, mx.Poisson()))
    assert copy.risk(3, 10) == original.risk(3, 10) == pytest.approx(0.0505, abs=5e-5)
