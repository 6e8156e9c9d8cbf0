"""Small masses: far tails, narrow spikes, and what a truncation leaves out."""

import math

import numpy as np
import pytest
from scipy import special, stats

import mixlib as mx

COIN, COUNTS, NORMAL, WAITS = mx.Bernoulli(), mx.Poisson(), mx.Normal(), mx.Exponential()


def relatively(expected, tolerance=1e-9):
    return pytest.approx(expected, rel=tolerance, abs=0)


def test_a_posterior_far_into_its_upper_tail():
    posterior = mx.Mixture(COIN, stats.truncnorm(-2, 2, 0.5, 0.25)).posterior(counts=[90, 10])
    assert posterior.sf(0.5) == relatively(2.87289528651e-17)


@pytest.mark.parametrize(
    ("family", "prior", "data"),
    [
        (COIN, stats.beta(2, 3), [1] * 10 + [0] * 90),
        (COIN, stats.beta(0.5, 0.5), [1] * 400 + [0] * 300),
        (COUNTS, stats.gamma(0.5), [0, 3, 9]),
        (NORMAL, stats.norm(), [-4.0, 1.0]),
        (WAITS, stats.gamma(3), [0.2, 1.5] * 20),
    ],
)
def test_both_tails_of_a_posterior_keep_their_digits(family, prior, data):
    exact = mx.Mixture(family, prior).posterior(data)
    ours = mx.Mixture(family, mx.blend([prior], [1])).posterior(data)
    levels = np.array([1e-3, 1e-17, 1e-60, 1e-200])
    high, low = exact.isf(levels), exact.ppf(levels[:3])
    assert ours.sf(high) == relatively(exact.sf(high))
    assert ours.cdf(low) == relatively(exact.cdf(low))


def test_the_tails_of_atoms_poles_and_blends():
    assert mx.DiscretePrior([0, 1, 2], [1, 1e-30, 1e-200]).sf([0, 1, 2]) == relatively(
        [1e-30, 1e-200, 0]
    )
    law, points = stats.beta(2, 1.5), 1 - np.array([1e-3, 1e-9, 1e-15])
    assert mx.blend([law], [1]).sf(points) == relatively(law.sf(points))
    both = mx.blend([mx.DiscretePrior([0]), stats.cauchy()], [0.5, 0.5])
    assert both.sf([-math.inf, 1e40, math.inf]) == relatively([1, 0.5e-40 / math.pi, 0])


def spiked(slab, mass, centre, width):
    spike = stats.norm(centre, width)

    class Spiked(stats.rv_continuous):
        def _pdf(self, x):
            return (1 - mass) * slab.pdf(x) + mass * spike.pdf(x)

        def _cdf(self, x):
            return (1 - mass) * slab.cdf(x) + mass * spike.cdf(x)

    low, high = slab.support()
    return Spiked(a=low, b=high), mx.blend([slab, spike], [1 - mass, mass])


@pytest.mark.parametrize(
    ("slab", "mass", "centre", "width"),
    [
        (stats.uniform(), 5e-9, 0.3141, 1e-8),
        (stats.uniform(), 1e-11, 0.777, 1e-9),
        (stats.uniform(), 0.5, 0.123, 1e-9),
        (stats.uniform(), 1e-3, 0.9, 1e-7),
        (stats.norm(), 1e-9, 2.5, 1e-7),
        (stats.norm(), 1e-12, -17.3, 1e-5),
        (stats.norm(), 1e-6, 4321.0, 1e-3),
        (stats.cauchy(), 1e-9, 55.5, 1e-6),
        (stats.expon(), 3e-10, 1e-5, 1e-13),
        (stats.beta(0.5, 0.5), 2e-9, 0.6, 1e-8),
    ],
)
def test_a_spike_that_the_cdf_shows_is_found(slab, mass, centre, width):
    whole, parts = spiked(slab, mass, centre, width)
    family = mx.Normal(3e5 * max(width, 1e-8 * abs(centre)))
    expected = mx.Mixture(family, parts).redundancy(centre, 10**10)
    assert mx.Mixture(family, whole).redundancy(centre, 10**10) == relatively(expected, 1e-8)


@pytest.mark.parametrize("mass", [1e-10, 1e-7, 0.1])
def test_a_spike_too_narrow_for_floats_is_refused(mass):
    whole, _ = spiked(stats.uniform(), mass, 0.3141, 1e-30)
    with pytest.raises(ValueError, match="prior must"):
        mx.Mixture(COIN, whole).redundancy(0.3141, 10)


