"""The default Boomer on raw text, against TF-IDF with a linear SVM.

    python benchmarks/text.py [DATASET ...]

The word counts of each catalogue dataset are turned back into texts. 70% of at most 6,000 rows train.
"""

import sys
import warnings
from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import workbench as wb
from workbench.data.catalogue import is_at_hand

# Boomer's defaults for text were chosen on the first list.
DEVELOPMENT = ["slashdot", "enron", "medical-mulan", "20ng", "ohsumed", "yahoo-science", "bibtex"]
DEVELOPMENT += ["reuters-k500", "tmc2007"]
OTHERS = ["langlog", "yahoo-computers", "yahoo-social"]
GOAL = 0.97


def texts(X: sparse.csr_array) -> list[str]:
    words, counts = np.char.add("w", X.indices.astype(str)), np.maximum(X.data.astype(int), 1)
    return [" ".join(np.repeat(words[start:end], counts[start:end])) for start, end in pairwise(X.indptr)]


def main() -> int:
    warnings.filterwarnings("ignore", "Label .* is present in all training examples")
    print(f"{'Micro F1':18}{'SVM':>7}{'Boomer':>8}{'Ratio':>7}")
    ratios = []
    for name in filter(is_at_hand, sys.argv[1:] or DEVELOPMENT + OTHERS):
        data = wb.load(name)
        data = data.subset(np.random.default_rng(0).permutation(data.n_examples)[:6000])
        X, cut = texts(sparse.csr_array(data.X)), int(0.7 * data.n_examples)
        svm = make_pipeline(TfidfVectorizer(), OneVsRestClassifier(LinearSVC(random_state=0)))
        theirs, ours = (
            f1_score(data.Y[cut:], model.fit(X[:cut], data.Y[:cut]).predict(X[cut:]), average="micro")
            for model in (svm, wb.Boomer(random_state=0, progress=False))
        )
        ratios.append(ours / theirs)
        print(f"{name:18}{theirs:7.3f}{ours:8.3f}{ratios[-1]:7.3f}", flush=True)
    print(f"Mean ratio {np.mean(ratios):.3f}; {sum(ratio < GOAL for ratio in ratios)} below {GOAL}.")
    return int(np.mean(ratios) < GOAL)


if __name__ == "__main__":
    raise SystemExit(main())
