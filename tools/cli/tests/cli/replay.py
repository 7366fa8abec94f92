"""Replays a RenderDoc capture: replay.py CAPTURE IMAGE_NAME PIXELS_FILE.

Prints its regions and resource names as JSON, and writes the bytes that the named image holds at the
end of the region that reads it back.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import renderdoc as rd  # type: ignore[import-not-found]


def regions(actions: list[Any], parent: str) -> Iterator[tuple[str, int]]:
    """Each nested region's path, with its last event."""
    for action in actions:
        if action.flags & rd.ActionFlags.PushMarker:
            # A pass's region has its whole name, and a bin's only its own.
            name = action.customName
            path = name if name.startswith(parent) else parent + name
            yield path, (action.children[-1] if action.children else action).eventId
            yield from regions(action.children, path + "/")


def main(capture: str, image_name: str, pixels_file: str) -> None:
    rd.InitialiseReplay(rd.GlobalEnvironment(), [])
    file = rd.OpenCaptureFile()
    result = file.OpenFile(capture, "", None)
    if result.OK():
        result, replay = file.OpenCapture(rd.ReplayOptions(), None)
    if not result.OK():
        sys.exit(result.Message())

    found = dict(regions(replay.GetRootActions(), ""))
    names = {resource.resourceId: resource.name for resource in replay.GetResources()}
    print(json.dumps({"regions": list(found), "resources": list(names.values())}))
    # An image's views have its name too.
    images = {
        names[image.resourceId]: image.resourceId for image in replay.GetTextures()
    }
    replay.SetFrameEvent(found["post/read-srgb"], True)
    Path(pixels_file).write_bytes(
        replay.GetTextureData(images[image_name], rd.Subresource())
    )
    replay.Shutdown()
    file.Shutdown()
    rd.ShutdownReplay()


if __name__ == "__main__":
    main(*sys.argv[1:])
