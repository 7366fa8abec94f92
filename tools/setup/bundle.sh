# shellcheck shell=bash
# `tools/dev bundle`: packs the GPU tests and benchmarks for a machine with only a Vulkan driver.

: "${root:?}" "${target:?}" "${prefix:?}"
bundle_limit_mib=50

# Prints "NAME EXECUTABLE" for each test program that uses a device and needs no window.
list_gpu_tests() {
    cargo test --workspace --no-run --message-format json-render-diagnostics \
        --test layer --test device --test gpu --test api --test cli |
        python3 "$root/tools/setup/list_tests.py"
}

# copy_libraries FOLDER FILE...: copies what the files need from the conda prefix.
copy_libraries() {
    local name path
    ldd "${@:2}" | sort -u | while read -r name _ path _; do
        if [[ $path == "$prefix"/* ]]; then
            strip -o "$1/$name" "$path"
        fi
    done
}

stage_bundle() {
    local stage=$1 tests name path
    mkdir -p "$stage"/{bin,lib,layers,tests}
    tests=$(list_gpu_tests)
    while read -r name path; do
        strip -o "$stage/tests/$name" "$path"
    done <<<"$tests"
    cargo build -p sastrugi-two-queues
    build_release -p sastrugi-profiling
    for path in "$target"/{debug/sastrugi,release/sastrugi-profiling} "$SASTRUGI_BEVY_PEER" "$SASTRUGI_GHX_PEER"; do
        strip -o "$stage/bin/${path##*/}" "$path"
    done
    for path in "$prefix"/lib/{libvulkan.so.1,libVkLayer_khronos_validation.so} \
        "$target/debug/libsastrugi_two_queues.so"; do
        strip -o "$stage/lib/${path##*/}" "$path"
    done
    copy_libraries "$stage/lib" "$stage"/{bin,tests}/* "$prefix/lib/libVkLayer_khronos_validation.so"
    cp "$prefix"/share/vulkan/explicit_layer.d/*validation.json tests/two-queues/manifest/* "$stage/layers"
    cp -r tests/light "$stage"
    cp "$SASTRUGI_DRAGON" "$stage/dragon_vrip.ply"
}

task_bundle() {
    local folder stage=$target/bundle-stage size_mib
    folder=$(realpath -m "${1:-$target/bundle}")
    set_up_toolchain
    has xz || apt_install xz-utils || fail "install xz"
    has python3 || apt_install python3 || fail "install Python 3"
    fetch_dragon
    build_bevy_peer
    build_ghx_peer
    cd "$root" || exit
    rm -rf "$stage"
    stage_bundle "$stage"

    say "compressing"
    mkdir -p "$folder"
    # The programs share most of their code, which one large dictionary stores once.
    tar -C "$stage" -c . | xz --x86 --lzma2=preset=6,dict=128MiB --threads=1 >"$folder/payload.tar.xz"
    install -m 755 tools/setup/run-bundle.sh "$folder/run"
    rm -rf "$stage"
    size_mib=$(du -cm "$folder"/{run,payload.tar.xz} | tail -1 | cut -f1)
    ((size_mib < bundle_limit_mib)) || fail "$folder takes $size_mib MiB; the limit is $bundle_limit_mib"
    echo "$folder ($size_mib MiB): copy it, then call \`run survey FOLDER\` in it"
}
