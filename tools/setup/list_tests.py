"""Prints the name and path of each test program in cargo's JSON messages."""

import json
import sys

for line in sys.stdin:
    message = json.loads(line)
    if message.get("executable") and message["profile"]["test"]:
        print(message["target"]["name"], message["executable"])
