# shellcheck shell=bash
# `tools/dev drivers`: AMD's Mesa driver, RADV, on a kernel shim that runs nothing.

: "${root:?}" "${target:?}" "${cache:?}" "${prefix:?}"
radv=$cache/radv
scratch=''

# Unpacks RADV and the shim from Debian's backports into the cache. Nothing is installed.
unpack_radv() {
    [[ ! -f $radv/radeon.json ]] || return 0
    has apt-get || fail "the drivers come from Debian 12's backports, which needs apt-get"
    apt_install libllvm15 libelf1 libexpat1 libwayland-client0 libx11-xcb1 libxcb-dri3-0 \
        libxcb-present0 libxcb-randr0 libxcb-shm0 libxcb-sync1 libxcb-xfixes0 libxshmfence1
    say "unpacking RADV into $radv"
    local mirror apt=$radv/apt package
    # shellcheck disable=SC2016 # apt-get fills in $(REPO_URI).
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' | head -1)
    [[ -n $mirror ]] || fail "the drivers come from Debian 12's backports, and apt has no source for Debian 12"
    mkdir -p "$apt"/{lists/partial,empty}
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm-backports main" \
        >"$apt/sources.list"
    local options=(-qq -o "Dir::Etc::SourceList=$apt/sources.list" -o "Dir::Etc::SourceParts=$apt/empty"
        -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt" -o APT::Sandbox::User=root)
    apt-get "${options[@]}" update >&2
    (cd "$apt" && apt-get "${options[@]}" download \
        {mesa-vulkan-drivers,mesa-drm-shim,libdrm2,libdrm-amdgpu1,libdrm-common}/bookworm-backports >&2)
    for package in "$apt"/*.deb; do
        dpkg -x "$package" "$radv"
    done
    rm -rf "$apt"
    echo '{"file_format_version": "1.0.0", "ICD": {"api_version": "1.4.0",
        "library_path": "./usr/lib/x86_64-linux-gnu/libvulkan_radeon.so"}}' >"$radv/radeon.json"
}

# on_radv CARD COMMAND...
on_radv() {
    local libraries=$radv/usr/lib/x86_64-linux-gnu
    # With the prefix's libdrm first, no device is found.
    LD_LIBRARY_PATH=$libraries:$LD_LIBRARY_PATH VK_DRIVER_FILES=$radv/radeon.json \
        LD_PRELOAD=$libraries/libamdgpu_noop_drm_shim.so AMDGPU_GPU_ID=$1 "${@:2}"
}

# report_on CARD SAMPLE REPORT [OPTION]...
report_on() {
    # The shim complains of a call that it does not know.
    on_radv "$1" "$target/debug/sastrugi" render "sample:$2" --size 1920x1080 --frames 6 \
        -o "$scratch/picture.png" --report "$3" "${@:4}" 2> >(sed /^DRM_IOCTL/d >&2)
}

task_drivers() {
    local cards=(navi21 vangogh navi31 navi10 polaris10) samples=("$root"/samples/src/bin/*.rs)
    local card sample failed=()
    set_up_toolchain
    has python3 || apt_install python3 || fail "install Python 3.11"
    unpack_radv
    make_scratch
    case ${1:-} in
        '') ;;
        --quick) cards=(navi21 polaris10) samples=(showcase) ;;
        --cpu-against)
            build_release -p sastrugi-cli
            on_radv navi21 python3 "$root/tools/setup/cpu_time.py" "$target/release/sastrugi" \
                "${2:?name the other build of the command}"
            return
            ;;
        -*) fail "drivers takes --quick, --cpu-against PROGRAM, or cards" ;;
        *) cards=("$@") ;;
    esac
    cargo build --manifest-path "$root/Cargo.toml" --workspace --bin sastrugi
    for card in "${cards[@]}"; do
        rm -f "$scratch"/*.json
        for sample in "${samples[@]}" showcase-opaque; do
            sample=$(basename "$sample" .rs)
            say "$sample on $card"
            report_on "$card" "$sample" "$scratch/$sample.json" --set gpu.validation=true
        done
        for sample in showcase showcase-opaque; do
            report_on "$card" "$sample" "$scratch/$sample.frame.json" \
                --set gi.enabled=false --set reflections.enabled=false
        done
        report_on "$card" showcase "$scratch/showcase-rays.frame.json"
        report_on "$card" interior "$scratch/compute-tracer.json" --set gi.tracer=compute
        python3 "$root/tools/setup/drivers.py" "$card" "$scratch"/*.json || failed+=("$card")
    done
    ((${#failed[@]} == 0)) || fail "a budget or validation failed on ${failed[*]}"
}
