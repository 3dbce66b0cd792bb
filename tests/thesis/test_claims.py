import pandas as pd
import pytest

import workbench as wb
from workbench.thesis import printed
from workbench.thesis.claims import Claim, SideBySide, always, markdown_table, mostly, verdict_tables


@pytest.mark.parametrize(
    ("cases", "tendency", "rule"),
    [
        ([True, True], "holds", "holds"),
        ([True, True, False], "holds", "does not hold"),
        ([True, False], "does not hold", "does not hold"),
        ([], "not testable at this scale", "not testable at this scale"),
    ],
)
def test_verdicts_follow_the_cases(cases, tendency, rule):
    cases = pd.Series(cases, dtype=bool)
    assert (mostly("", cases).verdict, always("", cases).verdict) == (tendency, rule)


def test_evidence_names_the_exceptions():
    assert always("", pd.Series({"a": True, "b": False})).evidence == "true of 1 of 2 datasets; not of b"


def test_tables_are_matched_by_name_and_gaps_held_against_the_deviation():
    published = pd.DataFrame({"y": [5.0, 2.0, 9.0], "x": [4.0, 1.0, 9.0]}, ["b", "a", "not run"])
    measured = pd.DataFrame({"x": [1.4, 7.0], "y": [2.0, 4.6], "ours": [0.5, 0.5]}, ["a", "b"])
    table = SideBySide("T", published, measured, 0 * measured + 0.5)
    assert table.to_frame().gap.dropna().to_dict() == pytest.approx(
        {("a", "x"): 0.4, ("a", "y"): 0, ("b", "x"): 3, ("b", "y"): -0.4}
    )
    assert "3 of 4 values" in table.summary() and "b / x (7.00 against 4.00)" in table.summary()
    assert "7.00 (4.00) †" in repr(table) and "1.40 (1.00) †" not in repr(table)


def test_names_stay_text():
    frame = pd.DataFrame({"x": [1.0]}, ["<b>|"])
    assert "&lt;b&gt;" in SideBySide("T", frame, frame)._repr_html_()
    assert markdown_table(["a"], [["x|y"]]).endswith(r"| x\|y |")


def test_printed_tables_give_the_summaries_printed_under_them():
    losses = printed("table-6.1", "measure", "dataset").loc["subset_01_loss"]
    assert wb.friedman(losses, True).mean_ranks[losses.columns].tolist() == [
        5.3125,
        5.1875,
        3.375,
        1.75,
        5.75,
        2.5,
        4.125,
    ]
    f1 = printed("table-5.1", "measure", "dataset").loc["micro_f1"]
    assert f1.rank(axis="columns", ascending=False, method="min").mean().round(2).tolist() == [
        3.44,
        3,
        1.67,
        1.78,
    ]
    seconds = printed("table-8.1")
    seconds["4%"] = seconds["4%"].fillna(seconds["2 bins"])
    speedups = seconds.drop(columns="No GBLB").rdiv(seconds["No GBLB"], axis="index").mean()
    assert speedups[["32%", "16%", "4%"]].tolist() == pytest.approx([2.81, 3.58, 4.86], abs=0.011)
    storage = printed("table-7.2")
    assert (storage["dense"] / storage["sparse"]).tolist() == pytest.approx(
        storage.speedup.tolist(), abs=0.006
    )


def test_printed_datasets_are_those_of_the_catalogue():
    assert len(printed("table-3.1")) == 29
    for table in ("3.1", "3.2", "5.1", "6.1", "7.1", "7.2", "7.3", "7.4", "7.5", "8.1", "8.2"):
        assert set(printed(f"table-{table}").index) <= set(wb.data.list_datasets().index)


def test_our_differences_and_our_own_claims_are_told_apart():
    claims = [Claim("a", holds, "seen", our_difference="Ours is other") for holds in (True, False, None)]
    theirs, ours = verdict_tables([*claims, Claim("b", False, "", beyond=True)]).split("Beyond the thesis")
    assert "Of these 3: holds 1, differs in our implementation 1, not testable at this scale 1." in theirs
    assert theirs.count("Ours is other") == 1 and ours.endswith("Of these 1: does not hold 1.")
