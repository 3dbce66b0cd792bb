"""Time ratios and test losses beside the thesis author's implementation, in one run, on one thread.

    WORKBENCH_DATA=... uv run python benchmarks/against_peer.py [CASE ...]

Both learn on the standard training split, and the whole of `fit` is timed. Times and losses are means over
the seeds. Run it on an idle machine.
"""

import argparse
import time
from dataclasses import dataclass, field

import numpy as np
import peer
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import workbench as wb

GROUPS = {
    "dense": ["emotions", "birds", "yeast", "scene"],
    "sparse": ["medical-mulan", "enron", "bibtex"],
}
MORE = {
    "dense": ["image", "flags", "cal500"],
    "sparse": ["slashdot", "ohsumed", "eukaryote-go", "reuters-k500"],
}
PREDICTED_ROWS = 10_000
COUPLED = "logistic-non-decomposable"


@dataclass
class Case:
    learner: str
    measure: str
    ours: dict = field(default_factory=dict)
    theirs: dict = field(default_factory=dict)
    groups: tuple[str, ...] = ("dense", "sparse")


def exact(ours: dict, theirs: dict, measure: str = "subset_01_loss") -> Case:
    return Case("Boomer", measure, {"search": "exact", "damping": False, **ours}, theirs, ("dense",))


CASES = {
    "label-wise": Case("Boomer", "hamming_loss"),
    "example-wise": Case("Boomer", "subset_01_loss", {"loss": "example-wise"}, {"loss": COUPLED}),
    "seco": Case("SeCo", "hamming_loss"),
    "exact-label-wise": exact({}, {}, "hamming_loss"),
    "exact-single": exact({"head": "single"}, {"head_type": "single"}, "hamming_loss"),
    "exact-example-wise": exact({"loss": "example-wise"}, {"loss": COUPLED, "label_binning": "none"}),
    "exact-label-bins": exact({"loss": "example-wise", "label_bins": 0.04}, {"loss": COUPLED}),
}


def measure(case: Case, name: str, seed: int, n_rules: int) -> list[float]:
    """Return seconds to fit, seconds to predict and the loss: ours and then the peer's, for each."""
    train, test = wb.load(name, split="train"), wb.load(name, split="test")
    many = test.subset(np.arange(max(PREDICTED_ROWS, test.n_examples)) % test.n_examples)
    is_sized = n_rules and case.learner == "Boomer"
    ours, theirs = ({"n_rules": n_rules}, {"max_rules": n_rules}) if is_sized else ({}, {})
    model = getattr(wb, case.learner)(**ours, **case.ours, random_state=seed, n_jobs=1, progress=False)
    start = time.perf_counter()
    model.fit(train)
    fitted = time.perf_counter()
    predictions = model.predict(many)
    end = time.perf_counter()
    parameters = {**theirs, **case.theirs, "random_state": seed}
    peer_fit, peer_predict, peer_predictions = peer.run(case.learner, parameters, train.X, train.Y, many.X)
    losses = [
        wb.measures.get(case.measure)(test.Y, p[: test.n_examples]) for p in (predictions, peer_predictions)
    ]
    return [fitted - start, peer_fit, end - fitted, peer_predict, *losses]


def report(title: str, datasets: dict[str, list[str]], seeds: int, n_rules: int) -> None:
    case = CASES[title]
    print(f"\n{title}: {wb.measures.get(case.measure).title}")
    print(
        f"{'':16}{'fit s':>9}{'peer s':>9}{'faster':>9}{'predict':>9}{'loss %':>9}{'peer %':>9}{'ratio':>8}"
    )
    ratios: dict[str, list[list[float]]] = {}
    for group in case.groups:
        for name in datasets[group]:
            runs = [measure(case, name, seed, n_rules) for seed in range(1, seeds + 1)]
            fit, peer_fit, predict, peer_predict, loss, peer_loss = np.mean(runs, axis=0)
            row = [peer_fit / fit, peer_predict / predict, loss / peer_loss]
            ratios.setdefault(group, []).append(row)
            print(
                f"{name:16}{fit:9.3f}{peer_fit:9.2f}{row[0]:8.1f}x{row[1]:8.1f}x"
                f"{100 * loss:9.2f}{100 * peer_loss:9.2f}{row[2]:8.3f}",
                flush=True,
            )
    if len(ratios) > 1:
        ratios["all"] = [row for rows in ratios.values() for row in rows]
    for group, rows in ratios.items():
        faster, predicting, loss_ratio = gmean(rows)
        print(
            f"{'geometric mean, ' + group:34}{faster:8.1f}x{predicting:8.1f}x{loss_ratio:26.3f}", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"{', '.join(CASES)} (default: all)")
    parser.add_argument("--seeds", type=int, default=3, help="(default: 3)")
    parser.add_argument("--rules", type=int, default=0, help="BOOMER's rules (default: each side's own)")
    parser.add_argument("--more", action="store_true", help="add seven more datasets")
    parser.add_argument("--only", nargs="+", metavar="DATASET", help="leave out the other datasets")
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    datasets = {
        group: [name for name in names + MORE[group] * args.more if not args.only or name in args.only]
        for group, names in GROUPS.items()
    }
    peer.install()
    for learner in (wb.Boomer(n_rules=2), wb.SeCo()):  # imports are not part of a fit
        learner.fit(wb.load("weather", split="train"))
    with threadpool_limits(1):
        for title in args.cases or CASES:
            report(title, datasets, args.seeds, args.rules)


if __name__ == "__main__":
    main()
