"""A family that the library has never met gets right integrals, tests and capacities."""

import numpy as np
import pytest
from measurements import GammaScale, InverseGaussian
from other_parameters import Failures, LogOdds
from scipy import integrate, special, stats

import mixlib as mx

FAILURES, PRIOR = Failures(), stats.beta(6, 4)
M, TOTALS = mx.Mixture(FAILURES, PRIOR), np.arange(4000)


def laws(theta, n):
    return stats.nbinom.pmf(TOTALS, 3 * n, theta), stats.betanbinom.pmf(TOTALS, 3 * n, 6, 4)


def redundancy(theta, n):
    return special.rel_entr(*laws(theta, n)).sum()


@pytest.mark.parametrize("theta", [0.2, 0.6, 0.99])
def test_redundancy_and_risk(theta):
    n = [1, 7, 200]
    before, after = (np.array([redundancy(theta, k + step) for k in n]) for step in (0, 1))
    assert M.redundancy(theta, n) == pytest.approx(before, 1e-9)
    assert M.risk(theta, n) == pytest.approx(after - before, 1e-7)
    assert M.risk(theta, 10**10) == pytest.approx(0.5e-10, rel=1e-6, abs=0)


def test_information_and_the_predictive():
    average = mx.blend([PRIOR], [1]).mean_of(lambda t: M.redundancy(t.clip(1e-4), 4), "it")
    assert M.information(4) == pytest.approx(average, 1e-8)
    expected = stats.betanbinom.pmf([0, 5, 90], 3, 6 + 6, 4 + 9)
    assert M.predictive([2, 7]).pmf([0, 5, 90]) == pytest.approx(expected, rel=1e-9, abs=0)


def test_the_bayes_test():
    null, alternative = (law[:600] for law in laws(0.4, 10))
    order = np.argsort(-alternative / null)
    accepts = np.empty(600)
    accepts[order] = np.clip((null[order].cumsum() - 0.05) / null[order], 0, 1)
    test = mx.BayesTest(M, 0.4, 10)
    assert test.type_two_error == pytest.approx(accepts @ alternative, 1e-8)
    assert test.power(0.3) == pytest.approx(1 - accepts @ laws(0.3, 10)[0][:600], 1e-8)


@pytest.mark.parametrize(
    ("family", "n", "support"),
    [(FAILURES, 10, (0.2, 0.9)), (mx.Exponential(), 1, (1, 300)), (mx.Exponential(), 40, (1, 3))],
    ids=str,
)
def test_a_capacity_is_bracketed_by_its_priors_information_and_redundancy(family, n, support):
    found = mx.capacity(family, n, support)
    m = mx.Mixture(family, found.prior)
    assert m.information(n) == pytest.approx(found.lower, abs=1e-10)
    assert m.redundancy(np.geomspace(*support, 150), n).max() <= found.upper + 1e-10


def test_a_binomial_is_a_coin_tossed_more_often():
    family, prior = mx.Binomial(7), stats.triang(0.3)
    m, coin = mx.Mixture(family, prior), mx.Mixture(mx.Bernoulli(), prior)
    assert mx.capacity(family, 3).lower == pytest.approx(mx.capacity(coin.family, 21).lower, 1e-9)
    ours, theirs = mx.BayesTest(m, 0.4, 30), mx.BayesTest(coin, 0.4, 210)
    assert ours.type_two_error == pytest.approx(theirs.type_two_error, 1e-9)
    steps = coin.risk(0.4, 7 * 10**6 + np.arange(7)).sum()
    assert m.risk(0.4, 10**6) == pytest.approx(steps, rel=1e-8, abs=0)


@pytest.mark.parametrize("closed", [False, (False, True)])
def test_the_information_is_resolved_at_an_end_whether_or_not_it_belongs(closed):
    family = Failures()
    family.closed = closed
    counts = np.arange(2 * 10**6)  # the terms fall as log(count)/count^2, so the rest is integrated

    def terms(s):
        log_m = special.betaln(4, 1 + s)
        logs = 3 * special.digamma(4) + s * special.digamma(1 + s)
        logs -= (3 + s) * special.digamma(5 + s)
        return 3 / ((s + 3) * (s + 4)) * (logs - log_m)

    end = counts[-1] + 0.5  # out there a posterior is Gamma(4), shrunk by the count
    tail = 3 / end * (np.log(end) + 1 - stats.gamma(4).entropy())
    expected = terms(counts).sum() + tail
    assert mx.Mixture(family, stats.uniform()).information(1) == pytest.approx(expected, 2e-9)


