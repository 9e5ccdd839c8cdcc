"""Going back to what an earlier retrain had learned."""

import time

from eigenwatch.actions.context import Change, SiteContext
from eigenwatch.common.errors import InputError
from eigenwatch.storage.models import (
    CorruptModelError,
    eigenspace_parent,
    get_model,
    learned_with,
    load_eigenspace,
    load_model,
)
from eigenwatch.storage.samples import activate_learned
from eigenwatch.storage.state import set_state

ROLLED_BACK_AT = "rolled_back_at"


def roll_back(context: SiteContext, version: int | None = None) -> int:
    """Publishes that version's eigenspace and learned samples, with today's people and corrections.

    By default it undoes the latest retrain, or replaces the current model if that is corrupt.
    """
    with context.change() as change:
        connection = change.connection
        target = get_model(connection, version).eigenspace if version is not None else _default_target(change)
        if target is None:
            activate_learned(connection, [])
            published = change.start_afresh("rollback", "rebuilt from the enrolled photos", change.current().encoder)
        else:
            learned = learned_with(connection, target)
            if learned is None:
                raise InputError(f"model {version or target} has been pruned; only its record is kept")
            activate_learned(connection, learned)
            reason = f"rolled back to model {version}" if version else _undoing(change.current().eigenspace, target)
            published = change.rebuild("rollback", reason, target)
        # Scheduled retrains leave out visits from before now, or they would learn the same again.
        set_state(connection, ROLLED_BACK_AT, time.time())
        change.audit("rollback", f"model {published}")
    return published


def _undoing(eigenspace: int, target: int) -> str:
    return "rebuilt a corrupt model" if target == eigenspace else f"undid the retrain of model {eigenspace}"


def _default_target(change: Change) -> int | None:
    connection, current = change.connection, change.current()
    parent = eigenspace_parent(connection, current.eigenspace)
    try:
        load_eigenspace(connection, current.eigenspace)
    except CorruptModelError:
        return parent
    if parent is None:
        try:
            load_model(connection, current)
        except CorruptModelError:
            return current.eigenspace
        raise InputError("there is no retrain to undo")
    return parent
