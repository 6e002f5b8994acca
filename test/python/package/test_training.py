"""The examples of examples/training."""

import re
import runpy
import sys

import edgewise as ew
import pytest
import torch
from conftest import ROOT

FOLDER = ROOT / "examples" / "training"


@pytest.mark.parametrize("model", ["gcn", "gat"])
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


@pytest.mark.parametrize("name", ["sage_blocks", "gine_batches"])
def test_batches_learn_and_never_recompile(name, capsys):
    main = runpy.run_path(f"{FOLDER}/{name}.py")["main"]
    main(steps=1)
    before = ew.cache_info()
    main()
    assert ew.cache_info() == before
    first, last = re.findall(r"loss ([\d.]+) at first, ([\d.]+)", capsys.readouterr().out)[-1]
    assert float(last) < 0.1 * float(first)
