# shellcheck shell=bash
# Builds for Windows with MinGW, and runs the result under Wine.

: "${root:?}" "${target:?}" "${cache:?}" "${prefix:?}"
windows_triple=x86_64-pc-windows-gnu
mingw=x86_64-w64-mingw32
scratch=''

# Prints the folder that holds a dependency's sources.
crate_folder() {
    dirname "$(cargo metadata --format-version 1 --manifest-path "$root/Cargo.toml" |
        grep -o "\"manifest_path\":\"[^\"]*/$1-[0-9][^\"]*\"" | cut -d'"' -f4)"
}

# cmake_for_windows SOURCE BUILD [OPTION]...
cmake_for_windows() {
    cmake -S "$1" -B "$2" -G Ninja -DCMAKE_SYSTEM_NAME=Windows \
        -DCMAKE_C_COMPILER="$mingw-gcc-posix" -DCMAKE_CXX_COMPILER="$mingw-g++-posix" "${@:3}"
}

# No shaderc is packaged for Windows, so it is built once from the sources that shaderc-sys carries.
build_windows_shaderc() {
    local libraries=$1 build=$cache/windows/shaderc-build
    [[ ! -f $libraries/libshaderc_combined.a ]] || return 0
    install_packaging_tools
    say "building shaderc for Windows once, which takes about 10 minutes on two cores"
    cmake_for_windows "$(crate_folder shaderc-sys)/build" "$build" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_CXX_FLAGS_RELEASE='-O1 -DNDEBUG' -DENABLE_{SPVREMAPPER,GLSLANG_BINARIES}=OFF \
        -D{SHADERC_SKIP_{TESTS,EXAMPLES},SPIRV_SKIP_EXECUTABLES}=ON -DSPIRV_WERROR=OFF >&2
    cmake --build "$build" --target shaderc_combined --parallel "$(nproc)" >&2
    cp "$build/shaderc/libshaderc/libshaderc_combined.a" "$libraries"
    rm -rf "$build"
}

# The texture compressor ships its kernels only under the MSVC target's name. MinGW links them too,
# given its own stack probe, and a stand-in for the C++ half of the ASTC encoder, which is never called.
adapt_texture_kernels() {
    local libraries=$1 kernels name glue=$1/libispc_texcomp_astc$windows_triple-MD.a
    kernels=$(crate_folder intel_tex_2)/src/ispc
    for name in kernel kernel_astc; do
        cp -u "$kernels/${name}x86_64-pc-windows-msvc.lib" "$libraries/lib$name$windows_triple.a"
    done
    [[ ! -f $glue ]] || return 0
    printf '.globl %s\n%s: jmp %s\n' __chkstk{,} ___chkstk_ms pack_block_c{,} abort |
        "$mingw-as" -o "$libraries/glue.o"
    "$mingw-ar" rcs "$glue" "$libraries/glue.o"
}

# cargo_for_windows VERB [ARG]...
# No standard library is packaged for this target, so cargo builds one.
cargo_for_windows() {
    local rust=$cache/windows/rust libraries=$cache/windows/lib folder=$target/windows
    apt_install g++-mingw-w64-x86-64-posix || has "$mingw-g++-posix" || fail "install MinGW-w64"
    conda_install "$rust" rust=1.95.0 rust-src=1.95.0
    mkdir -p "$libraries"
    adapt_texture_kernels "$libraries"
    if [[ $1 == build ]]; then
        build_windows_shaderc "$libraries"
    elif [[ ! -f $libraries/libshaderc_combined.a ]]; then
        # Checking links nothing, so an empty library will do. Cargo must not remember it for a build.
        folder=$target/windows-check
        mkdir -p "$folder/lib"
        ar rc "$folder/lib/libshaderc_combined.a"
    fi
    local shaderc=$libraries
    [[ -f $libraries/libshaderc_combined.a ]] || shaderc=$folder/lib
    # The C++ runtime is linked in, so that the programs need no library beside them.
    local runtime flags
    runtime=$("$mingw-g++-posix" -print-file-name=libstdc++.a)
    flags=(-L "$libraries" -L "${runtime%/*}" -C link-arg=-static)
    env RUSTC_BOOTSTRAP=1 RUSTC="$rust/bin/rustc" SHADERC_LIB_DIR="$shaderc" \
        CARGO_TARGET_X86_64_PC_WINDOWS_GNU_LINKER="$mingw-gcc-posix" \
        CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS="${flags[*]}" \
        CC_x86_64_pc_windows_gnu="$mingw-gcc-posix" CXX_x86_64_pc_windows_gnu="$mingw-g++-posix" \
        CXXSTDLIB_x86_64_pc_windows_gnu=static:-bundle=stdc++ \
        "$rust/bin/cargo" "$1" -Zbuild-std --target "$windows_triple" --target-dir "$folder" \
        --manifest-path "$root/Cargo.toml" -p sastrugi-cli -p sastrugi-ffi "${@:2}"
}

