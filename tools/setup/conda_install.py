"""Installs conda-forge packages where there is no micromamba: conda_install.py FOLDER SPEC..."""

import asyncio
import os
import sys

import rattler


async def install(folder: str, specs: list[str]) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=machine)
    await rattler.install(records, target_prefix=folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2:]))
    # rattler's worker threads can crash the interpreter while it shuts down.
    os._exit(0)
