import re

import pandas as pd
import pytest

import workbench as wb

from .test_lab import Visitor


@pytest.mark.slow
def test_rules_are_edited_and_put_to_work(lab, tmp_path):
    user = Visitor(lab[0])
    tickets = wb.data.make_tickets(560).rename(columns={"bug": "<b>bug</b>"})
    labels, new = list(tickets)[-4:], tickets.iloc[500:, :-4]
    tickets[:500].to_csv(tmp_path / "old.csv", index=False)
    new.to_csv(tmp_path / "new.csv", index=False)
    data = f"wb.load({str(tmp_path / 'old.csv')!r}, labels={labels})"
    user.run(f"wb.Workbench([{data}], [wb.SeCo()], store='rule-runs')")
    tops = user.app.get_by_role("tab").evaluate_all("tabs => tabs.map(tab => tab.offsetTop)")
    assert len(set(tops)) == 1

    user.open("Rules")
    user.press("Learn rules")
    user.sees("Held out: 100 others")
    loss = user.app.locator(".wb-scores b").first
    learned = loss.inner_text()
    user.press("Rule 1")
    user.sees("Rule 1:")
    user.press("Switch off")
    user.sees("now optimistic")
    user.expect(loss).not_to_have_text(learned)
    user.press("Undo")
    user.expect(loss).to_have_text(learned)

    user.press("Size")
    user.press("Measure every size")
    user.sees("The slider switches")
    user.app.locator(".noUi-base").locator("visible=true").click(position={"x": 1, "y": 1})
    user.sees("edited: 1 rule with 0 conditions")
    user.press("Rule list")
    user.app.get_by_text("Edit it, or write a new rule").click()
    user.type("Text of the rule", '"<b>bug</b>" <- seats > 100')
    user.press("Add as a new rule")
    user.sees('Rule 0: "<b>bug</b>" ← seats > 100')

    user.open("Predict")
    with user.page.expect_file_chooser() as chooser:
        user.press(r"Upload.*")
    chooser.value.set_files(tmp_path / "new.csv")
    user.expect(user.field("Path of the new rows")).to_have_value(re.compile("new.csv$"))
    user.press("Predict")
    user.sees("60 rows of new.csv")
    user.press("Save CSV")
    user.sees("Saved new-predictions.csv")
    saved = pd.read_csv(lab[1] / "notebooks/results/new-predictions.csv", index_col="ticket_id")
    assert saved["<b>bug</b>"].to_dict() == (new.set_index("ticket_id")["seats"] > 100).to_dict()
    user.field("Model").select_option(label="Learn SeCo")
    user.expect(user.button("Save CSV")).to_be_hidden()
