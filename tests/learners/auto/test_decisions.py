import numpy as np
import pytest

from workbench.learners.auto.decisions import prefers_mode


@pytest.mark.parametrize(
    ("mode_right", "other_right", "expected"),
    [(8, 5, False), (0, 0, False), (25, 5, True), (103, 100, True), (100, 103, False)],
)
def test_the_mode_needs_a_clear_lead_only_where_few_labelsets_are_right(mode_right, other_right, expected):
    Y, rows = np.ones((400, 3)), np.arange(400)[:, None]
    mode, by_label = Y * (rows < mode_right), Y * (rows >= 400 - other_right)
    assert prefers_mode(mode, by_label, Y, np.ones(400)) is expected
