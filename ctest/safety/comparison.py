"""What must be the same in stock's build and the plugin's: behaviour, needs and place."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from .build import Build, Run
from .ledger import Outcomes
from .machines import Firmware, Machine
from .objects import Object, read_objects
from .sizes import check_no_larger, object_bytes
from .workbench import Failure, Setting, Workbench

AGREES, NOT_COUNTED = "agrees", "not counted"
# Inlining may add 32 bytes to a frame, and a call that stays a call adds a frame. The bytes allow
# for eight such frames on the deepest path. The share is for recursion, which multiplies each
# spilled register.
STACK_BYTES_ALLOWED, STACK_SHARE_ALLOWED = 256, 0.25
# A function of the source, with any suffix that LLVM gives its copies.
SOURCE_NAME = re.compile(
    r"(?!OUTLINED_FUNCTION|__auspex|__riscv_)[\w$]+(\.(\d+|llvm|cold|specialized|argprom|__uniq))*"
)
SECTION_PREFIX = re.compile(r"\.l?text(\.(unlikely|startup|hot|exit|split))?(\.|$)")
# Under an operating system, a link that has one of these symbols has them all.
CXX_LIBRARY = re.compile(
    r"_Z(T[VTIS])?N?[KO]?R?(S[tabsiod]|10__cxxabiv1|9__gnu_cxx)|_Z(n[wa]|d[la])|__cxa_|__gxx_"
    r"|_Unwind_|__dynamic_cast$"
)
# There, the C library is linked, and LLVM may call these in place of other code.
MEMORY_ROUTINE = re.compile(
    r"(__aeabi_)?mem(cpy|move|set|clr)[48]?|memcmp|bcmp|calloc|strlen|wcslen"
)
# Each family is one member of a library. The registers that a function saves decide the number.
NUMBERED_HELPER = re.compile(r"^(__riscv_save_|__riscv_restore_|__aeabi_unwind_cpp_pr)\d+$")


def refuse(problem: str, names: Iterable[str]) -> None:
    if listed := sorted(names):
        raise Failure(f"{problem}: {', '.join(listed[:8])}")


def check_run(name: str, stock: Run, auspex: Run, varies: str = "") -> str:
    """Gives the outcome. `varies` matches output that differs from run to run."""
    if auspex.status != stock.status:
        raise Failure(f"{name} ended with {auspex.status}, and with stock {stock.status}")
    if re.sub(varies.encode(), b"", auspex.output) != re.sub(varies.encode(), b"", stock.output):
        raise Failure(f"the output of {name} is not stock's")
    if stock.deepest_stack is None or auspex.deepest_stack is None:
        return AGREES
    depths = f"{auspex.deepest_stack} bytes of stack, and with stock {stock.deepest_stack}"
    if auspex.deepest_stack > stock.deepest_stack * (1 + STACK_SHARE_ALLOWED) + STACK_BYTES_ALLOWED:
        raise Failure(f"{name} takes {depths}")
    return f"{AGREES}: {depths}"


def deepest_stacks(outcomes: Iterable[str]) -> str:
    """The bytes of the run that grew most, beside stock's."""
    found = (re.findall(r"(\d+) bytes of stack, and with stock (\d+)", it) for it in outcomes)
    pairs = [(int(ours), int(stock)) for matches in found for ours, stock in matches]
    return "{} for {}".format(*max(pairs, key=lambda it: it[0] - it[1])) if pairs else ""


def joined(objects: list[Object]) -> Object:
    """LTO moves code among its objects, so they count as one."""
    offers = {name for it in objects for name in it.offers}
    return Object(
        {name for it in objects for name in it.needs} - offers,
        offers,
        [section for it in objects for section in it.sections],
        {name: function for it in objects for name, function in it.functions.items()},
    )


