"""Time the 20 x 20 grid of section 5.3 on one fold of yeast, with 300,000 candidates."""

import argparse
import time

import numpy as np

import workbench as wb
from workbench.data.splits.folds import split


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="threads")
    learner = wb.RuleSelection(n_candidates=300_000, n_jobs=parser.parse_args().jobs, random_state=0)
    data = wb.load("yeast")
    fold = split(data, folds=10, random_state=0)[0]
    train, test = data.subset(fold.train), data.subset(fold.test)
    ms, phis = [0, *(2**power for power in range(1, 20))], [share / 20 for share in range(20, 0, -1)]
    started, cpu_started = time.perf_counter(), time.process_time()
    grid = learner.fit_grid(train, heuristics=[wb.Heuristic("m-estimate", m=m) for m in ms], phis=phis)
    losses = np.array(
        [[wb.measures.hamming_loss(test.Y, model.predict(test)) for model in row] for row in grid]
    )
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    row, column = np.unravel_index(losses.argmin(), losses.shape)
    print(f"{grid[0][0].n_candidates_:,} candidates, 400 models: {seconds:.0f} s, {cpu_seconds:.0f} s of CPU")
    print(f"Lowest Hamming loss: {losses.min():.4f}, at m={ms[row]} and phi={phis[column]}")


if __name__ == "__main__":
    main()
