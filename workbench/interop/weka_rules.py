"""The numbers of rules and conditions in the models that Weka's rule learners print."""

import re


def rule_counts(classifier: str, description: str) -> tuple[int | None, int | None]:
    """Add up the rules and conditions of all models in the text, or return None if it is no rule learner's.

    As in Weka's own count, each model's default rule is a rule.
    """
    name = classifier.rpartition(".")[2]
    n_rules = [int(count) for count in re.findall(r"^Number of Rules\s*:\s*(\d+)", description, re.MULTILINE)]
    if name == "JRip":  # (a <= 1) and (b = x) => class=1 (12.0/1.0)
        bodies = re.findall(r"^(\(.*\)) => ", description, re.MULTILINE)
        n_conditions = sum(body.count(") and (") + 1 for body in bodies)
    elif name == "PART":  # a line per condition, which ends in AND or in the rule's head
        n_conditions = len(
            re.findall(r"^.+(?: AND|: \S+ \([\d.]+(?:/[\d.]+)?\))$", description, re.MULTILINE)
        )
    elif name == "OneR":  # a line per value or interval of its one feature
        n_conditions = len(re.findall(r"^\t.*\t-> ", description, re.MULTILINE))
        n_rules = [n_conditions] if n_conditions else []
    elif name == "DecisionTable":  # each row tests all of the listed columns but the class
        columns = re.findall(r"^Feature set: (.*)", description, re.MULTILINE)
        n_conditions = sum(rows * own.count(",") for rows, own in zip(n_rules, columns, strict=True))
    else:
        return None, None
    return (sum(n_rules), n_conditions) if n_rules else (None, None)
