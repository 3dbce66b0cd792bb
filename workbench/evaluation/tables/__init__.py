"""Tables for a publication, as HTML, Markdown, LaTeX and CSV."""

from workbench.evaluation.tables.building import pairwise_table, ranked_table, score_table, summary_table
from workbench.evaluation.tables.formatted import FormattedTable

__all__ = ["FormattedTable", "pairwise_table", "ranked_table", "score_table", "summary_table"]
