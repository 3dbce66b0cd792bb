"""What it costs each learner when cells of the training labels go missing at random.

Run `python benchmarks/missing_labels.py`, with WORKBENCH_DATA set or a network to fetch the datasets from.
"""

import argparse
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.base import clone

import workbench as wb

DATASETS = ["flags", "emotions", "birds", "scene", "yeast", "medical-mulan", "enron"]
LEARNERS = {
    "Boomer": wb.Boomer(),
    "example-wise": wb.Boomer(loss="example-wise"),
    "SeCo": wb.SeCo(),
    "m-estimate": wb.SeCo("m-estimate"),
    "RuleSelection": wb.RuleSelection(n_candidates=5000),
}


def hamming_loss(learner, train: wb.Dataset, test: wb.Dataset, share: float, seed: int) -> float:
    Y = np.where(np.random.default_rng(seed).random(train.Y.shape) < share, np.nan, train.Y)
    model = clone(learner).set_params(random_state=seed, progress=False).fit(replace(train, Y=Y))
    return wb.measures.hamming_loss(test.Y, model.predict(test))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", nargs="+", default=DATASETS)
    parser.add_argument("--learners", nargs="+", default=list(LEARNERS), choices=LEARNERS)
    parser.add_argument("--share", type=float, default=0.3, help="of the cells that are hidden")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", ".*missing labels")
    ratios = pd.DataFrame(index=options.datasets, columns=options.learners, dtype=float)
    for dataset in options.datasets:
        train, test = wb.load(dataset, split="train"), wb.load(dataset, split="test")
        for name in options.learners:
            partial, complete = (
                sum(hamming_loss(LEARNERS[name], train, test, share, seed) for seed in range(options.seeds))
                for share in (options.share, 0)
            )
            ratios.loc[dataset, name] = partial / complete
    ratios.loc["geometric mean"] = np.exp(np.log(ratios).mean())
    print(f"Hamming loss relative to that with all labels (target ≤ 1.10)\n{ratios.round(3).to_string()}")


if __name__ == "__main__":
    main()
