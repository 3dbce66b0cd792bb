import pytest

import workbench as wb
from workbench.widgets.state.forms.fields import fields_of


def test_gains_of_labels_are_typed_as_pairs():
    [field] = [field for field in fields_of(wb.Recipe) if field.name == "label_gains"]
    assert field.parse(field.text({"a = b": 5, "bug": 0.5})) == {"a = b": 5, "bug": 0.5}
    assert field.parse(" ") is None
    with pytest.raises(ValueError, match="must be like"):
        field.parse("urgent")