def check_needs(name: str, machine: Machine, stock: Object, auspex: Object) -> None:
    is_hosted = not isinstance(machine, Firmware)

    def need(symbol: str) -> str:
        if is_hosted and CXX_LIBRARY.match(symbol):
            return "the C++ library"
        return NUMBERED_HELPER.sub(r"\1N", symbol)

    new = set(map(need, auspex.needs)) - set(map(need, stock.needs))
    new -= {it for it in new if is_hosted and MEMORY_ROUTINE.fullmatch(it)}
    refuse(f"{name} needs what stock's does not", new)


def check_code_stays_in_object(name: str, stock: Object, auspex: Object) -> None:
    """The linker may take an invented weak or comdat symbol from any other object."""
    invented = {it for it in auspex.offers - stock.offers if not SOURCE_NAME.fullmatch(it)}
    used = {symbol for it in auspex.sections if not it.is_comdat for symbol in it.uses}
    refuse(f"the code of {name} may be served by another object", invented & used)


def check_code_stays_in_section(name: str, machine: Machine, stock: Object, auspex: Object) -> None:
    """A function that is no longer inlined may have its own section, but not in firmware."""
    new = {it.name for it in auspex.sections} - {it.name for it in stock.sections}
    if isinstance(machine, Firmware):
        refuse(f"{name} has code in a section that stock's lacks", new - {".text"})
    has_own = any(SECTION_PREFIX.sub("", it.name) for it in stock.sections + auspex.sections)
    strange = (
        it
        for it in new
        if not SOURCE_NAME.fullmatch(SECTION_PREFIX.sub("", it)) and (has_own or it != ".text")
    )
    refuse(f"{name} has code in a section that stock's lacks", strange)


def check_alignment(name: str, machine: Machine, auspex: Object) -> None:
    least = machine.code_alignment
    loose = [it.name for it in auspex.sections if it.alignment % least]
    refuse(f"{name} has code that is not aligned to {least} bytes", loose)


def check_objects(stock: Build, auspex: Build) -> None:
    """The two must have compiled and linked the same things in the same order."""
    assert auspex.setting
    # Rust's objects stay inside rustc.
    if not stock.objects:
        return
    sides = [read_objects(it.bench, it.objects) for it in (stock, auspex)]
    names = [file.name for file in auspex.objects]
    if auspex.has_lto:
        sides, names = [[joined(side)] for side in sides], ["the result of LTO"]
    for name, expected, found in zip(names, *sides, strict=True):
        check_needs(name, auspex.machine, expected, found)
        check_alignment(name, auspex.machine, found)
        if not stock.may_outline:
            check_code_stays_in_section(name, auspex.machine, expected, found)
        if not auspex.has_lto:
            check_code_stays_in_object(name, expected, found)
    # With coverage an object holds its own path, which is longer on one side.
    if (
        auspex.setting.effort != "predict"
        and not auspex.has_lto
        and "--coverage" not in auspex.flags
    ):
        for expected_file, file in zip(stock.objects, auspex.objects, strict=True):
            check_no_larger(auspex.bench, file, object_bytes(auspex.bench, expected_file))


def compare_program(
    bench: Workbench,
    machine: Machine,
    sources: Sequence[Path],
    flags: Sequence[str],
    setting: Setting,
    seconds: float = 60,
) -> Outcomes:
    """The whole comparison for one program, which counts only if stock's ends with 0."""

    def build_and_run(build: Build, limit: float) -> Run:
        return build.run(build.link([build.compile(it) for it in sources]), seconds=limit)

    name, stock = sources[0].name, Build(bench, machine, flags)
    try:
        expected = build_and_run(stock, seconds)
    except Failure:
        return {name: f"{NOT_COUNTED}: stock does not build it, or it does not end"}
    if expected.status != 0:
        return {name: f"{NOT_COUNTED}: it fails with stock"}
    auspex = Build(bench, machine, flags, setting)
    outcome = check_run(name, expected, build_and_run(auspex, 10 * seconds))
    check_objects(stock, auspex)
    return {name: outcome}
