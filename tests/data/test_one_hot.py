import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from workbench.data.matrices import dense
from workbench.data.one_hot import one_hot


def levels(count):
    return tuple(map(str, range(count)))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("count", "missing"), [(16, np.nan), (17, 0)])
def test_a_missing_value_among_many_categories_is_none_of_them(form, count, missing):
    coded = dense(one_hot(form(np.array([[np.nan], [3]])), [levels(count)]))
    assert_array_equal(coded, [np.full(count, missing), np.arange(count) == 3])


def test_missing_values_take_no_memory_per_category():
    X = np.where(np.arange(6000) % 2, np.nan, np.arange(6000))[:, None]
    categories = [levels(6000)]
    tracemalloc.start()
    coded = one_hot(X, categories)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert coded.nnz == 3000 and peak < 20 * X.nbytes
