//! Scene files, beside the files of the committed one.
#![cfg_attr(fuzzing, no_main)]

const PATH: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../engine/sastrugi/tests/released/version-1/fuzzed.toml"
);

sastrugi_fuzz::fuzz_target!(|text: &str| {
    if let Ok(mut file) = sastrugi::Loader::new().with_cache_dir(None).scene_from_text(text, PATH) {
        let _ = file.scene.animate(1.5);
    }
});
