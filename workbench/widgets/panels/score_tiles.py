"""A model's usual scores, as tiles."""

from collections.abc import Mapping

from workbench.common import html
from workbench.common.listing import counted
from workbench.evaluation.significance.statements import in_sentence
from workbench.widgets import parts
from workbench.widgets.state.models.revision import Revision


def percent(share: float) -> str:
    return parts.formatted(share, "{:.2%}")


def score_tiles(scores: Mapping[str, float]) -> str:
    return _side_by_side([_tile(title, value) for title, value in scores.items()])


def scores_of(revision: Revision) -> str:
    """Return the model's scores, the rows that they come from, and how far they can be trusted."""
    side, tiles = list(revision.scores)[-1], []
    for title, value in revision.scores[side].items():
        notes = (
            [f"as learned {percent(revision.history[0].scores[side][title])}"] if revision.is_edited else []
        )
        if side == "test":
            notes.append(f"training {percent(revision.scores['train'][title])}")
        tiles.append(_tile(f"{revision.rows.titles[side]} {in_sentence(title)}", value, *notes))
    warning = (
        f"You made {counted(len(revision.history) - 1, 'edit')} with these figures in view, "
        "so they are now optimistic. For a fair score, give fresh labelled rows to Predict."
    )
    caution = parts.note(warning) if revision.is_optimistic else ""
    return _side_by_side(tiles) + parts.text(revision.rows, "help") + caution


def _tile(title: str, value: float, *notes: str) -> str:
    return html.tag("div", title, html.tag("b", percent(value)), html.tag("small", "\n".join(notes)))


def _side_by_side(tiles: list[str]) -> str:
    return html.tag("div", *tiles, class_="wb-facts wb-scores") if tiles else ""
