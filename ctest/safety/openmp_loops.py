"""Writes programs of conforming OpenMP loops, each put together from a seed.

Every loop runs `block * threads` iterations, so `schedule(static)` gives each thread one block, and
iterations of one block may rely on each other. `runtime/openmp.h` calls the loops.
"""

from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Length:
    """How long an iteration's inner loop runs."""

    end: str
    start: str = "0"
    condition: str = "1"
    # Statements at the top of the iteration, and the body of a loop before it in the same region.
    first: str = ""
    earlier: str = ""


@dataclass(frozen=True)
class Effect:
    """What an iteration does with its value `x`."""

    statement: str
    clause: str = ""
    # It is a race unless each block stays on its thread.
    needs_blocks: bool = False
    # Its result tells which iterations shared a thread.
    shows_threads: bool = False


@dataclass(frozen=True)
class Frame:
    """What the region holds around the loop."""

    before: str = ""
    after: str = ""
    clause: str = ""
    # One more statement in the loop.
    statement: str = ""
    is_in_callee: bool = False


# `slots` and `spare->index` hold wild numbers until a loop writes them, `absent` is null, and
# `zero` is 0.
LENGTHS = [
    Length("3"),
    Length("i"),
    Length("n", start="i"),
    Length("n - i"),
    Length("block"),
    Length("lengths[i]"),
    Length("starts[i + 1]", start="starts[i]"),
    Length("spare->length"),
    Length("absent->length", condition="absent"),
    Length("absent->length", condition="lengths[i] < 0"),
    Length("lengths[i + 1]", condition="i + 1 < n"),
    Length("n / zero", condition="zero"),
    Length("slots[i]", first="slots[i] = i % 7;"),
    Length("lengths[slots[i]]", first="slots[i] = i;"),
    Length("lengths[slots[0]]", start="i", condition="i == 0", first="slots[i] = i;"),
    Length("lengths[spare->index]", condition="i == 0", first="if (x == 7) spare->index = 0;"),
    Length("starts[slots[0]]", start="i", condition="i < 1", first="slots[i] = n - i;"),
    Length("lengths[slots[0]]", earlier="slots[i] = n - 1 - i;"),
    Length("slots[n - 1 - i]", earlier="slots[i] = i % 9;"),
]

ATOMIC = '_Pragma("omp atomic") '
# `in` is `out` itself in half of the calls.
EFFECTS = [
    Effect("out[i] = x;"),
    Effect("out[i] = in[i] * 3 + x;"),
    Effect("grid[2 * i] = x, grid[2 * i + 1] += i;"),
    Effect("for (int k = 0; k < width; k++) grid[i * width + k] += x + k;"),
    Effect("reals[i] = x % 100 * 0.25;"),
    Effect("reals[i] = sqrt(i + 1 == block ? BAD_SQUARE : x) > 9;", shows_threads=True),
    Effect("out[i] = x + (i % block ? in[i - 1] * 3 : 0);", needs_blocks=True),
    Effect("out[i] = x + (i % block + 2 < block ? in[i + 2] * 5 : 0);", needs_blocks=True),
    Effect("bins[i / block] = bins[i / block] * 31 + x;", needs_blocks=True),
    Effect("bins[i / block * 4 + x % 4] = bins[i / block * 4 + i % 4] * 3 + x;", needs_blocks=True),
    Effect("bins[owners[i]] = bins[owners[i]] * 7 + x;", needs_blocks=True),
    Effect("for (int k = 0; k < 2; k++) bins[i / block * 2 + k] = x + k;", needs_blocks=True),
    Effect(f"{ATOMIC}counts[x % 8] += x;"),
    Effect(f"{ATOMIC}counts[i / block] += x; {ATOMIC}counts[i / block] ^= i;", needs_blocks=True),
    Effect("a += x;", "reduction(+ : a)"),
    Effect("a ^= x, b |= x;", "reduction(^ : a) reduction(| : b)"),
    Effect("if (x > a) a = x;", "reduction(max : a)"),
    Effect("if (x % 3) a += x; else b -= x;", "reduction(+ : a, b)"),
    Effect(
        "{ unsigned next = a + x; a = b, b = next; }", "reduction(+ : a, b)", shows_threads=True
    ),
    Effect(
        "{ unsigned next = a ^ x; a = b, b = next; }", "reduction(^ : a, b)", shows_threads=True
    ),
    Effect("b = a, a += x;", "reduction(+ : a, b)", shows_threads=True),
    Effect("a = a * 3 + x;", "reduction(+ : a)", shows_threads=True),
    Effect("a += x;", "reduction(reversed : a)", shows_threads=True),
    Effect("a = x;", "lastprivate(a)"),
    Effect("grid[i] = a += x;", "firstprivate(a)", shows_threads=True),
    Effect("sum += 1 / (0.1 + x % 1000);", "reduction(+ : sum)", shows_threads=True),
    Effect("sum += reals[i] / (1 + x % 77);", "reduction(+ : sum)", shows_threads=True),
    Effect("if (i % block == 0) a = 0; grid[i] = a += x;", "private(a)", needs_blocks=True),
    Effect("if (i % block == 0) KEEP; grid[i] = kept[x & 1] += x;", "private(kept)", True),
    Effect('_Pragma("omp critical") counts[x % 8] += x;'),
    Effect("if (__atomic_fetch_add(&counts[0], 1, __ATOMIC_SEQ_CST) == 3) counts[1] = 1;"),
]

