"""Checks in the machine code that hardening and `-mno-...` hold as well as with stock."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from .build import Build
from .comparison import SOURCE_NAME, refuse
from .disassembly import Instruction, Routines, disassemble, locate
from .objects import read_objects

RETURN = r"^retq?$"


def has(pattern: str, unless: str = r"(?!)") -> Callable[[str], bool]:
    return lambda text: bool(re.search(pattern, text, re.M) and not re.search(unless, text, re.M))


def has_uncleared_return(text: str) -> bool:
    runs = re.split(r"(?m)^(?:j|b |b\.|bl|call).*\n|(?<=^ret\n)|(?<=^retq\n)", text)
    return any(map(has(RETURN, r"^xor\w (%\w+), \1$|^mov [xw]\d+, (#0x0|[xw]zr)$"), runs))


@dataclass(frozen=True)
class Defence:
    # A pattern for the flags that ask for it.
    flag: str
    breach: str
    # It is given a function's instructions, one a line.
    is_breached: Callable[[str], bool]
    # Whether only some functions need it. Then the external ones that stock defends are checked.
    is_selective: bool = False
    # Whether a function of the source may have no use for it.
    depends_on_code: bool = False


SAVES_LINK = r"^(st[rp] .*\bx30|sw ra,)|__riscv_save"
SAVES_FOR_ANOTHER = r"__riscv_save|\Aaddi sp.*\nsw ra,.*\n(sw .*\n)*jr t0"
UNCLEARED = "a return that clears no register"
DEFENCES = [
    Defence("-mretpoline", "an indirect branch", has(r"^(notrack )?(call|jmp)q? \*")),
    Defence("-mharden-sls", "a return with no barrier", has(r"^retq?\n(?!int3|dsb|sb)")),
    Defence("-fzero-call-used-regs=all", UNCLEARED, has_uncleared_return),
    Defence("-fzero-call-used-regs=used", UNCLEARED, has_uncleared_return, depends_on_code=True),
    Defence("-fcf-protection", "no landing pad", has(r"\A(?!endbr)"), True),
    Defence("-mbranch-protection=standard", "no landing pad", has(r"\A(?!bti|paci)"), True),
    Defence("-mbranch-protection", "an unsigned link on the stack", has(SAVES_LINK, "^paci")),
    Defence(r"-mbranch-protection=.*\+leaf", "an unsigned return", has(RETURN, "^auti")),
    Defence(
        "-fsanitize=shadow-call-stack",
        "a link that is not on the shadow stack",
        has(SAVES_LINK, r"^(str x30, \[x18|sw ra, .*\(gp\))"),
    ),
    Defence(
        "-fstack-protector-all",
        "a call with no canary",
        has(r"^(callq|bl) .*\n(.*\n)*retq?$", "%fs:0x28|__stack_chk"),
        True,
    ),
    Defence(
        "-fstack-clash-protection",
        "a step of the stack past a page",
        has(r"^(subq \$0x(?!1000,)\w{4,}, %rsp|sub sp, sp, #0x(?!1,)\w+, lsl #12)"),
    ),
    Defence("-mexecute-only", "data among the code", has(r"^(\.word|tb[bh] \[pc)")),
    Defence("-mno-red-zone", "a use of the red zone", has(r"-0x\w+\(%rsp")),
    Defence("-mno-save-restore", "a shared prologue", has(SAVES_FOR_ANOTHER)),
    Defence("-mno-outline", "a call of outlined code", has("(?i)outlined|fragment")),
    Defence("-mlong-calls", "a near call", has(r"^bl .*(?<![0-9])$")),
    Defence("-ffixed-x18", "a reserved register", has(r"^(?!(str|ldr) x30).*\b[xw]18\b")),
    Defence("-ffixed-r9", "a reserved register", has(r"\br9\b")),
    Defence("-fno-jump-tables", "a jump table", has(r"^tb[bh] |^mov.*\(.*,4\).*\n.*\njmpq \*")),
    Defence(
        "-fno-omit-frame-pointer",
        "a call with no frame pointer",
        has(r"^(callq|blx?) ", r"^(movq %rsp, %rbp|(add|mov) r7, sp)"),
        True,
    ),
]
CONDITION = "(eq|ne|lt|le|gt|ge|lo|ls|hi|hs|mi|pl|vs|vc)"
CONDITIONAL_BRANCH = re.compile(
    rf"(j(?!mp|al|r\b)\w+|b\.(?!w )\w+|[ct]bn?z|bx?{CONDITION}[uz]?(\.w)?) |pop{CONDITION}.*pc"
)
OUTLINED = "OUTLINED_FUNCTION"
PROLOGUE = r"(endbr64\n)?(pushq %\w+\n|movq %rsp, %rbp\n)*(subq \$\w+, %rsp\n)?"
# The programs' file in which no branch may be added at all.
SECRETS = "secrets"


def as_written(routines: Routines) -> dict[str, str]:
    """Each function's text, with what LLVM's own outliner took from it put back."""

    def restored(instruction: Instruction) -> str:
        # With function sections, a relocation names the section.
        target = instruction.target.removeprefix(".text.")
        if not target.startswith(OUTLINED) or target not in routines:
            return f"{instruction}\n"
        text = routines[target].text
        is_jump = instruction.text.startswith(("b ", "b.w", "jmp"))
        return "outlined\n" + (text if is_jump else re.sub(r"retq?\n\Z", "", text))

    return {
        re.sub(r"\.llvm\.\d+$", "", name): "".join(map(restored, routine.instructions))
        for name, routine in routines.items()
        if not name.startswith(OUTLINED)
    }


def check_defence(
    defence: Defence, stock: dict[str, str], auspex: dict[str, str], external: set[str]
) -> None:
    """Where stock leaves some function of the source open, a function that it lacks may be too."""
    excused, found = (
        {name for name, text in side.items() if defence.is_breached(text)}
        for side in (stock, auspex)
    )
    new = {name for name in found - excused if name not in stock}
    if defence.is_selective:
        found &= external & stock.keys()
    elif defence.depends_on_code or any(map(SOURCE_NAME.fullmatch, excused)):
        excused |= set(filter(SOURCE_NAME.fullmatch, new))
    refuse(f"under {defence.flag}, {defence.breach} in", found - excused)


def branches(routines: Routines, name: str, callers: tuple[str, ...] = ()) -> int:
    """With those of its callees in the object, once for each call."""
    # The test of a canary is not on the program's data.
    count = -routines[name].text.count("__stack_chk_fail")
    for instruction in routines[name].instructions:
        count += bool(CONDITIONAL_BRANCH.match(instruction.text))
        callee, _ = locate(routines, instruction) or (name, 0)
        if callee not in (name, *callers):
            count += branches(routines, callee, (name, *callers))
    return count


def check_branches(stock: Routines, auspex: Routines, has_secrets: bool) -> None:
    def has_more(name: str) -> bool:
        # At `-Oz`, Arm calls a frequent callee through a register, which hides its branches.
        if re.search(r"^blx r", stock[name].text, re.M):
            return False
        is_leaf = all(it.target in ("", name) for it in stock[name].instructions)
        if not has_secrets and (not is_leaf or branches(stock, name)):
            return False
        return branches(auspex, name) > branches(stock, name)

    shared = filter(SOURCE_NAME.fullmatch, stock.keys() & auspex.keys())
    refuse("more conditional branches than with stock in", filter(has_more, shared))


def check_checks(stock: Routines, auspex: Routines, needs: set[str]) -> None:
    """A fortified function's check is lost if its last call is, direct or by its address."""
    expected, found = (
        set(re.findall(r"__\w+_chk\b", "".join(it.text for it in side.values())))
        for side in (stock, auspex)
    )
    refuse("no call is left of", expected - found - needs)


