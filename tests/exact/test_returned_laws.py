"""Posteriors and forecasts keep their digits after vast samples, and far out."""

import pickle

import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

import mixlib as mx
from mixlib.numerics import laws

COIN, COUNTS, NORMAL, WAITS = mx.Bernoulli(), mx.Poisson(), mx.Normal(), mx.Exponential()


def relatively(expected, tolerance=1e-9):
    return pytest.approx(float(expected), rel=tolerance, abs=0)


@mp.workdps(50)
@pytest.mark.parametrize("counts", [[3, 0], [5e6, 3000], [6e14, 4e14]])
def test_a_beta_posterior(counts):
    law = mx.Mixture(COIN, stats.beta(0.5, 0.5)).posterior(counts=counts)
    (a, b), x = map(mp.mpf, law.args), mp.mpf(law.mean())
    log_beta = mp.log(mp.beta(a, b))
    spread = (a + b - 2) * mp.digamma(a + b) - (a - 1) * mp.digamma(a) - (b - 1) * mp.digamma(b)
    assert law.entropy() == relatively(log_beta + spread)
    log_density = (a - 1) * mp.log(x) + (b - 1) * mp.log(1 - x) - log_beta
    assert law.logpdf(law.mean()) == relatively(log_density)


@mp.workdps(50)
@pytest.mark.parametrize("n", [10**7, 10**12])
def test_a_gamma_posterior(n):
    law, a = mx.Mixture(COUNTS, stats.gamma(1)).posterior(counts={1: n}), mp.mpf(n + 1)

    def density(t):
        return mp.exp(a * mp.log(a) + (a - 1) * mp.log(t) - a * t - mp.loggamma(a))

    points = 1 - np.arange(15, 4, -1) / n**0.5
    assert law.cdf(points[-1]) == relatively(mp.quad(density, points), 1e-8)
    assert law.pdf(1) == relatively(density(1))


@pytest.mark.parametrize(("family", "prior"), [(COIN, stats.uniform()), (WAITS, stats.expon())])
def test_a_posterior_is_still_conjugate_after_pickling(family, prior):
    m = mx.Mixture(family, prior)
    later = mx.Mixture(family, pickle.loads(pickle.dumps(m.posterior([1, 1]))))
    assert later.posterior([1]).stats() == pytest.approx(m.posterior([1, 1, 1]).stats())


def test_a_forecast_of_waits():
    law = mx.Mixture(WAITS, stats.gamma(2)).predictive(counts={1: 10**12})
    assert law.mean() == relatively(1, 1e-14)


@pytest.mark.parametrize("rate", [1e-3, 10])
def test_a_forecast_of_large_counts(rate):
    shape = 10**4 * rate
    law = mx.Mixture(COUNTS, stats.gamma(shape, scale=1 / rate)).predictive([])
    exact, counts = stats.nbinom(shape, rate / (1 + rate)), np.arange(10**5)
    assert law.stats("mvsk") == pytest.approx(exact.stats("mvsk"), rel=1e-9)
    assert law.expect(lambda count: count) == relatively(10**4)
    assert law.entropy() == relatively(special.entr(exact.pmf(counts)).sum())
    assert [law.cdf(9000), law.sf(11000)] == pytest.approx([exact.cdf(9000), exact.sf(11000)], 1e-9)


def test_a_forecast_of_many_trials():
    assert mx.Mixture(mx.Binomial(10**4), stats.uniform()).predictive([]).entropy() == relatively(
        np.log(10**4 + 1)
    )
    law = mx.Mixture(mx.Binomial(100), stats.uniform()).predictive(counts={30: 10})
    assert law.sf(80) == relatively(stats.betabinom.pmf(range(81, 101), 100, 301, 701).sum())


@pytest.mark.parametrize("disguise", [lambda prior: prior, lambda prior: mx.blend([prior], [1])])
def test_a_forecasts_far_tail(disguise):
    waits = mx.Mixture(WAITS, disguise(stats.gamma(2))).predictive([1])
    assert waits.sf(1e6) == relatively((1 + 5e5) ** -3)
    counts = mx.Mixture(COUNTS, disguise(stats.gamma(2, scale=1e12))).predictive([])
    assert counts.cdf(0) == relatively((1 + 1e12) ** -2)


