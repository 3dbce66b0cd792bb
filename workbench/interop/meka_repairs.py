"""Where a classifier of MEKA 1.9.9 would go wrong in silence, and what is done instead."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from workbench.baselines.missing_labels import complete_rows, never_known_as_irrelevant
from workbench.data.dataset import Dataset
from workbench.interop.java import honouring_weights, join_options
from workbench.interop.meka_methods import Method, Scores

# These hand weights on to their base learner. The others drop or overwrite them.
_PASS_WEIGHTS = (
    "BR CC BCC MCC PCC PMCC CT CDN CDT LC PS PSt RAkEL RAkELd HASEL RT FW "
    "BaggingMLdup EnsembleML RandomSubspaceML"
)
# With a single label, these predict a constant.
_NEED_TWO_LABELS = "LC PS PSt PSUpdateable RT RTUpdateable FW"
# These draw random numbers to predict, which a trial would use up; ARAMNetwork crashes after one.
_NO_TRIAL = "MCC PMCC CT CDN CDT ARAMNetwork"
# The command lines of these refuse every option, print only zeros, or run another classifier.
_BROKEN_MAIN = (
    "BRUpdateable CCUpdateable PSUpdateable RTUpdateable BaggingMLUpdateable MajorityLabelsetUpdateable "
    "MajorityLabelset ARAMNetworkfast ARAMNetworkSparse ARAMNetworkSparseH ARAMNetworkSparseHT "
    "ARAMNetworkSparseHT_Strange ARAMNetworkSparseV"
)


def check_method(method: Method, n_labels: int) -> None:
    """Refuse what MEKA would run for ever, or to no purpose."""
    for outer, inner in pairwise(method.layers()):
        if not outer.passes_scores_on and inner.scores not in (Scores.PROBABILITIES, Scores.TOP_LABELSET):
            raise ValueError(
                f"{inner.short_name} gives vote counts or ranks, which {outer.short_name} would take for "
                "probabilities. Choose another base."
            )
    for layer in method.layers():
        if n_labels == 1 and layer.is_any(_NEED_TWO_LABELS):
            raise ValueError(f"{layer.short_name} needs at least two labels. Use BR for one.")
        if n_labels < 5 and layer.is_any("MULAN") and layer.option("-S", "RAkEL1").startswith("RAkEL"):
            raise ValueError("MULAN's RAkEL never ends with fewer than five labels. Use MEKA's own RAkEL.")


def bears_trial(method: Method) -> bool:
    """Whether MEKA may predict a row before it saves the model. EM and CM cannot do without."""
    layers = list(method.layers())
    return not layers[-1].is_any(_NO_TRIAL) or any(layer.is_any("EM CM") for layer in layers)


def needs_whole_labelsets(method: Method) -> bool:
    """BR and CC leave missing labels to their base learner. Others may take them for irrelevant."""
    return not method.is_any("BR CC")


def usable_examples(data: Dataset, method: Method) -> Dataset:
    """Leave no missing label, and no weight, that the method would get wrong."""
    data = never_known_as_irrelevant(data)
    if needs_whole_labelsets(method):
        data = complete_rows(data, f"MEKA's {method.short_name}")
    if (data.weights == 1).all() or all(layer.is_any(_PASS_WEIGHTS) for layer in method.layers()):
        return data
    # Systematic sampling: each row is drawn as often as its weight says, rounded up or down.
    order = np.random.default_rng(0).permutation(data.n_examples)
    ends = np.cumsum(data.weights[order] / data.weights.mean())
    rows = order[np.searchsorted(ends, np.arange(data.n_examples) + 0.5)]
    return replace(data.subset(np.sort(rows)), weights=np.ones(data.n_examples))


def repaired_command(method: Method, weighted: bool) -> Method:
    """Return the command line that makes MEKA do what the method describes."""
    if method.is_any(_BROKEN_MAIN):  # EM without iterations does nothing but run its base
        return Method("meka.classifiers.multilabel.meta.EM", ("-I", "0"), method)
    return _with_wrapped_base(method, weighted)


def _with_wrapped_base(method: Method, weighted: bool) -> Method:
    if method.wraps_meka:
        return replace(method, base=method.base and _with_wrapped_base(method.base, weighted))
    if method.scores is Scores.TOP_LABELSET:  # a vote of one makes p = 1, and so the scores its decision
        base = method.base or Method("weka.classifiers.trees.J48")
        voter = join_options([base.name, *base.words])
        return replace(method, base=Method("weka.classifiers.meta.Vote", ("-R", "MAJ", "-B", voter)))
    if weighted and method.base:
        name, words = honouring_weights(method.base.name, method.base.words)
        return replace(method, base=Method(name, tuple(words)))
    return method
