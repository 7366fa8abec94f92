//! Zone, grammar and tile set files.

use std::fs;

use glam::ivec3;
use sastrugi_procgen::random::{mix, mix_cell, mix_text};

use super::*;

#[track_caller]
fn assert_refused(result: sastrugi_scene::Result<Zone>, start: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.starts_with(start), "{message}");
}

#[test]
fn mistakes_in_a_zone_name_their_line() {
    let fill = |keys: &str| format!("size = [2, 2, 2]\n[[fills]]\n{keys}");
    let pin = |keys: &str| {
        fill(&format!("category = 'a'\nmin = [0, 0, 0]\nmax = [0, 0, 0]\n[[pins]]\n{keys}"))
    };
    for (keys, message) in [
        ("sise = [1, 1, 1]".to_owned(), "1: unknown key `sise`; the nearest is `size`"),
        ("seed = 1".into(), "1: `zone` needs the key `size`"),
        (
            "version = 2\nshape = 1".into(),
            "1: this zone has version 2; this Sastrugi reads up to 1",
        ),
        ("size = [1, 1, 1]\n[categories.b]\ntiles = ''".into(), "3: `tiles` must be a file's path"),
        ("size = [1, 0, 1]".into(), "1: `size` must be a whole number from 1 to 4096, not 0"),
        ("size = [4096, 4096, 4096]".into(), "1: a zone has at most 16777216 cells"),
        ("size = [1, 1, 1]\ncell_size = 0".into(), "2: `cell_size` must be from 0.000001"),
        ("size = [1, 1, 1]\n[categories.b]".into(), "2: `b` needs either `grammar` or `tiles`"),
        (
            "size = [1, 1, 1]\n[categories.b]\ntiles = 'gone.toml'".into(),
            "3: gone.toml: No such file",
        ),
        (
            fill("min = [0, 0, 0]\nmax = [1, 2, 1]"),
            "4: `max` is [1, 2, 1], but the zone's last cell",
        ),
        (fill("min = [1, 0, 0]\nmax = [0, 0, 0]"), "4: `max` is [0, 0, 0], below `min`"),
        (
            fill("min = [0, 0, 0]\nmax = [0, 0, 0]\ncategory = 'A'"),
            "5: unknown category `A`; the nearest is `a`",
        ),
        (pin("cell = [1, 0, 0]\ntile = 'grass'"), "8: cell [1, 0, 0] has no tile to pin"),
        (
            pin("cell = [0, 0, 0]\ntile = 'gras 1'"),
            "8: unknown tile `gras`; the nearest is `grass`",
        ),
        (
            pin("cell = [0, 0, 0]\ntile = 'water'"),
            " the tiles are impossible to solve: none fits cell [0, 0, 0]",
        ),
    ] {
        assert_refused(
            zone_of("tiles", include_str!("data/park.toml"), &keys),
            &format!("zone.toml:{message}"),
        );
    }
}

#[test]
fn mistakes_in_a_grammar_name_their_line() {
    for (rules, message) in [
        ("a = 'wal'", "4: unknown rule or piece `wal`; the nearest is `wall`"),
        ("a = []\nunused = 'wal'", "5: unknown rule or piece `wal`"),
        (
            "a = 'b'\nb = ['wall', { op = 'faces', then = 'a' }]",
            "5: rules form a cycle: `a` -> `b` -> `a`",
        ),
        ("a = { op = 'flors' }", "4: unknown operator `flors`; the nearest is `floors`"),
        ("a = { op = 'floors', middle = 'wall' }", "4: `a` needs the key `small`"),
        ("a = { op = 'repeat', step = 2, then = 'wall' }", "4: `a` needs the key `small`"),
        (
            "a = { op = 'outline', centre = 'wall' }",
            "4: unknown key `centre`; the nearest is `center`",
        ),
        (
            "a = { op = 'covered', face = ['top', 'bottom'] }",
            "4: `face` must be one face, or faces that meet",
        ),
        ("a = { op = 'place', piece = 'a' }", "4: unknown piece `a`; the nearest is `wall`"),
        ("a = { op = 'choose', options = [] }", "4: one option needs a `weight` above 0"),
        ("a = 3", "4: `a` must be a rule"),
        ("wall = []", "4: `wall` names both a piece and a rule"),
    ] {
        let grammar = format!("start = 'a'\npieces.wall = {{}}\n[rules]\n{rules}");
        assert_refused(
            zone_of("grammar", &grammar, "size = [1, 1, 1]"),
            &format!("a.toml:{message}"),
        );
    }
}

