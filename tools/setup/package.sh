# shellcheck shell=bash
# The C header, `tools/dev package`, and the tests of what users install.

: "${root:?}" "${target:?}" "${cache:?}" "${prefix:?}"
cbindgen_version=0.29.2

# generate_header --write|--verify
generate_header() {
    local tools=$cache/cbindgen-$cbindgen_version header=$root/engine/ffi/include/sastrugi.h
    [[ -x $tools/bin/cbindgen ]] ||
        step cargo install cbindgen --version "$cbindgen_version" --debug --locked --quiet --root "$tools"
    local fresh
    fresh=$("$tools/bin/cbindgen" --quiet --config "$root/engine/ffi/cbindgen.toml" "$root/engine/ffi/src/lib.rs")
    if [[ $1 == --write ]]; then
        echo "$fresh" >"$header"
    else
        diff -u "$header" - <<<"$fresh" >&2 || fail "sastrugi.h is stale; run tools/dev header"
    fi
}

task_header() {
    generate_header --write
}

install_packaging_tools() {
    conda_install "$cache/packaging" cmake ninja patchelf
    PATH=$PATH:$cache/packaging/bin
}

# What is linked into the package, and the licences of the libraries that lie in it.
write_notices() {
    local folder=$1 name record unpacked
    {
        echo "The libraries in lib/sastrugi are shaderc, glslang and SPIRV-Tools, as conda-forge builds them."
        echo "These Rust crates are linked into the command or the libraries:"
        echo
        cargo tree --edges normal,no-proc-macro --prefix none --format '{p}: {l}' \
            -p sastrugi-cli -p sastrugi-ffi | grep -v '^sastrugi\|(\*)$\|^$' | sort -u
    } >"$folder/THIRD-PARTY"
    for name in shaderc glslang spirv-tools; do
        record=$(compgen -G "$prefix/conda-meta/$name-[0-9]*.json")
        unpacked=$(sed -n 's/^ *"extracted_package_dir": "\(.*\)",$/\1/p' "$record")
        cp -r "$unpacked/info/licenses" "$folder/LICENSE-$name" ||
            say "the licence of $name is no longer in conda's cache; add it before passing the archive on"
    done
}

# stage_package BUILT FOLDER VERSION
# shellcheck disable=SC2016 # $ORIGIN is for the dynamic linker.
stage_package() {
    local built=$1 stage=$2 version=$3 file
    local lib=$stage/lib doc=$stage/share/doc/sastrugi
    mkdir -p "$stage"/{bin,share/sastrugi} "$lib"/{sastrugi,cmake/sastrugi,pkgconfig} "$doc"
    strip --strip-debug -o "$stage/bin/sastrugi" "$built/sastrugi"
    strip --strip-debug -o "$lib/libsastrugi.so.1" "$built/libsastrugi_ffi.so"
    # A host that uses ISPC has these functions too.
    local renames=() name
    for name in ISPC{Alloc,Instrument,Launch,Sync}; do
        renames+=("--redefine-sym=$name=sastrugi_$name")
    done
    objcopy --strip-debug "${renames[@]}" "$built/libsastrugi_ffi.a" "$lib/libsastrugi.a"
    ln -s libsastrugi.so.1 "$lib/libsastrugi.so"
    copy_libraries "$lib/sastrugi" "$lib/libsastrugi.so.1"
    # The system's are new enough, and ours would be forced on the host and on its driver.
    rm -f "$lib"/sastrugi/lib{stdc++,gcc_s}.*
    [[ -f $lib/sastrugi/libshaderc.so.1 ]] ||
        fail "the build does not use the shaderc in $prefix; run cargo clean -p shaderc-sys"
    patchelf --set-soname libsastrugi.so.1 "$lib/libsastrugi.so.1"
    patchelf --set-rpath '$ORIGIN/sastrugi' "$lib/libsastrugi.so.1"
    patchelf --set-rpath '$ORIGIN/../lib/sastrugi' "$stage/bin/sastrugi"

    cp -r engine/ffi/include "$stage"
    for file in cmake/sastrugi/sastrugi-config{,-version}.cmake pkgconfig/sastrugi.pc; do
        sed "s/@VERSION@/$version/" "engine/ffi/package/${file##*/}" >"$lib/$file"
    done
    cp -r samples/cpp-host "$stage/share/sastrugi"
    cp -r README.md LICENSE-* docs "$doc"
    write_notices "$doc"
}

