"""Measures how the cost of a Cortex-M4 link at `predict` grows with the size of the program.

python3 -m lab.benchmarks.firmware.scale --copies 1 4 13
"""

import argparse
import sys
from pathlib import Path

from ctest.support.arguments import positive, some_of
from ctest.support.table import print_table

from .c_builds import FirmwareBuild
from .commands import FOLDER, Failure, auspex_flags, cached_output, emptied
from .copies import make_copy, whole_program
from .programs import PROGRAMS
from .report import Result

TARGET = "cortex-m4"
# One copy of these makes about 300 kB. Thirteen make 3 MB, and still fit in the board's memory.
MIXTURE = [name for name in PROGRAMS if name not in ("expat", "sqlite")]
# The whole is linked and run as this one is, since it needs a console, floats and arguments.
HOST = FirmwareBuild("lua", TARGET)


def main_of_all(entries: dict[str, str], folder: Path) -> Path:
    """`entries` gives the program of each copy's entry."""
    declarations, calls = [], []
    for entry, name in entries.items():
        has_arguments = bool(PROGRAMS[name].arguments)
        declarations.append(f"int {entry}({'int, char **' if has_arguments else 'void'});")
        calls.append(f"{entry}({'count, words' if has_arguments else ''})")
    main = f"int main(int count, char **words) {{ return {' || '.join(calls)}; }}"
    source = folder / "main.c"
    source.write_text("\n".join([*declarations, main, ""]))
    return cached_output([*HOST.clang(), "-flto", "-c", source], [source], "main.o")


def measure(names: list[str], copies: int, settings: list[str]) -> Result:
    folder = FOLDER / "scale" / str(copies)
    inputs = emptied(folder / "inputs")
    entries, objects = {}, []
    for name in names:
        build = FirmwareBuild(name, TARGET)
        text = whole_program(build.compile([*build.clang(), "-flto"], build.program.sources()))
        for copy in range(copies):
            entry = f"main_{name.replace('-', '_')}_{copy}"
            entries[entry] = name
            objects.append(make_copy(text, entry, inputs))
    objects.append(main_of_all(entries, inputs))

    lto = HOST.link_of(objects, [*HOST.clang(), "-flto", *HOST.lld()])
    # Stock is not cached, so that both links meet the machine in the same state.
    stock = HOST.measure(lto, emptied(folder / "stock"))
    ours = HOST.measure([*lto, *auspex_flags("predict", settings)], emptied(folder / "predict"))
    return Result(f"{copies} of each", {"clang, LTO": stock}, {"predict": ours})


def row(result: Result) -> list[object]:
    stock, ours = result.lto.link, result.ours["predict"].link
    return [
        *[result.program, result.lto.bytes, result.size_and_saving("predict")],
        *[f"{stock.cpu_seconds:.1f}", f"{ours.cpu_seconds:.1f}"],
        f"{result.time_over_lto('predict'):.2f}",
        *[stock.peak_kib // 1024, ours.peak_kib // 1024],
        f"{result.memory_over_lto('predict'):.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=positive, nargs="+", default=[1, 4, 13])
    parser.add_argument("--program", type=some_of(MIXTURE), default=MIXTURE)
    parser.add_argument("--set", action="append", default=[], help="as for `auspex flags`")
    options = parser.parse_args()
    rows = []
    for copies in options.copies:
        try:
            result = measure(options.program, copies, options.set)
        except Failure as failure:
            sys.exit(str(failure))
        print(result, flush=True)
        rows.append(row(result))
    header = ["Copies", "Stock bytes", "Auspex", "Stock CPU seconds", "Auspex", "Ratio"]
    print()
    print_table([*header, "Stock peak MiB", "Auspex", "Ratio"], rows)


main()
