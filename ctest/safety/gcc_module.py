"""Joins whole programs into one module, since one small test has nothing to share or merge.

Each is taken as the front end writes it, and gets a suffix on every name that it defines. A driver
runs the constructors and the `main` of the one whose number it is given.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ctest.support.toolchain import llvm_tool

from .workbench import Failure, Workbench

FUNCTION = re.compile(r"^define (?!available_externally)[^@]*@([\w.$]+)\(", re.MULTILINE)
VARIABLE = re.compile(r"^@(?!llvm\.)([\w.$]+) = (?!extern|available_externally)", re.MULTILINE)
COMDAT = re.compile(r"^\$([\w.$]+) = comdat", re.MULTILINE)
STRING_OR_NAME = re.compile(r'"[^"]*"|[@$]([\w.$]+)')
# WebAssembly has another name for a `main` with parameters.
MAIN = re.compile(r"^(define [^@]*i32 )@(main|__main_argc_argv)\((.*)", re.MULTILINE)
START_OR_END = re.compile(r"^@llvm\.global_([cd]tors) = appending global \[(\d+)", re.MULTILINE)

DRIVER = """\
int atoi(const char *);
struct constructor { int priority; void (*run)(void); void *data; };
static void construct(struct constructor *list, int count) { while (count--) list++->run(); }
%s
int main(int count, char **words) {
  int number = atoi(words[1]);
  words[1] = 0;
  switch (number) {
%s
  }
  return 1;
}
"""


@dataclass(frozen=True)
class Part:
    """A program under its new names, and the driver's lines for it."""

    file: Path
    declaration: str
    case: str


def front_end(bench: Workbench, source: Path, flags: Sequence[str]) -> str:
    unoptimised = ["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-Wno-everything"]
    return bench.run([llvm_tool("clang"), *flags, *unoptimised, source, "-o", "-"])


def set_apart(bench: Workbench, code: str, number: int) -> Part:
    suffix, main = f"_test{number}", MAIN.search(code)
    if not main:
        raise Failure("it has no plain main")
    own = {*FUNCTION.findall(code), *VARIABLE.findall(code), *COMDAT.findall(code)}
    constructors = dict(START_OR_END.findall(code)).get("ctors")
    code = STRING_OR_NAME.sub(lambda name: name[0] + suffix * (name[1] in own), code)
    code = START_OR_END.sub(rf"@\1{suffix} = global [\2", code)
    file = bench.folder / f"test{number}.ll"
    file.write_text(code)

    count, entry = main[3].count("%"), main[2] + suffix
    parameters = ", ".join(["int", "char **", "char **"][:count]) or "void"
    arguments = ", ".join(["1", "words", "words + 1"][:count])
    construct = f"construct(ctors{suffix}, {constructors}); " if constructors else ""
    return Part(
        file,
        f"extern struct constructor ctors{suffix}[]; int {entry}({parameters});",
        f"  case {number}: {construct}return {entry}({arguments});",
    )


def join(bench: Workbench, parts: list[Part], is_static: bool) -> list[Path]:
    """The module and its driver. With `is_static`, it exports only what the driver needs."""
    module, driver = bench.folder / "tests.bc", bench.folder / "driver.c"
    bench.run([llvm_tool("llvm-link"), *(part.file for part in parts), "-o", module])
    if is_static:
        exported = "-internalize-public-api-list=main_test*,__main_argc_argv_test*,ctors_test*"
        bench.run([llvm_tool("opt"), "-passes=internalize", exported, module, "-o", module])
    declarations = "\n".join(part.declaration for part in parts)
    driver.write_text(DRIVER % (declarations, "\n".join(part.case for part in parts)))
    return [module, driver]
