"""The four figures of Roli and Marcialis."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from eigenwatch.research.archive import page
from eigenwatch.research.evaluate.self_training import Curves, FaceSession, TrialPlan, most_templates, run_protocol

GALLERIES_SHOWN = 6
WRONG, TEMPLATE = "#d62728", "#1f77b4"


def write_figures(
    folder: Path, title: str, first: FaceSession, second: FaceSession, protocol: TrialPlan, curves: Curves
) -> Path:
    """`curves` is the run of `protocol`; the third figure makes its own others. Returns the page that shows all."""
    others = set(range(1, min(3, most_templates(first)) + 1)) - {protocol.templates}
    by_templates = {count: run_protocol(first, second, replace(protocol, templates=count)) for count in others}
    figures = {
        "accuracy.png": _accuracy(curves),
        "rank-order.png": _rank_order(curves),
        "templates.png": _templates(by_templates | {protocol.templates: curves}),
        "galleries.png": _galleries(first, curves, protocol.templates),
    }
    body = [page.paragraph(title), page.table(curves.HEADER, curves.rows())]
    for name, figure in figures.items():
        figure.savefig(folder / name, dpi=120)
        body.append(f'<p><img src="{name}" alt="{figure.get_suptitle()}"></p>')
    return page.write_page(folder / page.REPORT, "Self-training", body)


def _chart(title: str, x: str, y: str) -> tuple[Figure, Axes]:
    figure = Figure((7, 4.4), layout="constrained")
    figure.suptitle(title)
    axes = figure.add_subplot(xlabel=x, ylabel=y)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    return figure, axes


def _accuracy(curves: Curves) -> Figure:
    figure, axes = _chart("Accuracy against samples added", "Unlabelled faces added", "Accuracy (%)")
    axes.plot(curves.added, curves.unlabelled, "s--", label="Unlabelled set")
    axes.plot(curves.added, curves.test, "o-", label="Test set")
    axes.legend()
    return figure


def _rank_order(curves: Curves) -> Figure:
    figure, axes = _chart("Rank-order curves on the test set", "Rank", "Person found by this rank (%)")
    ranks = np.arange(curves.ranks.shape[1]) + 1
    _, rounds = np.unique(curves.added.round(), return_index=True)
    rounds = rounds[np.unique(np.linspace(0, len(rounds) - 1, 11).round().astype(int))]
    for step, colour in zip(rounds, colormaps["viridis_r"](np.linspace(0.1, 1, len(rounds))), strict=True):
        axes.plot(ranks, curves.ranks[step], ".-", color=colour, label=f"{curves.added[step]:.0f}")
    axes.set_xticks(ranks)
    axes.legend(title="Faces added", ncols=2, loc="lower right")
    return figure


def _templates(by_templates: Mapping[int, Curves]) -> Figure:
    figure, axes = _chart("Test accuracy by the number of templates", "Round", "Accuracy (%)")
    for (count, curves), marker in zip(sorted(by_templates.items()), "os^D", strict=False):
        axes.plot(curves.test, marker=marker, label=f"{count} template{'s' * (count > 1)} a person")
    axes.legend()
    return figure


def _galleries(first: FaceSession, curves: Curves, templates: int) -> Figure:
    """People spread evenly from the purest gallery to the worst."""
    galleries = sorted(curves.galleries, key=lambda rows: np.sum(first.people[list(rows)] != first.people[rows[0]]))
    shown = [galleries[n] for n in np.unique(np.linspace(0, len(galleries) - 1, GALLERIES_SHOWN).round().astype(int))]
    columns = min(templates + 10, max(map(len, shown)))
    figure = Figure((max(7, 0.75 * columns), 0.9 * len(shown) + 0.5), layout="constrained")
    figure.suptitle("How galleries grew: templates in blue, somebody else's face in red")
    for row, gallery in enumerate(shown):
        for column, face in enumerate(gallery[:columns]):
            axes = figure.add_subplot(len(shown), columns, row * columns + column + 1, xticks=[], yticks=[])
            axes.imshow(first.portraits[face][..., ::-1])
            wrong = first.people[face] != first.people[gallery[0]]
            axes.spines[:].set(color=WRONG if wrong else TEMPLATE if column < templates else "none", linewidth=3)
    return figure
