"""The test for a continuous sum: share the level between the tails, so that both ends tie."""

import numpy as np
from scipy import optimize, special

from mixlib.bayes_test.region import NEGLIGIBLE, Problem, Region
from mixlib.family import require_resolved
from mixlib.numerics import Floats
from mixlib.numerics.integrate import Intervals, integrate

ODDS_TOLERANCE = 1e-13  # on the log odds in which the two tails share the level
LEAST_RISE = 1e-7  # of the scores across the null's likely sums: rounding blurs any less


class ContinuousRegion(Region):
    """The region outside two `ends`. The level fixes them even where scores are too flat to."""

    def __init__(self, problem: Problem, n: float) -> None:
        super().__init__(problem, n)
        require_resolved(self.family, problem.theta0, n, "theta0")
        null = self.family.sum_law(problem.theta0, n)
        rise = np.ptp(self.score(np.linspace(*self.family.sum_range(problem.theta0, n), 5)))
        if rise < LEAST_RISE:
            raise ValueError("m must differ from theta0 by enough for floats to rank the samples")

        def ends(log_odds: float) -> Floats:  # of the lower tail against the upper
            lower, upper = problem.level * special.expit([log_odds, -log_odds])
            return np.array([null.ppf(lower), null.isf(upper)])

        def imbalance(log_odds: float) -> float:
            return np.diff(self.score(ends(log_odds))).item()

        if imbalance(-NEGLIGIBLE) >= 0:  # the test is one-sided, or as good as
            log_odds = -NEGLIGIBLE
        elif imbalance(NEGLIGIBLE) <= 0:
            log_odds = NEGLIGIBLE
        else:
            log_odds = optimize.brentq(imbalance, -NEGLIGIBLE, NEGLIGIBLE, xtol=ODDS_TOLERANCE)
        self.ends = ends(log_odds)
        self.cut = float(self.score(self.ends).max())
        # An end that is too far out for the level to fix is left to the scores.
        self.fixed = np.array([log_odds > -NEGLIGIBLE, log_odds < NEGLIGIBLE])

    def best(self) -> float:
        grid = self.ends
        for _ in range(6):  # each round closes in 32 times
            grid = np.linspace(grid[0], grid[-1], 65)
            least = int(self.score(grid).argmin())
            total, grid = grid[least], grid[max(least - 1, 0) : least + 2]
        return total

    def rejection_chance(self, total: float) -> float:
        beyond = np.array([total < self.ends[0], total > self.ends[1]])
        return float((beyond & self.fixed).any() or (beyond.any() and self.score(total) > self.cut))

    def log_error(self) -> float:
        def log_marginal(totals: Floats, _: object) -> Floats:
            null = self.family.log_sum_density(totals, self.problem.theta0, self.n)
            return null + self.score(totals)

        accepted = Intervals.between(self.ends)
        return integrate(log_marginal, accepted, "the type II error", log=True).total.item()

    def power(self, thetas: Floats) -> Floats:
        if self.fixed.all():
            return self.outside(self.ends, thetas)
        scored = self.accepted(np.array([self.cut]), thetas)[:, 0]
        return self.outside(np.where(self.fixed, self.ends, scored), thetas)

    def p_value(self, total: float) -> float:
        theta0, below = self.problem.theta0, np.nextafter(self.score(total), -np.inf)
        ends = self.accepted(below.reshape(1), theta0)[:, 0]
        if ends[0] < np.inf:
            ends[int(total > self.best())] = total
        return float(self.outside(ends, theta0))