def test_a_space_may_hold_one_of_its_ends():
    assert M.redundancy(1, 2) == pytest.approx(special.betaln(6, 4) - special.betaln(12, 4))
    with pytest.raises(ValueError, match=r"theta must be in \(0, 1\] for Failures"):
        M.redundancy(0, 2)


@pytest.mark.parametrize("data", [[0, 0, 0], [1, 0, 1], [1, 1]])
def test_log_odds_give_the_coins_answers_even_where_the_estimate_is_infinite(data):
    odds = mx.Mixture(LogOdds(), stats.logistic())
    coin = mx.Mixture(mx.Bernoulli(), stats.uniform())
    n = len(data)
    assert odds.log_marginal(data) == pytest.approx(coin.log_marginal(data), 1e-9)
    assert odds.predictive(data).pmf(1) == pytest.approx(coin.predictive(data).pmf(1), 1e-9)
    assert odds.redundancy(-4, n) == pytest.approx(coin.redundancy(special.expit(-4), n), 1e-9)
    assert odds.information(n) == pytest.approx(coin.information(n), 1e-9)


def mean_over_one(law, f):
    """Integrate over the log of a measurement, which may span hundreds of decades."""

    def terms(u):
        return np.exp(u + law.logpdf(np.exp(u))) * f(np.exp(u))

    return integrate.quad(terms, -400, 20, points=[-100, -30, -10, -3, 0, 3, 7], epsabs=1e-13)[0]


def cost_of_one(family, theta, prior):
    truth, laws = family.sum_law(theta, 1), family.sum_law(prior.atoms, 1)
    return mean_over_one(
        truth, lambda x: truth.logpdf(x) - special.logsumexp(laws.logpdf(x) + prior.log_weights)
    )


def test_a_tail_that_is_hundreds_of_standard_errors_long_is_followed_or_refused():
    prior = mx.DiscretePrior([0.5, 1.5, 4], [0.2, 0.5, 0.3])
    expected = cost_of_one(GammaScale(0.1), 1.3, prior)
    assert mx.Mixture(GammaScale(0.1), prior).redundancy(1.3, 1) == pytest.approx(expected, 1e-9)
    with pytest.raises(ValueError, match="over the sums that floats can hold, must be 1"):
        mx.Mixture(GammaScale(0.01), prior).redundancy(1.3, 1)


def test_the_capacity_resolves_a_long_tail():
    family = InverseGaussian(0.2)
    found = mx.capacity(family, 1, (0.5, 4))
    costs = [cost_of_one(family, theta, found.prior) for theta in found.prior.atoms]
    assert found.lower == pytest.approx(found.prior.weights @ costs, abs=1e-9)


def test_a_log_ratio_may_overflow_at_an_end():
    m = mx.Mixture(InverseGaussian(2), stats.uniform(0, 5))
    assert m.redundancy(1.3, 1e8) == pytest.approx(m.asymptotic_redundancy(1.3, 1e8), abs=1e-7)
    average = integrate.quad(lambda theta: m.redundancy(theta, 1) / 5, 0, 5, epsabs=1e-7)[0]
    assert m.information(1) == pytest.approx(average, abs=1e-7)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("log_ratio", lambda logs: np.where(logs < -50, np.nan, logs), "must have a log_ratio at"),
        ("log_sum_density", lambda logs: logs + 1e-6, "log_sum_density, .* must be 1"),
    ],
)
def test_a_slip_in_a_family_is_refused(monkeypatch, name, spoil, message):
    right = getattr(Failures, name)
    monkeypatch.setattr(Failures, name, lambda *given: spoil(right(*given)))
    with pytest.raises(ValueError, match=message):
        M.redundancy(0.4, 100)
