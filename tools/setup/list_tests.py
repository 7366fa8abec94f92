"""Names the test programs of some packages, from cargo's JSON messages: list_tests.py FOLDER..."""

import json
import sys
from pathlib import Path


def main() -> None:
    wanted = {Path(folder).resolve() for folder in sys.argv[1:]}
    for line in sys.stdin:
        message = json.loads(line)
        if not message.get("executable") or not message["profile"]["test"]:
            continue
        package = Path(message["manifest_path"]).resolve().parent
        if package in wanted:
            print(f"{package.name}.{message['target']['name']}", message["executable"])


if __name__ == "__main__":
    main()
