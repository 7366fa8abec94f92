//! Zones, grammars and tiles, held against plain models of what they should do.

mod corpus;
mod editing;
mod files;
mod grammar;
mod properties;
mod tiles;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use glam::IVec3;
use sastrugi_procgen::{Prop, PropChanges, Zone, ZoneLoader};

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/building/data").join(name)
}

const CATEGORIES: &str = r#"
    [categories]
    house = { grammar = "house.toml" }
    tower = { grammar = "tower.toml" }
    park = { tiles = "park.toml", surface_only = true }
"#;

/// A zone with these top-level keys, and the categories in `data`.
fn zone(keys: &str) -> Zone {
    ZoneLoader::new().load_text(&format!("{keys}\n{CATEGORIES}"), data("zone.toml")).unwrap()
}

/// A zone whose one category, `a`, has this `grammar` or `tiles`.
fn zone_of(kind: &str, text: &str, keys: &str) -> sastrugi_scene::Result<Zone> {
    let zone = format!("{keys}\n[categories.a]\n{kind} = \"a.toml\"");
    ZoneLoader::new().with_file("a.toml", text).load_text(&zone, "zone.toml")
}

fn reloaded(zone: &Zone) -> Zone {
    let path = data("zone.toml");
    ZoneLoader::new().load_text(&zone.to_text(&path).unwrap(), path).unwrap()
}

fn cells(size: IVec3) -> impl Iterator<Item = IVec3> {
    (0..size.element_product())
        .map(move |i| IVec3::new(i % size.x, i / size.x / size.z, i / size.x % size.z))
}

fn name<'a>(zone: &'a Zone, prop: &Prop) -> &'a str {
    &zone.pieces()[prop.piece].name
}

fn category(zone: &Zone, cell: IVec3) -> Option<&str> {
    zone.voxel(cell).map(|category| category.name.as_str())
}

fn is_solid(zone: &Zone, cell: IVec3) -> bool {
    zone.voxel(cell).is_some_and(|category| !category.surface_only)
}

/// What a scene would hold that only ever heard of changes.
#[derive(Clone, Debug, Default, PartialEq)]
struct Shown(HashMap<Prop, u32>);

impl Shown {
    fn of(props: Vec<Prop>) -> Self {
        let mut shown = Self::default();
        props.into_iter().for_each(|prop| *shown.0.entry(prop).or_default() += 1);
        shown
    }

    fn apply(&mut self, changes: &PropChanges) {
        for prop in &changes.despawn {
            assert!(!changes.spawn.contains(prop), "{prop:?} goes and comes");
            let count = self.0.remove(prop).expect("what is despawned was spawned");
            self.0.extend((count > 1).then_some((*prop, count - 1)));
        }
        changes.spawn.iter().for_each(|&prop| *self.0.entry(prop).or_default() += 1);
    }
}

/// The sides of a cell, clockwise from −Z.
const SIDES: [IVec3; 4] = [IVec3::NEG_Z, IVec3::X, IVec3::Z, IVec3::NEG_X];

/// Checks the tiles of `data/park.toml` by their corners and paths, and not by the set's labels.
fn assert_park_matches(zone: &Zone) {
    // Tiles are neighbours only within a set, whose pieces start with its grass.
    let set_of = |prop: &Prop| zone.pieces()[..=prop.piece].iter().rposition(|p| p.name == "grass");
    let mut tiles = HashMap::new();
    for prop in zone.props().iter().filter(|prop| zone.pieces()[prop.piece].is_tile) {
        // The corner at the start of each side, and the middle of each side.
        let (mut wet, mut paths) = match name(zone, prop) {
            "grass" => ([0, 0, 0, 0], [0, 0, 0, 0]),
            "path" => ([0, 0, 0, 0], [1, 0, 1, 0]),
            "bend" => ([0, 0, 0, 0], [1, 1, 0, 0]),
            "water" => ([1, 1, 1, 1], [0, 0, 0, 0]),
            "shore" => ([0, 0, 1, 1], [0, 0, 0, 0]),
            "bay" => ([0, 0, 1, 0], [0, 0, 0, 0]),
            "cape" => ([1, 0, 1, 1], [0, 0, 0, 0]),
            other => panic!("{other} is no tile"),
        };
        wet.rotate_right(prop.turns.into());
        paths.rotate_right(prop.turns.into());
        assert!(tiles.insert((set_of(prop), prop.cell), (wet, paths)).is_none());
    }
    for (&(set, cell), (wet, paths)) in &tiles {
        for side in 0..4 {
            let (other_wet, other_paths) =
                tiles.get(&(set, cell + SIDES[side])).copied().unwrap_or_default();
            let theirs =
                [other_wet[(side + 3) % 4], other_wet[(side + 2) % 4], other_paths[(side + 2) % 4]];
            assert_eq!(
                [wet[side], wet[(side + 1) % 4], paths[side]],
                theirs,
                "{cell}, side {side}"
            );
        }
    }
}
