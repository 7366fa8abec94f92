# shellcheck shell=bash
# The C header, `tools/dev package`, and the tests of what users install.

: "${root:?}" "${target:?}" "${cache:?}" "${prefix:?}"
cbindgen_version=0.29.2

# generate_header --write|--verify
generate_header() {
    local tools=$cache/cbindgen-$cbindgen_version header=$root/engine/ffi/include/sastrugi.h
    [[ -x $tools/bin/cbindgen ]] ||
        step cargo install cbindgen --version "$cbindgen_version" --debug --locked --quiet --root "$tools"
    local fresh sources
    sources=$(mktemp -d)
    cp "$root"/engine/ffi/src/* "$sources"
    python3 "$root/tools/setup/material_desc.py" "$root/engine/geometry/src/material/table.rs" \
        >"$sources/material_desc.rs"
    fresh=$("$tools/bin/cbindgen" --quiet --config "$root/engine/ffi/cbindgen.toml" "$sources/lib.rs")
    rm -r "$sources"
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

# list_crates TARGET FIRST_LINE
list_crates() {
    printf '%s\n' "$2" "These Rust crates are linked into the command or the libraries:" ''
    cargo tree --edges normal,no-proc-macro --prefix none --format '{p}: {l}' --target "$1" \
        -p sastrugi-cli -p sastrugi-ffi | grep -v '^sastrugi\|(\*)$\|^$' | sort -u
}

# What is linked into the package, and the licences of the libraries that lie in it.
write_notices() {
    local folder=$1 name record unpacked
    list_crates "$(rustc --print host-tuple)" \
        "The libraries in lib/sastrugi are shaderc, glslang and SPIRV-Tools, as conda-forge builds them." \
        >"$folder/THIRD-PARTY"
    for name in shaderc glslang spirv-tools; do
        record=$(compgen -G "$prefix/conda-meta/$name-[0-9]*.json")
        unpacked=$(sed -n 's/^ *"extracted_package_dir": "\(.*\)",$/\1/p' "$record")
        cp -r "$unpacked/info/licenses" "$folder/LICENSE-$name" ||
            say "the licence of $name is no longer in conda's cache; add it before passing the archive on"
    done
}

# stage_common FOLDER VERSION: what the packages of all systems hold.
stage_common() {
    local stage=$1 file
    mkdir -p "$stage"/{bin,lib/cmake/sastrugi,share/{,doc/}sastrugi}
    cp -r engine/ffi/include "$stage"
    for file in sastrugi-config{,-version}.cmake; do
        sed "s/@VERSION@/$2/" "engine/ffi/package/$file" >"$stage/lib/cmake/sastrugi/$file"
    done
    cp -r samples/cpp-host "$stage/share/sastrugi"
    cp -r README.md CHANGELOG.md LICENSE-* docs "$stage/share/doc/sastrugi"
}

# stage_package BUILT FOLDER VERSION
# shellcheck disable=SC2016 # $ORIGIN is for the dynamic linker.
stage_package() {
    local built=$1 stage=$2 version=$3 lib=$2/lib
    stage_common "$stage" "$version"
    mkdir "$lib"/{sastrugi,pkgconfig}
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
    sed "s/@VERSION@/$version/" engine/ffi/package/sastrugi.pc >"$lib/pkgconfig/sastrugi.pc"
    write_notices "$stage/share/doc/sastrugi"
}

# Prints the archive's path.
task_package() {
    local profile=release flags=(--release) suffix='' for_windows='' option version name
    for option; do
        case $option in
            --debug) profile=debug flags=() suffix=-debug ;;
            --windows) for_windows=yes ;;
            *) fail "package takes only --debug and --windows" ;;
        esac
    done
    set_up_toolchain
    install_packaging_tools
    cd "$root" || exit
    if [[ -n $for_windows ]]; then
        package_for_windows "$profile" "$suffix" "${flags[@]}"
        return
    fi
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
        xvfb-run --auto-servernum cargo test --workspace --test package -- --ignored --skip windows:: "$@"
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
