"""From what different people score at this site to the score that a name needs."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from eigenwatch.common.types import Floats
from eigenwatch.learning.cohort import Cohort
from eigenwatch.learning.eigenspace import Eigenspace
from eigenwatch.learning.priors import Prior
from eigenwatch.learning.self_training import UNLABELLED

USUAL = 4.0  # about where thresholds lie, in standard deviations
PAIRS_FOR_MEAN, PAIRS_FOR_SPREAD = 30, 600  # of different people, at which the site counts as much as the prior
SOFT_TAIL = 0.25  # the rarest scores of soft pairs lie farther out than their spread suggests
FEWEST_TO_COMPARE = 3  # people
BY_CHANCE = 0.3  # standard deviations, among ten people or more
MOST_SURPLUS = 1.5  # more may be one person entered twice
PEOPLE_TO_TRUST = 25  # the same, for one domain


def quantiles(scores: Floats, weights: Floats, deviations: Sequence[float]) -> list[float]:
    """The weighted scores that a normal curve would put so many standard deviations above its mean."""
    scores, weights = scores[weights > 0], weights[weights > 0].astype(np.float64)
    counts, edges = np.histogram(scores, 2000, (scores.min() - 0.01, scores.max() + 0.01), weights=weights)
    return [float(np.interp(NormalDist().cdf(z), np.cumsum(counts) / counts.sum(), edges[1:])) for z in deviations]


def calibrated(space: Eigenspace, cohort: Cohort, cosines: Floats, prior: Prior) -> Eigenspace:
    """`cosines` are those between the cohort's faces, and NaN for pairs that are no evidence."""
    weights, softness = cohort.weights().astype(np.float32), cohort.seen.softness.astype(np.float32)
    pairs = np.outer(weights, weights) * (~cohort.linked & ~np.isnan(cosines))
    if not pairs.any():
        return space
    soft = np.outer(softness, softness)
    clear = pairs * (1.02 - soft)  # soft pairs are left to their domain's excess
    mean, spread = _upper_curve(cosines, clear)
    if prior.centred:
        count = float(clear.sum()) / 2
        # A few pairs outweigh the prior when they are far beyond chance. One alone may be a person entered twice.
        at_least = mean - 3 * prior.spread / np.sqrt(count) if count > 2 else 0
        mean = max(0, at_least, _blend(prior.mean, mean, count / PAIRS_FOR_MEAN))
        spread = max(_blend(prior.spread, spread, count / PAIRS_FOR_SPREAD), prior.spread / 2)
    space = replace(space, mean=mean, spread=max(spread, 0.02), tail=prior.tail + prior.tail_per_axis * len(space.axes))
    excess = space.excess.copy()
    for row, name in enumerate(space.domains):
        within = np.ix_(*[cohort.seen.domains == name] * 2)
        if pairs[within].any():
            measured = _excess(space, cosines[within], pairs[within], soft[within])
            excess[row] = _blend(prior.soft_excess, measured, (space.people[row] / PEOPLE_TO_TRUST) ** 2)
    return replace(space, excess=excess)


def heeding_lookalikes(plain: Eigenspace, cohort: Cohort) -> Eigenspace:
    """Moves an unfitted space's mean up if the enrolled people are more alike than assumed, as under one harsh lamp."""
    known = cohort[np.flatnonzero(cohort.labels != UNLABELLED)]
    if (people := len(np.unique(known.labels))) < FEWEST_TO_COMPARE:
        return plain
    weights = known.weights()
    pairs = np.outer(weights, weights) * ~known.linked
    (high,) = quantiles(known.seen.vectors @ known.seen.vectors.T, pairs, [1.5])
    surplus = (high - plain.mean) / plain.spread - 1.5 - BY_CHANCE * max(1, 10 / people)
    return replace(plain, mean=plain.mean + plain.spread * float(np.clip(surplus, 0, MOST_SURPLUS)))


def _upper_curve(scores: Floats, weights: Floats) -> tuple[float, float]:
    """The mean and spread of the normal curve through the upper side of the scores. Outliers do not move it."""
    middle, high = quantiles(scores, weights, (0, 1.5))
    return middle, (high - middle) / 1.5


def _excess(space: Eigenspace, cosines: Floats, pairs: Floats, soft: Floats) -> float:
    mean, spread = _upper_curve(cosines, pairs * (soft + 0.02))
    higher = (mean + USUAL * spread - space.mean) / space.spread - USUAL
    return SOFT_TAIL + max(0, higher) / max(0.25, float(np.average(soft, weights=pairs * (soft + 0.02))))


def _blend(assumed: float, measured: float, evidence: float) -> float:
    return (assumed + evidence * measured) / (1 + evidence)
