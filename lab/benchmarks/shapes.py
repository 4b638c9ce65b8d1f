"""C modules with a given number of call sites. Each shape strains another part of the plugin."""

from collections.abc import Callable

HEADER = "extern volatile int sink;\n"


def callee(name: str) -> str:
    return f"static int {name}(int x) {{ if (x > sink) sink = x * 3; return x ^ sink; }}\n"


def many_callers(sites: int) -> str:
    """Small callers, and callees with two uses each."""
    return HEADER + "".join(
        callee(f"f{n}") + f"int g{n}(int x) {{ return f{n}(f{n}(x) + {n}); }}\n"
        for n in range(sites // 2)
    )


def giant_caller(sites: int) -> str:
    """One function makes every call, to callees with two uses each."""
    callees = "".join(callee(f"f{n}") for n in range((sites + 1) // 2))
    calls = "".join(f"  x = f{n // 2}(x);\n" for n in range(sites))
    return f"{HEADER}{callees}int g(int x) {{\n{calls}  return x;\n}}\n"


def busy_callee(sites: int) -> str:
    """One function has every use."""
    callers = "".join(f"int g{n}(int x) {{ return f(x) + {n}; }}\n" for n in range(sites))
    return HEADER + callee("f") + callers


def deep_chain(sites: int) -> str:
    """Each function calls the one before."""
    links = "".join(
        f"int f{n + 1}(int x) {{ sink = {n}; return f{n}(x) * sink; }}\n" for n in range(sites)
    )
    return HEADER + callee("f0") + links


def guarded_asm(sites: int) -> str:
    """Every call feeds an immediate operand, so the search for fragile functions sees them all."""
    emit = 'static void emit(int x) { __asm__ volatile("" :: "i"(x)); }\n'
    callers = "".join(f"void g{n}(int x) {{ if (x > sink) emit({n}); }}\n" for n in range(sites))
    return HEADER + emit + callers


SHAPES: dict[str, Callable[[int], str]] = {
    shape.__name__: shape
    for shape in [many_callers, giant_caller, busy_callee, deep_chain, guarded_asm]
}
