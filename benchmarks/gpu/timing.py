"""Times the modules beside cuSPARSE, PyG and torch.compile. A call ends when the GPU is done."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import torch

from .. import graphs
from ..peers import Forms, Tensor, Timed, torch_peer
from ..report import Cell, format_details, format_summary, format_targets
from ..run import agree, log
from ..worker import Worker
from ..workloads import Arrays, Case, Workload, random_rows
from .runtime import Bound
from .workloads import WORKLOADS, get_file_name

ROUNDS, SECONDS = 5, 0.05


FORMS: Forms = {
    "weighted_sum": {
        "cuSPARSE": torch_peer.csr,
        "embedding_bag": partial(torch_peer.bags, torch.int32),
    },
    "edge_features": torch_peer.FORMS["edge_features"],
    "heads": torch_peer.pyg(torch_peer.heads),
    "attention_step": {
        name: partial(torch_peer.train_form, form)
        for name, form in torch_peer.pyg(torch_peer.attention).items()
    },
    "relayout": {"copy": lambda **inputs: partial(torch.clone, inputs["images"])},
}


def wait_for(call: Timed) -> None:
    call()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()


def prepare_peers(
    workload: Workload, inputs: Arrays, bound: Bound, is_emulated: bool
) -> Iterator[tuple[str, Timed]]:
    """Yields the peers that give Edgewise's results."""
    ours = bound.compute()
    if workload.name == "relayout":
        ours = [ours[0].transpose(0, 3, 1, 2)]
    tensors: dict[str, Tensor] = {name: torch.tensor(array) for name, array in inputs.items()}
    for name, form in FORMS[workload.name].items():
        if is_emulated and "compiled" in name:
            continue
        call = form(**tensors)
        theirs = call()
        pairs = zip(ours, theirs if isinstance(theirs, tuple) else [theirs], strict=True)
        if all(agree(own, other.detach().cpu().numpy()) for own, other in pairs):
            yield name, partial(wait_for, call)
        else:
            log(f"  {name} is left out: its result differs")


def time_case(workload: Workload, case: Case, graph: graphs.Graph, is_emulated: bool) -> Cell:
    inputs = (
        case.make_inputs(graph) if not (is_emulated and graph.name == graphs.NONE) else shrink(case)
    )
    with closing(Bound(Path("modules") / get_file_name(case), list(inputs.values()))) as bound:
        peers = dict(prepare_peers(workload, inputs, bound, is_emulated))
        if not peers:
            raise SystemExit(f"error: no peer gave Edgewise's result for {case.name}")
        calls: dict[str, Callable[[], object]] = {"": bound, **peers}
        times: dict[str, list[float]] = {name: [] for name in calls}
        for _ in range(1 if is_emulated else ROUNDS):
            for name, call in calls.items():
                times[name] += Worker.time_calls(call, SECONDS)
    medians = {name: 1e3 * statistics.median(own) for name, own in times.items()}
    return Cell(case.name, graph.name, medians.pop(""), medians)


def shrink(case: Case) -> Arrays:
    """Returns one image of a relayout's batch."""
    return {"images": random_rows(1, 1, [int(extent) for extent in case.name.split("x")[1:]])}


def time_all(deadline: float, is_emulated: bool) -> None:
    """On the emulator, this only tries the benchmark out, on small inputs."""
    torch.set_default_device("cpu" if is_emulated else "cuda")
    large = (
        [graphs.generate_rmat(6, 500)] if is_emulated else map(graphs.load, ("rmat", "tolokers"))
    )
    cells = []
    for graph in filter(None, [graphs.load(graphs.NONE), *large]):
        for workload in WORKLOADS:
            for case in workload.cases:
                if graph.name not in case.graphs:
                    continue
                if time.monotonic() > deadline:
                    print(f"{case.name} on {graph.name} is left out: time is up")
                    continue
                log(f"{case.name}, {graph.name}")
                cells.append(time_case(workload, case, graph, is_emulated))
    if is_emulated:
        print(f"{len(cells)} workloads agree with their peers. An emulator's times are not shown.")
    else:
        print(
            format_summary(WORKLOADS, cells),
            format_targets(WORKLOADS, cells),
            format_details(cells),
            torch_peer.VERSION,
            sep="\n\n",
        )
