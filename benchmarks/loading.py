"""Load generated files, and print the time and the peak memory against the size of the result.

    python benchmarks/loading.py [--megabytes 100] [--memory-only] [--only csv]

Each file is loaded in a process of its own. Memory is the rise of that process's peak resident size over
what it held before the call, and is read from /proc, so this runs on Linux. A CSV file's time is set
against that of `pandas.read_csv`; with free text, against that plus scikit-learn's `CountVectorizer`.
"""

import argparse
import multiprocessing
import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from workbench.data import load

MAX_SECONDS, MAX_RATIO, MAX_TIMES_PANDAS = 30, 4, 3
N_LABELS = 20
rng = np.random.default_rng(0)


def labels() -> str:
    return ",".join(map(str, (rng.random(N_LABELS) < 0.15).astype(int)))


def sparse_row(n_features: int, value: Callable[[], object]) -> str:
    cells = [f"{label} 1" for label in np.flatnonzero(rng.random(N_LABELS) < 0.15)]
    cells += [f"{N_LABELS + i} {value()}" for i in np.sort(rng.choice(n_features, 80, replace=False))]
    return "{" + ",".join(cells) + "}"


# Short values make the most work per byte, and long ones the smallest result.
FILES: dict[str, tuple[list[str], Callable[[], str]]] = {
    "dense, 17 digits": (["numeric"] * 200, lambda: ",".join([labels(), *map(str, rng.normal(size=200))])),
    "dense, 0/1": (["{0,1}"] * 500, lambda: ",".join([labels(), *map(str, rng.integers(2, size=500))])),
    "dense, quoted": (
        ["{'red clay','fine sand'}", "numeric"] * 100,
        lambda: ", ".join([labels(), *(f"'fine sand', {value:.3f}" for value in rng.normal(size=100))]),
    ),
    "sparse, 0/1": (["{0,1}"] * 950, lambda: sparse_row(950, lambda: 1)),
    "sparse, 17 digits": (["numeric"] * 50_000, lambda: sparse_row(50_000, rng.random)),
}


def numbers(n_rows: int, n_columns: int) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns)).round(5)).add_prefix("f")


def flags(n_rows: int, n_columns: int = N_LABELS) -> pd.DataFrame:
    return pd.DataFrame((rng.random((n_rows, n_columns)) < 0.15).astype(int)).add_prefix("y")


def records(n_rows: int) -> pd.DataFrame:
    """An identifier, numbers, categories, a date and tags."""
    tags = ["|".join(f"t{tag}" for tag in rng.choice(N_LABELS, 3, replace=False)) for _ in range(300)]
    days = pd.date_range("2020", periods=1500).strftime("%d.%m.%Y")
    others = {"soil": ["sand", "clay", "red loam"], "town": [f"town{n}" for n in range(200)], "sown": days}
    table = numbers(n_rows, 10).assign(
        **{name: rng.choice(values, n_rows) for name, values in others.items()}
    )
    return table.assign(bed_id=rng.permutation(n_rows), tags=rng.choice(["", *tags], n_rows))


def notes(n_rows: int) -> pd.DataFrame:
    words = np.char.add("w", (rng.zipf(1.3, (n_rows, 40)) % 50_000).astype(str))
    return flags(n_rows).assign(note=list(map(" ".join, words))).iloc[:, ::-1]


# Each table, the options with which it is saved, and its labels.
TABLES: dict[str, tuple[Callable[[int], pd.DataFrame], dict[str, str], int]] = {
    "CSV, numbers": (lambda n: numbers(n, 100).join(flags(n)), {}, -N_LABELS),
    "CSV, decimal commas": (
        lambda n: numbers(n, 100).join(flags(n)),
        {"sep": ";", "decimal": ","},
        -N_LABELS,
    ),
    "CSV, 0/1": (lambda n: flags(n, 500), {}, -100),
    "CSV, label gaps": (
        lambda n: numbers(n, 30).join(flags(n).astype("Int8").mask(flags(n) == 1)),
        {},
        -N_LABELS,
    ),
    "CSV, records": (records, {}, -1),
    "CSV, free text": (notes, {}, -N_LABELS),
}


def generate(path: Path, types: list[str], row: Callable[[], str], size: int) -> None:
    with path.open("w") as file:
        file.write(f"@relation 'generated: -C {N_LABELS}'\n")
        file.writelines(f"@attribute a{i} {kind}\n" for i, kind in enumerate(["{0,1}"] * N_LABELS + types))
        file.write("@data\n")
        rows = cycle([row() + "\n" for _ in range(1000)])
        while size > 0:
            size -= file.write(next(rows))


def resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(path: Path, labels: int | None = None) -> tuple[float, int, int]:
    before, start = resident("VmRSS"), time.perf_counter()
    data = load(path, labels=labels, progress=False)
    seconds, peak = time.perf_counter() - start, resident("VmHWM") - before
    X = [data.X] if isinstance(data.X, np.ndarray) else [data.X.data, data.X.indices, data.X.indptr]
    written = [*data.ids.values(), *data.texts.values()]
    strings = sum(sum(map(sys.getsizeof, set(cells))) for cells in written)
    return seconds, peak, strings + sum(array.nbytes for array in [*X, data.Y, data.weights, *written])


def pandas_seconds(path: Path, options: dict[str, str]) -> float:
    start = time.perf_counter()
    table = pd.read_csv(path, **options)
    if "note" in table:
        CountVectorizer(binary=True).fit_transform(table["note"])
    return time.perf_counter() - start


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--memory-only", action="store_true", help="leave out the time, on a busy machine")
    parser.add_argument("--only", choices=["arff", "csv"])
    args = parser.parse_args()
    print(f"{'File':20}{'Seconds':>9}{'pandas':>8}{'Result MB':>11}{'Peak MB':>9}{'Ratio':>7}")
    size, missed = args.megabytes * 10**6, []
    with tempfile.TemporaryDirectory() as folder:
        for name in {"arff": FILES, "csv": TABLES}.get(args.only, FILES | TABLES):
            path = Path(folder) / ("generated.arff" if name in FILES else "generated.csv")
            labels, reference = None, 0.0
            if name in FILES:
                generate(path, *FILES[name], size)
            else:
                table, options, labels = TABLES[name]
                table(1000 * size // len(table(1000).to_csv(index=False))).to_csv(
                    path, index=False, **options
                )
                reference = 0.0 if args.memory_only else in_new_process(pandas_seconds, path, options)
            seconds, peak, result = in_new_process(measure, path, labels)
            seconds = 0.0 if args.memory_only else seconds
            ours, theirs = (f"{value:.2f}" if value else "-" for value in (seconds, reference))
            print(
                f"{name:20}{ours:>9}{theirs:>8}{result / 1e6:11.0f}{peak / 1e6:9.0f}{peak / result:7.2f}",
                flush=True,
            )
            if peak >= MAX_RATIO * result or seconds > (MAX_TIMES_PANDAS * reference or MAX_SECONDS):
                missed.append(name)
    if missed:
        limits = f"{MAX_SECONDS} s, {MAX_TIMES_PANDAS} times pandas or {MAX_RATIO} times the result"
        print(f"Over {limits}: {'; '.join(missed)}")
    return 1 if missed else 0


if __name__ == "__main__":
    raise SystemExit(main())
