from workbench._core.boosting.gradients import Gradients

class NewtonSolver:
    def __init__(self, gradients: Gradients, objective: dict[str, float], iterative: bool) -> None: ...
