//! Makes Debian 12's `libshaderc-dev` usable.
//!
//! `shaderc-sys` links that package's shared library wherever it is installed, and the library lacks
//! glslang. The package and its dependencies hold all the parts as static libraries too. Named
//! first, those leave the linker no use for the shared one.

use std::env;
use std::path::Path;

const BROKEN_VERSION: &str = "Version: 2023.2.1";
/// Each needs only those after it.
const PARTS: [&str; 9] = [
    "shaderc_combined",
    "SPIRV",
    "glslang",
    "MachineIndependent",
    "GenericCodeGen",
    "OGLCompiler",
    "OSDependent",
    "SPIRV-Tools-opt",
    "SPIRV-Tools",
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let folder = match (env::var("SHADERC_LIB_DIR"), env::var("CARGO_CFG_TARGET_ARCH")) {
        (Ok(folder), _) => folder,
        (_, Ok(arch)) if cfg!(target_os = "linux") && env::var_os("VULKAN_SDK").is_none() => {
            format!("/usr/lib/{arch}-linux-gnu")
        }
        _ => return,
    };
    let folder = Path::new(&folder);
    let about = std::fs::read_to_string(folder.join("pkgconfig/shaderc.pc")).unwrap_or_default();
    if about.lines().any(|line| line == BROKEN_VERSION)
        && PARTS.iter().all(|part| folder.join(format!("lib{part}.a")).exists())
    {
        PARTS.iter().for_each(|part| println!("cargo::rustc-link-lib={part}"));
    }
}
