"""Rule models as plain arrays, with their text, tables, files and explanations."""

from workbench.rules.rule import Condition, Rule
from workbench.rules.rule_set import RuleSet

__all__ = ["Condition", "Rule", "RuleSet"]
