"""check_old_features.py LOG: checks its exports in alone/ and mixed/. It has `sroa_lost`."""

import json
import sys
from pathlib import Path

import pyarrow.parquet

header, *lines = map(json.loads, Path(sys.argv[1]).read_text().splitlines())
place = header["features"].index("sroa_lost")
logged = [line["features"] and line["features"][place] for line in lines]
absent = [None] * len(lines)
assert logged != absent


def tensors(folder: str) -> list[str]:
    first = json.loads(Path(folder, "inline.log").read_bytes().splitlines()[0])
    return [spec["name"] for spec in first["features"]]


alone = pyarrow.parquet.read_table("alone/inline.parquet")
described = json.loads(alone.schema.metadata[b"auspex"])
assert (described["features"], described["schema"]) == (header["features"], header["schema"])
assert described["retired"] == ["sroa_lost"]
assert alone["feature_sroa_lost"].to_pylist() == logged
assert "feature_sroa_losses" not in alone.column_names
assert tensors("alone")[: len(header["features"])] == header["features"]

mixed = pyarrow.parquet.read_table("mixed/inline.parquet")
assert mixed["feature_sroa_losses"].to_pylist() == logged + absent
assert mixed["feature_sroa_lost"].to_pylist() == absent + logged
partial = [name for name in tensors("mixed") if name.startswith("auspex_has_feature_")]
assert partial == ["auspex_has_feature_sroa_losses", "auspex_has_feature_sroa_lost"]
