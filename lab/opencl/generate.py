"""Writes OpenCL kernels of many shapes, with their launch lines, from a fixed seed."""

import argparse
import random
from pathlib import Path

KERNELS: int = 400
CHEAP_STEPS: list[str] = ["x = x * 0.5f + y", "y = y * x + 0.25f", "x = fmax(x - y, y)"]
COSTLY_STEPS: list[str] = ["x = sqrt(x + y)", "x = y / (x + 1)", "x = sin(x)", "y = exp(-x) + y"]
INTEGER_STEPS: list[str] = ["x = x * 31 + y", "y ^= x >> 3", "x = min(x, y) + 7", "x %= y | 1"]


def arithmetic(draw: random.Random, element: str) -> list[str]:
    if element == "uint":
        steps = INTEGER_STEPS[: draw.choice([3, 3, 4])]
    else:
        steps = CHEAP_STEPS + COSTLY_STEPS * draw.choice([0, 0, 1, 3])
    return [draw.choice(steps) + ";" for _ in range(draw.choice([1, 1, 2, 4, 8, 24]))]


def repeated(draw: random.Random, body: list[str], dimensions: int) -> list[str]:
    """The body once, or in a loop whose length is constant, passed, the data's side, or data."""
    row = "i" if dimensions == 1 else "i - column"
    walks = ["k"] if dimensions == 1 else [f"{row} + k", "k * n + column"]
    limit = draw.choice([4, 16, 50, 100, 300, 1000, 4000])
    head, extra = draw.choice(
        [
            ("", []),
            ("", []),
            (f"for (int k = 0; k < {limit}; k++)", []),
            (f"for (int k = 0; k < {limit}; k++)", []),
            (f"for (int k = 0; k < {min(limit, 50)}; k++)", ["x += in0[i + k];"]),
            ("for (int k = 0; k < steps; k++)", []),
            ("for (int k = 0; k < n; k++)", [f"x += in0[{draw.choice(walks)}];"]),
            ("for (int k = 0; k < n; k++)", [f"x += in0[{walks[0]}] * in0[{walks[-1]}];"]),
            ("for (int k = 0; k < at[i] % 64; k++)", draw.choice([[], ["x += in0[at[i + k]];"]])),
        ]
    )
    return [f"{head} {{", *(f"  {line}" for line in extra + body), "}"] if head else body


def kernel(name: str, draw: random.Random) -> str:
    element = draw.choice(["float", "float", "double", "uint"])
    dimensions = draw.choice([1, 1, 1, 2, 2, 3])
    items = " * ".join("n" * dimensions)
    inputs = [f"in{index}" for index in range(draw.choice([1, 1, 2, 3, 6]))]
    place = draw.choice(["i", "i", "i", "i", "i + 1", "at[i]"])
    lines = [f"{element} x = {' + '.join(f'{each}[{place}]' for each in inputs)}, y = 1;"]
    lines += repeated(draw, arithmetic(draw, element), dimensions)
    updates = draw.random() < 0.3
    lines.append(f"out[i] {'+=' if updates else '='} x + y;")
    text = "\n".join(lines)

    padded = f"[{items} + 64]"
    arguments = [("int n", "int n")]
    arguments += [(f"global {element} *out", f"{'inout' if updates else 'out'} {element}[{items}]")]
    arguments += [(f"global const {element} *{each}", f"in {element}{padded}") for each in inputs]
    if "at[" in text:
        arguments.append(("global const int *at", f"in int{padded} = random({items})"))
    if "steps" in text:
        arguments.insert(0, ("int steps", f"int {draw.choice([8, 32, 100, 500])}"))
    parameters, launch = (", ".join(side) for side in zip(*arguments, strict=True))

    rows = ["0", "get_global_id(1)", "get_global_id(2) * n + get_global_id(1)"][dimensions - 1]
    start = [f"int column = get_global_id(0), row = {rows}, i = row * n + column;"]
    if dimensions == 1 or draw.random() < 0.7:
        start.append("if (column >= n) return;")
    body = "".join(f"  {line}\n" for line in start + lines)
    comment = f"// auspex launch: {name}[{', '.join('n' * dimensions)}]({launch})"
    return f"{comment}\nkernel void {name}({parameters}) {{\n{body}}}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    draw = random.Random(1)
    for name in (f"generated_{index:03}" for index in range(KERNELS)):
        (folder / f"{name}.cl").write_text(kernel(name, draw))


if __name__ == "__main__":
    main()
