"""How time and memory grow with the data and the threads. Linux only; run it on an idle machine.

WORKBENCH_DATA=... uv run python benchmarks/scale.py [growth] [million] [sparse] [labels] [threads] [kernels]

Memory is the peak during a fit in a process of its own, beyond what that process held before it. Growth and
threads take the best of three runs, or of nine for small fits.
"""

import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import workbench as wb
from workbench.data.schema import as_dataset
from workbench.rules.application import covered_examples

LEARNERS = {
    "label-wise": lambda **more: wb.Boomer("label-wise", **more),
    "example-wise": lambda **more: wb.Boomer("example-wise", **more),
    "SeCo": lambda n_rules, **more: wb.SeCo(**more),
}
BASE = (10_000, 50, 10)
MANY_LABELS = (2_000, 50, 20_000)
MILLION = (1_000_000, 100, 20)


def generated(n_rows: int, n_features: int, n_labels: int) -> wb.Dataset:
    """Each label is a noisy linear function of five features, and is relevant to a fifth of the rows."""
    rng = np.random.default_rng(0)
    X, Y = rng.standard_normal((n_rows, n_features)), np.empty((n_rows, n_labels), dtype=np.int8)
    for label in range(n_labels):
        Y[:, label] = (
            X[:, rng.choice(n_features, 5, replace=False)].sum(axis=1) + rng.standard_normal(n_rows) > 2
        )
    return as_dataset(X, Y)


def megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


@lru_cache(maxsize=1)
def dataset(source) -> wb.Dataset:
    return wb.load(source, progress=False) if isinstance(source, str) else generated(*source)


def fit_here(source, learner: str, n_rules: int = 1000, n_jobs: int = 1) -> tuple:
    data = dataset(source)
    model = LEARNERS[learner](n_rules=n_rules, n_jobs=n_jobs, random_state=0, progress=False)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = megabytes("VmRSS"), time.perf_counter()
    model.fit(data)
    return time.perf_counter() - start, megabytes("VmHWM") - before


def fit(*arguments, **options) -> tuple:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(fit_here, *arguments, **options).result()


def head_error(data: wb.Dataset) -> float:
    """The largest difference between the last rule's score and (6.14) worked out in float64."""
    model = wb.Boomer(head="single", n_rules=100, shrinkage=0.3, l2=1.0, random_state=0, progress=False).fit(
        data
    )
    covered = data.subset(np.flatnonzero(covered_examples(model.rules_[-1:], data.X)[0]))
    scores = next(model.staged_decision_function(covered, [len(model.rules_) - 1]))
    chance = 1 / (1 + np.exp(-scores))
    step = (covered.Y - chance).sum(axis=0) / ((chance * (1 - chance)).sum(axis=0) + model.l2)
    return float(np.nanmax(np.abs(model.shrinkage * step - model.rules_.heads()[-1])))


def growth() -> None:
    print(f"\nTen times the size of {BASE} rows, features and labels: factors of time / of memory")
    print(f"{'':14}{'seconds':>9}{'MB':>6}{'rows':>14}{'features':>14}{'labels':>14}")
    for learner in LEARNERS:
        shapes = [BASE, *(tuple(BASE * (1 + 9 * axis)) for axis in np.eye(3, dtype=int))]
        base, *larger = np.min([[fit(shape, learner) for shape in shapes] for _ in range(3)], axis=0)
        factors = larger / base
        cells = "".join(f"{time_:8.1f} /{memory:4.1f}" for time_, memory in factors)
        print(f"{learner:14}{base[0]:9.2f}{base[1]:6.0f}{cells}", flush=True)


def hundred_rules(shape: tuple[int, int, int], learners) -> None:
    print(f"\n{shape} rows, features and labels; BOOMER with 100 rules")
    for learner in learners:
        seconds, memory = fit(shape, learner, n_rules=100)
        print(f"{learner:14}{seconds:7.1f} s{memory:6.0f} MB", flush=True)


def million() -> None:
    hundred_rules(MILLION, LEARNERS)
    print(f"The last head is within {head_error(generated(*MILLION)):.0e} of float64")


def sparse() -> None:
    print("\nLarge sparse datasets; BOOMER with 1000 rules")
    for name in ("imdb", "delicious", "yahoo-science"):
        cells = ("{}: {:.1f} s, {:.0f} MB".format(learner, *fit(name, learner)) for learner in LEARNERS)
        print(f"{name:15}" + "; ".join(cells), flush=True)


def labels() -> None:
    hundred_rules(MANY_LABELS, ("label-wise", "example-wise"))


def threads() -> None:
    print("\nSeconds on one thread and on two")
    large = (100_000, 50, 10)
    cases = [(large, learner) for learner in LEARNERS] + [("delicious", "label-wise"), ("imdb", "label-wise")]
    cases += [
        (name, learner) for name in ("emotions", "yeast", "enron") for learner in ("label-wise", "SeCo")
    ]
    for source, learner in cases:
        repeats = 9 if source in ("emotions", "yeast", "enron") else 3
        turns = [[fit_here(source, learner, n_jobs=n)[0] for n in (1, 2)] for _ in range(repeats)]
        one, two = np.min(turns, axis=0)
        print(f"{source!s:20}{learner:14}{one:8.3f}{two:8.3f}{one / two:7.2f}x", flush=True)


def kernels() -> None:
    """The C program prints each main kernel's throughput beside this machine's limits."""
    source, program = Path(__file__).with_name("kernels.c"), Path(__file__).parents[1] / "build" / "kernels"
    program.parent.mkdir(exist_ok=True)
    flags = ["-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-w"]
    include = Path(wb.__file__).parent / "_core" / "simd"
    subprocess.run(["cc", *flags, "-I", include, source, "-o", program, "-lm"], check=True)
    print(flush=True)
    subprocess.run([program], check=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, million, sparse, labels, threads, kernels)}
    for name in sys.argv[1:] or parts:
        parts[name]()
