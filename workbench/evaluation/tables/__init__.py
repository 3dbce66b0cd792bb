"""Tables for a publication, as HTML, Markdown, LaTeX and CSV."""

from workbench.evaluation.tables.building import ranked_table, score_table, summary_table
from workbench.evaluation.tables.table import Table

__all__ = ["Table", "ranked_table", "score_table", "summary_table"]
