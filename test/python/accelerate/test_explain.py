"""The report, and the switches."""

import inspect

import edgewise as ew
import pytest
import torch
from eager import NODES, WIDTH, add_up, draw, draw_edges


def sort_messages(x, src, dst):
    messages = (x[src] * x[dst]).sort(1).values
    return add_up(messages, dst)


@pytest.fixture
def arguments():
    return draw(NODES, WIDTH), *draw_edges()


def count_calls(function, arguments):
    with torch.profiler.profile() as profile:
        function(*arguments)
    return sum(event.name == "accelerate" for event in profile.events())


def test_it_names_the_line_and_the_reason(arguments):
    report = ew.explain(sort_messages, *arguments, min_edges=0)
    line = f"{__file__}:{inspect.getsourcelines(sort_messages)[1] + 1}"
    assert report.kernels == 2
    assert f"{line}: 1 kernel for gather (2), mul" in str(report)
    assert f"{line}: sort: aten.sort is not among the ops that compile" in str(report)


def test_it_names_the_line_in_a_library_too(pyg, arguments):
    layer, (x, *edges) = pyg.nn.SimpleConv(), arguments
    assert f"{__file__}:" in (text := str(ew.explain(layer, x, torch.stack(edges), min_edges=0)))
    assert ", in message_passing.py:" in text


def test_few_edges_stay_in_pytorch(arguments):
    report = ew.explain(sort_messages, *arguments)
    assert report.kernels == 0 and "it has fewer than 16384 rows" in str(report)
    assert count_calls(ew.accelerate(sort_messages, min_edges=38), arguments) == 0
    assert count_calls(ew.accelerate(sort_messages, min_edges=37), arguments) == 2


def test_the_environment_turns_it_off(arguments, monkeypatch):
    fast = ew.accelerate(sort_messages, min_edges=0)
    monkeypatch.setenv("EDGEWISE_ACCELERATE", "0")
    with ew.accelerated(min_edges=0):
        assert count_calls(fast, arguments) == 0
    assert "EDGEWISE_ACCELERATE is 0" in str(ew.explain(fast, *arguments))
    monkeypatch.setenv("EDGEWISE_ACCELERATE", "no")
    with pytest.raises(ValueError, match="EDGEWISE_ACCELERATE is 'no', but must be 0 or 1"):
        fast(*arguments)


def test_a_fault_of_the_compiler_is_reported(arguments, monkeypatch):
    def fail(self, steps=()):
        raise ValueError("the compiler is broken")

    monkeypatch.setattr("edgewise._routine.Routine.get", fail)
    with pytest.warns(RuntimeWarning, match="the compiler is broken"):
        actual = ew.accelerate(sort_messages, min_edges=0)(*arguments)
        report = ew.explain(sort_messages, *arguments, min_edges=0)
    torch.testing.assert_close(actual, sort_messages(*arguments))
    assert report.kernels == 0 and "the compiler is broken" in report.faults[0]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ew.accelerate(3), TypeError, "the model is a int, but must be"),
        (lambda: ew.accelerate(torch.nn.ReLU), TypeError, "the model is the class ReLU"),
        (lambda: ew.accelerate(abs, min_edges=-1), ValueError, "min_edges is -1"),
        (lambda: ew.explain(abs, 1, min_edges=0.5), TypeError, "min_edges"),
        (lambda: ew.accelerate(abs, enabled="no"), TypeError, "enabled is 'no'"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
