"""What is timed on a GPU: workloads of the CPU, with all their tensors on the device."""

import re
from collections.abc import Iterator
from dataclasses import replace

from .. import workloads
from ..graphs import Graph
from ..workloads import Arrays, Case, Workload

RELAYOUT = """
    !from = tensor<?x?x?x?xf32, #ew.data<layout = nchw>>
    !to = tensor<?x?x?x?xf32, #ew.data<layout = nhwc>>
    func.func @main(%images: !from) -> !to {
      %out = ew.convert %images : !from to !to
      return %out : !to
    }"""


def move(case: Case) -> Case:
    place = 'place = "cuda:0"'
    program = re.sub(r"(tensor<\w*[?\w]*)>", rf"\1, #ew.data<{place}>>", case.program)
    return replace(case, program=program.replace("<layout", f"<{place}, layout"))


def reuse(name: str, target: float) -> Workload:
    [workload] = [workload for workload in workloads.WORKLOADS if workload.name == name]
    return Workload(name, target, [move(case) for case in workload.cases])


def attention_step() -> Case:
    forward = workloads.attention()

    def make_inputs(graph: Graph) -> Arrays:
        cotangent = workloads.random_rows(4, graph.num_nodes, [8, 8])
        return {**forward.make_inputs(graph), "cotangent": cotangent}

    flags = ("--grad=0,1,2", "--with-results")
    return Case("attention step", make_inputs, forward.program, flags, num_results=4)


def relayout(*shape: int) -> Case:
    case = workloads.convert(*shape)
    program = RELAYOUT.replace("?x?x?x?", "?x{}x{}x{}".format(*shape[1:]), 1)
    return replace(case, name=case.name.replace("convert", "relayout"), program=program)


WORKLOADS = (
    reuse("weighted_sum", 1),
    reuse("edge_features", 3),
    reuse("heads", 3),
    Workload("attention_step", 5, [move(attention_step())]),
    Workload("relayout", 0.8, [move(relayout(256, 64, 56, 56)), move(relayout(256, 3, 224, 224))]),
)


def list_cases() -> Iterator[Case]:
    return (case for workload in WORKLOADS for case in workload.cases)
