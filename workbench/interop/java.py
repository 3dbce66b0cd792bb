"""Running Weka and MEKA: a separate process, no shell, a time limit, and nothing left behind."""

import difflib
import os
import re
import shutil
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from scipy import sparse

from workbench.common.cancelling import POLL_SECONDS, raise_if_cancelled
from workbench.data.dataset import Dataset
from workbench.interop.jars import find_jars

Options = Sequence[str | float] | str

_JVM_OPTIONS = (
    "-XX:+IgnoreUnrecognizedVMOptions",  # Java 8 does not know the next one
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
    "-XX:-UsePerfData",
    "-Dfile.encoding=UTF-8",
    "-Dstdout.encoding=UTF-8",
    "-Duser.language=en",  # decimal points
    "-Duser.country=US",
    "-Djava.awt.headless=true",
    "-Dweka.packageManager.offline=true",
)
_CLASS_NAME = re.compile(r"[A-Za-z_][\w$]*(\.[A-Za-z_][\w$]*)*")
_COMPLAINT = re.compile(r"^\S.*(exception|error|not runnable).*", re.IGNORECASE | re.MULTILINE)
_OPTION = re.compile(r'"((?:[^"\\]|\\.)*)"|\S+', re.DOTALL)
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r"}


class JavaError(ValueError):
    """Weka or MEKA refused its options or its data."""

    printed = ""  # the program's standard output up to then


class LastAnswer:
    """Lets one run of Java give both the predictions and the scores of the same rows. It is never pickled."""

    _entry: tuple[str, np.ndarray] | None = None

    def answer(self, X: Any, ask: Callable[[Any], np.ndarray]) -> np.ndarray:
        key = joblib.hash((X.shape, X.data, X.indices, X.indptr) if sparse.issparse(X) else X)
        entry = self._entry
        if entry is None or entry[0] != key:
            self._entry = entry = key, ask(X)
        return entry[1].copy()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()


def java_command() -> str:
    home = os.environ.get("JAVA_HOME")
    if found := (home and shutil.which("java", path=Path(home, "bin"))) or shutil.which("java"):
        return os.path.abspath(found)
    raise FileNotFoundError(
        "Weka and MEKA need Java 11 or later, and none is on the PATH or in JAVA_HOME. Install it with "
        "`apt install default-jre-headless`, `brew install openjdk` or `conda install openjdk`."
    )


