"""Makes a folder hold packages of conda-forge: conda_env.py FOLDER SPEC..."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def create(folder: str, specs: list[str]) -> None:
    packages = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(packages, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], sys.argv[2:]))
