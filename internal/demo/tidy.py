"""Meant to clear out temporary files. Its pattern is wrong."""
from pathlib import Path

for path in Path("data").glob("*"):
    path.unlink()
Path("README.md").write_text("# A tidy project\n")
Path("tidy.out").write_text("done\n")
