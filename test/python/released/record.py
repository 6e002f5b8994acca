"""Records a release, for test_released.py: python record.py CHECKOUT FOLDER

CHECKOUT has the release's commit and its build, whose package must be the one that Python imports.
FOLDER is named for that commit.
"""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import edgewise as ew
import torch
from surface import list_surface

PROGRAM = Path(__file__).with_name("program.mlir")
ENTRIES = ["--entry=graph", "--entry=transforms", "--entry=places"]

SRC, DST = [0, 1, 2, 0, 2], [1, 2, 1, 0, 0]
LAYERS = {
    "GATConv": lambda nn: nn.GATConv(2, 2, heads=2),
    "GATv2Conv": lambda nn: nn.GATv2Conv(2, 2),
    "GCNConv": lambda nn: nn.GCNConv(2, 3, cached=True),
    "GINEConv": lambda nn: nn.GINEConv(torch.nn.Linear(2, 2), train_eps=True),
    "SAGEConv": lambda nn: nn.SAGEConv(2, 3, aggr="max"),
}


def call_layer(name, layer):
    x, edge_index = torch.arange(6.0).view(3, 2), torch.tensor([SRC, DST])
    return layer(x, edge_index, *[torch.ones(5, 2)] * (name == "GINEConv"))


def record(checkout, folder):
    def run(tool, output, *flags):
        command = [checkout / "build" / "bin" / tool, "-", "-o", folder / output, *flags]
        subprocess.run(command, input=PROGRAM.read_bytes(), check=True)

    folder.mkdir(exist_ok=True)
    surface = list_surface(checkout, checkout / "build")
    (folder / "surface.json").write_text(json.dumps(surface, indent=1) + "\n")
    run("edgewise-opt", "printed.ir")
    run("edgewise-opt", "generic.ir", "--mlir-print-op-generic")
    run("edgewise-opt", "bytecode.mlirbc", "--emit-bytecode")
    run("edgewise-compile", "cpu.so", *ENTRIES, "--cpu=x86-64")
    run("edgewise-compile", "cuda.so", *ENTRIES, "--cpu=x86-64", "--device=cuda:0")

    torch.manual_seed(0)
    layers = {name: make(ew.nn) for name, make in LAYERS.items()}
    for name, layer in layers.items():
        # A layer is stored with whatever it has kept from a call.
        call_layer(name, layer)
    graph = ew.Graph(SRC, DST, num_nodes=(3, 4))
    (folder / "objects.pickle").write_bytes(pickle.dumps({"graph": graph, **layers}))


if __name__ == "__main__":
    record(*map(Path, sys.argv[1:]))
