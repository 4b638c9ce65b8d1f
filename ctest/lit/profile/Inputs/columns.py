"""Prints some columns of the tables in a folder, sorted: columns.py FOLDER COLUMN..."""

import csv
import sys
from pathlib import Path

folder, *columns = sys.argv[1:]
rows = [
    row for file in Path(folder).iterdir() for row in csv.DictReader(file.read_text().splitlines())
]
print(*sorted(" ".join(f"{name}={row[name]}" for name in columns) for row in rows), sep="\n")
