"""The corpus's report: the breakdown by outcome, and contact sheets of what was dropped and kept."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from itertools import chain, groupby, islice
from pathlib import Path
from urllib.parse import quote

from eigenwatch.common.corpus_folder import MANIFEST
from eigenwatch.research.archive.manifest import ManifestRow, Outcome
from eigenwatch.research.archive.page import REPORT, paragraph, write_page

PAGES = ".report"
PHOTOS_A_PAGE = 1000
DROPPED_SHOWN = 40  # of each outcome; the sheets by person hold them all


def write_report(
    folder: Path,
    method: str,
    counts: Mapping[Outcome, int],
    notes: Sequence[str],
    entries: Iterator[ManifestRow],
) -> None:
    """`entries` is every row, with each person's together."""
    total = sum(counts.values())
    dropped: dict[Outcome, list[ManifestRow]] = {outcome: [] for outcome in counts if not outcome.in_corpus}
    links: list[str] = []
    (folder / PAGES).mkdir(exist_ok=True)
    while page := list(islice(entries, PHOTOS_A_PAGE)):
        for entry in page:
            if not entry.outcome.in_corpus and len(dropped[entry.outcome]) < DROPPED_SHOWN:
                dropped[entry.outcome].append(entry)
        if total <= PHOTOS_A_PAGE:
            links += _sheets(page)
            continue
        path, span = f"{PAGES}/{len(links) + 1}.html", f"{_who(page[0])} to {_who(page[-1])}"
        write_page(folder / path, span, chain([f'<a href="{REPORT}">Back to the report</a>'], _sheets(page)), "../")
        links.append(f'<div><a href="{path}">{escape(span)}</a></div>')
    introduction = f'<p><a href="{MANIFEST}">{total:,} photos</a>. Method: {escape(method)}.</p>'
    body = [introduction, *map(paragraph, notes), _breakdown(counts), *_dropped(dropped, counts), "<h2>By person</h2>"]
    write_page(folder / REPORT, "Face corpus", body + links)


def _breakdown(counts: Mapping[Outcome, int]) -> str:
    total = sum(counts.values())
    rows = "".join(
        f"<tr><td>{outcome.words}</td><td>{count:,}</td><td>{count / total:.1%}</td>"
        f'<td><div class="bar{" kept" * outcome.in_corpus}" style="width:{count / total:.2%}"></div></td></tr>'
        for outcome, count in counts.items()
    )
    return f'<table class="breakdown"><tr><th>Outcome</th><th>Photos</th><th>Share</th><td></td></tr>{rows}</table>'


def _dropped(shown: Mapping[Outcome, Sequence[ManifestRow]], counts: Mapping[Outcome, int]) -> Iterator[str]:
    if any(shown.values()):
        yield "<h2>Dropped</h2>"
    for outcome, entries in shown.items():
        if entries:
            extent = f"the first {len(entries)} of {counts[outcome]:,}" if counts[outcome] > len(entries) else ""
            yield f"<h3>{outcome.words.capitalize()} <small>{extent}</small></h3>"
            yield _sheet(_figure(entry, _who(entry)) for entry in entries)


def _sheets(entries: Iterable[ManifestRow]) -> Iterator[str]:
    for person, group in groupby(entries, _who):
        own = sorted(group, key=lambda entry: not entry.outcome.in_corpus)
        kept = sum(entry.outcome.in_corpus for entry in own)
        yield f"<h3>{escape(person)} <small>{kept} of {len(own)} kept</small></h3>"
        yield _sheet(_figure(entry, "" if entry.outcome.in_corpus else entry.outcome.words) for entry in own)


def _sheet(figures: Iterable[str]) -> str:
    return f'<div class="sheet">{"".join(figures)}</div>'


def _figure(entry: ManifestRow, heading: str) -> str:
    kept, name, reason = entry.outcome.in_corpus, escape(entry.file.name), escape(entry.reason)
    picture = f'<img src="{quote(entry.crop)}" alt="" loading="lazy">' if entry.crop else '<div class="blank"></div>'
    score = "" if entry.score is None else f"score {entry.score:.1f}"
    lines = filter(None, [heading and f"<b>{escape(heading)}</b>", name, "" if kept else reason, score])
    kind = "" if kept else ' class="dropped"'
    return f'<figure{kind} title="{reason}">{picture}<figcaption>{"<br>".join(lines)}</figcaption></figure>'


def _who(entry: ManifestRow) -> str:
    return "No label" if entry.outcome is Outcome.BAD_LABEL else entry.person
