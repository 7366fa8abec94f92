//! Keeps the shared library from exporting the symbols of its dependencies.

fn main() {
    // The texture compressor has ISPC's task functions, and so may a host.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,--exclude-libs,ALL");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
