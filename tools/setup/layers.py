"""Checks that the renderer's imports, in Rust and in GLSL, point down its layers and make no circle."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

LAYERS = ["core", "world", "raster", "shadows", "view", "snow"]

# A module or a shader, as the names on the way to it from the root.
Module = tuple[str, ...]
Import = tuple[Module, Module]


def expand_braces(text: str) -> Iterator[str]:
    """The paths of a `use` tree."""
    inner = re.search(r"\{([^{}]*)\}", text)
    if inner is None:
        yield text
        return
    before, after = text[: inner.start()], text[inner.end() :]
    # What stands before the braces in their own list is the prefix of each of their items.
    start = max(before.rfind("{"), before.rfind(",")) + 1
    items = [before[start:] + item for item in inner[1].split(",") if item]
    joined = before[:start] + ",".join(items) + after
    for tree in items if start == 0 else [joined]:
        yield from expand_braces(tree)


def rust_imports(root: Path) -> Iterator[Import]:
    files = {
        tuple(
            part
            for part in path.relative_to(root).with_suffix("").parts
            if part != "mod"
        ): path
        for path in root.rglob("*.rs")
    }
    for module, path in files.items():
        code = re.sub(r"//.*", "", path.read_text(encoding="utf-8"))
        code = code.split("#[cfg(test)]\nmod tests {")[0]
        for tree in re.findall(r"\b(?:crate|super)::(?:\w+::)*(?:\w+|\{[^;]*\})", code):
            for text in expand_braces(re.sub(r"\s+as\s+\w+|\s", "", tree)):
                target: Module = () if text.startswith("crate") else module
                for name in text.split("::"):
                    if name == "super":
                        target = target[:-1]
                    elif (*target, name) in files:
                        target = (*target, name)
                yield module, target


def shader_imports(root: Path) -> Iterator[Import]:
    for path in (path for layer in LAYERS for path in (root / layer).rglob("*.*")):
        for included in re.findall(
            r'#include "(?!generated/)(.*)"', path.read_text("utf-8")
        ):
            yield path.relative_to(root).parts, tuple(included.split("/"))


def faults(imports: Iterator[Import]) -> Iterator[str]:
    """An import counts between the two entries of one folder in which its ends lie."""
    graph: dict[str, set[str]] = {}
    for source, target in imports:
        if (
            source[0] in LAYERS
            and target
            and target[0] not in LAYERS[: LAYERS.index(source[0]) + 1]
        ):
            yield f"{'/'.join(source)} imports {'/'.join(target)}, which lies above it"
        apart = [
            depth
            for depth, (a, b) in enumerate(zip(source, target, strict=False))
            if a != b
        ]
        if apart:
            graph.setdefault("/".join(source[: apart[0] + 1]), set()).add(
                "/".join(target[: apart[0] + 1])
            )
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield "these import each other in a circle: " + " <- ".join(error.args[1])


def main() -> int:
    root = Path(__file__).resolve().parents[2]
    found = [
        *faults(rust_imports(root / "engine/render/src")),
        *faults(shader_imports(root / "shaders")),
    ]
    for fault in sorted(set(found)):
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
