"""Makes docs/report.png again, from the report on a test project. It needs pngquant.

python3 -m lab.benchmarks.report.picture
"""

import json
import subprocess
import tempfile
from pathlib import Path

from ctest.support.projects import fetch
from ctest.support.toolchain import AUSPEX, REPOSITORY

from .browser import open_page

PROJECT = "lua"


def main() -> None:
    project = fetch(PROJECT)
    entries = [
        {"directory": str(project.root), "file": file, "arguments": ["cc", *project.flags, file]}
        for file in project.files
    ]
    with tempfile.TemporaryDirectory() as folder:
        page, shot = Path(folder, "report.html"), Path(folder, "report.png")
        Path(folder, "compile_commands.json").write_text(json.dumps(entries))
        subprocess.run([AUSPEX, "report", folder, "--html", page], check=True)
        open_page(page, "--hide-scrollbars", f"--screenshot={shot}")
        picture = REPOSITORY / "docs/report.png"
        subprocess.run(["pngquant", "--force", "--nofs", "--output", picture, shot], check=True)


if __name__ == "__main__":
    main()
