"""The figures of the benchmark, and their tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from ctest.support.table import print_table

from .commands import Image


@dataclass(frozen=True)
class Result:
    program: str
    # By way of building. The last is LLVM's LTO.
    stock: dict[str, Image]
    # By effort.
    ours: dict[str, Image]

    @property
    def lto(self) -> Image:
        return list(self.stock.values())[-1]

    def size_over_best(self, effort: str) -> float:
        return self.ours[effort].bytes / min(image.bytes for image in self.stock.values())

    def size_over_lto(self, effort: str) -> float:
        return self.ours[effort].bytes / self.lto.bytes

    def time_over_lto(self, effort: str) -> float:
        return self.ours[effort].link.cpu_seconds / self.lto.link.cpu_seconds

    def memory_over_lto(self, effort: str) -> float:
        return self.ours[effort].link.peak_kib / self.lto.link.peak_kib

    def size_and_saving(self, effort: str) -> str:
        return f"{self.ours[effort].bytes} ({1 - self.size_over_best(effort):.1%} saved)"

    def describe(self, effort: str) -> str:
        return (
            f"{effort} {self.size_and_saving(effort)}, "
            f"time {self.time_over_lto(effort):.2f}, memory {self.memory_over_lto(effort):.2f}"
        )

    def __str__(self) -> str:
        stock = [f"{way} {image.bytes}" for way, image in self.stock.items()]
        return f"{self.program}: {'; '.join([*stock, *map(self.describe, self.ours)])}"


def print_sizes(target: str, results: Sequence[Result]) -> None:
    rows = [
        [
            it.program,
            *(image.bytes for image in it.stock.values()),
            *map(it.size_and_saving, it.ours),
        ]
        for it in results
    ]
    print()
    print_table([target, *results[0].stock, *results[0].ours], rows)


def summary(results: Sequence[Result], effort: str) -> list[object]:
    worst = max(results, key=lambda it: it.size_over_lto(effort))
    return [
        len(results),
        f"{1 - geometric_mean(it.size_over_best(effort) for it in results):.1%}",
        f"{worst.size_over_lto(effort) - 1:+.1%} ({worst.program})",
        f"{geometric_mean(it.time_over_lto(effort) for it in results):.2f}",
        f"{geometric_mean(it.memory_over_lto(effort) for it in results):.2f}",
    ]


def print_summary(by_target: dict[str, list[Result]]) -> None:
    rows = [
        [target, effort, *summary(results, effort)]
        for target, results in by_target.items()
        for effort in results[0].ours
    ]
    if rows:
        over_lto = ["Worst size, to LTO's", "CPU time, to LTO's", "Peak memory, to LTO's"]
        print()
        print_table(["Target", "Effort", "Programs", "Saved over best stock", *over_lto], rows)
