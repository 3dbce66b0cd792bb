"""The widget with which a notebook's reader chooses the scale."""

import os
from typing import TYPE_CHECKING

from workbench.thesis.study import SCALES, Reproduction, Scale

if TYPE_CHECKING:
    from ipywidgets import RadioButtons

VARIABLE = "WORKBENCH_SCALE"


def scale_picker(study: type[Reproduction], default: Scale = "laptop") -> "RadioButtons":
    """Return buttons whose `value` is a scale. The variable WORKBENCH_SCALE overrides the default."""
    from ipywidgets import RadioButtons

    chosen = os.environ.get(VARIABLE) or default
    if chosen not in SCALES:
        raise ValueError(f"{VARIABLE} must be one of {', '.join(SCALES)}, not {chosen!r}.")
    options = {
        "smoke: seconds, on embedded and generated data": "smoke",
        "laptop: minutes, on real datasets": "laptop",
        f"full: the published protocol. {study('full').estimate()}": "full",
    }
    return RadioButtons(options=options, value=chosen, description="Scale", layout={"width": "max-content"})