@dataclass(frozen=True)
class Java:
    """One program's jars, and a scratch folder for its files."""

    command: str
    jars: tuple[Path, ...]
    folder: Path
    timeout: float | None

    def run(self, main: str, *arguments: object, creates: Path | None = None, prints: str = "") -> str:
        """Run a class and return what it printed.

        Both programs often exit with status 0 after a failure, so success is also judged by the file that
        the run `creates` and the text that it `prints`.
        """
        classpath = os.pathsep.join(map(str, self.jars))
        command = [self.command, *_JVM_OPTIONS, f"-Djava.io.tmpdir={self.folder}", "-cp", classpath, main]
        environment = dict(os.environ)
        if not (Path.home() / "wekafiles").is_dir():  # Weka would create it; if it exists it holds packages
            environment.setdefault("WEKA_HOME", str(self.folder / "wekafiles"))
        with subprocess.Popen(
            [*command, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            env=environment,
            cwd=self.folder,  # MULAN writes its training data there
        ) as process:
            done = self._wait_for(process)
        if done.returncode or prints not in done.stdout or (creates and not creates.is_file()):
            error = JavaError(f"{main} failed: {_complaint(done)}")
            error.printed = done.stdout
            raise error
        return done.stdout

    def _wait_for(self, process: subprocess.Popen[str]) -> subprocess.CompletedProcess[str]:
        started = time.monotonic()
        try:
            while self.timeout is None or time.monotonic() - started < self.timeout:
                raise_if_cancelled()
                with suppress(subprocess.TimeoutExpired):
                    output = process.communicate(timeout=POLL_SECONDS)
                    return subprocess.CompletedProcess(process.args, process.returncode, *output)
        finally:
            process.kill()
        raise TimeoutError(
            f"Java was stopped after {self.timeout:g} seconds. Raise `timeout`, or set it to None."
        )

    def full_name(self, name: str, package: str) -> str:
        """Complete a classifier's name, such as "JRip" or "rules.JRip", from the classes in the jars."""
        if not isinstance(name, str) or not _CLASS_NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not the name of a Java class. Give its options separately.")
        if name.count(".") > 1:  # taken as it is, since it may belong to an installed Weka package
            return name
        known = [found for jar in self.jars for found in _classifiers(jar) if found.startswith(package)]
        if matches := [found for found in known if found.lower().endswith(f".{name.lower()}")]:
            return min(matches, key=len)
        close = difflib.get_close_matches(name, {found.rpartition(".")[2] for found in known}, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else "Give its full class name."
        raise ValueError(f"There is no classifier {name!r} in {package}. {hint}")

    def write(self, data: Dataset, name: str) -> Path:
        """Write features and labels as ARFF. An unseen category, which no header can declare, is missing."""
        nominal = np.array([values is not None for values in data.categories])
        X = data.X.copy()
        if isinstance(X, sparse.csr_array):
            X.data[(X.data < 0) & nominal[X.indices]] = np.nan
        else:
            X[(X < 0) & nominal] = np.nan
        path = self.folder / f"{name}.arff"
        replace(data, X=X, ids={}, name="data").to_arff(path, xml=False)
        return path


@contextmanager
def java_session(program: str, timeout: float | None = None) -> Iterator[Java]:
    """Yield a runner for "meka" or "weka", whose scratch folder is removed afterwards."""
    if timeout is not None and not timeout > 0:
        raise ValueError(f"timeout must be a positive number of seconds or None, not {timeout!r}.")
    command, jars = java_command(), tuple(find_jars(program))
    with tempfile.TemporaryDirectory(prefix="workbench-") as folder:
        yield Java(command, jars, Path(folder), timeout)


def option_words(options: Options, reserved: str = "") -> list[str]:
    """Return options as words, refusing the `reserved` ones, with which we drive the program."""
    words = split_options(options) if isinstance(options, str) else [str(word) for word in options]
    own = words[: words.index("--")] if "--" in words else words
    if clashes := [word for word in own if word in reserved.split()]:
        raise ValueError(f"The option {clashes[0]} steers the evaluation, which the workbench does itself.")
    return words


def split_options(text: str) -> list[str]:
    """Split as Weka does: only double quotes group words, and only within them does a backslash escape."""
    words = []
    for match in _OPTION.finditer(text):
        if match[1] is not None:
            words.append(re.sub(r"""\\([\\'"%tnr])""", lambda sign: _ESCAPES.get(sign[1], sign[1]), match[1]))
        elif match[0].startswith('"'):
            raise ValueError(f"The options {text!r} open a quote that they do not close.")
        else:
            words.append(match[0])
    return words


def join_options(words: Sequence[str]) -> str:
    """Return the text that Weka splits into these words."""
    return " ".join('"' + re.sub(r'([\\"])', r"\\\1", word) + '"' for word in words)


def honouring_weights(classifier: str, options: list[str]) -> tuple[str, list[str]]:
    """Wrap a Weka classifier that might ignore weights: it then gets a sample drawn by them."""
    return "weka.classifiers.meta.WeightedInstancesHandlerWrapper", ["-W", classifier, "--", *options]


@cache
def _classifiers(jar: Path) -> list[str]:
    try:
        with zipfile.ZipFile(jar) as archive:
            names = archive.namelist()
    except zipfile.BadZipFile:
        raise OSError(f"{jar} is damaged. Delete its folder, and fetch or install it again.") from None
    wanted = re.compile(r"[wm]eka/classifiers/[\w/]+\.class")
    return [name.removesuffix(".class").replace("/", ".") for name in names if wanted.fullmatch(name)]


def _complaint(done: subprocess.CompletedProcess[str]) -> str:
    """Pick the cause from among stack traces, start-up warnings and pages of help."""
    text = re.sub(r"^.*(WARNING|netlib).*\n", "", done.stderr, flags=re.MULTILINE)
    text = text.partition("General options:")[0]
    causes = dict.fromkeys(match[0].strip() for match in _COMPLAINT.finditer(text))
    cause = " ".join(causes) or text.strip() or done.stdout.strip() or f"exit status {done.returncode}"
    hint = " Give Java more memory with JAVA_TOOL_OPTIONS=-Xmx8g." if "OutOfMemoryError" in cause else ""
    return cause[:1000] + hint
