"""Single kernels, beside cuSPARSE, PyG and torch.compile."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import edgewise as ew
import torch

from .. import graphs
from ..peers import edgewise_peer, torch_peer
from ..report import Cell, format_details, format_summary, format_targets
from ..run import log
from ..workloads import Arrays, Case, Workload, random_rows
from .timing import Bench, agree
from .workloads import WORKLOADS

OURS = "Edgewise"

FORMS: dict[str, dict[str, Any]] = {
    "weighted_sum": edgewise_peer.FORMS["weighted_sum"]
    | {
        "cuSPARSE": torch_peer.csr,
        "embedding_bag": partial(torch_peer.bags, torch.int32),
    },
    "edge_features": edgewise_peer.FORMS["edge_features"] | torch_peer.FORMS["edge_features"],
    "heads": edgewise_peer.FORMS["heads"] | torch_peer.pyg(torch_peer.heads),
    "attention_step": {
        name: partial(torch_peer.train_form, form)
        for name, form in {
            OURS: edgewise_peer.attention,
            **torch_peer.pyg(torch_peer.attention),
        }.items()
    },
    "relayout": {
        OURS: lambda images: partial(ew.transform, images, layout=("nchw", "nhwc")),
        "copy": lambda images: images.clone,
    },
}


def make_inputs(bench: Bench, case: Case, graph: graphs.Graph) -> Arrays:
    if not bench.is_emulated or graph.name != graphs.NONE:
        return case.make_inputs(graph)
    return {"images": random_rows(1, 1, [int(extent) for extent in case.name.split("x")[1:]])}


def time_case(bench: Bench, workload: Workload, case: Case, graph: graphs.Graph) -> Cell:
    inputs = make_inputs(bench, case, graph)
    tensors = {name: torch.tensor(array, device=bench.device) for name, array in inputs.items()}
    calls = {
        name: form(**tensors)
        for name, form in FORMS[workload.name].items()
        if not (bench.is_emulated and "compiled" in name)
    }
    ours = calls[OURS]()
    if workload.name == "relayout":
        ours = ours.permute(0, 3, 1, 2)
    for name in [name for name, call in calls.items() if name != OURS and not agree(ours, call())]:
        log(f"  {name} is left out: its result differs")
        del calls[name]
    if len(calls) == 1:
        raise SystemExit(f"error: no peer gave Edgewise's result for {case.name}")
    times = bench.time_in_turns(calls)
    return Cell(case.name, graph.name, times.pop(OURS), times)


def measure(bench: Bench) -> Iterator[str]:
    large = (
        [graphs.generate_rmat(6, 500)]
        if bench.is_emulated
        else map(graphs.load, ("rmat", "tolokers"))
    )
    cells = [
        time_case(bench, workload, case, graph)
        for graph in filter(None, [graphs.load(graphs.NONE), *large])
        for workload in WORKLOADS
        for case in workload.cases
        if graph.name in case.graphs and bench.has_time_for(f"{case.name} on {graph.name}")
    ]
    yield format_summary(WORKLOADS, cells)
    yield format_targets(WORKLOADS, cells)
    yield format_details(cells)
