"""Replays a capture, and prints each dispatch under its labels and the result buffer's first word."""

import sys

import renderdoc as rd


def show(controller, actions, labels):
    for action in actions:
        if action.flags & rd.ActionFlags.Dispatch:
            controller.SetFrameEvent(action.eventId, True)
            state = controller.GetPipelineState()
            files = state.GetShaderReflection(rd.ShaderStage.Compute).debugInfo.files
            has_source = any("+ amount;" in file.contents for file in files)
            print(" > ".join(labels) + (": source" if has_source else ": no source"))
        show(controller, action.children, [*labels, action.customName])


rd.InitialiseReplay(rd.GlobalEnvironment(), [])
capture = rd.OpenCaptureFile()
capture.OpenFile(sys.argv[1], "", None)
status, controller = capture.OpenCapture(rd.ReplayOptions(), None)
if not status.OK():
    sys.exit(status.Message())
show(controller, controller.GetRootActions(), [])
result = next(each for each in controller.GetResources() if each.name == "test/result")
word = int.from_bytes(controller.GetBufferData(result.resourceId, 0, 4), "little")
print(f"test/result starts with {word}")
controller.Shutdown()
capture.Shutdown()
rd.ShutdownReplay()
