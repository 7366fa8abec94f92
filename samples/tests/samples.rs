//! Every sample can be found.

use sastrugi_samples::NAMES;

#[test]
fn every_sample_has_an_executable_and_a_row_in_the_docs() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = std::fs::read_to_string(root.join("../docs/samples.md")).unwrap();
    for name in NAMES {
        assert!(root.join(format!("src/bin/{name}.rs")).exists(), "{name}");
        assert!(docs.contains(&format!("| `{name}` |")), "{name}");
    }
}
