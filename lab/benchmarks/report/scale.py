"""Times `auspex report` and its page on a large program, with all of its logs.

    python3 -m lab.benchmarks.report.scale [--functions 100000]

One generated C++ file is compiled with and without the plugin. Its objects and logs are then copied
under other names, which spares compiling them all.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from ctest.support.arguments import positive
from ctest.support.table import print_table
from ctest.support.toolchain import AUSPEX, llvm_tool
from lab.benchmarks.timing import STOCK, Job, compile_job, total

from .browser import open_page

FUNCTIONS_PER_FILE = 500
# The name of the file and of its namespace. Those of the copies are as long.
MARKER = "part00000"

STOPWATCH = """<script>
const times = {};
const time = (name, act) => {
  const start = name === "Load and draw" ? 0 : performance.now();
  act();
  document.body.getBoundingClientRect();
  times[name] = performance.now() - start;
};
const press = (selector, text) => () =>
  [...document.querySelectorAll(selector)].find((it) => it.textContent.startsWith(text)).click();
const search = (text) => () => {
  byId("search").value = text;
  byId("search").oninput();
};
time("Load and draw", () => {});
time("Sort the symbols by name", press("th button", "Symbol"));
time("Search the symbols", search("step417"));
search("")();
time("Open the decisions", press("#tabs button", "Decisions"));
time("Sort the decisions by score", press("th button", "Score"));
time("Search the decisions", search("step417"));
document.body.textContent = `TIMES${JSON.stringify(times)}TIMES`;
</script>"""


def source() -> str:
    """Each function has a loop, a branch, and calls to two of the small helpers."""
    lines = [f"int sink(int);\nnamespace {MARKER} {{"]
    lines += [f"static int help{n}(int x) {{ return sink(x) ^ {n + 3}; }}" for n in range(20)]
    for n in range(FUNCTIONS_PER_FILE):
        lines.append(
            f"int step{n}(const int *items, int count) {{ int sum = help{n % 20}(count);"
            f" for (int i = {n % 3}; i < count; i++) if (items[i] > {n})"
            f" sum {'+-^|*'[n % 5]}= help{n % 17}(items[i] / {n % 11 + 2}); return sum; }}"
        )
    return "\n".join([*lines, "}\n"])


def build(folder: Path, functions: int) -> None:
    """Writes the programs `stock` and `predict`, their sources, and `logs`."""
    (folder / f"{MARKER}.cpp").write_text(source())
    for side in [STOCK, "predict"]:
        job = compile_job(side, ["-Oz", "-g1", f"{MARKER}.cpp"], folder, Path(f"{MARKER}.{side}.o"))
        Job(job.command, folder, {"AUSPEX_LOG": "logs"}).run()
    for original in list(folder.rglob(f"{MARKER}*")):
        contents = original.read_bytes()
        for number in range(1, functions // FUNCTIONS_PER_FILE):
            name = f"part{number:05}"
            copy = original.with_name(original.name.replace(MARKER, name))
            copy.write_bytes(contents.replace(MARKER.encode(), name.encode()))
    for side in [STOCK, "predict"]:
        objects = sorted(path.name for path in folder.glob(f"*.{side}.o"))
        Job([llvm_tool("ld.lld"), "-shared", "--eh-frame-hdr", "-o", side, *objects], folder).run()


def time_command(folder: Path, repeats: int) -> None:
    rows = []
    for options in ["", "--logs logs", "--logs logs --json", "--logs logs --html page.html"]:
        job = Job([str(AUSPEX), "report", STOCK, "predict", *options.split()], folder)
        cost = total([[job.run() for _ in range(repeats)]])
        rows.append([options or "none", f"{cost.wall:.2f}", f"{cost.cpu:.2f}", f"{cost.mib:.0f}"])
    print_table(["Options", "Seconds", "CPU seconds", "Peak MiB"], rows)


def time_page(page: Path, repeats: int) -> None:
    print(f"\nThe page has {page.stat().st_size / 1e6:.1f} MB.")
    with page.open("a") as file:
        file.write(STOPWATCH)
    runs = [json.loads(open_page(page, "--dump-dom").split("TIMES")[1]) for _ in range(repeats)]
    rows = [[name, f"{statistics.median(run[name] for run in runs):.0f}"] for name in runs[0]]
    print_table(["In Chromium", "Milliseconds"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--functions", type=positive, default=100_000)
    parser.add_argument("--repeats", type=positive, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        build(folder, options.functions)
        logs = (folder / "logs").iterdir()
        decisions = sum(log.read_bytes().count(b"\n") - 1 for log in logs)
        print(f"{options.functions} functions, and {decisions} logged decisions")
        time_command(folder, options.repeats)
        time_page(folder / "page.html", options.repeats)


if __name__ == "__main__":
    main()
