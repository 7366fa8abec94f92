//! Lets the fuzz targets be type-checked with the workspace, without building libFuzzer.

#[cfg(fuzzing)]
pub use libfuzzer_sys::fuzz_target;

/// Outside cargo-fuzz, a target is a program that runs once, on empty input.
#[cfg(not(fuzzing))]
#[macro_export]
macro_rules! fuzz_target {
    (|$input:ident: $type:ty| $body:block) => {
        fn main() {
            let $input: $type = Default::default();
            $body
        }
    };
}
