"""Estimating a site's eigenspace from its faces. The fewer people it has seen, the less it changes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from eigenwatch.common.types import Floats
from eigenwatch.learning.calibration import calibrated, heeding_lookalikes
from eigenwatch.learning.cohort import Cohort
from eigenwatch.learning.eigenspace import Eigenspace
from eigenwatch.learning.priors import Prior

# With few people, the mean and the main components are those people's identities, and must stay.
CAUTION = 20  # different people at which half of a domain's mean is taken out
FEWEST_TO_CENTRE = 15
PEOPLE_PER_AXIS = 5
DIMENSIONS_PER_AXIS = 40
FOLDS = 5


def fit_eigenspace(cohort: Cohort, prior: Prior) -> Eigenspace:
    people, dimensions = cohort.weights().sum(), cohort.seen.vectors.shape[1]
    plain = Eigenspace.plain(prior, dimensions)
    if not prior.centred and people < FEWEST_TO_CENTRE:
        return heeding_lookalikes(plain, cohort)
    fit = partial(
        _fit, prior=prior, plain=plain, axes=int(min(people / PEOPLE_PER_AXIS, dimensions / DIMENSIONS_PER_AXIS))
    )
    return calibrated(fit(cohort), cohort, _held_out_cosines(cohort, fit), prior)


def _fit(cohort: Cohort, prior: Prior, plain: Eigenspace, axes: int) -> Eigenspace:
    domains, rows = np.unique(cohort.seen.domains, return_inverse=True)
    weights = cohort.weights_by_domain()
    causes = np.column_stack([np.eye(len(domains) + 1)[rows], cohort.seen.blur, np.ones(len(rows))])
    caution = np.full(causes.shape[1], float(CAUTION))
    caution[-2:] = CAUTION / 4, 2 * CAUTION if prior.centred else 1e-3
    weighted = causes.T * weights
    centres = np.linalg.solve(weighted @ causes + np.diag(caution), weighted).astype(np.float32) @ cohort.seen.vectors
    excess = np.full(len(domains) + 1, prior.soft_excess)
    space = replace(plain, domains=domains, people=np.bincount(rows, weights), excess=excess, centres=centres)
    return replace(space, axes=_whitening(space.centred(cohort.seen), cohort.weights(), axes))


def _whitening(centred: Floats, weights: Floats, count: int) -> Floats:
    """Brings the strongest components down to the level of the next. Whitening the weak ones only adds noise."""
    count = min(count, len(centred) - 1)
    if not count:
        return centred[:0]
    faces = centred * np.sqrt(weights, dtype=np.float32)[:, None]
    basis = np.random.default_rng(0).standard_normal((faces.shape[1], 2 * count + 10), np.float32)
    for _ in range(4):  # subspace iteration, since only the top few components are wanted
        basis = np.linalg.qr(faces.T @ (faces @ basis))[0]
    _, lengths, turn = np.linalg.svd(faces @ basis, full_matrices=False)
    lost = 1 - lengths[count] / np.maximum(lengths[:count], 1e-9)
    axes: Floats = np.sqrt(lost)[:, None] * (turn[:count] @ basis.T)
    return axes


def _held_out_cosines(cohort: Cohort, fit: Callable[[Cohort], Eigenspace]) -> Floats:
    """Each face, as a stranger to an eigenspace fitted without that person, against the faces that it was fitted to."""
    folds = cohort.folds(FOLDS)
    cosines = np.full(cohort.linked.shape, np.nan, np.float32)
    for fold in np.unique(folds) if folds.any() else ():
        held, rest = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        vectors = fit(cohort[rest]).project(cohort.seen).vectors
        cosines[np.ix_(held, rest)] = vectors[held] @ vectors[rest].T
    return cosines
