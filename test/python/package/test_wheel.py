"""The wheels of scripts/wheel, outside the checkout and under the oldest C library they allow."""

import email
import json
import re
import subprocess
import sys
import zipfile

import pytest
from conftest import BUILD, MPIRUN, ROOT

CONDA = BUILD / "conda"
SPMM = ROOT / "examples" / "spmm.mlir"
INPUTS = ["--input=[[2]]", "--input=[3]", "--input=[0]", "--input=[0]"]


class Installation:
    def __init__(self, folder, python):
        self.folder, self.python = folder, python
        command = [python / "bin" / "python", "-m"]
        subprocess.check_call([*command, "venv", "--without-pip", folder])
        pip = [*command, "pip", "--python", folder / "bin" / "python", "install", "--quiet"]
        subprocess.check_call([*pip, "--no-compile", "numpy"])
        subprocess.check_call([*pip, "--no-index", "--find-links", BUILD / "dist", "edgewise"])
        (self.package,) = {own.resolve() for own in folder.glob("lib/*/site-packages/edgewise")}

    def run(self, *command):
        """With nothing else on the path, there is no linker and no LLVM to call."""
        variables = {"PATH": str(self.folder / "bin"), "EDGEWISE_CACHE_DIR": "cache"}
        return subprocess.check_output(command, cwd=self.folder, env=variables, text=True)

    def run_under_old_glibc(self, program, *arguments):
        (glibc,) = (CONDA / "sysroot").glob("*/sysroot/lib64")
        loader = [glibc / "ld-2.28.so", "--inhibit-cache"]
        path = f"{glibc}:{self.python / 'lib'}:{CONDA / 'sysroot' / 'lib'}"
        return self.run(*loader, "--library-path", path, program, *arguments)


def check_readme(installation):
    python = installation.folder / "bin" / "python"
    version = "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
    assert installation.run_under_old_glibc(python, "-c", version) == "glibc 2.28\n"
    readme = (ROOT / "README.md").read_text()
    code, printed = re.search(r"```python\n([^`]*)```\s*```text\n(.*?)```", readme, re.S).groups()
    assert installation.run_under_old_glibc(python, "-c", code) == printed
    tool = installation.package / "bin" / "edgewise-run"
    assert installation.run_under_old_glibc(tool, SPMM, *INPUTS) == "[[6.]]\n"


def check_tools(installation):
    assert installation.run("edgewise-run", SPMM, *INPUTS) == "[[6.]]\n"
    assert "ew.send_ue_recv" in installation.run("edgewise-opt", SPMM)
    for tool in ("edgewise-compile", "edgewise-exec"):
        assert tool in installation.run(tool, "--help")

    modules = sorted((ROOT / "test" / "python" / "released").glob("*/cpu.so"))
    assert modules
    for module in modules:
        tool = installation.package / "bin" / "edgewise-exec"
        printed = installation.run_under_old_glibc(
            tool, module, "--entry=places", "--input=[[1,2]]"
        )
        assert printed.startswith("[[2. 4.]]\n")


def check_libraries(installation):
    package = installation.package
    files = [*package.glob("_native*.so"), *package.glob("bin/*"), *package.glob("lib/*.so")]
    dynamic = subprocess.check_output(["readelf", "--dynamic", *files], text=True)
    assert not re.search(r"\[lib(LLVM|MLIR|torch|paddle|cuda|mpi|stdc)", dynamic)
    for paths in re.findall(r"R(?:UN)?PATH.*\[(.*)\]", dynamic):
        assert all(path.startswith("$ORIGIN") for path in paths.split(":"))
    # Generated code needs these on a CPU without f16, and an old libgcc_s has neither.
    exported = subprocess.check_output(
        ["nm", "--dynamic", "--defined-only", package / "lib" / "libEdgewiseRuntime.so"], text=True
    )
    assert "__extendhfsf2" in exported and "__truncsfhf2" in exported

    code = "import edgewise as ew, numpy; assert ew.allgather(numpy.ones(1)).shape == (2,)"
    subprocess.check_call([*MPIRUN, "-n", "2", installation.folder / "bin" / "python", "-c", code])


@pytest.mark.parametrize(("python", "abi"), [("python3.11", "cp311"), ("python-newest", "abi3")])
def test_it_stands_alone(tmp_path, python, abi):
    if not (CONDA / python).exists() or not [*(BUILD / "dist").glob(f"*-{abi}-*.whl")]:
        pytest.skip("scripts/test --full makes this wheel and its Python")
    installation = Installation(tmp_path, CONDA / python)
    check_readme(installation)
    check_tools(installation)
    check_libraries(installation)


def test_each_could_be_published():
    wheels = sorted((BUILD / "dist").glob("*.whl"))
    assert wheels
    for wheel in wheels:
        assert re.search(r"-(cp311-cp311|cp312-abi3)-manylinux_2_28_", wheel.name)
        audit = [sys.executable, "-m", "auditwheel", "show", "--json", wheel]
        tag = json.loads(subprocess.check_output(audit))["overall_tag"]
        assert int(re.fullmatch(r"manylinux_2_(\d+)_.*", tag)[1]) <= 28

        with zipfile.ZipFile(wheel) as archive:
            names = archive.namelist()
            (metadata,) = (name for name in names if name.endswith("/METADATA"))
            fields = email.message_from_bytes(archive.read(metadata))
        assert fields["License-Expression"] == "Apache-2.0 WITH LLVM-exception"
        assert metadata.replace("METADATA", "licenses/LICENSE") in names
        notices = " ".join(name for name in names if "/notices/" in name)
        owners = {"bz2": "bzip2", "crypto": "openssl"}
        copied = re.findall(r"edgewise\.libs/lib(\w+)-", " ".join(names))
        assert copied
        for name in [*copied, "llvm", "nanobind", "robin-map", "stdc++", "zstd"]:
            assert owners.get(name, name) in notices
