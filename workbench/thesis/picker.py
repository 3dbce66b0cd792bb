"""The widget with which a notebook's reader chooses the scale."""

import os
from typing import TYPE_CHECKING, Literal

from workbench.thesis.study import SAVED, Reproduction, Scale

if TYPE_CHECKING:
    from ipywidgets import RadioButtons

VARIABLE = "WORKBENCH_SCALE"
_chosen: dict[str, str] = {}  # by study. Run All makes the buttons anew, in the same kernel


def scale_picker(study: type[Reproduction], default: Scale | Literal["saved"] = SAVED) -> "RadioButtons":
    """Return buttons whose `value` is a scale, or "saved".

    They start at the reader's last choice, or else at the variable WORKBENCH_SCALE, or else at `default`.
    """
    from ipywidgets import RadioButtons

    options = {
        "saved: redraws the saved results in seconds": SAVED,
        "smoke: seconds, on embedded and generated data": "smoke",
        "laptop: minutes to hours, on real datasets": "laptop",
        "full: the published protocol, which can take days; study.estimate() says how long": "full",
    }
    chosen = _chosen.get(study.name) or os.environ.get(VARIABLE) or default
    if chosen not in options.values():
        raise ValueError(f"{VARIABLE} must be one of {', '.join(options.values())}, not {chosen!r}.")
    buttons = RadioButtons(
        options=options, value=chosen, description="Scale", layout={"width": "max-content"}
    )
    buttons.observe(lambda change: _chosen.update({study.name: change.new}), "value")
    return buttons
