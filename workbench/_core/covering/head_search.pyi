import numpy as np

AVERAGINGS: dict[str, int]

class HeadSearch:
    def __init__(
        self,
        n_labels: int,
        n_threads: int,
        *,
        heuristic: str,
        parameter: float,
        averaging: str,
        independent: bool,
        counts_relevance: bool,
        search: str,
        lifts: np.ndarray,
        either: bool,
        needs_fresh: bool = True,
        needs_majority: bool = False,
    ) -> None: ...
