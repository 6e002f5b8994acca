"""The examples of examples/training."""

import re
import runpy
import sys

import edgewise as ew
import numpy as np
import pytest
import reference
import torch
from conftest import ROOT

FOLDER = ROOT / "examples" / "training"


@pytest.mark.parametrize("model", ["gcn", pytest.param("gat", marks=pytest.mark.slow)])
def test_cora(model, data, tmp_path, monkeypatch, capsys):
    for run in range(2):
        monkeypatch.setattr(
            sys, "argv", ["", model, str(data / "cora.npz"), f"--save={tmp_path}/{run}.pt"]
        )
        runpy.run_path(f"{FOLDER}/cora.py", run_name="__main__")
    printed = capsys.readouterr()
    assert float(re.search(r"test accuracy ([\d.]+)%", printed.out)[1]) >= 80
    assert "200/200" in printed.err
    torch.testing.assert_close(
        *(torch.load(tmp_path / f"{run}.pt") for run in range(2)), atol=0, rtol=0
    )


@pytest.mark.cpu_only
def test_a_stock_model_trains_the_same_both_ways(data, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", str(data / "cora.npz"), "--epochs=8"])
    runpy.run_path(f"{FOLDER}/stock_model.py", run_name="__main__")
    eager, accelerated = map(float, re.findall(r"loss ([\d.]+)", capsys.readouterr().out))
    assert accelerated == pytest.approx(eager, abs=1e-3)
    # Guessing among 7 classes has a loss of 1.95.
    assert eager < 1.75


@pytest.mark.parametrize("name", ["sage_blocks", "gine_batches"])
def test_batches_learn_and_never_recompile(name, capsys):
    main = runpy.run_path(f"{FOLDER}/{name}.py")["main"]
    main(steps=1)
    before = ew.cache_info()
    main()
    assert ew.cache_info() == before
    first, last = re.findall(r"loss ([\d.]+) at first, ([\d.]+)", capsys.readouterr().out)[-1]
    assert float(last) < 0.1 * float(first)


def test_a_potential_learns_forces(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", "--steps=300", f"--plot={tmp_path}/forces.png"])
    runpy.run_path(f"{FOLDER}/forces.py", run_name="__main__")
    printed = capsys.readouterr()
    assert float(re.search(r"off by ([\d.]+)%", printed.out)[1]) < 10
    assert "300/300" in printed.err
    assert (tmp_path / "forces.png").read_bytes().startswith(b"\x89PNG")


def test_gcn_is_trained_in_ir_alone(data):
    cora = np.load(data / "cora.npz")
    inputs = [cora[name] for name in ("x", "y", "src_loops", "dst_loops", "train", "test")]
    losses, accuracy = ew.compile(FOLDER / "gcn.mlir").main(*inputs, 100)
    assert accuracy >= 0.75

    x, y, src, dst, train, _ = map(torch.as_tensor, inputs)
    weights = [
        torch.tensor(reference.dropout(np.full(shape, 0.1), 0.5, seed) - 0.1, requires_grad=True)
        for seed, shape in [(1, (x.shape[1], 16)), (2, (16, 7))]
    ]
    root = dst.bincount().double().rsqrt()
    adjacency = torch.sparse_coo_tensor(torch.stack([dst, src]), root[src] * root[dst])
    optimizer = torch.optim.SGD(weights, lr=2.0, momentum=0.9)
    for step in range(10):
        scores = adjacency @ ((adjacency @ (x.double() @ weights[0])).relu() @ weights[1])
        loss = torch.nn.functional.cross_entropy(scores[train], y[train])
        assert losses[step] == pytest.approx(loss.item(), rel=1e-3)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
