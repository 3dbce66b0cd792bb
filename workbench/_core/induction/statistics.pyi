from workbench._core.features.coded import Cover

class Statistics:
    n_labels: int
    n_threads: int
    def loss(self, examples: Cover) -> float: ...
