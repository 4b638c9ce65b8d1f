"""Builds a program, and runs it."""

import hashlib
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ctest.support.projects import fetch
from ctest.support.toolchain import TARGET, llvm_tool

from .inputs import generate
from .programs import DRIVERS, Program

BITCODE = TARGET / "workloads/bitcode"
Variables = Mapping[str, str]


class Failure(Exception):
    pass


def call(
    command: Sequence[str | Path],
    folder: Path,
    variables: Variables,
    stdin: str = os.devnull,
    statuses: Sequence[int] = (0,),
) -> bytes:
    with open(stdin, "rb") as source:
        environment = {**os.environ, **variables}
        done = subprocess.run(
            command, cwd=folder, env=environment, stdin=source, capture_output=True
        )
    if done.returncode not in statuses:
        errors = done.stderr.decode(errors="replace")[-2000:]
        raise Failure(f"{' '.join(map(str, command))}\nexited with {done.returncode}\n{errors}")
    return done.stdout


def expand(program: Program, argument: str) -> str:
    argument = re.sub(r"\{inputs\}/([\w.-]+)", lambda found: str(generate(found[1])), argument)
    argument = re.sub(r"\{root:([\w.-]+)\}", lambda found: str(fetch(found[1]).root), argument)
    argument = argument.replace("{scripts}", str(DRIVERS.with_name("scripts")))
    return argument.replace("{root}", str(program.root)).replace("{drivers}", str(DRIVERS))


def clang(program: Program, source: str) -> list[str]:
    is_c = source.endswith(".c")
    own = [flag for flag in program.flags if not (is_c and flag.startswith("-std=c++"))]
    return [
        llvm_tool("clang" if is_c else "clang++"),
        "-w",
        "-DNDEBUG",
        *(f"-I{expand(program, folder)}" for folder in program.includes),
        *(f"-D{define}" for define in program.defines),
        *(expand(program, flag) for flag in own),
    ]


def front_end(program: Program, source: str, flags: Sequence[str]) -> Path:
    """The file's bitcode before any pass. Headers are not in the key, but for our own."""
    command = clang(program, source)
    command += [flag for flag in flags if not flag.startswith("-fpass-plugin=")]
    command += ["-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes", source]
    key = hashlib.sha256(repr([program.root, command]).encode())
    headers = sorted(Path(source).parent.glob("*.h")) if Path(source).is_absolute() else []
    for file in [program.root / source, *headers]:
        key.update(file.read_bytes())
    bitcode = BITCODE / f"{Path(source).stem}-{key.hexdigest()[:16]}.bc"
    if not bitcode.exists():
        BITCODE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=BITCODE) as scratch:
            call([*command, "-o", Path(scratch, "partial")], program.root, {})
            Path(scratch, "partial").replace(bitcode)
    return bitcode


def build(
    program: Program,
    folder: Path,
    flags: Sequence[str],
    link_flags: Sequence[str] = (),
    variables: Variables | None = None,
    driver_flags: Sequence[str] | None = None,
    jobs: int = 1,
    cache: bool = False,
) -> Path:
    """Returns the executable, which is in `folder`.

    `flags` hold the optimisation level, and are not passed to the link of C and C++. Our drivers
    get `driver_flags` instead, if given. With `cache`, clang's front end runs once for each file
    and set of flags, so leave it off to measure compile time or if a flag names a profile.
    """
    folder = folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    executable = folder / program.name
    environment = variables or {}
    units = [(file, flags) for file in program.files()]
    for driver in program.drivers:
        units.append((str(DRIVERS / driver), flags if driver_flags is None else driver_flags))
    if program.language == "Rust":
        build_rust(program, units, link_flags, environment, executable)
        return executable

    def compile_unit(index: int) -> Path:
        source, own = units[index]
        output = folder / f"{index}-{Path(source).stem}.o"
        start = front_end(program, source, own) if cache else source
        call([*clang(program, source), *own, "-c", start, "-o", output], program.root, environment)
        return output

    with ThreadPoolExecutor(jobs) as pool:
        objects = list(pool.map(compile_unit, range(len(units))))
    linker = llvm_tool("clang" if all(file.endswith(".c") for file, _ in units) else "clang++")
    libraries = [f"-l{library}" for library in ["m", *program.libraries]]
    link = [linker, "-fuse-ld=lld", *link_flags, *map(str, objects), *libraries]
    call([*link, "-o", executable], folder, environment)
    return executable


def build_rust(
    program: Program,
    units: Sequence[tuple[str, Sequence[str]]],
    link_flags: Sequence[str],
    variables: Variables,
    executable: Path,
) -> None:
    """The last file is the program. One before it is the project's library."""
    rustc = ["rustc", "--cap-lints=allow"]
    source, flags = units[-1]
    last = [*rustc, *(["--edition=2021"] if program.drivers else program.flags), *flags, source]
    if len(units) > 1:
        source, flags = units[0]
        crate = program.project.replace("-", "_")
        library = executable.with_name(f"lib{crate}.rlib")
        first = [*rustc, *program.flags, *flags, "--crate-type=rlib", f"--crate-name={crate}"]
        call([*first, source, "-o", library], program.root, variables)
        last.append(f"--extern={crate}={library}")
    call([*last, *link_flags, "-o", executable], program.root, variables)


def run(
    program: Program, executable: Path, arguments: Sequence[str], variables: Variables | None = None
) -> bytes:
    """Runs in an empty folder, and returns the output. An argument `<FILE` is the input."""
    expanded = [expand(program, argument) for argument in arguments]
    stdin = next((each[1:] for each in expanded if each.startswith("<")), os.devnull)
    command = [str(executable.absolute()), *(each for each in expanded if each[:1] != "<")]
    with tempfile.TemporaryDirectory() as scratch:
        return call(command, Path(scratch), variables or {}, stdin, program.statuses)
