"""Measuring what different people score at this site."""

from dataclasses import replace

import numpy as np

from eigenwatch.common.types import Floats
from eigenwatch.learning.cohort import Cohort
from eigenwatch.learning.eigenspace import Eigenspace

# The evidence that counts as much as the prior. At each, a measurement errs about as much as encoders differ.
PAIRS_FOR_MEAN, PAIRS_FOR_SPREAD = 30, 600  # of different people
PEOPLE_FOR_EXCESS = 12  # in one domain
USUAL = 4.0  # standard deviations: thresholds lie between 3.2 and 5
STRAY = 0.02  # the weight of a pair of the wrong kind, which tells a little when there is no other


def upper_curve(scores: Floats, weights: Floats) -> tuple[float, float]:
    """The mean and spread of the normal curve that fits the upper half of the scores."""
    scores, weights = scores[weights > 0], weights[weights > 0].astype(np.float64)
    counts, edges = np.histogram(scores, 2000, (scores.min() - 0.01, scores.max() + 0.01), weights=weights)
    shares, values = counts / counts.sum(), (edges[1:] + edges[:-1]) / 2
    middle, high = np.interp([0.5, 0.8413], np.cumsum(shares), edges[1:]).tolist()  # 0 and 1 standard deviations
    above = np.clip(values - middle, 0, USUAL * (high - middle))  # a pair that is one person must not count for more
    return middle, float(np.sqrt(2 * shares @ above**2))


def calibrated(space: Eigenspace, cohort: Cohort, cosines: Floats) -> Eigenspace:
    """`cosines` are those between the cohort's faces, and NaN for pairs that are no evidence."""
    weights, faces = cohort.weights().astype(np.float32), cohort.faces
    pairs = np.outer(weights, weights) * (~cohort.linked & ~np.isnan(cosines))
    if not pairs.any():
        return space
    poor = np.outer(faces.poorness, faces.poorness)
    space = _with_curve(
        space, cosines, pairs * (STRAY + np.maximum(0, 1 - poor))
    )  # poor pairs are left to their domain's excess
    excess = space.excess.copy()
    for row, name in enumerate(space.domains):
        within = np.ix_(*[faces.domains == name] * 2)
        if pairs[within].any():
            measured = _excess(space, cosines[within], pairs[within], poor[within], faces.blur[faces.domains == name])
            excess[row] = _blend(excess[row], measured, (space.people[row] / PEOPLE_FOR_EXCESS) ** 2)
    return replace(space, excess=excess)


def _with_curve(space: Eigenspace, cosines: Floats, pairs: Floats) -> Eigenspace:
    (mean, spread), count = upper_curve(cosines, pairs), float(pairs.sum()) / 2
    # A few pairs refute the prior if they lie three standard errors above it. One alone may be a person entered twice.
    is_refuted = count > 2 and mean > space.mean + 3 * space.spread / np.sqrt(count)
    if is_refuted or (len(space.domains) and not space.prior.is_neural):  # centred gradient features have no prior
        return replace(space, mean=mean, spread=max(spread, space.spread))
    if not space.prior.is_neural:  # before centring their upper side is too short for a normal curve
        return space
    mean = max(0, _blend(space.mean, mean, count / PAIRS_FOR_MEAN))
    return replace(space, mean=mean, spread=_blend(space.spread, spread, count / PAIRS_FOR_SPREAD))


def _excess(space: Eigenspace, cosines: Floats, pairs: Floats, poor: Floats, blur: Floats) -> float:
    """What makes one domain's pairs reach the usual threshold no more often than clear ones do."""
    weights = pairs * (poor + STRAY)
    mean, spread = upper_curve(cosines, weights)
    baseline = space.prior.floor + float(space.common_bias(blur).mean()) ** 2
    higher = (mean + USUAL * spread - baseline) / space.spread - USUAL
    poorness = max(float(np.average(poor, weights=weights)), 1 / 4)  # a clear domain says little of poor faces
    return space.prior.least_excess + max(0, higher) / poorness


def _blend(assumed: float, measured: float, evidence: float) -> float:
    return (assumed + evidence * measured) / (1 + evidence)
