"""Estimating a site's eigenspace from its faces. The fewer people it has seen, the less it changes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from eigenwatch.common.types import Floats
from eigenwatch.learning.calibration import calibrated
from eigenwatch.learning.cohort import Cohort
from eigenwatch.learning.eigenspace import Eigenspace
from eigenwatch.learning.priors import Prior

# With few people, the mean and the main components are those people's identities, and must stay.
FEWEST_TO_CENTRE = 15  # different people
CAUTION = 20  # different people at which half of a domain's own mean is taken out
# Only gradient features are whitened. A network's are white already: three axes gained no name.
PEOPLE_PER_AXIS = 5
MOST_AXES = 44
# Whitening narrows most pairs' scores, but not those of two people with one rare trait. With the most axes, a third
# of this tail names 1% of LFW's strangers; with ORL's eight, hardly any is needed.
WHITENED_TAIL = 0.044
FOLDS = 5


def fit_eigenspace(cohort: Cohort, prior: Prior) -> Eigenspace:
    people, dimensions = cohort.weights().sum(), cohort.faces.vectors.shape[1]
    if people < FEWEST_TO_CENTRE:
        return unfitted_eigenspace(cohort, prior)
    axes = 0 if prior.is_neural else min(int(people / PEOPLE_PER_AXIS), MOST_AXES)
    fit = partial(_fit, plain=Eigenspace.plain(prior, dimensions), axes=axes)
    return calibrated(fit(cohort), cohort, _held_out_cosines(cohort, fit))


def unfitted_eigenspace(cohort: Cohort, prior: Prior) -> Eigenspace:
    """Leaves vectors as they are, and only measures how different people score."""
    vectors = cohort.faces.vectors
    return calibrated(Eigenspace.plain(prior, vectors.shape[1]), cohort, vectors @ vectors.T)


def _fit(cohort: Cohort, plain: Eigenspace, axes: int) -> Eigenspace:
    """The centres are a ridge regression of the vectors on their domain, their blur and a constant."""
    domains, rows = np.unique(cohort.faces.domains, return_inverse=True)
    weights, prior = cohort.weights_by_domain(), plain.prior
    causes = np.column_stack([np.eye(len(domains) + 1)[rows], cohort.faces.blur, np.ones(len(rows))])
    caution = np.full(causes.shape[1], float(CAUTION))
    # The constant takes most, so that it serves a camera that was not seen. Gradient features must lose all of it.
    caution[-1] = CAUTION / 4 if prior.is_neural else 1e-3
    weighted = causes.T * weights
    ridge = np.linalg.solve(weighted @ causes + np.diag(caution), weighted).astype(np.float32)
    left = float(1 - (causes @ ridge.sum(1)).mean())  # the share of the faces' mean that centring leaves
    space = replace(
        plain,
        domains=domains,
        people=np.bincount(rows, weights),
        excess=np.full(len(domains), prior.excess),
        centres=ridge @ cohort.faces.vectors,
        mean=prior.mean * left**2,
        tail=prior.tail + WHITENED_TAIL * (axes / MOST_AXES) ** 2,
    )
    return replace(space, axes=_whitening(space.centred(cohort.faces), cohort.weights(), axes))


def _whitening(centred: Floats, weights: Floats, count: int) -> Floats:
    """Brings the strongest components down to the level of the next. Whitening the weak ones only adds noise."""
    if not (count := min(count, len(centred) - 1)):
        return centred[:0]
    from sklearn.utils.extmath import randomized_svd  # takes a second, which naming and enrolling must not pay

    faces = centred * np.sqrt(weights, dtype=np.float32)[:, None]
    _, lengths, components = randomized_svd(faces, count + 1, random_state=0)
    lost = 1 - lengths[count] / np.maximum(lengths[:count], 1e-9)
    axes: Floats = np.sqrt(lost)[:, None] * components[:count]
    return axes


def _held_out_cosines(cohort: Cohort, fit: Callable[[Cohort], Eigenspace]) -> Floats:
    """Each face, as a stranger to an eigenspace fitted without that person, against the faces that it was fitted to."""
    folds = cohort.folds(FOLDS)
    cosines = np.full(cohort.linked.shape, np.nan, np.float32)
    for fold in np.unique(folds) if folds.any() else ():
        held, rest = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        vectors = fit(cohort[rest]).project(cohort.faces).vectors
        cosines[np.ix_(held, rest)] = vectors[held] @ vectors[rest].T
    return cosines
