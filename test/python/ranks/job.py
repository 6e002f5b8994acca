"""Runs checks on each rank of a job: job.py TRANSPORT SIZE MODULE CHECK...

The ranks are forks, so that PyTorch is imported once. Under "mpi", mpirun has made them. Under
"namespaces", each has a network of its own, and this process, in another, is their switch.
"""

import ctypes
import gc
import importlib
import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

import edgewise as ew
import torch

CLONE_NEWNET = 0x40000000


def configure(*commands):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def enter_namespace(rank, switch):
    if ctypes.CDLL(None).unshare(CLONE_NEWNET):
        raise OSError("cannot make a network namespace")
    configure(
        f"link add eth0 type veth peer name port{rank} netns {switch}",
        f"address add 192.0.2.{rank + 1}/24 dev eth0",
        "link set eth0 up",
        "link set lo up",
    )
    plug = f"link set port{rank} master switch up"
    subprocess.run(["nsenter", f"--net=/proc/{switch}/ns/net", "ip", *plug.split()], check=True)
    os.environ["GLOO_SOCKET_IFNAME"] = "eth0"


def run_checks(checks):
    torch.set_num_threads(1)
    ew.set_num_threads(1)
    for check in checks:
        torch.manual_seed(0)
        check()


def run_rank(transport, rank, size, store, checks):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    if transport == "namespaces":
        enter_namespace(rank, os.getppid())
    torch.distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=size)
    run_checks(checks)
    torch.distributed.barrier()


def main(transport, size, module, *names):
    sys.path.append(str(Path(__file__).parents[1] / "support"))
    checks = [getattr(importlib.import_module(module), name) for name in names]
    # Or each rank's collector would visit, and so copy, all that is imported.
    gc.freeze()
    if transport == "mpi":
        return run_checks(checks)
    if transport == "namespaces":
        configure("link add switch type bridge", "link set switch up")
    with tempfile.TemporaryDirectory() as folder:
        for rank in range(int(size)):
            if os.fork() == 0:
                status = 0
                try:
                    run_rank(transport, rank, int(size), f"{folder}/store", checks)
                except BaseException:
                    status = os.write(2, f"on rank {rank}: {traceback.format_exc()}".encode())
                sys.stdout.flush()
                os._exit(bool(status))
        return any([os.wait()[1] for _ in range(int(size))])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