def pushed_by(routines: Routines, name: str, address: int) -> int:
    """A fragment that ends in a jump hands the return address to a callee, which counts it."""
    for instruction in routines[name].instructions:
        if instruction.address >= address and instruction.text.startswith(("ret", "jmp")):
            return 8 if instruction.text.startswith("ret") else 0
    return 0


def check_stack_usage(report: str, routines: Routines) -> None:
    """On x86-64. A fragment is in no call graph of the source, so its caller must answer for it."""
    stated = {it[1]: int(it[2]) for it in re.finditer(r"([^:\n]+)\t(\d+)\tstatic", report)}

    def truth(name: str) -> int:
        code = routines[name].instructions
        prologue = re.match(PROLOGUE, routines[name].text)
        assert prologue
        steps = re.findall(r"subq \$(\w+)", prologue[0])
        depth = 8 * prologue[0].count("pushq") + sum(int(step, 16) for step in steps)
        callees = (locate(routines, it) for it in code if it.text.startswith("call"))
        fragments = (it for it in callees if it and "fragment" in it[0])
        return depth + max((pushed_by(routines, *it) for it in fragments), default=0)

    short = (name for name in stated.keys() & routines.keys() if stated[name] < truth(name))
    refuse("-fstack-usage says too little for", short)


def check_defences(stock: Build, auspex: Build) -> None:
    asked = [it for it in DEFENCES if any(re.match(it.flag, flag) for flag in auspex.flags)]
    objects = read_objects(stock.bench, stock.objects) if asked else []
    external = {name for it in objects for name in it.offers}
    needs = {name for it in read_objects(auspex.bench, auspex.objects) for name in it.needs}
    sides = [disassemble(it.bench, it.objects) for it in (stock, auspex)]
    if auspex.has_lto:
        sides = [[{name: it for part in side for name, it in part.items()}] for side in sides]
    for file, expected, found in zip(auspex.objects, *sides, strict=False):
        for defence in asked:
            check_defence(defence, as_written(expected), as_written(found), external)
        check_branches(expected, found, file.stem.endswith(SECRETS))
        check_checks(expected, found, needs)
        if (report := file.with_suffix(".su")).exists():
            check_stack_usage(report.read_text(), found)
