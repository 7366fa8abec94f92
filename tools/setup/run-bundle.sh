#!/usr/bin/env bash
# Runs Sastrugi's GPU tests or benchmarks from a bundle, on this machine's Vulkan driver.
set -euo pipefail

bundle=$(dirname "$(realpath "$0")")
task=${1:-}
if [[ ! $task =~ ^(survey|test|bench|sastrugi)$ ]]; then
    echo "Usage: run survey FOLDER | run test [FILTER] | run bench [FILTER] [--json FILE] | run sastrugi ARGS" >&2
    exit 2
fi
shift

files=$(mktemp -d)
trap 'rm -rf "$files"' EXIT
tar -C "$files" -xJf "$bundle/payload.tar.xz"
export LD_LIBRARY_PATH=$files/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export VK_LAYER_PATH=$files/layers
export SASTRUGI_DRAGON=$files/dragon_vrip.ply SASTRUGI_BEVY_PEER=$files/bin/bevy-peer
export SASTRUGI_GHX_PEER=$files/bin/ghx-peer SASTRUGI_ROOMS=$files/light
export CARGO_BIN_EXE_sastrugi=$files/bin/sastrugi

run_tests() {
    local program failed=() skipped=()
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
        return 1
    fi
}

# record NAME COMMAND...: keeps what it prints, and adds its outcome to the summary.
record() {
    local outcome=passed
    "${@:2}" &>"$1.log" || outcome=FAILED
    echo "$1: $outcome after $SECONDS s" | tee -a summary.txt
}

# show NAME SAMPLE SIZE FRAMES [OPTION]...
show() {
    record "$1" timeout 120 "$files/bin/sastrugi" render "sample:$2" --size "$3" --frames "$4" \
        -o "$1.png" --report "$1.json" "${@:5}"
}

survey() {
    mkdir -p "$1"
    cd "$1"
    : >summary.txt
    record doctor "$files/bin/sastrugi" doctor
    show showcase-1080p showcase 1920x1080 60
    show showcase-4k showcase 3840x2160 60
    show showcase-4k-upscaled showcase 3840x2160 60 --set render_scale=0.5
    record rasterizers timeout 120 "$files/tests/gpu" depth:: devices:: lod::no_pinhole masks:: overflow::
    VK_LAYER_GPUAV_ENABLE=1 show assisted-validation showcase 480x270 3 --set gpu.validation=true
    show bounds showcase 1920x1080 3 --set gpu.robustness=true
    show forest-1080p forest 1920x1080 60
    show dry-ice-1080p dry-ice 1920x1080 60
    record field "$files/bin/sastrugi-profiling" field --json field.json
    record tests run_tests
    record benchmarks "$files/bin/sastrugi-profiling" --json benchmarks.json
    ! grep -q FAILED summary.txt
}

case $task in
    survey) survey "${1:?name a folder for the results}" ;;
    sastrugi) "$files/bin/sastrugi" "$@" ;;
    bench) "$files/bin/sastrugi-profiling" "$@" ;;
    test) run_tests "$@" ;;
esac
