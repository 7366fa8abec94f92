//! Zone files, grammars and tile sets: the text stands in for each in turn.
#![cfg_attr(fuzzing, no_main)]

use sastrugi::building::ZoneLoader;

const PATH: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../engine/procgen/tests/building/data/fuzzed.toml");
const ZONE: &str = "
size = [4, 3, 4]
fills = [{ category = 'a', min = [0, 0, 0], max = [3, 0, 2] }, { category = 'a', min = [0, 1, 0], max = [2, 2, 1] }]";

sastrugi_fuzz::fuzz_target!(|text: &str| {
    let loader = ZoneLoader::new().with_file("rules.toml", text);
    let users =
        ["grammar", "tiles"].map(|key| format!("{ZONE}\ncategories.a.{key} = 'rules.toml'"));
    for text in [text, &users[0], &users[1]] {
        if let Ok(zone) = loader.load_text(text, PATH) {
            let _ = zone.to_text(PATH);
        }
    }
});
