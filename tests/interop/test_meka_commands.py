"""Names, pasted command lines and printed rules. None of this needs Java."""

import pytest

from workbench.interop import Meka
from workbench.interop.weka_rules import rule_counts

BR, HOMER = "meka.classifiers.multilabel.BR", "meka.classifiers.multilabel.meta.HOMER"
SMO = "weka.classifiers.functions.SMO"


@pytest.mark.parametrize(
    ("model", "line"),
    [
        (Meka("lp"), "LC"),
        (Meka("Label powerset", "SMO"), "LC -W SMO --"),
        (Meka("ML-kNN"), "MULAN -S MLkNN"),
        (Meka("CLR(SMO)"), "MULAN -S CLR -W SMO --"),
        (Meka("ECC", "J48", options="-I 50", base_options="-U"), "EnsembleML -I 50 -W CC -- -W J48 -- -U"),
        (Meka("EBR -P 80"), "EnsembleML -P 80 -W BR --"),
        (Meka("EPS", options="-P 4 -I 3"), "EnsembleML -I 3 -W PS -- -P 4 -N 2"),
        (Meka("BaggingML", "LP"), "BaggingML -W LC --"),
        (Meka(f"{BR} -W {SMO} -- -C 2"), f"{BR} -W {SMO} -- -C 2"),
        (Meka(f"java -cp 'a b/*' {BR} -t 'a b.arff' -x 10 \\\n -i -W {SMO} > out"), f"{BR} -W {SMO} --"),
        (Meka(f"java.exe -cp .\\lib\\* {HOMER} -t C:\\a.arff -k 2 -t 0.4"), f"{HOMER} -k 2 -t 0.4"),
    ],
)
def test_what_a_name_or_a_pasted_line_stands_for(model, line):
    method = model._method()
    assert " ".join([method.name, *method.words]) == line


@pytest.mark.parametrize(("start", "quote"), [("", '"'), ("java -cp lib/* ", '"'), ("$ java ", "'")])
def test_quoted_options_stay_one_word(start, quote):
    method = Meka(f"{start}{BR} -W {SMO} -- -K {quote}PolyKernel -E 2{quote}")._method()
    assert method.base.options == ("-K", "PolyKernel -E 2")


def test_a_pasted_threshold_is_used_unless_it_would_be_tuned_on_the_test_scores():
    assert Meka("BR -threshold 0.3")._threshold() == 0.3
    assert Meka("BR -threshold 0.3", threshold=0.4)._threshold() == 0.4
    with pytest.warns(UserWarning, match="tuned on the test scores"):
        Meka("BR -threshold PCutL")._check_parameters()
    with pytest.raises(ValueError, match="a number from 0 to 1"):
        Meka("BR -threshold high")._check_parameters()


@pytest.mark.parametrize(
    ("classifier", "printed", "counts"),
    [
        (
            "JRip",
            "(a and b >= 1) and (c = x) => y=1 (8.0/2.0)\n => y=0 (4.0/0.0)\n\nNumber of Rules : 2",
            (4, 4),
        ),
        (
            "PART",
            "a > 1 AND\nb <= 2: 0 (3.0/1.0)\n\na <= 1: 0 (8.0)\n\n: 1 (6.0)\n\nNumber of Rules  : \t3",
            (6, 6),
        ),
        ("OneR", "x2:\n\t< 0.5\t-> 0\n\t>= 0.5\t-> 1\n(69/80 instances correct)", (4, 4)),
        ("DecisionTable", "Number of Rules : 6\nFeature set: 3,4,6,1", (12, 36)),
        ("Vote", "Number of Rules : 6", (None, None)),
        ("JRip", "", (None, None)),
    ],
)
def test_rules_are_summed_over_the_printed_models(classifier, printed, counts):
    assert rule_counts(f"weka.classifiers.rules.{classifier}", f"{printed}\n\n{printed}") == counts
