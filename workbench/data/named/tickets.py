"""A made-up table of support tickets, whose labels follow known rules."""

import numpy as np
import pandas as pd

PLANS = ("free", "basic", "pro", "enterprise")
LABELS = ("bug", "billing", "urgent", "churn")
PLANTED_RULES = (
    "bug ← product ∈ {P05, P10, P15} ∧ opened ≥ 2025-03-01",
    'bug ← note has "crash"',
    'billing ← note has "invoice"',
    'billing ← note has "refund"',
    "urgent ← plan ≥ pro ∧ wait > 15",
    "churn ← survey is missing ∧ wait > 24",
    "churn ← survey ≤ 1",
)
_OPENINGS = ("Hello,", "Hi team,", "Good morning,", "Sorry to bother you,", "Dear support,", "Once more:")
_TOPICS = {
    "invoice": 0.12,
    "refund": 0.06,
    "crash": 0.08,
    **dict.fromkeys(("login", "export", "upgrade", "report", "password", "delivery", "manual"), 0.74 / 7),
}
_SENTENCES = (
    "I have a question about the {}",
    "can you look into the {}",
    "we wrote about the {} last week",
    "who can help with the {}",
    "please call me about the {}",
)
_CLOSINGS = ("Thanks!", "Best regards", "Any news is welcome.", "Many thanks", "Cheers", "")


def make_tickets(n_tickets: int = 3000, *, noise: float = 0.02, random_state: int | None = 0) -> pd.DataFrame:
    """Make up support tickets. No real customer, product or text is behind them.

    The last four columns are labels, which `PLANTED_RULES` set. `channel` and `seats` have no bearing on any.
    `wb.load("tickets")` is the default table, of which the last 1,000 rows are the split "test".

    Parameters
    ----------
    n_tickets : int, default=3000
    noise : float, default=0.02
        The chance that a label is flipped, and so the best Hamming loss that a model can expect.
    random_state : int or None, default=0
    """
    if n_tickets < 1 or not 0 <= noise <= 1:
        raise ValueError("n_tickets must be at least 1, and noise between 0 and 1.")
    rng, n = np.random.default_rng(random_state), n_tickets
    topic = rng.choice(list(_TOPICS), n, p=list(_TOPICS.values()))
    parts = zip(
        rng.choice(_OPENINGS, n), rng.choice(_SENTENCES, n), topic, rng.choice(_CLOSINGS, n), strict=True
    )
    table = pd.DataFrame(
        {
            "ticket_id": [f"MADE-UP-{number:05}" for number in range(1, n + 1)],
            "opened": pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(150, size=n), "D"),
            "product": [f"P{number:02}" for number in rng.integers(1, 19, n)],
            "plan": pd.Categorical.from_codes(
                rng.integers(len(PLANS), size=n), pd.Index(PLANS), ordered=True
            ),
            "channel": rng.choice(["chat", "email", "phone"], n),
            "seats": rng.integers(1, 200, n),
            "wait": rng.integers(1, 37, n),  # hours
            "survey": np.where(rng.random(n) < 0.3, np.nan, rng.integers(1, 6, n)),
            "note": [f"{first} {text.format(word)}. {last}".strip() for first, text, word, last in parts],
        }
    )
    is_faulty = table["product"].isin(["P05", "P10", "P15"]) & (table["opened"] >= "2025-03-01")
    planted = (
        is_faulty | (topic == "crash"),
        np.isin(topic, ["invoice", "refund"]),
        (table["plan"] >= "pro") & (table["wait"] > 15),
        (table["survey"].isna() & (table["wait"] > 24)) | (table["survey"] <= 1),
    )
    for label, holds in zip(LABELS, planted, strict=True):
        table[label] = (holds ^ (rng.random(n) < noise)).astype(int)
    return table
