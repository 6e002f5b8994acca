"""The wheel that scripts/wheel builds, in an environment of its own."""

import re
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    (wheel,) = (BUILD / "dist").glob("*.whl")
    subprocess.check_call([sys.executable, "-m", "venv", folder])
    subprocess.check_call([folder / "bin" / "pip", "install", "--quiet", wheel])
    return folder


def test_it_stands_alone(environment):
    def run(*command):
        """With nothing else on the path, there is no linker and no LLVM to call."""
        variables = {
            "PATH": str(environment / "bin"),
            "EDGEWISE_CACHE_DIR": str(environment / "cache"),
        }
        return subprocess.check_output(command, cwd=environment, env=variables, text=True)

    readme = (ROOT / "README.md").read_text()
    code, printed = re.search(r"```python\n([^`]*)```\s*```text\n(.*?)```", readme, re.S).groups()
    assert run("python", "-c", code) == printed

    spmm = ROOT / "examples" / "spmm.mlir"
    inputs = ["--input=[[2]]", "--input=[3]", "--input=[0]", "--input=[0]"]
    assert run("edgewise-run", spmm, *inputs) == "[[6.]]\n"
    assert "ew.send_ue_recv" in run("edgewise-opt", spmm)
    for tool in ("edgewise-compile", "edgewise-exec"):
        assert tool in run(tool, "--help")

    (package,) = environment.glob("lib/*/site-packages/edgewise")
    needed = subprocess.check_output(
        ["ldd", *package.glob("_native*.so"), *package.glob("bin/*")], text=True
    )
    assert not re.search(rf"LLVM|MLIR|libtorch|libpaddle|libcuda|not found|{BUILD}", needed)
