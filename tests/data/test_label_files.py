from dataclasses import replace

import pytest

import workbench as wb
from workbench.data.arff.label_file import read_xml

BODY = "@attribute a {0,1}\n@attribute b {0,1}\n@attribute c {0,1}\n@attribute d {0,1}\n@data\n0,1,1,0\n"


def xml(names):
    return "<labels>" + "".join(f'<label name="{name}"/>' for name in names) + "</labels>"


def clus(declared, *rows):
    return f"@relation r\n@attribute x numeric\n@ATTRIBUTE class HIERARCHICAL {declared}\n@data\n" + "".join(
        f"1,{row}\n" for row in rows
    )


@pytest.mark.parametrize(
    ("relation", "beside", "expected"),
    [
        ("r", {"other": "cd", "foreign": "cz"}, "cd"),
        ("r", {"one": "cd", "copy": "dc"}, "cd"),
        ("r", {"other": "ab", "beds": "cd"}, "cd"),
        ("r", {"beds-test-sparse": "yz", "other": "cd"}, "cd"),
        ("r: -C 3", {"other": "ab"}, "abc"),
        ("r: -C 2", {"beds": "cd"}, "cd"),
        ("r", {"one": "ab", "two": "cd"}, "one.xml and two.xml give it different labels"),
        ("r: -C 2", {"other": "cd"}, "its -C and other.xml"),
    ],
)
def test_the_xml_that_fits_is_found(write, relation, beside, expected):
    path = write("beds-test-sparse.arff", f"@relation '{relation}'\n{BODY}")
    write("pom.xml", "<project label='unclosed'>")
    for stem, names in beside.items():
        write(f"{stem}.xml", xml(names))
    if "xml" in expected:
        with pytest.raises(ValueError, match=expected):
            wb.load(path)
    else:
        assert wb.load(path).label_names == list(expected)


@pytest.mark.parametrize(("name", "text"), [("a.arff", BODY), ("a.csv", "a,b,c,d\n0,1,1,0\n1,1,0,0\n")])
def test_labels_may_name_an_xml(write, name, text):
    tree = write("tree.xml", '<labels><label name="b"><label name="c"/></label></labels>')
    for given in (tree, "tree.xml", [str(tree)]):
        data = wb.load(write(name, text), labels=given)
        assert (data.label_names, data.hierarchy) == (["b", "c"], {"c": ("b",)})


def test_a_clus_tree_sets_ancestors_and_keeps_unknown_rows_unknown(write):
    data = wb.load(write("a.arff", clus("1, 1/1/3, 2", "1/1/3", "2@1", "none", "?")))
    assert (data.label_names, data.hierarchy) == (
        ["1", "1/1", "1/1/3", "2"],
        {"1/1": ("1",), "1/1/3": ("1/1",)},
    )
    assert data.Y[:3].tolist() == [[1, 1, 1, 0], [1, 0, 0, 1], [0, 0, 0, 0]] and (data.Y != data.Y)[3].all()
    assert wb.load(write("b.arff", clus("1, 1/1/3, 2", "1/1")), like=data).Y.tolist() == [[1, 1, 0, 0]]


@pytest.mark.parametrize("with_xml", [True, False])
def test_a_hierarchy_with_two_parents_survives_writing(write, tmp_path, with_xml):
    data = wb.load(write("go.arff", clus("root/a,root/b,c/d,a/c,b/c", "d", "b")))
    assert (data.label_names, data.Y.tolist()) == (list("abcd"), [[1, 1, 1, 1], [0, 1, 0, 0]])
    data.subset([0]).to_arff(path := tmp_path / "out.arff", xml=with_xml)
    assert wb.load(path).hierarchy == data.hierarchy == {"c": ("a", "b"), "d": ("c",)}
    assert not with_xml or read_xml(tmp_path / "out.xml").edges == [("c", "a"), ("d", "c")]
    replace(data, hierarchy={}).to_arff(path, xml=with_xml)
    assert wb.load(path).hierarchy == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (clus("1,2", "1", "1@3"), "line 6: the class '3' is not declared"),
        (clus("root/a,a/b,b/a", "a"), "own ancestor"),
        (clus("/".join("a" * 101), "a"), "100 levels"),
        (clus("", "a"), "must list its classes"),
    ],
    ids=range(4),
)
def test_a_faulty_hierarchy_is_refused(write, text, message):
    with pytest.raises(ValueError, match=rf"a\.arff.*{message}"):
        wb.load(write("a.arff", text))
