"""Reading the audit log, with names for its ids."""

import re
from dataclasses import dataclass
from datetime import date

from eigenwatch.actions.context import SiteContext
from eigenwatch.common.names import name_key, normal_form
from eigenwatch.common.periods import period
from eigenwatch.storage.access import account_names
from eigenwatch.storage.audit import AuditEntry, audit_log
from eigenwatch.storage.people import names_of

ID = re.compile(r"\b[0-9a-f]{16}\b")


@dataclass(frozen=True)
class NamedAuditEntry(AuditEntry):
    names: dict[str, str]
    """For the ids in the entry. A removed user or token keeps its name; somebody who was forgotten has none."""

    def in_words(self, text: str | None) -> str:
        return ID.sub(lambda id: self.names.get(id[0], id[0]), text or "")


def read_audit(
    context: SiteContext,
    limit: int,
    before: int | None = None,
    *,
    who: str | None = None,
    action: str | None = None,
    since: date | None = None,
    until: date | None = None,
) -> list[NamedAuditEntry]:
    """Newest first. `who` is the name or id of a user or token, or an actor as the log has it, such as `upkeep`."""
    first, last = period(since, until)
    with context.database.read() as connection:
        names = account_names(connection)
        actors, action = _actors(who, names) if who else None, action and normal_form(action).lower()
        entries = audit_log(connection, limit, before, actors=actors, action=action, since=first, until=last)
        mentioned = [ID.findall(f"{entry.actor} {entry.subject} {entry.detail}") for entry in entries]
        names |= names_of(connection, {id for ids in mentioned for id in ids})
    return [
        NamedAuditEntry(**vars(entry), names={id: names[id] for id in ids if id in names})
        for entry, ids in zip(entries, mentioned, strict=True)
    ]


def _actors(who: str, accounts: dict[str, str]) -> set[str]:
    ids = {who, *(id for id, name in accounts.items() if name_key(name) == name_key(who))}
    return {normal_form(who), *(f"{kind} {id}" for kind in ("user", "token") for id in ids)}
