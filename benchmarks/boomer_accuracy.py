"""The example-wise learner beside the thesis's Table 8.2, and its training loss where undamped steps diverge.

WORKBENCH_DATA=... uv run python benchmarks/boomer_accuracy.py [fast] [exact] [convergence]
"""

import argparse

import numpy as np

import workbench as wb
from workbench._core.boosting.gradients import SurrogateLoss

# Subset 0/1 loss in percent, with bins for 4% of the labels, or two bins where the table has no such figure.
TABLE_8_2 = {
    "birds": 46.53,
    "medical": 23.23,
    "enron": 82.91,
    "slashdot": 47.22,
    "yeast": 76.21,
    "langlog": 79.45,
}
MANY_LABELS = ("cal500", "reuters-k500", "bibtex", "delicious")
STAGES = (0, 1, 10, 100, 1000)


def section_8_3(search: str, names: list[str], n_jobs: int) -> None:
    """Ten folds, 5000 rules on samples with replacement; the exact search is also undamped, as published."""
    print(f"\nSubset 0/1 loss in percent, search={search!r}")
    print(f"{'':12}{'ours':>8}{'thesis':>8}{'gap':>8}")
    model = wb.Boomer(
        "example-wise",
        n_rules=5000,
        search=search,
        damping=search == "fast",
        label_bins=0.04,
        instance_sampling="with-replacement",
    )
    for name in names:
        results = wb.compare({"boomer": model}, [name], folds=10, n_jobs=n_jobs, progress=False)
        ours = 100 * results.table("subset_01_loss").iloc[0, 0]
        print(f"{name:12}{ours:8.2f}{TABLE_8_2[name]:8.2f}{ours - TABLE_8_2[name]:+8.2f}", flush=True)


def convergence() -> None:
    print("\nMean training loss of the default example-wise learner, by number of rules")
    print(f"{'':14}" + "".join(f"{stage:8}" for stage in STAGES))
    loss = SurrogateLoss("example-wise")
    for name in MANY_LABELS:
        data = wb.load(name, split="train")
        model = wb.Boomer("example-wise", random_state=0, progress=False).fit(data)
        means = [
            np.mean(loss.values(data.Y, scores)) for scores in model.staged_decision_function(data, STAGES)
        ]
        print(f"{name:14}" + "".join(f"{mean:8.3f}" for mean in means), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["convergence", "fast", "exact"])
    parser.add_argument("--only", nargs="+", choices=TABLE_8_2, default=list(TABLE_8_2), metavar="DATASET")
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    for part in args.parts:
        if part == "convergence":
            convergence()
        else:
            section_8_3(part, args.only, args.jobs)


if __name__ == "__main__":
    main()
