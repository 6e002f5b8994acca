"""Writes the IR of `zoo.py` into `ir`. It needs torch-mlir, and MLIR 22's mlir-opt on the path."""

import subprocess
from pathlib import Path

import torch
from torch_mlir import fx
from zoo import EXAMPLES

LOWER_TOSA = (
    "builtin.module(func.func(tosa-optional-decompositions,tosa-to-scf,tosa-to-linalg-named,"
    "tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor))"
)

for name, example in EXAMPLES.items():
    inputs = example.draw()
    shapes = torch.export.ShapesCollection()
    for tensor, (shape, *_) in zip(inputs, example.inputs, strict=True):
        if example.dynamic:
            shapes[tensor] = {0: torch.export.Dim.AUTO} if shape[0] in ("n", "m") else {}
    program = torch.export.export(example.module, tuple(inputs), dynamic_shapes=shapes)
    text = str(fx.export_and_import(program, output_type=example.output_type))
    if example.output_type == "tosa":
        command = ["mlir-opt", f"--pass-pipeline={LOWER_TOSA}"]
        text = subprocess.check_output(command, input=text, text=True)
    (Path(__file__).parent / "ir" / f"{name}.mlir").write_text(text.rstrip() + "\n")
