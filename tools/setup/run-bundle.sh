#!/usr/bin/env bash
# Runs Sastrugi's GPU tests or benchmarks from a bundle, on this machine's Vulkan driver.
set -euo pipefail

bundle=$(dirname "$(realpath "$0")")
task=${1:-}
if [[ ! $task =~ ^(test|bench|sastrugi)$ ]]; then
    echo "Usage: run test [FILTER] | run bench [FILTER] [--json FILE] | run sastrugi ARGS" >&2
    exit 2
fi
shift

files=$(mktemp -d)
trap 'rm -rf "$files"' EXIT
tar -C "$files" -xJf "$bundle/payload.tar.xz"
export LD_LIBRARY_PATH=$files/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export VK_LAYER_PATH=$files/layers
export SASTRUGI_DRAGON=$files/dragon_vrip.ply SASTRUGI_BEVY_PEER=$files/bin/bevy-peer
export SASTRUGI_GHX_PEER=$files/bin/ghx-peer
export CARGO_BIN_EXE_sastrugi=$files/bin/sastrugi

case $task in
    sastrugi) "$files/bin/sastrugi" "$@" ;;
    bench) "$files/bin/sastrugi-profiling" "$@" ;;
    test)
        failed=() skipped=()
        if ! /usr/bin/python3 -c 'import renderdoc' 2>/dev/null; then
            echo "Left out: replaying a capture, which needs RenderDoc's Python module"
            skipped=(--skip a_capture_replays)
        fi
        for program in "$files"/tests/*; do
            echo "== ${program##*/}"
            "$program" "${skipped[@]}" "$@" || failed+=("${program##*/}")
        done
        if ((${#failed[@]} > 0)); then
            echo "Failed: ${failed[*]}" >&2
            exit 1
        fi
        ;;
esac