#[test]
fn mistakes_in_a_tile_set_name_their_line() {
    let tile = |keys: &str| format!("[[tiles]]\nname = 'a'\nedges = ['e', 'e', 'e', 'e']\n{keys}");
    for (set, message) in [
        (String::new(), "1: a tile set needs [[tiles]]"),
        (tile("wieght = 1"), "4: unknown key `wieght`; the nearest is `weight`"),
        (tile("weight = -1"), "4: `weight` must be at least 0, not -1"),
        (tile("rotations = 3"), "4: `rotations` must be 1, 2 or 4, not 3"),
        (tile(&tile("")), "5: there are two tiles called `a`"),
        (
            tile(&tile("").replace("'a'", "'a 1'")),
            "5: of `a 1` and `a`, one reads as a turn of the other",
        ),
        (tile("").replace("'e']", "]"), "3: `edges` must be 4 labels"),
        (tile("").replace("'e']", "'e>']"), "3: `edges` must be a label such as"),
        (tile("[[neighbors]]"), "3: a set has either `edges` or [[neighbors]], not both"),
        (format!("border = 'E'\n{}", tile("")), "1: unknown label `E`; the nearest is `e`"),
        (format!("fallback = 'b'\n{}", tile("")), "1: unknown tile `b`"),
        (
            (0..257).map(|n| tile("").replace("'a'", &format!("'{n}'"))).collect(),
            "769: a set holds at most 1024",
        ),
    ] {
        assert_refused(zone_of("tiles", &set, "size = [1, 1, 1]"), &format!("a.toml:{message}"));
    }
}

#[test]
fn a_park_in_the_air_is_skipped_with_a_warning() {
    let zone =
        zone("size = [2, 2, 2]\nfills = [{ category = 'park', min = [0, 0, 0], max = [1, 1, 1] }]");
    assert!(zone.warnings()[0].contains("zone.toml:2: 4 of this fill's cells have nothing solid"));
}

#[test]
fn a_zone_saved_elsewhere_finds_its_files_and_keeps_odd_names() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new, moved] = ["a/kit", "a/saves", "b"].map(|name| folder.path().join(name));
    [&old, &new].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
    let set = r#"tiles = [{ name = "it's \"1\"\n\\ 2", edges = ["e", "e", "e", "e"] }]"#;
    fs::write(old.join("tiles é.toml"), format!("\u{feff}{set}\r\n")).unwrap();
    let text = r#"size = [3, 1, 3]
        seed = 18446744073709551615
        cell_size = 0.1
        categories."a.\"b\"\n".tiles = "tiles é.toml""#;
    fs::write(old.join("zone.toml"), text).unwrap();

    let mut zone = Zone::load(old.join("zone.toml")).unwrap();
    zone.fill(IVec3::ZERO, ivec3(2, 0, 2), "a.\"b\"\n").unwrap();
    zone.save(new.join("town.toml")).unwrap();
    fs::rename(folder.path().join("a"), &moved).unwrap();
    let again = Zone::load(moved.join("saves/town.toml")).unwrap();
    assert!(again.props() == zone.props() && again.cell_size() == zone.cell_size());
    assert!(again.to_text("zone.toml").unwrap().contains("seed = -1\n"));
    assert!(zone.save(folder.path().join("gone/town.toml")).is_err());
}

/// The file must never be written anew: it stands for those that users have.
#[test]
fn a_zone_saved_in_version_1_opens_as_it_was() {
    let zone = Zone::load(data("version-1.toml")).unwrap();
    let digest = zone.props().iter().fold(0, |digest, prop| {
        let position = (zone.transform(prop).position * 1000.0).round().as_ivec3();
        mix(mix_cell(mix_text(digest, name(&zone, prop)), position), prop.turns.into())
    });
    assert_eq!((zone.props().len(), digest), (156, 12_607_580_413_801_487_185));
    assert_eq!(zone.to_text(data("again.toml")).unwrap().matches("tile = \"water\"").count(), 1);
}
