"""Load generated ARFF files, and print the time and the peak memory against the size of the result.

    python benchmarks/loading.py [--megabytes 100] [--memory-only]

Each file is loaded in a process of its own. Memory is the rise of that process's peak resident size over
what it held before the call, and is read from /proc, so this runs on Linux.
"""

import argparse
import multiprocessing
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from pathlib import Path

import numpy as np

from workbench.data import load

MAX_SECONDS, MAX_RATIO = 30, 4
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


def measure(path: Path) -> tuple[float, int, int]:
    before, start = resident("VmRSS"), time.perf_counter()
    data = load(path, progress=False)
    seconds, peak = time.perf_counter() - start, resident("VmHWM") - before
    X = [data.X] if isinstance(data.X, np.ndarray) else [data.X.data, data.X.indices, data.X.indptr]
    return seconds, peak, sum(array.nbytes for array in [*X, data.Y, data.weights])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--memory-only", action="store_true", help="leave out the time, on a busy machine")
    args = parser.parse_args()
    print(f"{'File':20}{'Seconds':>9}{'Result MB':>11}{'Peak MB':>9}{'Ratio':>7}")
    missed = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "generated.arff"
        for name, (types, row) in FILES.items():
            generate(path, types, row, args.megabytes * 10**6)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                seconds, peak, result = pool.submit(measure, path).result()
            shown = "-" if args.memory_only else f"{seconds:.1f}"
            print(f"{name:20}{shown:>9}{result / 1e6:11.0f}{peak / 1e6:9.0f}{peak / result:7.2f}", flush=True)
            if peak >= MAX_RATIO * result or (seconds >= MAX_SECONDS and not args.memory_only):
                missed.append(name)
    if missed:
        print(f"Over {MAX_SECONDS} s or {MAX_RATIO} times the result: {'; '.join(missed)}")
    return 1 if missed else 0


if __name__ == "__main__":
    raise SystemExit(main())
