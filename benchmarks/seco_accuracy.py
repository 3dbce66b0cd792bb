"""The default SeCo beside JRip: accuracy under 10-fold cross-validation, and the size of its lists.

Run `python benchmarks/seco_accuracy.py`, with WORKBENCH_DATA set or a network to fetch the datasets from.
"""

import argparse

import numpy as np
import pandas as pd

import workbench as wb

MEASURES = ["hamming_loss", "subset_01_loss", "micro_f1"]
# Table 5.1 of the thesis, column R3: binary relevance over Weka's JRip with its defaults, in percent.
JRIP = {
    "birds": (4.83, 48.52, 46.01),
    "cal500": (14.61, 100.00, 33.76),
    "emotions": (22.79, 76.40, 60.97),
    "enron": (5.07, 90.84, 55.33),
    "flags": (24.80, 79.00, 74.85),
    "genbase": (0.12, 3.17, 98.68),
    "medical": (0.85, 27.84, 84.81),
    "scene": (11.97, 53.76, 64.55),
    "yeast": (21.23, 90.82, 61.19),
}
# The conditions of the same learner on Mulan's training sets.
JRIP_CONDITIONS = {"emotions": 42, "birds": 53, "yeast": 114, "scene": 117, "medical-mulan": 39, "enron": 216}
TARGETS = {"hamming_loss": "≤ 0.99", "subset_01_loss": "≤ 1.00", "micro_f1": "≥ 0.98", "conditions": "≤ 0.70"}


def report(name: str, ours: pd.Series, theirs: pd.Series) -> None:
    table = pd.DataFrame({"SeCo": ours, "JRip": theirs, "ratio": ours / theirs})
    print(f"\n{name}\n{table.round(3).to_string()}")
    print(
        f"geometric mean of the ratios: {np.exp(np.log(table['ratio']).mean()):.4f} (target {TARGETS[name]})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="processes for the cross-validation")
    results = wb.compare(
        {"SeCo": wb.SeCo()}, list(JRIP), folds=10, random_state=0, n_jobs=parser.parse_args().jobs
    )
    published = pd.DataFrame.from_dict(JRIP, orient="index", columns=MEASURES)
    for measure in MEASURES:
        report(measure, 100 * results.table(measure)["SeCo"], published[measure])
    sizes = {
        name: wb.SeCo().fit(wb.load(name, split="train")).rules_.n_conditions for name in JRIP_CONDITIONS
    }
    report("conditions", pd.Series(sizes), pd.Series(JRIP_CONDITIONS))


if __name__ == "__main__":
    main()
