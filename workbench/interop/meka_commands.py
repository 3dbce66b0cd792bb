"""From what a user calls a method, or pastes, to a classifier of MEKA with its options."""

import re
import shlex
from itertools import takewhile
from typing import NamedTuple

from workbench.interop.java import Java, Options, option_words, split_options
from workbench.interop.meka_methods import Method

_PACKAGE = "meka.classifiers.multilabel"
_EVALUATION_FLAGS = ("-i", "-h", "-no-eval")
_EVALUATION_OPTIONS = (
    *("-t", "-T", "-d", "-l", "-C", "-x", "-x-out-dir", "-threshold", "-verbosity", "-predictions"),
    *("-split-percentage", "-split-number"),
)
# The evaluation takes the first of two such options, which is ours, and leaves the second to the classifier.
_OWN_THRESHOLD = {"HOMER": "-t", "ERFH": "-T", "MLCBMAD": "-threshold"}

# The keys are in lower case, without spaces and hyphens.
_SYNONYMS = {
    "lp": "LC",
    "labelpowerset": "LC",
    "binaryrelevance": "BR",
    "classifierchain": "CC",
    "classifierchains": "CC",
    "prunedsets": "PS",
    "rakelo": "RAkEL",
}
_IN_MULAN = {"mlknn": "MLkNN", "clr": "CLR", "calibratedlabelranking": "CLR", "bpmll": "BPMLL"}
_ENSEMBLES = {"ecc": "CC", "ensembleofchains": "CC", "ebr": "BR", "elp": "LC", "eps": "PS"}
_PRUNING = {"-P": "2", "-N": "2"}  # as in `PrunedSets`. By MEKA's own defaults, PS prunes nothing.


class Command(NamedTuple):
    method: Method
    threshold: str | None  # that a pasted command line names


def read_command(
    classifier: str, base: str | None, options: Options, base_options: Options, java: Java | None = None
) -> Command:
    """Return what the parameters of `Meka` describe; with the jars at hand, by full class names."""

    def named(name: str, package: str) -> str:
        return java.full_name(name, package) if java else name

    if not isinstance(classifier, str) or not classifier.strip():
        raise ValueError(f"classifier must be a name or a command line, not {classifier!r}.")
    if base is None and (match := re.fullmatch(r"\s*([\w.-]+) ?\(([\w.]+)\)\s*", classifier)):
        classifier, base = match.groups()  # as tables print it: BR(J48)
    name, *pasted = _words(classifier)
    key = _key(name)
    name = "MULAN" if key in _IN_MULAN else _ENSEMBLES.get(key) or _SYNONYMS.get(key, name)
    name = named(name, _PACKAGE)

    own_flag = _OWN_THRESHOLD.get(Method(name).short_name.upper(), "")
    reserved = " ".join(flag for flag in (*_EVALUATION_FLAGS, *_EVALUATION_OPTIONS) if flag != own_flag)
    pasted, threshold = _without_evaluation(pasted, own_flag)
    words, base_words = option_words(options, reserved), option_words(base_options)
    words = [*words, *pasted] if "--" in pasted else [*pasted, *words]
    if (base is not None or base_words) and ("-W" in words or "--" in words):
        raise ValueError("Name the base learner either with `base` or with -W in the options, not both.")
    if base is None and base_words:
        raise ValueError("base_options needs a `base`.")
    if base is not None:
        if Method(name).wraps_meka:
            base = named(_SYNONYMS.get(_key(base), base), "meka.classifiers")
        else:
            base = named(base, "weka.classifiers")
        words += ["-W", base, "--", *base_words]

    method = Method.parse(name, ["-S", _IN_MULAN[key], *words] if key in _IN_MULAN else words)
    if key in _ENSEMBLES:
        method = _ensemble(named("EnsembleML", _PACKAGE), method)
    return Command(method, threshold)


def _key(name: str) -> str:
    return re.sub(r"[-_ ]", "", name).lower()


def _words(line: str) -> list[str]:
    """Split a configuration as MEKA prints it, or a call of Java as a shell does, from the class name on."""
    if _key(line) in _SYNONYMS | _IN_MULAN | _ENSEMBLES:
        return [line]
    line = re.sub(r"[\\^]\r?\n", " ", line).strip()  # continued lines
    start = re.search(r"(?<!\S)meka\.classifiers\.", line)
    if not start or not re.search(r"\bjava\b", line[: start.start()]):
        return split_options(line)
    try:
        words = shlex.split(line[start.start() :])
    except ValueError as error:
        raise ValueError(f"The command line {line!r} cannot be split: {error}.") from None
    return list(takewhile(lambda word: not re.match(r"\d?[>|&;]", word), words))


def _without_evaluation(words: list[str], own_flag: str) -> tuple[list[str], str | None]:
    """Drop the files, splits and outputs, which the workbench sees to. Also return the threshold."""
    kept: list[str] = []
    threshold, rest = None, iter(words)
    for word in rest:
        if word == "--":
            return [*kept, word, *rest], threshold
        if word in _EVALUATION_OPTIONS:
            value = next(rest, "")
            if word == own_flag and re.fullmatch(r"[\d.]+", value):
                kept += [word, value]
            elif word == "-threshold":
                threshold = value
        elif word not in _EVALUATION_FLAGS:
            kept.append(word)
    return kept, threshold


def _ensemble(name: str, member: Method) -> Method:
    """Wrap a method, and hand its options to the ensemble, but for those that prune labelsets."""
    pruning = _PRUNING if member.is_any("PS") else {}
    own = [word for flag, value in pruning.items() for word in (flag, member.option(flag, value))]
    pairs = zip(("", *member.options), member.options, strict=False)
    others = [word for before, word in pairs if before not in pruning and word not in pruning]
    return Method(name, tuple(others), Method(member.name, tuple(own), member.base))
