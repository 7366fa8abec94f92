"""Prints a crate's public API, a line for each promise, from the folder of its rustdoc pages.

The pages are the one listing on stable Rust that includes what is re-exported from other crates.
"""

import html
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Losing any other automatic or derived implementation breaks no reasonable program.
AUTOMATIC_TRAITS = re.compile(r" !?(Send|Sync) for ")
UNSTABLE_TRAITS = re.compile(r" StructuralPartialEq for ")


def plain(markup: str) -> str:
    without_buttons = re.sub(r"<summary.*?</summary>|ⓘ", "", markup)
    return html.unescape(
        re.sub(r"<[^>]+>", "", without_buttons.replace("<div", " <div"))
    )


def one_line(text: str) -> str:
    return re.sub(
        r"\( | \)|, \)", lambda found: found[0].strip(", "), " ".join(text.split())
    )


def declaration(page: str) -> Iterator[str]:
    """The item's own line, and one for each field, variant or trait method."""
    for markup in re.findall(
        r'<pre class="rust item-decl">(.*?)</pre>', page, re.DOTALL
    ):
        head, _, body = plain(markup).partition("{\n")
        yield one_line(head)
        uncommented = re.sub(
            r"^ *//.*\n", "", body.removesuffix("}"), flags=re.MULTILINE
        )
        for member in re.split(r"(?<=[,;}])\n+(?= {4}[^ })])", uncommented):
            if member.strip():
                yield one_line(member).removesuffix(",")


def implementations(page: str) -> Iterator[str]:
    for part in re.split(r'<h2 id="', page):
        own = part.startswith("implementations")
        if own:
            headers = re.findall(r'<h4 class="code-header">(.*?)</h4>', part, re.DOTALL)
        else:
            headers = re.findall(r'<h3 class="code-header">(.*?)</h3>', part, re.DOTALL)
        for line in (one_line(plain(header)) for header in headers):
            written = part.startswith("trait-impl") and not UNSTABLE_TRAITS.search(line)
            automatic = part.startswith("synthetic") and AUTOMATIC_TRAITS.search(line)
            if own or written or automatic:
                yield line


def main(folder: Path) -> None:
    index = (folder / "all.html").read_text(encoding="utf-8")
    items = re.findall(r'<li><a href="([^"#]+\.html)">([^<]+)</a></li>', index)
    if not items:
        sys.exit(f"{folder} lists no items")
    for file, name in sorted(items, key=lambda item: item[1]):
        page = (folder / file).read_text(encoding="utf-8")
        for line in [*declaration(page), *sorted(implementations(page))]:
            print(f"{name}: {line}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
