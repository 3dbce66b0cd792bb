from workbench._core.features.coded import CodedFeatures
from workbench._core.induction.statistics import Statistics

def available_threads() -> int: ...

class Search:
    interrupted: bool
    def __init__(
        self, features: CodedFeatures, statistics: Statistics, min_coverage: int = 1, negations: bool = True
    ) -> None: ...
