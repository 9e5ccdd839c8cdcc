"""The frame of a report: one HTML page with no scripts, that loads nothing from elsewhere."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

REPORT = "report.html"
STYLE = """
:root { color-scheme: light dark; --faint: color-mix(in srgb, currentColor 15%, transparent) }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h1, h2, h3 { line-height: 1.2; overflow-wrap: anywhere } h2 { margin-top: 2.2rem } h3 { margin: 1.4rem 0 .5rem }
p { max-width: 48rem; overflow-wrap: anywhere } small { font-weight: normal; opacity: .75 }
table { border-collapse: collapse } img { max-width: 100% }
th, td { padding: .3rem 1.2rem .3rem 0; border-bottom: 1px solid var(--faint); text-align: right }
th:first-child, td:first-child { text-align: left }
.breakdown td:last-child { width: min(28rem, 25vw) } .bar { height: 1rem; background: #d9822b }
.bar.kept { background: #2e8b67 }
.sheet { display: flex; flex-wrap: wrap; gap: .6rem }
.sheet figure { margin: 0; width: 118px; font-size: 11px; line-height: 1.3; overflow-wrap: anywhere }
.sheet img, .blank { display: block; width: 112px; height: 112px; object-fit: contain; background: var(--faint);
  border: 3px solid transparent }
.dropped img, .dropped .blank { border-color: #d9822b }
"""


def write_page(path: Path, title: str, body: Iterable[str], base: str = "./") -> Path:
    """`body` is HTML, and its links start from `base`."""
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.write(
            f'<!doctype html><html lang="en"><meta charset="utf-8"><base href="{base}">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{escape(title)}</title><style>{STYLE}</style><h1>{escape(title)}</h1>\n"
        )
        file.writelines(f"{part}\n" for part in body)
    return path


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    head = "".join(f"<th>{escape(cell)}</th>" for cell in header)
    body = "".join("<tr>" + "".join(f"<td>{escape(str(cell))}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table><tr>{head}</tr>{body}</table>"
