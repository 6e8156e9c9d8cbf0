"""Priors: conversion, conjugacy, and what a reader can ask of one."""

import math

import numpy as np
import pytest
from scipy import special, stats

import mixlib as mx
from mixlib.prior.convert import as_prior
from mixlib.symbolic import FormulaFamily

COIN, COUNTS, NORMAL, WAITS = mx.Bernoulli(), mx.Poisson(), mx.Normal(), mx.Exponential()


@pytest.mark.parametrize(
    "law",
    [
        stats.truncnorm(-500, 500, 0.5, 0.001),
        stats.triang(0.25),
        stats.beta(0.3, 0.3, 0.2, 0.6),
        stats.beta(0.1, 1.5),
        stats.beta(0.5, 0.5, -1, 1),
        stats.weibull_min(0.35, 2),
        stats.laplace(0.3),
        stats.lognorm(1),
        stats.dgamma(0.5, 1),
        stats.norm(1000, 0.001),
    ],
)
def test_the_internal_form_has_the_distributions_own_summaries(law):
    prior, levels = as_prior(law, NORMAL), np.array([0.1, 0.3, 0.8])
    assert prior.cdf(law.ppf(levels)) == pytest.approx(levels, abs=1e-9)
    assert prior.ppf(levels) == pytest.approx(law.ppf(levels), rel=1e-8)
    assert [prior.mean(), prior.var()] == pytest.approx(law.stats(), rel=1e-9)
    assert prior.entropy() == pytest.approx(law.entropy(), abs=1e-8)


def test_a_mean_that_is_singular_at_a_pole():
    got = as_prior(stats.beta(0.3, 0.2), COIN).expect(COIN.log_det_fisher)
    assert got == pytest.approx(special.digamma([0.5, 0.3, 0.2]) @ [2, -1, -1], rel=1e-9)


@pytest.mark.parametrize(
    ("law", "f"),
    [
        (stats.cauchy(), lambda t: t),
        (stats.t(2), np.square),
        (stats.uniform(), lambda t: 1 / t),
        (stats.uniform(), lambda t: 1 / (1 - t)),
        (stats.arcsine(), lambda t: t**-0.5),
        (stats.arcsine(), lambda t: (1 - t) ** -0.5),
    ],
)
def test_an_infinite_mean_is_never_a_finite_number(law, f):
    with pytest.raises(ValueError, match="infinite"):
        as_prior(law, NORMAL).expect(f)


def test_log_derivatives_of_a_blend_and_at_a_kink():
    prior = mx.blend([stats.beta(2, 1), stats.uniform()], [0.5, 0.5])  # density theta + 1/2
    assert prior.log_derivatives(0.3) == pytest.approx((1 / 0.8, -1 / 0.64), rel=1e-9)
    tent = as_prior(stats.triang(0.25), COIN)
    assert tent.log_derivatives(0.24) == pytest.approx((1 / 0.24, -1 / 0.24**2), rel=1e-7)
    for theta in (0.25, 1):
        with pytest.raises(ValueError, match="theta must"):
            tent.log_derivatives(theta)


@pytest.mark.parametrize(
    ("family", "support", "law"),
    [
        (NORMAL, (-1, 3), stats.uniform(-1, 4)),
        (WAITS, (0.1, 10), stats.loguniform(0.1, 10)),
        (COUNTS, (0, 9), stats.beta(0.5, 1, 0, 9)),
    ],
)
def test_jeffreys_prior(family, support, law):
    prior, points = mx.jeffreys(family, support), law.ppf([0.1, 0.6])
    assert prior.pdf(points) == pytest.approx(law.pdf(points), rel=1e-12)
    assert stats.kstest(prior.rvs(2000, 0), law.cdf).pvalue > 0.01


def test_jeffreys_prior_for_a_die():
    die = mx.Categorical(3)
    cells = np.array([[0.2, 0.3, 0.5], [0.1, 0.1, 0.8]])
    ratios = mx.jeffreys(die).pdf(cells.T) / np.sqrt(np.linalg.det(die.fisher(cells)))
    assert ratios == pytest.approx([1 / (2 * math.pi)] * 2)


def test_jeffreys_prior_from_a_fisher_information_that_is_fitted():
    family = FormulaFamily("exp(-(x - theta - theta**3)**2/2)/sqrt(2*pi)")
    theta = np.array([-2.5, 0, 0.3])  # the root of the information is 1 + 3 theta^2
    assert mx.jeffreys(family, (-3, 3)).pdf(theta) == pytest.approx((1 + 3 * theta**2) / 60, 1e-8)


