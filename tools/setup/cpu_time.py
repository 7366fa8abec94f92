"""Compares the CPU time that two builds spend on a frame of the showcase, over all their threads.

Usage: cpu_time.py OURS THEIRS. On a driver that runs nothing, that is the cost of making frames. A
short run's time is taken from a long run's, which leaves loading and compiling out.
"""

import os
import statistics
import subprocess
import sys
import tempfile

FRAMES = (100, 2100)
ROUNDS = 7


def cpu_seconds(program: str, frames: int, folder: str) -> float:
    command = [
        program,
        "render",
        "--size",
        "1920x1080",
        "--frames",
        str(frames),
        "-o",
        "a.png",
    ]
    child = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime


def frame_ms(program: str, folder: str) -> float:
    short, long = (cpu_seconds(program, frames, folder) for frames in FRAMES)
    return 1e3 * (long - short) / (FRAMES[1] - FRAMES[0])


def main() -> None:
    programs = [os.path.abspath(path) for path in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        for program in programs:
            cpu_seconds(program, 1, folder)
        rounds = [
            [frame_ms(program, folder) for program in programs] for _ in range(ROUNDS)
        ]
    ours, theirs = (statistics.median(times) for times in zip(*rounds, strict=True))
    ratios = sorted(first / second for first, second in rounds)
    print(f"CPU time of a frame: {ours:.2f} ms against {theirs:.2f} ms")
    print(
        f"ratio {statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
    )


if __name__ == "__main__":
    main()
