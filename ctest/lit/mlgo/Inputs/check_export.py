"""check_export.py LOGS EXPORTED: both formats, read without Auspex, hold what the logs hold."""

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow.parquet

Record = dict[str, Any]
FORMATS = {"int64_t": "q", "double": "d"}


def logged_lines(folder: Path, policy: str) -> Iterator[tuple[Record, Record]]:
    """Each line with its header, and with what it shares with the first line of its function."""
    for path in sorted(folder.glob(f"*.{policy}.jsonl")):
        header, *lines = map(json.loads, path.read_text().splitlines())
        header["log"] = path.name.removesuffix(f".{policy}.jsonl")
        firsts: dict[str, Record] = {}
        for line in lines:
            if "function" in line:
                if "features" in line or line["function"] not in firsts:
                    firsts[line["function"]] = line
                first = firsts[line["function"]]
                shared = first.keys() & {"features", "bytes", "predicted_bytes", "at"}
                line = {key: first[key] for key in shared} | line
            yield header, line


def as_row(header: Record, line: Record) -> Record:
    row = {key: header[key] for key in ["log", "module", "phase"]}
    for key, value in line.items():
        if key == "features":
            row |= {f"feature_{n}": v for n, v in zip(header[key], value or [], strict=False)}
        elif key in ["at", "allowed"]:
            row |= {f"{key}_{inner}": part for inner, part in value.items()}
        elif value is not None:
            row[key] = value
    return row


def check_parquet(path: Path, expected: list[Record]) -> Record:
    table = pyarrow.parquet.read_table(path)
    for found, row in zip(table.to_pylist(), expected, strict=True):
        assert {key for key, value in found.items() if value is not None} == row.keys(), row
        for key, value in row.items():
            assert value == (json.loads(found[key]) if type(value) in [list, dict] else found[key])
    description: Record = json.loads(table.schema.metadata[b"auspex"])
    return description


def observations(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        header = json.loads(file.readline())
        yield header["auspex"]

        def tensors(specs: list[Record]) -> Record:
            layout = "=" + "".join(FORMATS[spec["type"]] for spec in specs)
            values = struct.unpack(layout, file.read(struct.calcsize(layout)))
            assert file.readline() == b"\n"
            return {spec["name"]: value for spec, value in zip(specs, values, strict=True)}

        while line := file.readline():
            event = json.loads(line)
            if "context" in event:
                context = event["context"]
                continue
            found = tensors(header["features"])
            assert len(found) == len(header["features"]), "two tensors have one name"
            if "score" in header:
                assert json.loads(file.readline()) == {"outcome": event["observation"]}
                found |= tensors([header["score"]])
            yield found | {"log": context}


def check_observation(found: Record, row: Record, description: Record) -> None:
    expected = {name: row[f"feature_{name}"] for name in description["features"]}
    expected["log"] = row["log"]
    if "decision" in row:
        expected["delta_size"] = -row.get("saved", 0) * row["decision"]
        expected["auspex_saved"] = row.get("saved", 0)
        expected["auspex_has_saved"] = "saved" in row
        expected["auspex_score"] = row.get("score", 0)
    if "stock" in row:
        expected |= {"inlining_default": row["stock"], "inlining_decision": row["decision"]}
    if "action" in row:
        expected["auspex_action"] = description["actions"].index(row["action"])
        expected["auspex_decision"] = row["decision"]
        expected["auspex_bytes"] = row.get("bytes", 0)
    assert {name: found[name] for name in expected} == expected


logs, exported = map(Path, sys.argv[1:])
for policy in ["inline", "tune", "merge", "regalloc", "openmp", "device", "numa"]:
    lines = list(logged_lines(logs, policy))
    rows = [as_row(header, line) for header, line in lines]
    description = check_parquet(exported / f"{policy}.parquet", rows)
    assert (description["version"], description["schema"]) == (1, lines[0][0]["schema"])

    first, *found = observations(exported / f"{policy}.log")
    assert first == description
    asked = [row for row in rows if f"feature_{description['features'][0]}" in row]
    for observation, row in zip(found, asked, strict=True):
        check_observation(observation, row, description)
    rewarded = sum(observation.get("delta_size", 0) != 0 for observation in found)
    print(f"{policy}: {len(found)} observations, {rewarded} rewarded")