def test_a_blend_answers_as_a_distribution_does():
    prior = mx.blend(
        [mx.DiscretePrior([0.5, 0.5, 0.9], [0.5, 0.5, 0]), stats.uniform()], [0.5, 0.5]
    )
    assert prior.atoms.tolist() == [0.5]
    assert prior.ppf([0, 0.1, 0.3, 0.7, 0.9]) == pytest.approx([0, 0.2, 0.5, 0.5, 0.8])
    assert prior.var() == pytest.approx(1 / 24)
    assert prior.interval(0.9) == pytest.approx((0.1, 0.9))
    assert np.mean(prior.rvs(4000, 0) == 0.5) == pytest.approx(0.5, abs=0.03)
    posterior = mx.Mixture(COIN, mx.blend([stats.uniform()], [1])).posterior([1, 1, 0])
    assert stats.kstest(posterior.rvs(300, 0), stats.beta(3, 2).cdf).pvalue > 0.01


def test_a_million_weights_divided_by_their_sum_are_fine():
    weights = np.random.default_rng(0).random(10**6)
    prior = mx.DiscretePrior(np.linspace(0, 1, 10**6), weights / weights.sum())
    got = mx.Mixture(COIN, prior).redundancy(0.3, 10**4)
    assert got == pytest.approx(mx.Mixture(COIN, stats.uniform()).redundancy(0.3, 10**4), abs=5e-3)


def test_truncating_a_countable_prior_stays_within_its_bound():
    short, long = (
        mx.DiscretePrior.countable(lambda k: 1 / (k + 1), lambda k: 1 / k / (k + 1), terms)
        for terms in (20, 50_000)
    )
    theta, n = np.array([[1 / 2], [1 / 21]]), [1, 100, 10**4]
    moved = abs(
        mx.Mixture(COIN, short).redundancy(theta, n) - mx.Mixture(COIN, long).redundancy(theta, n)
    )
    bound = short.truncation_error(theta) + long.truncation_error(theta)
    assert (moved <= bound).all()
    assert (moved.max(axis=1) > bound[:, 0] / 10).all()
    assert short.truncation_error(0.4) == math.inf


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: as_prior(stats.norm(), COIN), "prior"),
        (lambda: as_prior(stats.uniform(0, 1 + 1e-9), COIN), "prior"),
        (lambda: mx.DiscretePrior([1, 2], [0.5, 0.500001]), "weights"),
        (lambda: as_prior(stats.beta, COIN), "prior"),
        (lambda: as_prior(stats.norm, NORMAL), "prior"),
        (lambda: as_prior(stats.Normal, NORMAL), "prior"),
        (lambda: as_prior(0.5, COIN), "prior"),
        (lambda: as_prior(stats.beta(-1, 1), COIN), "prior"),
        (lambda: mx.Mixture(COIN, stats.beta(math.inf, 1)), "prior's parameters"),
        (lambda: as_prior(stats.beta([1, 2], 1), COIN), "prior"),
        (lambda: as_prior(stats.dirichlet([1, 1]), COIN), "prior"),
        (lambda: mx.Mixture(mx.Categorical(3), stats.dirichlet([1, 1])), "prior"),
        (lambda: mx.Mixture(mx.Categorical(2), stats.beta(1, 1)), "prior"),
        (lambda: as_prior(stats.poisson(3), COUNTS), "prior"),
        (lambda: as_prior(mx.DiscretePrior([0, 1]), WAITS), "atoms"),
        (lambda: as_prior(stats.uniform(), mx.Bernoulli), "family"),
        (lambda: mx.DiscretePrior([]), "atoms"),
        (lambda: mx.DiscretePrior([math.nan]), "atoms"),
        (lambda: mx.DiscretePrior([1, 2], [0.5, 0.6]), "weights"),
        (lambda: mx.DiscretePrior([1, 2], [1.5, -0.5]), "weights"),
        (lambda: mx.DiscretePrior([1, 2], [1]), "weights"),
        (lambda: mx.DiscretePrior.countable(np.sqrt, np.sqrt, 3), "weight"),
        (lambda: mx.blend([stats.uniform()], [0.5, 0.5]), "weights"),
        (lambda: mx.blend(stats.uniform(), [1]), "priors"),
        (lambda: mx.jeffreys(COUNTS), "support"),
        (lambda: mx.jeffreys(WAITS, (0, 1)), "support"),
        (lambda: mx.jeffreys(COIN, (0.5, 2)), "support"),
        (lambda: mx.jeffreys(COIN, (0.8, 0.2)), "support"),
        (lambda: mx.jeffreys(COIN, (0.2, math.nan)), "support"),
        (lambda: mx.jeffreys(COIN, (0.2, 0.8)).ppf(2), "q"),
    ],
)
def test_bad_input_is_refused_by_name(call, name):
    with pytest.raises(ValueError, match=f"{name} must"):
        call()


