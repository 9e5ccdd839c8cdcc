"""Taking faces out of the buffer when the database no longer allows them there.

The two stores share no transaction, so these compare them afterwards.
"""

from eigenwatch.actions.context import SiteContext
from eigenwatch.storage.tombstones import buried
from eigenwatch.storage.visits import namings


def drop_erased_from_buffer(context: SiteContext) -> None:
    """The faces of erased visits, and those that were buffered under the name of a person now forgotten."""
    slots = context.buffer.slots()
    with context.database.read() as connection:
        found = buried(connection, {slot.id for slot in slots} | {slot.group for slot in slots})
        erased = {id for id, successor in found.items() if successor is None}
        named_so = {slot.id for slot in slots if slot.group in erased}
        # A visit that outlived the forgetting has since been found to be somebody else.
        named_so -= namings(connection, named_so).keys()
    context.buffer.remove(slot.id for slot in slots if slot.id in erased or slot.id in named_so)


def drop_unnamed_from_buffer(context: SiteContext) -> None:
    """With `keep.unknown_people = false`, the faces that have no name, or have lost it since they were buffered."""
    if context.settings.keep.unknown_people:
        return
    slots = context.buffer.slots()
    with context.database.read() as connection:
        named = {id for id, naming in namings(connection, (slot.id for slot in slots)).items() if naming.person}
    named |= {slot.id for slot in slots if slot.is_named_photo}
    context.buffer.remove(slot.id for slot in slots if slot.id not in named)