@pytest.mark.parametrize("far", [1e9, 1e14, 1e30])
def test_a_far_forecast_is_refused_only_at_an_atom_or_an_edge_of_a_density(far):
    def forecast(prior):
        return mx.Mixture(NORMAL, prior).predictive([])

    slab, spike = stats.uniform(far, far), mx.DiscretePrior([1.5 * far])
    for prior, x in (slab, far), (slab, 2 * far), (mx.blend([slab, spike], [0.5, 0.5]), 1.5 * far):
        with pytest.raises(ValueError, match="each atom, end and peak"):
            forecast(prior).pdf(x)
    inside = far * np.array([1 + 1e-7, 1.5, 2 - 1e-7])
    assert forecast(slab).pdf(inside) == pytest.approx(1 / far, rel=1e-9, abs=0)
    assert forecast(spike).pdf(1.5 * far) == relatively(stats.norm.pdf(0))
    assert forecast(stats.uniform()).logpdf(far) == relatively(-((far - 1) ** 2) / 2)


@pytest.mark.parametrize("scale", [1, 1e6])
def test_a_forecast_keeps_an_exponential_tail_however_far(scale):
    far = 10.0 ** np.array([9, 14, 19, 25, 40])
    law = mx.Mixture(NORMAL, stats.logistic(0, scale)).predictive([])
    expected = -far / scale - np.log(scale) + 0.5 / scale**2
    assert law.logpdf(far) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("x", [1e9, 1e12, 1e14])
def test_a_far_forecast_finds_a_posterior_just_beside_its_likelihood(x):
    peak = (np.sqrt(x + 9 / 16) - 0.75) ** 2  # of -t^1.5 - (x - t)^2 / 2
    prior = stats.gennorm(1.5)
    expected = prior.logpdf(peak) - (x - peak) ** 2 / 2
    assert mx.Mixture(NORMAL, prior).predictive([]).logpdf(x) == relatively(expected, 1e-11)


def test_tails_add_up_between_whole_numbers():
    law = mx.Mixture(mx.Binomial(10), stats.beta(2, 3)).predictive([1, 4])
    assert law.cdf(2.5) + law.sf(2.5) == relatively(1)


def test_a_mean_over_counts_neither_stops_early_nor_runs_on():
    wide = mx.Mixture(COUNTS, stats.gamma(2, scale=1e4)).predictive([])
    assert wide.expect(lambda count: count > 5e4) == relatively(wide.sf(5e4))
    law = mx.Mixture(COUNTS, stats.gamma(2)).predictive([1, 4])
    assert law.expect(lambda count: 1.1**count) == relatively((3 / (4 - 1.1)) ** 7)
    assert COUNTS.sum_law(2.0, 3).entropy() == relatively(stats.poisson(6).entropy())
    with pytest.raises(ValueError, match="likely counts"):
        mx.Mixture(COUNTS, stats.gamma(2, scale=1e12)).predictive([]).entropy()


@pytest.mark.parametrize("name", ["beta", "gamma", "invgamma", "laplace", "lomax"])
@pytest.mark.parametrize("shape", [1e-3, 1, 7])
def test_a_mended_law_is_scipys_at_modest_parameters(name, shape):
    own, theirs = (getattr(module, name) for module in (laws, stats))
    shapes, levels = [shape, 2][: theirs.numargs], [0, 0.3, 0.9, 1]
    x = [-1, 0, 1e-300, 0.3, 1, 2.5, 80]
    for method, at in dict(pdf=x, cdf=x, sf=x, ppf=levels, isf=levels).items():
        with np.errstate(all="ignore"):
            found, expected = (getattr(law, method)(at, *shapes) for law in (own, theirs))
        assert found == pytest.approx(expected, rel=1e-9, abs=0), method


def test_inverses_after_a_vast_sample():
    rate = mx.Mixture(COUNTS, stats.gamma(1)).posterior(counts={1: 10**12})
    assert rate.cdf(rate.isf(1 - 2.0**-30)) == relatively(2.0**-30, 1e-8)
    variance = mx.NormalInverseGamma(0, 1, 1e12 + 1, 1e12 + 1).variance()
    assert variance.sf(1 / rate.ppf(1e-7)) == relatively(1e-7, 1e-8)
    wait = mx.Mixture(WAITS, stats.gamma(1)).predictive(counts={1: 10**12})
    assert wait.isf(0.5) == relatively(np.log(2))
