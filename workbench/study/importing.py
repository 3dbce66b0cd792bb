"""The only place where a study's "module:name" is imported."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from operator import attrgetter
from pathlib import Path
from typing import Any

from workbench.data.labels import hint


class Importer:
    """Finds modules in the study's folder first, and then among the installed ones."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __call__(self, reference: Any) -> Any:
        module, _, name = str(reference).partition(":")
        if not all(part.isidentifier() for part in [*module.split("."), *name.split(".")]):
            raise ValueError(f'Write "module:name", such as "mine:Forest" for mine.py, not {reference!r}.')
        package = module.partition(".")[0]
        own, loaded = self.file_of(package), getattr(sys.modules.get(package), "__file__", None)
        if own and package in sys.modules and not (loaded and own.samefile(loaded)):
            raise ValueError(f"Python has another module {package!r} already. Rename {own}.")
        try:
            found = import_module(module)
        except ModuleNotFoundError as error:
            if not f"{module}.".startswith(f"{error.name}."):
                raise
            raise ValueError(f"There is no module {module!r}, installed or in {self._folder}.") from None
        try:
            return attrgetter(name)(found)
        except AttributeError:
            raise ValueError(f"{module} has no {name!r}.{hint(name, dir(found))}") from None

    def file_of(self, package: str) -> Path | None:
        spec = PathFinder.find_spec(package, [str(self._folder)])
        return Path(spec.origin) if spec and spec.origin else None

    def own_modules(self) -> list[Path]:
        """Return the files of the imported modules that lie directly in the study's folder."""
        files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
        return [Path(file) for file in files if isinstance(file, str) and Path(file).parent == self._folder]


@contextmanager
def importing_from(folder: Path) -> Iterator[Importer]:
    """The folder's modules are forgotten afterwards, so that the next run sees what has been edited."""
    importer, before = Importer(folder), set(sys.modules)
    sys.path.insert(0, str(folder))
    invalidate_caches()
    try:
        yield importer
    finally:
        sys.path.remove(str(folder))
        for name in set(sys.modules) - before:
            package, file = name.partition(".")[0], getattr(sys.modules[name], "__file__", None) or ""
            is_own = file and (importer.file_of(package) or Path(file).is_relative_to(folder / package))
            if is_own and package not in before:
                del sys.modules[name]
