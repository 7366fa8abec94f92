//! Lets an installed command find the shaderc that it was built against.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Ok(folder) = env::var("SHADERC_LIB_DIR")
        && env::var_os("CARGO_CFG_UNIX").is_some()
    {
        println!("cargo::rustc-link-arg-bins=-Wl,-rpath,{folder}");
    }
}
