"""What all panels share: when they redraw, and how they report an error."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import ipywidgets as w
from traitlets import HasTraits

from workbench.experiments.results import Results
from workbench.widgets import parts
from workbench.widgets.state.job import Job, sentence
from workbench.widgets.state.study import Study

# A run's thread and the kernel's both redraw, and matplotlib is not made for that.
_DRAWING = threading.RLock()
_DOUBLE_CLICK_SECONDS = 0.4


def stylesheet() -> w.HTML:
    css = files("workbench.widgets").joinpath("style.css").read_text("utf-8")
    return parts.styled(w.HTML(f"<style>{css}</style>"), "style")


class Panel(w.VBox):
    """A view of a study. A subclass builds its controls in `_build` and fills them in `_refresh`.

    Parameters
    ----------
    study : Study or Results, optional
        By default a new study.
    """

    title = ""
    purpose = ""
    places_message = False
    follows_outside = False  # whether it shows what can change unobserved, such as a file

    def __init__(self, study: Study | Results | None = None, *, hidden: bool = False) -> None:
        super().__init__()
        self.study, self.message = Study.of(study), w.HTML()
        self._hidden, self._stale, self._complaint = hidden, True, ""
        self._drawing_thread: int | None = None
        self._last_click: tuple[object, float] = None, 0.0
        top = [stylesheet(), w.HTML(parts.text(self.purpose))]
        if not self.places_message:
            top.append(self.message)
        self.children = [*top, *self._build()]
        parts.styled(self.add_class("wb"), "panel")
        self.update()

    def set_hidden(self, hidden: bool) -> None:
        """A hidden panel puts off drawing until it is shown."""
        self._hidden = hidden
        if self._stale or self.follows_outside:
            self.update()

    def update(self, _: object = None) -> None:
        self._stale = True
        if self._hidden or self._is_drawing():
            return
        with _DRAWING:
            self._drawing_thread, failure = threading.get_ident(), ""
            try:
                self._refresh()
            except Exception as error:
                failure = sentence(error)
            finally:
                self._drawing_thread, self._stale = None, False
            self.message.value = parts.error(self._complaint or failure)

    def _build(self) -> list[w.Widget]:
        raise NotImplementedError

    def _refresh(self) -> None:
        raise NotImplementedError

    def _is_drawing(self) -> bool:
        return self._drawing_thread == threading.get_ident()

    @contextmanager
    def _acting(self) -> Iterator[None]:
        """Do what the user asked for. A failure stays on show until the next action."""
        self._complaint = ""
        try:
            yield
        except Exception as error:
            self._complaint = sentence(error)
        if self._complaint or self.message.value:
            self.update()

    def _watch(self, state: HasTraits, *names: str) -> None:
        state.observe(self.update, list(names))

    def _watch_job(self, job: Job) -> Job:
        def changed(_: object) -> None:
            self._complaint = job.error
            self.update()

        job.observe(changed, "busy")
        return job

    def new_job(self, abandoned: Job | None = None) -> Job:
        """A download from a silent server notices only at its time limit, so nothing waits for it."""
        if abandoned:
            abandoned.unobserve_all()
            abandoned.cancel()
        return self._watch_job(Job())

    def on_change(self, control: w.Widget, action: Callable[[Any], object]) -> None:
        def changed(change: Any) -> None:
            if not self._is_drawing():
                with self._acting():
                    action(change.new)

        control.observe(changed, "value")

    def _redraw_on(self, *controls: w.Widget) -> None:
        for control in controls:
            self.on_change(control, self.update)

    def _bind(self, control: w.Widget, state: HasTraits, name: str) -> None:
        """Keep a trait in step with a control, whose "" stands for None."""
        self.on_change(control, lambda value: setattr(state, name, None if value == "" else value))
        self._watch(state, name)

    def new_slider(self, box: w.Box, action: Callable[[Any], object], **options: Any) -> w.SelectionSlider:
        """Replace the slider in the box. The browser would keep an old one's range beside a new index."""
        slider = w.SelectionSlider(**options)
        self.on_change(slider, action)
        parts.replace_children(box, [slider])
        return slider

    def button(self, label: str, action: Callable[[], object], *classes: str, **options: Any) -> w.Button:
        """The second half of a double click is ignored, even if a like button has taken this one's place."""

        def clicked(_: object) -> None:
            last, when = self._last_click
            if last != label or time.monotonic() - when > _DOUBLE_CLICK_SECONDS:
                with self._acting():
                    action()

        button = parts.styled(w.Button(description=label, **options), *classes)
        button.on_click(clicked)
        # Only the browser's clicks come as messages, and this runs after their action.
        button.on_msg(lambda *_: setattr(self, "_last_click", (label, time.monotonic())))
        return button
