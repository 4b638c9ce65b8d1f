"""Run through ctest/lit.sh. Tests are bash, with LLVM's tools first on PATH."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

if "target" not in lit_config.params:
    lit_config.fatal("run these tests through ctest/lit.sh")

here = Path(__file__).resolve().parent
target = Path(lit_config.params["target"])
auspex = target / "release/auspex"
plugin = target / "release/libauspex.so"
models = target / "lit/models"
llvm_version = (here.parents[1] / "llvm-version.txt").read_text().strip()
if not (auspex.exists() and plugin.exists()):
    lit_config.fatal("run `make build` first")

config.name = "auspex"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".ll", ".rs", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(here)
config.test_exec_root = str(target / "lit")

# lit passes on few variables, so the user's AUSPEX_* settings do not reach the tests.
config.environment["PATH"] = os.pathsep.join([lit_config.params["llvm_bin"], os.environ["PATH"]])
config.environment.update(PLUGIN=str(plugin), MODELS=str(models), AUSPEX_VERIFY_IR="1")
for name in ["HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"]:
    if name in os.environ:
        config.environment[name] = os.environ[name]

for name, arguments in {
    "always": ["always"],
    "never": ["never"],
    "random": ["random", "--seed", "1"],
    "random2": ["random", "--seed", "2"],
}.items():
    command = [auspex, "make-model", *arguments, "-o", models / name]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

config.substitutions += [
    ("%{cc}", f"clang -Oz -fpass-plugin={plugin}"),
    ("%{cxx}", f"clang++ -Oz -fpass-plugin={plugin}"),
    ("%{opt}", f"opt -load-pass-plugin {plugin}"),
    ("%{offload}", "-fopenmp -fopenmp-targets=x86_64-pc-linux-gnu"),
    ("%{remarks}", "-Rpass=auspex -Rpass-missed=auspex -fno-caret-diagnostics"),
    ("%{opt-remarks}", "-pass-remarks=auspex -pass-remarks-missed=auspex"),
    ("%{always}", f"env AUSPEX_MODELS={models}/always"),
    ("%{never}", f"env AUSPEX_MODELS={models}/never"),
    ("%{random}", f"env AUSPEX_MODELS={models}/random"),
    ("%{models}", str(models)),
    ("%{auspex}", str(auspex)),
    ("%{plugin}", str(plugin)),
    ("%{inputs}", str(here / "Inputs")),
    ("%{read-logs}", f"{sys.executable} {here}/Inputs/read_logs.py"),
    ("%{python}", sys.executable),
    ("%{scratch}", "rm -rf %t && mkdir -p %t && cd %t"),
    ("%{split}", "rm -rf %t && split-file %s %t && cd %t"),
    ("%{llvm-version}", llvm_version),
    ("%{older-clang}", lit_config.params["older_clang"]),
]
for script in (here / "Inputs").glob("*.sh"):
    config.substitutions.append((f"%{{{script.stem}}}", f"bash {script}"))
# Some substitutions hold others.
config.recursiveExpansionLimit = 3

if platform.machine() == "x86_64":
    config.available_features.add("x86_64")
if shutil.which("qemu-x86_64"):
    config.available_features.add("qemu")
if (Path(lit_config.params["llvm_bin"]) / "flang").exists():
    config.available_features.add("flang")
if lit_config.params["older_clang"]:
    config.available_features.add("older-clang")
if shutil.which("rustc"):
    rustc = subprocess.run(["rustc", "-vV"], check=True, capture_output=True, text=True).stdout
    if re.search(rf"LLVM version: {llvm_version}\.", rustc):
        config.available_features.add("rustc")
