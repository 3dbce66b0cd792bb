import threading

import pytest

import workbench as wb
from workbench.common.cancelling import Cancelled, cancelled_by, is_cancelled, raise_if_cancelled
from workbench.common.supervisor import Supervisor
from workbench.common.threads import map_in_threads


def already_set():
    event = threading.Event()
    event.set()
    return event


def test_an_event_cancels_its_block_and_those_within():
    with cancelled_by(already_set()), cancelled_by(threading.Event()), pytest.raises(Cancelled):
        raise_if_cancelled()
    assert not is_cancelled()


@pytest.mark.parametrize("n_threads", [1, 3])
def test_threads_keep_the_order_and_are_cancelled_with_their_caller(n_threads):
    def look(number):
        return number, is_cancelled(), threading.current_thread() is threading.main_thread()

    with cancelled_by(already_set()):
        seen = list(map_in_threads(look, range(20), n_threads=n_threads))
    assert seen == [(number, True, n_threads == 1) for number in range(20)]


@pytest.mark.parametrize(
    "model",
    [wb.Boomer(n_rules=10**8), wb.AutoBoomer(), wb.SeCo(), wb.SeCo("f-measure"), wb.RuleSelection()],
    ids=repr,
)
def test_a_cancelled_fit_says_so_and_leaves_a_usable_model(model):
    data = wb.load("emotions")
    with cancelled_by(already_set()), pytest.raises(Cancelled):
        model.fit(data)
    assert model.predict(data).shape == data.Y.shape and len(model.rules_) < 10


def test_a_fit_within_a_fit_stays_on_its_thread_and_stops_with_it():
    cancel, told, outer = threading.Event(), threading.Event(), Supervisor("outer", False, None)

    def inner_work():
        cancel.set()
        assert told.wait(60) and is_cancelled()
        return threading.get_ident()

    def work():
        inner = Supervisor("inner", False, None)
        return inner.run(inner_work, told.set) == threading.get_ident(), inner.interruption

    with cancelled_by(cancel):
        assert outer.run(work) == (True, None)
    assert isinstance(outer.interruption, Cancelled)
