"""`people ...` and `audit`."""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from eigenwatch.cli import shared
from eigenwatch.cli.shared import JsonOption, SinceOption, SiteOption, UntilOption, local_time
from eigenwatch.common.errors import ChoiceNeededError, InputError

app = typer.Typer(help="List, change, export and forget enrolled people.", no_args_is_help=True)
PersonName = Annotated[str, typer.Argument(help="An enrolled person's name.")]


@app.command("list")
def list_(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List enrolled people."""
    from eigenwatch.storage.visits import iso_time

    with shared.open_site(site) as opened:
        people = opened.people()
    if as_json:
        for person in people:
            times = {key: getattr(person, key) for key in ("created", "expires", "last_seen")}
            shared.emit(asdict(person) | {key: time and iso_time(time) for key, time in times.items()})
    elif people:
        rows = [
            (p.name, p.photos, p.learned, local_time(p.last_seen), p.consent, local_time(p.expires)) for p in people
        ]
        shared.table(("Name", "Photos", "Learned", "Last seen", "Consent", "Expires"), rows)
    else:
        shared.say("Nobody is enrolled. Start with `eigenwatch enroll --name NAME PHOTO`.")


@app.command()
def show(name: PersonName, site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List a person's samples."""
    from eigenwatch.storage.visits import iso_time

    with shared.open_site(site) as opened:
        samples = opened.samples(name)
    if as_json:
        for sample in samples:
            shared.emit(asdict(sample) | {"created": iso_time(sample.created)})
    else:
        rows = [(sample.id, sample.origin, local_time(sample.created), sample.file or "a visit") for sample in samples]
        shared.table(("Sample", "Origin", "Added", "From"), rows)


@app.command("remove-sample")
def remove_sample(
    name: PersonName, sample: Annotated[str, typer.Argument(help="An id from `people show`.")], site: SiteOption = None
) -> None:
    """Remove one enrolled or learned sample."""
    with shared.open_site(site) as opened:
        opened.remove_sample(name, sample)
    shared.say("Removed.")


@app.command("move-samples")
def move_samples(
    name: PersonName,
    samples: Annotated[list[str], typer.Argument(help="Ids from `people show`.")],
    to: Annotated[str, typer.Option(metavar="NAME", help="Who they show. Somebody new is enrolled.")],
    site: SiteOption = None,
) -> None:
    """Give samples and their visits to another person, which splits a record that holds two people."""
    with shared.open_site(site) as opened:
        opened.move_samples(name, *samples, to=to)
    shared.say(f"Moved to {to}.")


@app.command()
def rename(name: PersonName, new_name: Annotated[str, typer.Argument()], site: SiteOption = None) -> None:
    """Change a person's name."""
    with shared.open_site(site) as opened:
        opened.rename(name, new_name)
    shared.say(f"{name} is now {new_name}.")


@app.command()
def merge(
    name: PersonName,
    into: PersonName,
    consent_of: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose consent and expiry hold afterwards, if they differ.")
    ] = None,
    site: SiteOption = None,
) -> None:
    """Give one person's samples and visits to another, whose name stays."""
    with shared.open_site(site) as opened:
        try:
            opened.merge(name, into, consent_of=consent_of)
        except ChoiceNeededError as error:
            raise InputError(f"{error}, with --consent-of NAME") from None
    shared.say(f"{name} is merged into {into}.")


@app.command()
def consent(
    name: PersonName,
    reference: Annotated[str | None, typer.Option(help="Where their consent is recorded. Empty removes it.")] = None,
    expires: Annotated[str | None, typer.Option(help="When to forget them, such as 2028-01-31, or `never`.")] = None,
    site: SiteOption = None,
) -> None:
    """Record a person's consent, and when it runs out."""
    changes: dict[str, Any] = {} if reference is None else {"reference": reference}
    if expires is not None:
        changes["expires"] = None if expires == "never" else shared.parse_time(expires)
    with shared.open_site(site) as opened:
        person = opened.consent(name, **changes)
    until = person.expires
    shared.say(
        f"{person.name} will be forgotten at {local_time(until)}." if until else f"{person.name} does not expire."
    )


@app.command()
def export(
    name: PersonName,
    target: Annotated[Path | None, typer.Argument(help="The zip to write. Default: NAME.zip here.")] = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write all that is held about a person as a zip."""
    from eigenwatch.common.names import file_name

    with shared.open_site(site) as opened:
        person = opened.person(name)
        target = target or Path(f"{file_name(person.name)}.zip")
        with open(target, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            try:
                opened.export(name, file)
            except BaseException:
                target.unlink()
                raise
    if as_json:
        shared.emit({"name": person.name, "file": str(target)})
    else:
        shared.say(f"Wrote {target}.")


@app.command()
def forget(
    name: PersonName,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Erase a person from every store. This cannot be undone."""
    with shared.open_site(site) as opened:
        if not yes:
            question = f"Erase {opened.person(name).name}, with their photos and visits, for good?"
            if not sys.stdin.isatty():
                raise InputError("forgetting cannot be undone; add --yes to go ahead")
            typer.confirm(question, abort=True, err=True)
        opened.forget(name)
    if as_json:
        shared.emit({"name": name, "forgotten": True})
    else:
        shared.say(f"{name} is forgotten.")


def audit(
    who: Annotated[str | None, typer.Option(help="The name of a user or a token, even a removed one.")] = None,
    action: Annotated[str | None, typer.Option(help="Such as enrol, forget or `set role`.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many entries.")] = 100,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show who enrolled, corrected, exported, forgot and rolled back."""
    from eigenwatch.storage.visits import iso_time

    first, last = shared.parse_bound(since), shared.parse_bound(until)
    with shared.open_site(site) as opened:
        entries = opened.audit(limit, who=who, action=action, since=first, until=last)
    if as_json:
        for entry in entries:
            shared.emit(asdict(entry) | {"at": iso_time(entry.at)})
    else:
        rows = [
            (local_time(e.at), e.in_words(e.actor), e.action, e.in_words(e.subject), e.in_words(e.detail))
            for e in entries
        ]
        shared.table(("Time", "Who", "Did", "To", "Detail"), rows)