@pytest.mark.parametrize("law", [stats.norm(-1, 0.5), stats.uniform(-1, 3), stats.dgamma(0.5)])
def test_cdf_keeps_its_digits_just_below_zero(law):
    points = np.append(-(10.0 ** np.arange(-300, 1)), 0)
    assert mx.blend([law], [1]).cdf(points) == pytest.approx(law.cdf(points), rel=0, abs=1e-12)


@pytest.mark.parametrize("atoms", [[0.5], [-3, 0, 1e-200, 1, 2.5, 7]])
def test_a_quantile_is_the_first_float_to_reach_its_level(atoms):
    spikes = mx.DiscretePrior(atoms)
    mixed = mx.blend([spikes, stats.uniform(), stats.uniform(2)], [0.5, 0.25, 0.25])
    for prior in (spikes, mixed):
        tops = prior.cdf(atoms)
        assert prior.ppf(tops - prior.pmf(atoms) / 2).tolist() == atoms
        levels = np.linspace(0.01, 0.99, 99)
        points = prior.ppf(levels)
        assert (prior.cdf(points) >= levels - 2e-15).all()
        assert (prior.cdf(np.nextafter(points, -np.inf)) < levels).all()


def test_a_quantile_stops_before_a_gap_whatever_the_rounding():
    humps = [stats.beta(2, 2, 0, 0.3), stats.beta(2, 2, 0.7, 0.3)]
    for share in np.arange(1, 20) / 20:
        assert mx.blend(humps, [share, 1 - share]).ppf(share) == pytest.approx(0.3, abs=1e-7)
    many = mx.DiscretePrior(np.arange(1, 10**5 + 1))
    assert many.ppf(np.arange(1, 100) / 100).tolist() == list(range(1000, 10**5, 1000))


@pytest.mark.parametrize(("far", "near"), [(1e-8, 0), (1e-13, 0), (1e-9, 0.999e-9)])
def test_a_jump_beside_a_pole_is_refused(far, near):
    prior = as_prior(stats.beta(0.1, 0.1), COIN)
    with pytest.raises(ValueError, match="beside a pole"):
        prior.expect(lambda theta: (1 - far < theta) & (theta <= 1 - near))


def test_an_entropy_that_a_pole_blurs_is_refused():
    with pytest.raises(ValueError, match="beside a pole"):
        as_prior(stats.beta(0.02, 0.02, 0.2, 0.6), COIN).entropy()


def test_an_entropy_allows_for_a_rounded_constant():
    class Rounded(stats.rv_continuous):
        def _logpdf(self, x):
            return stats.norm.logpdf(x) + 5e-9

    assert as_prior(Rounded()(), NORMAL).entropy() == pytest.approx(stats.norm.entropy(), 1e-12)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e7, 1e12])
def test_the_log_derivatives_hold_in_any_units(unit):
    z = np.array([0, 0.6])
    slope, bend = as_prior(stats.cauchy(0, unit), NORMAL).log_derivatives(z * unit)
    assert slope * unit == pytest.approx(-2 * z / (1 + z**2), abs=1e-9)
    assert bend * unit**2 == pytest.approx(2 * (z**2 - 1) / (1 + z**2) ** 2, abs=1e-9)


def test_the_log_derivatives_hold_far_out_in_a_tail():
    slope, bend = as_prior(stats.norm(), NORMAL).log_derivatives(1e4)
    assert (slope, bend) == pytest.approx((-1e4, -1), rel=1e-8)


def test_only_a_smooth_point_has_log_derivatives():
    assert as_prior(stats.norm(1e6), NORMAL).log_derivatives(1e6 + 1) == pytest.approx((-1, -1))
    with pytest.raises(ValueError, match="smooth"):
        as_prior(stats.gennorm(2.5), NORMAL).log_derivatives(0)


def test_quantiles_and_means_within_a_steep_pole():
    law = stats.beta(10.1, 0.1)
    assert 1 - as_prior(law, COIN).ppf(0.8) == pytest.approx(1 - law.ppf(0.8), rel=1e-6, abs=0)
    moment = np.prod(np.arange(1, 101) / (np.arange(1, 101) + 1e-4))
    assert as_prior(stats.beta(1, 1e-4), COIN).expect(lambda t: t**100) == pytest.approx(
        moment, 1e-9
    )
    vague = stats.gamma(1e-3, scale=1e3)
    assert as_prior(vague, NORMAL).entropy() == pytest.approx(vague.entropy(), rel=1e-9)