task_check_windows() {
    cargo_for_windows check
}

# stage_windows_package BUILT FOLDER VERSION
stage_windows_package() {
    local built=$1 stage=$2 exports linker
    stage_common "$stage" "$3"
    "$mingw-strip" -o "$stage/bin/sastrugi.exe" "$built/sastrugi.exe"
    "$mingw-strip" -o "$stage/bin/sastrugi.dll" "$built/sastrugi_ffi.dll"
    # An import library names its DLL, so the new name needs a new one. Visual C++ and MinGW both
    # take the kind that LLVM writes.
    linker=$(compgen -G "$(rustc --print sysroot)/lib/rustlib/*/bin/rust-lld" | head -1) ||
        fail "the import library is made with rust-lld, which comes with rustup's Rust"
    exports=$stage/lib/sastrugi.def
    {
        printf 'LIBRARY sastrugi.dll\nEXPORTS\n'
        "$mingw-objdump" -p "$stage/bin/sastrugi.dll" | sed -n 's/^\s*\[ *[0-9]*\] \(sastrugi_\w*\)$/\1/p'
    } >"$exports"
    "$linker" -flavor link /lib /machine:x64 "/def:$exports" "/out:$stage/lib/sastrugi.lib"

    local doc=$stage/share/doc/sastrugi sources
    sources=$(crate_folder shaderc-sys)/build
    list_crates "$windows_triple" \
        "shaderc, glslang, SPIRV-Tools and the runtimes of GCC and MinGW-w64 are linked in." >"$doc/THIRD-PARTY"
    cp "$sources/shaderc/LICENSE" "$doc/LICENSE-shaderc"
    cp "$sources/glslang/LICENSE.txt" "$doc/LICENSE-glslang"
    cp "$sources/spirv-tools/LICENSE" "$doc/LICENSE-spirv-tools"
    cp /usr/share/doc/mingw-w64-common/copyright "$doc/LICENSE-mingw-w64"
}

# package_for_windows PROFILE SUFFIX [FLAG]: prints the archive's path.
package_for_windows() {
    local version name
    has zip || apt_install zip || fail "install zip"
    cargo_for_windows build "${@:3}" || exit
    version=$(cargo pkgid -p sastrugi-cli)
    name=sastrugi-${version##*[@#]}-windows-x86_64$2
    rm -rf "${target:?}/dist/$name"{,.zip}
    stage_windows_package "$target/windows/$windows_triple/$1" "$target/dist/$name" "${version##*[@#]}"
    (cd "$target/dist" && zip --quiet --move --recurse-paths "$name.zip" "$name")
    echo "$target/dist/$name.zip"
}

# Wine 8 lacks the library in which Rust's standard library finds random numbers.
make_wine_prefix() {
    local library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
    wineboot --init
    [[ -f $library ]] || "$mingw-gcc-posix" -shared -x c -o "$library" - <<'C'
#include <windows.h>
#include <ntsecapi.h>
BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
C
}

task_test_windows() {
    set_up_toolchain
    install_packaging_tools
    apt_install wine wine64 xvfb xauth xdotool unzip || say "these tests need Wine, Xvfb, xdotool and unzip"
    local archive
    archive=$("$root/tools/dev" package --windows --debug)
    make_scratch
    unzip -q "$archive" -d "$scratch"
    mv "$scratch"/sastrugi-* "$scratch/package"
    cd "$root" || exit
    cargo build --workspace --bin sastrugi
    export WINEPREFIX=$scratch/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
    DISPLAY='' make_wine_prefix
    wineserver --wait
    trap 'wineserver --kill; rm -rf "$scratch"' EXIT
    SASTRUGI_PACKAGE=$scratch/package SASTRUGI_LINUX_COMMAND=$target/debug/sastrugi \
        xvfb-run --auto-servernum --server-args='-screen 0 1600x1000x24' \
        cargo test --workspace --test package -- --ignored windows:: "$@"
}
