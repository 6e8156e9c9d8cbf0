"""Parametric families. Each has a file of its own, which holds every fact about it."""

from mixlib.family.base import Family, Sample, check_family
from mixlib.family.exponential_family import (
    RESOLUTION,
    RESOLVED,
    ExponentialFamily,
    require_resolved,
    require_whole,
)

__all__ = [
    "RESOLUTION",
    "RESOLVED",
    "ExponentialFamily",
    "Family",
    "Sample",
    "check_family",
    "require_resolved",
    "require_whole",
]
