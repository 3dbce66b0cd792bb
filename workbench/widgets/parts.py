"""Small pieces that all panels are built from."""

import base64
import io
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import ipywidgets as w
import pandas as pd
from matplotlib.axes import Axes

from workbench.common.html import PLAIN, Html, tag
from workbench.common.listing import counted
from workbench.plots.style import blank_axes

Control = TypeVar("Control", bound=w.DOMWidget)
_SCREEN_DPI, _RENDER_DPI = 88, 150


def styled(widget: Control, *classes: str) -> Control:
    for name in classes:
        widget.add_class(f"wb-{name}")
    return widget


def mark(widget: w.DOMWidget, name: str, holds: object) -> None:
    if holds:
        widget.add_class(f"wb-{name}")
    else:
        widget.remove_class(f"wb-{name}")


def row(*children: w.Widget) -> w.HBox:
    return styled(w.HBox(children), "row")


def column(*children: w.Widget) -> w.VBox:
    return styled(w.VBox(children), "column")


def card(*children: w.Widget) -> w.VBox:
    return styled(w.VBox(children), "card")


def split(*sides: w.Widget) -> w.HBox:
    return styled(w.HBox(sides), "split")


def form(controls: Iterable[w.Widget]) -> w.Box:
    return styled(w.Box(list(controls)), "form")


def item(name: str, about: str, *buttons: w.Button) -> w.HBox:
    return styled(w.HBox([w.HTML(text(name, "name") + text(about, "help")), *buttons]), "item")


def folded(title: str, content: w.Widget) -> w.Accordion:
    return w.Accordion([content], titles=(title,))


def field(kind: type[Control], label: str, *classes: str, **options: Any) -> Control:
    """Return a control with its label above it."""
    return styled(kind(description=label, **options), "field", *classes)


def text(content: object, kind: str = "muted") -> str:
    return tag("div", content, class_=f"wb-{kind} {PLAIN}") if content else ""


def note(content: str) -> str:
    return text(content, "note")


def error(content: str) -> str:
    return text(content, "note wb-error")


def heading(content: str) -> w.HTML:
    return w.HTML(text(content, "heading"))


def hint(content: str) -> w.HTML:
    return w.HTML(text(content, "help"))


def formatted(value: Any, pattern: str = "{}") -> str:
    return "–" if pd.isna(value) else pattern.format(value)


def bar(finished: int, failed: int, planned: int) -> Html:
    shares = (tag("i", style=f"width:{100 * count / max(planned, 1):.1f}%") for count in (finished, failed))
    return tag("div", *shares, class_="wb-bar")


def sizes(n_examples: int, n_features: int, n_labels: int) -> str:
    counts = {"example": n_examples, "feature": n_features, "label": n_labels}
    return unbroken(", ".join(counted(n, noun) for noun, n in counts.items()), ", ")


def picture(
    draw: Callable[[Axes], object], width: float, height: float, description: str, scrolls: bool = False
) -> str:
    """Return a plot as an image, in any thread. It is larger than asked for if its names need the room.

    In a narrow panel it shrinks, unless its print is so small that it `scrolls`.
    """
    ax, buffer = blank_axes(), io.BytesIO()
    figure = ax.figure.figure
    figure.set_size_inches(width, height)
    draw(ax)
    width = max(width, figure.get_figwidth())
    figure.set_size_inches(width, max(height, figure.get_figheight()))
    figure.savefig(buffer, format="png", dpi=_RENDER_DPI, facecolor="white", pil_kwargs={"compress_level": 2})
    source = f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    pixels = round(width * _SCREEN_DPI)
    legible = f"min-width:{0.8 * pixels:.0f}px" if scrolls else ""
    return tag("img", class_="wb-figure", width=pixels, style=legible, alt=description, src=source)


def offer(control: w.Widget, options: Mapping[str, Any] | Iterable[str], wanted: Any = None) -> Any:
    """Set a control's options, keeping `wanted` or else its present choice if it can. Return the choice.

    No option may stand for None: ipywidgets takes that for no choice, and leaves the control blank.
    """
    pairs = tuple(options.items() if isinstance(options, Mapping) else ((name, name) for name in options))
    values = [value for _, value in pairs]
    chosen = control.value if wanted is None else wanted
    with control.hold_sync():
        if pairs != tuple(control.options):
            control.options = pairs
        first = 0 if values else None
        control.index = values.index(chosen) if chosen in values else first
    return control.value


def unbroken(words: str, separator: str) -> str:
    """Let a line break only at the separators."""
    return separator.join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in words.split(separator))


def show(visible: object, *widgets: w.DOMWidget) -> None:
    for widget in widgets:
        widget.layout.display = None if visible else "none"


def replace_children(box: w.Box, children: Iterable[w.Widget]) -> None:
    """Swap a box's children, and free the old ones, which the kernel would otherwise keep for ever."""
    old, box.children = box.children, tuple(children)
    for child in old:
        _close(child)


def _close(widget: w.Widget) -> None:
    own = getattr(widget, "layout", None), getattr(widget, "style", None)
    for part in filter(None, [*getattr(widget, "children", ()), *own]):
        _close(part)
    widget.close()
