from workbench._core.features.coded import Cover

class Statistics:
    n_labels: int
    n_threads: int
    def __init__(self, n_labels: int, n_threads: int) -> None: ...

class ModelStatistics(Statistics):
    def loss(self, examples: Cover) -> float: ...
