"""Generated inputs. `{inputs}/KIND-SIZE` or `{inputs}/KIND-SIZE.SUFFIX` names one, and seeds it."""

import functools
import itertools
import json
import math
import os
import subprocess
import tempfile
from array import array
from collections.abc import Callable
from pathlib import Path
from random import Random

from ctest.support.toolchain import TARGET, llvm_tool

INPUTS = TARGET / "workloads/inputs"


@functools.cache
def vocabulary() -> tuple[list[str], list[float]]:
    """Words, and their cumulative weights by Zipf's law."""
    random = Random(0)
    syllables = [start + end for start in "tnshrdlcmwfgpbvk" for end in ["e", "a", "o", "in", "ur"]]
    found = ["".join(random.choices(syllables, k=random.randint(1, 4))) for _ in range(5000)]
    return found, list(itertools.accumulate(1 / rank for rank in range(1, len(found) + 1)))


def words(random: Random, count: int) -> list[str]:
    found, weights = vocabulary()
    return random.choices(found, cum_weights=weights, k=count)


def text(random: Random, kilobytes: int) -> bytes:
    """Lines of prose, with some numbers, dates and addresses."""
    result = bytearray()
    while len(result) < kilobytes * 1000:
        line = words(random, random.randint(4, 14))
        date = f"{random.randint(1990, 2030)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}"
        extras = [date, str(random.randrange(10**5)), f"{line[0]}@{line[1]}.example", line[2] + ","]
        line.insert(random.randint(1, len(line)), random.choice(extras))
        result += (" ".join(line).capitalize() + ".\n").encode()
    return bytes(result)


def records(random: Random, count: int) -> bytes:
    """A JSON array of objects."""

    def record(index: int) -> object:
        return {
            "id": index,
            "name": " ".join(words(random, 2)),
            "score": round(random.uniform(0, 100), 2),
            "active": random.random() < 0.7,
            "tags": words(random, random.randint(0, 5)),
            "place": {"city": words(random, 1)[0], "zone": random.randrange(40), "note": None},
        }

    return json.dumps([record(index) for index in range(count)], indent=1).encode()


def xml(random: Random, count: int) -> bytes:
    def entry(index: int) -> str:
        name, tag, *body = words(random, random.randint(6, 30))
        note = "<!-- checked --><m:flag/>" if index % 5 == 0 else ""
        start = f'<entry id="{index}" m:tag="{tag}">\n  <name>{name} &amp; co</name>{note}'
        return f"{start}\n  <body>{' '.join(body)}</body>\n</entry>\n"

    entries = "".join(map(entry, range(count)))
    return f'<?xml version="1.0"?>\n<list xmlns:m="urn:meta">\n{entries}</list>\n'.encode()


def requests(random: Random, count: int) -> bytes:
    """A stream of HTTP/1.1."""

    def request() -> str:
        folder, page, query, cookie, *rest = words(random, random.randint(8, 40))
        body, framing = " ".join(rest), random.randrange(6)
        lines = [
            f"{'POST' if framing < 2 else 'GET'} /{folder}/{page}.html?q={query} HTTP/1.1",
            "Host: site.example",
            "User-Agent: Browser/5.0 (X11; Linux x86_64)",
            "Accept: text/html,application/xml;q=0.9,*/*;q=0.8",
            "Connection: keep-alive",
            f"Cookie: {cookie}={random.getrandbits(96):x}",
        ]
        if framing == 0:
            lines += [f"Content-Length: {len(body)}", "", body]
        elif framing == 1:
            lines += ["Transfer-Encoding: chunked", "", f"{len(body):x}", body, "0", "", ""]
        else:
            lines += ["", ""]
        return "\r\n".join(lines)

    return "".join(request() for _ in range(count)).encode()


def noise(random: Random, kilobytes: int) -> bytes:
    return random.randbytes(kilobytes * 1000)


def cnf(random: Random, variables: int) -> bytes:
    """Random 3-SAT at the ratio where it is hardest."""
    count = int(variables * 4.26)
    lines = [f"p cnf {variables} {count}"]
    for _ in range(count):
        chosen = random.sample(range(1, variables + 1), 3)
        lines.append(" ".join(str(each * random.choice([-1, 1])) for each in chosen) + " 0")
    return "\n".join([*lines, ""]).encode()


def rgb(random: Random, side: int) -> bytes:
    """The pixels of a square picture with gradients, edges and noise."""
    pixels = bytearray()
    for y, x in itertools.product(range(side), repeat=2):
        wave = 50 * math.sin(x / 17 + 2 * math.cos(y / 29))
        grain = random.randrange(14) if (x // 48 + y // 40) % 3 else 0
        channels = [110 + wave, 40 + 150 * y / side, 170 - wave if x // 32 % 2 else 60]
        pixels += bytes(int(channel) + grain for channel in channels)
    return bytes(pixels)


def pcm(random: Random, seconds: int) -> bytes:
    """Stereo samples of 16 bits at 48 kHz: fading notes over a hiss."""
    samples = array("h")
    for _ in range(seconds * 5):
        step = random.uniform(0.015, 0.08)
        for tick in range(9600):
            tone = sum(math.sin(tick * step * n) / n for n in [1, 2, 3, 5]) * (9600 - tick)
            samples.extend([int(tone) + random.randrange(300), int(tone / 2)])
    return samples.tobytes()


def wasm(_: Random, level: int) -> bytes:
    """The kernels of `scripts/kernels.c`, at that level of optimisation."""
    source = Path(__file__).with_name("scripts") / "kernels.c"
    flags = ["--target=wasm32", "-mcpu=mvp", f"-O{level}", "-nostdlib", "-fno-builtin"]
    with tempfile.TemporaryDirectory() as scratch:
        module = Path(scratch, "kernels.wasm")
        link = ["-Wl,--no-entry,--strip-all", "-o", str(module)]
        subprocess.run([llvm_tool("clang"), *flags, source, *link], check=True)
        return module.read_bytes()


KINDS: dict[str, Callable[[Random, int], bytes]] = {
    maker.__name__: maker for maker in [text, records, xml, requests, noise, cnf, rgb, pcm, wasm]
}


def generate(name: str) -> Path:
    path = INPUTS / name
    if not path.exists():
        kind, size = path.stem.split("-")
        INPUTS.mkdir(parents=True, exist_ok=True)
        partial = INPUTS / f"{name}.{os.getpid()}"
        partial.write_bytes(KINDS[kind](Random(name), int(size)))
        partial.replace(path)
    return path
