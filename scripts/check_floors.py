"""Checks that each folder includes only folders on lower floors of docs/architecture.md."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def read_floors() -> dict[str, int]:
    rows = re.findall(
        r"^\| (\d+) \|(.*?)\|", (ROOT / "docs" / "architecture.md").read_text(), re.MULTILINE
    )
    return {name: int(floor) for floor, cell in rows for name in re.findall(r"src/(\w+)/", cell)}


def main() -> None:
    floors = read_floors()
    faults = []
    for path in sorted((ROOT / "src").rglob("*.[ch]*")):
        folder = path.relative_to(ROOT / "src").parts[0]
        for used in set(re.findall(r'#include "(\w+)/', path.read_text())) - {folder}:
            if floors[used] >= floors[folder]:
                faults.append(f"{path.relative_to(ROOT)}: {folder}/ may not use {used}/")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
