"""The first two derivatives of a log density, from the widest polynomial fit that holds."""

import numpy as np
from numpy.polynomial import chebyshev

from mixlib.numerics import Floats, Function
from mixlib.numerics.peaks import reach

NODES = 21
# A fit holds if its last coefficients are below these shares of the log's size, and of its range.
ROUNDING, TOLERANCE = 1e-14, 1e-11
TAIL_CHANGE = 0.01  # the first fit spans a change in the log of 1, or of this share of it if more
# A fit may shrink to these shares of the first and of the point: a narrower one is mostly rounding.
WIDTH_SHARE, POINT_SHARE = 1e-5, 1e-10
# A mild kink can pass for smooth in a fit this narrow, so that must agree with the next.
NARROW, AGREEMENT = 0.01, 1e-5


def log_derivatives(logpdf: Function, point: float, room: float) -> Floats:
    """Return them at a point with this much room on either side, or raise at a kink."""
    change = max(1, TAIL_CHANGE * abs(logpdf(np.array(point)).item()))
    width = first = min(reach(lambda x: logpdf(x[0]), np.array([point]), change).min(), room / 2)
    units, wider = np.array([first, first**2]), np.full(2, np.nan)
    while width > max(WIDTH_SHARE * first, POINT_SHARE * abs(point)):
        if (found := _fit(logpdf, point, width)) is not None:
            if width > NARROW * first:
                return found
            if np.allclose(found * units, wider * units, AGREEMENT, AGREEMENT):
                return wider
            wider = found
        width /= 2
    raise ValueError(f"theta must be where the prior's density is smooth; got {point:g}")


def _fit(logpdf: Function, point: float, width: float) -> Floats | None:
    """Return the two derivatives of the fit within `width` of the point, if it holds."""
    points = point + width * chebyshev.chebpts2(NODES)
    nodes, logs = (points - point) / width, logpdf(points)  # the nodes as they rounded
    if not np.isfinite(logs).all():
        return None
    series = chebyshev.chebfit(nodes, logs - logs[NODES // 2], NODES - 1)
    if abs(series[-4:]).max() >= ROUNDING * (1 + abs(logs).max()) + TOLERANCE * np.ptp(logs):
        return None
    return np.array([chebyshev.chebval(0, chebyshev.chebder(series, k, 1 / width)) for k in (1, 2)])