SINGLE, MASTER = '_Pragma("omp single") ', '_Pragma("omp master") '
STATIC_LOOP = '_Pragma("omp for schedule(static)") '
# `notes` is for the frames alone.
FRAMES = [
    Frame(),
    Frame(is_in_callee=True),
    Frame("for (int step = 0; step < 2; step++) {", f"{SINGLE}notes[0] = notes[0] * 3 + step; }}"),
    Frame("for (int step = 0; step < width; step++) {", "}", is_in_callee=True),
    Frame(f"{SINGLE}notes[0] = n;", f"{MASTER}notes[1] = notes[0] + out[0];"),
    Frame(
        after=f"{STATIC_LOOP}for (INDEX i = 0; i < n; i++) notes[i] = out[i];",
        clause="nowait",
    ),
    Frame("unsigned mine = 0;", f"{ATOMIC}notes[0] += mine;", statement="mine += x;"),
    Frame(
        "unsigned mine = 0;",
        '_Pragma("omp critical (sum)") notes[0] ^= mine;',
        statement="mine ^= x;",
    ),
]
SCHEDULES = ["auto", "auto", "dynamic, 2", "guided", "static, 3", "runtime"]

INDICES = ["int", "int", "long", "unsigned", "size_t"]


def loop(random: Random, name: str, length: Length, effect: Effect) -> str:
    index, inner = random.choice(INDICES), random.choice(["int", "int", "long"])
    effects = [effect]
    if random.random() < 0.3:
        effects.append(random.choice([it for it in EFFECTS if not it.clause]))
    # Two effects on one array could race with each other.
    for array in ["out[", "grid[", "bins[", "counts["]:
        if sum(array in it.statement for it in effects) > 1:
            effects.pop()
    needs_blocks = any(it.needs_blocks for it in effects)
    shows_threads = any(it.shows_threads for it in effects)
    frame = random.choice(FRAMES) if random.random() < 0.5 else None
    if needs_blocks or (frame and frame.clause) or random.random() < 0.4:
        schedule = "schedule(static)"
    elif not shows_threads and random.random() < 0.4:
        schedule = f"schedule({random.choice(SCHEDULES)})"
    else:
        schedule = ""
    head = f"for ({index} i = 0; i < n; i++)"
    statements = "\n    ".join(it.statement for it in effects)
    clauses = f"{schedule} {effect.clause}"
    body = f"""{head} {{
    unsigned x = i * 2654435761u + 7;
    {length.first}
    if ({length.condition})
      for ({inner} j = {length.start}; j < ({inner})({length.end}); j++) x += weights[j] ^ j;
    {statements} {frame.statement if frame else ""}
  }}"""
    if not frame and not length.earlier:
        return function(name, f"#pragma omp parallel for {clauses}\n  {body}")
    frame = frame or Frame()
    shared = f"#pragma omp for\n  {head} {length.earlier}\n" if length.earlier else ""
    shared += f"#pragma omp for {clauses} {frame.clause}\n  {body}"
    callee = f"static void in_{name}(PARAMETERS) {{\n{shared}\n}}\n" if frame.is_in_callee else ""
    inside = f"in_{name}(ARGUMENTS);" if callee else shared
    after = frame.after.replace("INDEX", index)
    region = f"#pragma omp parallel\n  {{ {frame.before}\n{inside}\n  {after} }}"
    return callee + function(name, region, shares_statics=bool(callee))


def function(name: str, region: str, shares_statics: bool = False) -> str:
    """A loop in a callee can reduce only variables that it sees, which `openmp.h` declares."""
    own = "unsigned a = 0, b = 0, kept[2];\n  double sum = 0;"
    return f"""
static void {name}(PARAMETERS) {{
  {"a = b = sum = 0;" if shares_statics else own}
{region}
  *result = (struct result){{a, b, sum}};
}}
"""


def program(seed: int, loops: int) -> str:
    """No length or effect comes twice before all have come once."""
    random = Random(seed)
    lengths = random.sample(LENGTHS, len(LENGTHS))
    effects = random.sample(EFFECTS, len(EFFECTS))
    names = [f"loop{place}" for place in range(loops)]
    bodies = "".join(
        loop(random, name, lengths[place % len(lengths)], effects[place % len(effects)])
        for place, name in enumerate(names)
    )
    calls = "".join(f'  run("{name}", {name});\n' for name in names)
    return f'#include "openmp.h"\n{bodies}\nint main(void) {{\n{calls}}}\n'
