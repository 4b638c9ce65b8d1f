"""Times the OpenMP regions of real projects, or rebuilds their IR.

python3 -m lab.openmp.real sweep DIR
python3 -m lab.openmp.real ir DIR --project qulacs
"""

import argparse
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from ctest.support.arguments import some_of
from ctest.support.pypi import Recipe, read_recipes
from ctest.support.toolchain import AUSPEX, llvm_tool

RECIPES = read_recipes(Path(__file__).parent / "projects.toml")
# Astro-SCRAPPY includes Python.h.
FLAGS = ["-O2", "-fopenmp", "-DNDEBUG", "-w", f"-I{sysconfig.get_path('include')}"]


def sweep(name: str, recipe: Recipe, output: Path) -> None:
    command = [str(AUSPEX), "sweep", "-o", str(output), "--name", name, "--"]
    command += [*FLAGS, *recipe.flags, *recipe.files, *recipe.link_flags]
    # Without this, floating-point reductions would have no timings.
    environment = os.environ | {"AUSPEX_REASSOCIATE": "1"}
    subprocess.run(command, cwd=recipe.fetch(), env=environment, check=True)


def write_ir(_name: str, recipe: Recipe, output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    command = [llvm_tool("clang"), *FLAGS, *recipe.flags]
    command += ["-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"]
    for file in recipe.files:
        # The name that the sweep gives it, as no two sources share a stem.
        bitcode = output / f"{Path(file).stem}.bc"
        subprocess.run([*command, file, "-o", str(bitcode)], cwd=recipe.fetch(), check=True)


ACTIONS = {"sweep": sweep, "ir": write_ir}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python3 -m lab.openmp.real",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("action", choices=ACTIONS)
    parser.add_argument("output", type=Path, metavar="DIR")
    parser.add_argument("--project", type=some_of(list(RECIPES)), default=list(RECIPES))
    options = parser.parse_args()
    try:
        for name in options.project:
            ACTIONS[options.action](name, RECIPES[name], options.output.resolve())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