def test_a_narrow_light_bin_of_a_histogram_is_found():
    edges, masses = [0, 0.4, 0.4 + 1e-9, 1], np.array([0.4, 3e-9, 0.6])
    prior = mx.blend([stats.rv_histogram((masses, edges), density=False)], [1])
    assert prior.cdf(edges[2]) - prior.cdf(edges[1]) == relatively(3e-9, 1e-5)


@pytest.mark.parametrize(("centre", "radius"), [(0.3, 1e-7), (-2.2, 1e-4), (7, 1e-5)])
def test_the_mean_of_a_narrow_indicator(centre, radius):
    found = mx.blend([stats.norm()], [1]).expect(lambda t: abs(t - centre) < radius)
    assert found == relatively(2 * radius * stats.norm.pdf(centre), 1e-7)


def countable(terms):
    return mx.DiscretePrior.countable(lambda k: 1 / (k + 1), lambda k: 0.5**k, terms)


@pytest.mark.parametrize(
    "teach",
    [
        lambda prior: mx.Mixture(COIN, prior).posterior(counts=[1000, 0]),
        lambda prior: mx.Mixture(COIN, prior).posterior(counts=[300, 10]),
        lambda prior: mx.Mixture(COIN, prior).posterior(counts=[5, 5]),
        lambda prior: mx.Mixture(COIN, prior).posterior([]),
        lambda prior: mx.Mixture(COUNTS, prior).posterior([0] * 200),
        lambda prior: mx.Mixture(WAITS, prior).posterior([40.0] * 9),
        lambda prior: mx.Mixture(NORMAL, prior).posterior([-3.0] * 50),
        lambda prior: mx.Mixture(COIN, mx.Mixture(COIN, prior).posterior([0] * 99)).posterior([0]),
        lambda prior: mx.blend([prior, mx.DiscretePrior([0.9])], [0.5, 0.5]),
        lambda prior: mx.Mixture(COIN, mx.blend([prior], [1])).posterior(counts=[500, 0]),
    ],
)
def test_truncation_is_still_bounded_after_learning_or_blending(teach):
    short, long = teach(countable(8)), teach(countable(45))
    theta, n = np.array([[1 / 2], [1 / 9]]), [1, 100, 10**4]
    costs = [mx.Mixture(COIN, prior).redundancy(theta, n) for prior in (short, long)]
    assert abs(costs[0] - costs[1]).max() > 0
    assert (abs(costs[0] - costs[1]) <= short.truncation_error(theta)).all()
    assert special.logsumexp(long.log_weights[long.atoms < 1 / 9]) <= math.log(short.tail) + 1e-12


def test_a_prior_that_was_never_truncated_has_no_error():
    posterior = mx.Mixture(COIN, mx.DiscretePrior([0.2, 0.7])).posterior([1, 0])
    assert posterior.truncation_error([0.2, 0.5]).tolist() == [0, 0]


@pytest.mark.parametrize("prior", [stats.beta(0.3, 0.3), stats.beta(2, 3)])
def test_a_posterior_is_drawn_by_inverting_its_cdf(prior):
    posterior = mx.Mixture(COIN, mx.blend([prior], [1])).posterior([0, 0])
    levels, exact = np.array([1e-9, 0.2, 0.999]), mx.Mixture(COIN, prior).posterior([0, 0])
    assert posterior.pieces[0][1].ppf(levels) == relatively(exact.ppf(levels))
    assert posterior.rvs(0).shape == (0,)


def against_the_edge(n, prior=None):
    """Data far below the prior's range leave an exponential law at 5, with the rate 100 n."""
    return mx.Mixture(NORMAL, prior or stats.uniform(5, 1)).posterior([-95], counts=[n])


@pytest.mark.parametrize("n", np.geomspace(1e5, 9e6, 12).round())
def test_a_narrow_posterior_keeps_its_moments(n):
    posterior, rate = against_the_edge(n), 100 * n
    assert posterior.mean() == pytest.approx(5 + 1 / rate, abs=5e-15)
    assert posterior.var() == relatively(rate**-2, 1e-6)


@pytest.mark.parametrize("n", [1e8, 1e10, 1e12])
def test_a_posterior_too_narrow_for_floats_is_refused_unless_it_has_no_weight(n):
    with pytest.raises(ValueError, match="posterior wider than"):
        against_the_edge(n)
    both = mx.blend([stats.uniform(5, 1), stats.uniform(-100, 10)], [0.5, 0.5])
    assert against_the_edge(n, both).cdf(-95) == relatively(0.5, 1e-7)
