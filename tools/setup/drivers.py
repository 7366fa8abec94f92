"""Checks reports from a driver against the budgets, and prints the programs' statistics.

Usage: drivers.py CARD REPORT...  Each report is named after its sample. One named SAMPLE.frame is
made without validation, which adds barriers of its own.
"""

import json
import sys
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

Json = dict[str, Any]
BUDGETS: Json = tomllib.loads(
    Path(__file__).with_name("driver-budgets.toml").read_text()
)
COLUMNS = [
    "VGPRs",
    "SGPRs",
    "Scratch size",
    "Spilled VGPRs",
    "Spilled SGPRs",
    "LDS size",
    "Code size",
]


def label(program: Json) -> str:
    material = program.get("material")
    return f"{program['name']} ({material})" if material else str(program["name"])


def worst_statistics(reports: list[Json]) -> dict[str, dict[str, int]]:
    """For each program, the largest value of each column in any of its variants."""
    worst: dict[str, dict[str, int]] = {}
    for program in (program for report in reports for program in report["programs"]):
        row = worst.setdefault(label(program), dict.fromkeys(COLUMNS, 0))
        for column in COLUMNS:
            row[column] = max(row[column], program["statistics"][column])
    return worst


def program_faults(card: str, sample: str, report: Json) -> Iterator[str]:
    if not report.get("programs"):
        yield f"{sample}: the driver gave no statistics"
        return
    for name, row in worst_statistics([report]).items():
        for rule in BUDGETS["programs"]:
            applies = card in rule.get("cards", [card]) and sample in rule.get(
                "samples", [sample]
            )
            applies &= sample not in rule.get("except_samples", [])
            if applies and any(fnmatch(name, pattern) for pattern in rule["names"]):
                for column, most in rule["most"].items():
                    if row[column] > most:
                        yield f"{sample}: {name} has {column} {row[column]}, over {most}"


def frame_faults(card: str, sample: str, report: Json) -> Iterator[str]:
    figures = {**report["counters"], "memory_mib": sum(report["memory"].values()) >> 20}
    for name, most in BUDGETS["frame"].get(card, {}).get(sample, {}).items():
        print(f"{sample}: {name} {figures[name]} of {most}")
        if figures[name] > most:
            yield f"a frame of {sample} has {name} {figures[name]}, over {most}"


def main() -> None:
    card, *paths = sys.argv[1:]
    reports = {Path(path).stem: json.loads(Path(path).read_text()) for path in paths}
    frames = {
        name.removesuffix(".frame"): reports.pop(name)
        for name in list(reports)
        if name.endswith(".frame")
    }
    device = frames["showcase"]["device"]["name"]
    print(f"\n{device:<56}", *(f"{column:>13}" for column in COLUMNS))
    for name, row in sorted(worst_statistics(list(reports.values())).items()):
        print(f"{name:<56}", *(f"{value:>13}" for value in row.values()))
    faults: list[str] = []
    for sample, report in frames.items():
        faults += frame_faults(card, sample, report)
    for sample, report in reports.items():
        faults += program_faults(card, sample, report)
        if report["validation_messages"]:
            faults.append(
                f"{sample}: {report['validation_messages']} validation messages"
            )
    if faults:
        sys.exit("\n".join(f"{card}: {fault}" for fault in faults))


if __name__ == "__main__":
    main()
