"""Free text as a sparse feature per word."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from workbench.data.dataset import Dataset
from workbench.data.matrices import float_matrix
from workbench.data.tables.columns import WORD_CATEGORIES, Column, feature_sources, word_feature, word_of

MIN_ROWS = 2  # a word that one training row has can only tell that row
MAX_WORDS = 20_000
_DAMPING_ROWS, _DAMPING_SHARE = 5, 0.02  # added to the variance of a word, and of a label

# Chinese and Japanese set no spaces, so each character is a word. `\w` lacks the vowel signs of South Asia.
TOKEN = r"[\u3040-\u9fff]|(?:[^\W\u3040-\u9fff]+|[\u0300-\u036f\u0900-\u0963\u0966-\u0e4e]+)+"


def word_features(name: str, texts: np.ndarray) -> tuple[sparse.csr_array, list[str]]:
    """Return which words each text has, and the names of these features in alphabetical order."""
    codes, distinct = pd.factorize(texts)
    vectorizer = CountVectorizer(binary=True, token_pattern=TOKEN, dtype=np.int8)
    if not any(map(vectorizer.build_analyzer(), distinct)):
        return sparse.csr_array((len(texts), 0)), []
    found = sparse.csr_array(vectorizer.fit_transform([*distinct, ""]))  # the last is for missing texts
    return found[codes], [word_feature(name, word) for word in vectorizer.get_feature_names_out()]


def with_words(data: Dataset, names: Iterable[str]) -> Dataset:
    """Turn identifiers or nominal features, such as the string attributes of an ARFF file, into words."""
    for name in names:
        texts = np.asarray(data.source_column(name), dtype=object)
        words, word_names = word_features(name, texts)
        sources = feature_sources(data.feature_names, data.categories)
        data = data.with_features([at for at, source in enumerate(sources) if source != name])
        data = replace(
            data,
            X=float_matrix(sparse.hstack([sparse.csr_array(data.X), words], format="csr", dtype=float)),
            feature_names=[*data.feature_names, *word_names],
            categories=[*data.categories, *[WORD_CATEGORIES] * len(word_names)],
            ids={other: column for other, column in data.ids.items() if other != name},
            texts=data.texts | {name: texts},
            decisions=(
                *(c for c in data.decisions if c.name != name),
                Column(name, "feature", "text", "listed in text="),
            ),
        )
    return data


def with_training_words(data: Dataset) -> Dataset:
    """Keep the commonest words of these rows, so that no other row has a say in what a learner is offered.

    Even a word that is absent throughout would change which features a learner samples.
    """
    if not has_words(data):
        return data
    is_word = _are_words(data)
    is_used = (data.weights > 0) & ~np.isnan(data.Y).all(axis=1)
    n_rows = np.where(is_word, is_used @ (data.X == 1).astype(np.int32), 0)
    commonest = np.argsort(-n_rows, kind="stable")[:MAX_WORDS]
    kept = ~is_word
    kept[commonest[n_rows[commonest] >= min(MIN_ROWS, max(n_rows.max(), 1))]] = True
    if not kept.any():
        raise ValueError("No feature is left: the texts of the training rows hold no words.")
    return data if kept.all() else data.with_features(np.flatnonzero(kept))


def with_shared_words(train: Dataset, test: Dataset) -> tuple[Dataset, Dataset]:
    """Cut two subsets of one dataset down to the words of the first, for estimators that go by position."""
    if (cut := with_training_words(train)) is train:
        return train, test
    return cut, test.with_features(pd.Index(test.feature_names).get_indexer(cut.feature_names))


def has_words(data: Dataset) -> bool:
    return WORD_CATEGORIES in data.categories and bool(_are_words(data).any())


def _are_words(data: Dataset) -> np.ndarray:
    pairs = zip(data.feature_names, data.categories, strict=True)
    return np.array([word_of(name, categories) is not None for name, categories in pairs])