# Prints the archive's path.
task_package() {
    local profile=release flags=(--release) suffix='' version name
    case ${1:-} in
        '') ;;
        --debug) profile=debug flags=() suffix=-debug ;;
        *) fail "package takes only --debug" ;;
    esac
    set_up_toolchain
    install_packaging_tools
    cd "$root" || exit
    # The whole workspace, so that cargo chooses the same features as for the tests.
    cargo build --workspace --lib --bin sastrugi "${flags[@]}" || exit
    version=$("$target/$profile/sastrugi" --version)
    name=sastrugi-${version##* }-linux-$(uname -m)$suffix
    rm -rf "${target:?}/dist/$name"
    stage_package "$target/$profile" "$target/dist/$name" "${version##* }"
    tar -C "$target/dist" --owner=0 --group=0 -c "$name" | gzip "-$((${#suffix} > 0 ? 1 : 9))" >"$target/dist/$name.tar.gz"
    rm -r "${target:?}/dist/$name"
    echo "$target/dist/$name.tar.gz"
}

# Makes a scratch folder outside the checkout, which goes when the script ends.
make_scratch() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
}

task_test_package() {
    set_up_toolchain
    install_packaging_tools
    apt_install libx11-dev pkg-config xvfb xauth libvulkan1 ||
        say "these tests need Xlib's headers, pkg-config, Xvfb and the Vulkan loader"
    local archive
    archive=$("$root/tools/dev" package --debug)
    make_scratch
    tar -C "$scratch" --strip-components=1 -xf "$archive"
    cd "$root" || exit
    SASTRUGI_PACKAGE=$scratch CMAKE_PREFIX_PATH=$prefix \
        xvfb-run --auto-servernum cargo test --workspace --test package -- --ignored "$@"
}

# Runs a program in the scratch folder with no environment but the choice of a driver.
run_cleanly() {
    env -i HOME="$scratch/home" ${VK_DRIVER_FILES:+"VK_DRIVER_FILES=$VK_DRIVER_FILES"} "$@"
}

check_install() {
    # Starting from a copy of what the tests built saves building most dependencies again.
    mkdir -p target/debug
    [[ ! -d $target/debug/deps ]] || cp -a "$target"/debug/{.fingerprint,build,deps} target/debug
    rm -rf target/debug/.fingerprint/shaderc-sys-*
    step cargo install --git "file://$root" sastrugi-cli --debug --locked --root .
    step run_cleanly bin/sastrugi render box.obj -o box.png --size 160x90
    step run_cleanly bin/sastrugi render -o showcase.png --size 160x90 --set aa=off
}

# With cargo's own debug profile, in which dependencies keep their debug assertions.
check_dependency() {
    cargo new --quiet --vcs none user
    cp "$root/Cargo.lock" user
    cp "$root/tools/setup/dependent.rs" user/src/main.rs
    echo "sastrugi = { git = \"file://$root\" }" >>user/Cargo.toml
    step cargo build --manifest-path user/Cargo.toml
    step run_cleanly target/debug/user box.obj
}

check_crates() {
    step cargo package --manifest-path "$root/Cargo.toml" --workspace --allow-dirty
}

# It installs what is committed, with the shaderc that a user's cargo would find or build.
task_test_install() {
    local checks=("$@") check
    (($# > 0)) || checks=(install dependency crates)
    set_up_toolchain
    install_packaging_tools
    unset SHADERC_LIB_DIR LD_LIBRARY_PATH
    make_scratch
    cd "$scratch" || exit
    export CARGO_TARGET_DIR=$scratch/target CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
    cp "$root/samples/cpp-host/box.obj" .
    for check in "${checks[@]}"; do
        "check_$check"
    done
}
