import pytest

from workbench._core.induction.statistics import ModelStatistics, Statistics


@pytest.mark.parametrize("base", [Statistics, ModelStatistics])
def test_statistics_that_lack_a_method_cannot_be_made(base):
    with pytest.raises(TypeError, match="Partial must define focus"):
        type("Partial", (base,), {})(1, 1)
