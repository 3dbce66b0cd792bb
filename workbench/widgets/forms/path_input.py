"""A file, by its path or by an upload."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ipywidgets as w

from workbench.widgets import parts
from workbench.widgets.panel import Panel
from workbench.widgets.state.user_files import Uploads, typed_path

Receive = Callable[[Uploads, Mapping[str, bytes]], Path]


class PathInput(w.HBox):
    """An upload is kept in the study's store by `receive`, and its path is entered as if it were typed."""

    def __init__(
        self,
        panel: Panel,
        label: str,
        receive: Receive = Uploads.keep,
        multiple: bool = False,
        **options: Any,
    ) -> None:
        self._uploads, self._receive = panel.study.store and Uploads(panel.study.store), receive
        self.text = parts.field(w.Text, label, "grow", **options)
        self.upload = w.FileUpload(description="Upload", multiple=multiple)
        self.after_upload: Callable[[], object] = lambda: None
        super().__init__([self.text, self.upload])
        parts.styled(self, "row")
        panel.on_change(self.upload, self._take)

    @property
    def path(self) -> str:
        """The absolute path, or "" if there is none."""
        path = typed_path(self.text.value)
        return str(path.resolve()) if path else ""

    def on_enter(self, button: w.Button) -> None:
        self.text.on_msg(lambda *_: button.click())  # a text box sends no other message

    def _take(self, files: Any) -> None:
        if not files:
            return
        self.upload.value = ()  # frees the bytes, and lets the same file be sent again
        self.text.value = ""  # after a refusal, the last file must not pass for this one
        if not self._uploads:
            raise ValueError("This study has no store to keep uploads in. Give the file's path instead.")
        contents = {file["name"]: bytes(file["content"]) for file in files}
        self.text.value = str(self._receive(self._uploads, contents))
        self.after_upload()
