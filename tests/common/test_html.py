import re

import pytest

from workbench.common import html
from workbench.common.listing import first_lines, listing

HOSTILE = """<script>'$x$" &amp;"""


def test_text_is_escaped_wherever_it_stands():
    rows = [html.Heading(HOSTILE), [HOSTILE, html.tag("b", HOSTILE, title=HOSTILE)], html.Total([HOSTILE, 1])]
    page = html.display(HOSTILE, html.table([HOSTILE, ""], rows), title=HOSTILE, notes=[HOSTILE])
    assert page.count("&lt;script&gt;&#x27;$x$&quot; &amp;amp;") == 9
    assert "<script" not in page and "mathjax_ignore" in page


def test_markup_joined_with_plain_text_counts_as_text():
    assert html.join(html.tag("b", "a") + "<i>") == "&lt;b&gt;a&lt;/b&gt;&lt;i&gt;"


def test_long_tables_and_cells_are_cut():
    table = html.table(["a", "b"], first_lines([["x" * 9999, row] for row in range(1500)], 2), numbers=[1])
    assert re.findall(r"<td([^>]*)>([^<]*)", table)[-3:] == [
        (' style="text-align:left"', "x" * 299 + "…"),
        (' style="text-align:right;white-space:nowrap"', "1"),
        (' colspan="2" style="text-align:left"', "… and 1,498 more"),
    ]


@pytest.mark.parametrize(
    ("items", "text"), [("", ""), ("a", "a"), ("abc", "a, b and c"), ("abcde", "a, b, c and 2 more")]
)
def test_listing(items, text):
    assert listing(items, 3, last=" and ") == text
