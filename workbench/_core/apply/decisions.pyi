import numpy as np

def decide(
    covered: np.ndarray,
    n_examples: int,
    n_labels: int,
    test_starts: np.ndarray,
    tests: np.ndarray,
    head_starts: np.ndarray,
    predictions: np.ndarray,
    stops: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]: ...
