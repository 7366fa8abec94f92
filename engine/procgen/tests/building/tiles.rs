//! The tile solver, through zones.

use glam::{IVec2, ivec3};
use sastrugi_procgen::EditError;
use sastrugi_procgen::tiles::{self, Failure, Options, Region, Side, TileSet};
use sastrugi_tests::wfc::square;

use super::*;

const PARK: &str =
    "size = [32, 1, 32]\nfills = [{ category = 'park', min = [0, 0, 0], max = [31, 0, 31] }]";

fn tiles(zone: &Zone) -> HashMap<IVec3, (&str, u8)> {
    let props = zone.props().into_iter().filter(|prop| zone.pieces()[prop.piece].is_tile);
    props.map(|prop| (prop.cell, (name(zone, &prop), prop.turns))).collect()
}

/// Halves of dominoes: only a region that dominoes can cover has a solution.
const DOMINOES: &str = "border = 'out'
    tiles = [{ name = 'half', edges = ['in', 'out', 'out', 'out'] }, { name = 'rubble', weight = 0 }]";

#[test]
fn a_pin_stays_and_few_tiles_give_way() {
    let mut zone = zone(PARK);
    let (pin, before) = (ivec3(16, 0, 16), zone.clone());
    let tile = if tiles(&before)[&pin].0 == "water" { "bend 3" } else { "water 3" };
    zone.pin(pin, tile).unwrap();
    assert_park_matches(&zone);
    let (old, new) = (tiles(&before), tiles(&zone));
    assert_eq!(format!("{} {}", new[&pin].0, new[&pin].1), tile);
    assert!(old.keys().filter(|cell| old[cell] != new[cell]).count() < 25);

    // Its neighbour cannot become a border now, and can once it is unpinned.
    let beside = pin + IVec3::NEG_Z;
    let pinned = zone.props();
    assert!(
        matches!(zone.clear(beside, beside), Err(EditError::Impossible { cell }) if cell == pin)
    );
    assert!(zone.props() == pinned && zone.voxel(beside).is_some());
    assert!(matches!(reloaded(&zone).clear(beside, beside), Err(EditError::Impossible { .. })));
    assert!(zone.unpin(pin).unwrap().is_empty());
    zone.clear(beside, beside).unwrap();
    assert_park_matches(&zone);
}

#[test]
fn tiles_stay_unless_they_must_change() {
    let mut zone = zone(&PARK.replace("max = [31", "max = [15"));
    let before = zone.clone();
    let changes = zone.fill(ivec3(16, 0, 0), ivec3(31, 0, 31), "park").unwrap();
    assert!(changes.despawn.is_empty());
    for (cell, (tile, _)) in tiles(&before) {
        let changes = zone.clear(cell, cell).unwrap();
        assert_eq!(changes.spawn.is_empty(), tile == "grass", "{tile} at {cell}");
        zone.undo();
    }
}

#[test]
fn an_unsolvable_edit_is_rolled_back_or_falls_back() {
    let row = |length: i32| ivec3(length - 1, 0, 0);
    let mut zone = zone_of("tiles", DOMINOES, "size = [8, 1, 8]").unwrap();
    zone.fill(IVec3::ZERO, row(4), "a").unwrap();
    let error = zone.fill(IVec3::ZERO, row(5), "a").unwrap_err();
    assert!(
        matches!(error, EditError::Impossible { cell } if cell.x < 5 && cell.z == 0),
        "{error}"
    );
    assert!(zone.props().len() == 4 && zone.voxel(row(5)).is_none());

    let set = format!("fallback = 'rubble'\n{DOMINOES}");
    let mut zone = zone_of("tiles", &set, "size = [40, 1, 40]").unwrap();
    let rubble = |zone: &Zone| tiles(zone).values().filter(|tile| tile.0 == "rubble").count();
    zone.fill(IVec3::ZERO, row(4), "a").unwrap();
    let changes = zone.fill(IVec3::ZERO, row(5), "a").unwrap();
    assert_eq!((changes.despawn.len(), rubble(&zone), tiles(&zone)[&row(5)].0), (0, 1, "rubble"));
    let saved = zone.to_text("zone.toml").unwrap();
    let again = ZoneLoader::new().with_file("a.toml", &set).load_text(&saved, "zone.toml");
    assert!(again.unwrap().props() == zone.props());
    zone.fill(IVec3::ZERO, row(6), "a").unwrap();
    assert_eq!(rubble(&zone), 0);
    zone.fill(ivec3(0, 0, 2), ivec3(14, 0, 16), "a").unwrap();
    assert!((1..10).contains(&rubble(&zone)), "{}", rubble(&zone));
}

#[test]
fn solved_impossible_and_out_of_budget_are_distinct() {
    let set = TileSet::from_text(DOMINOES).unwrap();
    let solve = |side: i32| {
        let region = Region::new(&square(side), |_| Side::Border);
        tiles::solve(&set, &region, Options { seed: 1, budget: set.budget, fall_back: false })
    };
    assert_eq!(solve(16).unwrap().len(), 256);
    assert_eq!(solve(1), Err(Failure::Impossible(IVec2::ZERO)));
    // No single cell shows that these are impossible, and only the small one can be searched whole.
    assert!(matches!(solve(5), Err(Failure::Impossible(_))));
    assert!(matches!(solve(15), Err(Failure::OutOfBudget(cell)) if cell.max_element() < 15));

    let keys =
        "size = [15, 1, 15]\nfills = [{ category = 'a', min = [0, 0, 0], max = [14, 0, 14] }]";
    let error = zone_of("tiles", DOMINOES, keys).unwrap_err().to_string();
    assert!(error.starts_with("zone.toml: the tile solver is out of budget at cell ["), "{error}");
}

#[test]
fn weights_are_shares_whatever_the_rotations_and_in_sets_of_any_size() {
    for count in [2, 30, 60, 250] {
        let tile = |keys: String| format!("[[tiles]]\nedges = ['e', 'e', 'e', 'e']\n{keys}\n");
        let others: String = (1..count).map(|n| tile(format!("name = 't{n}'"))).collect();
        let set =
            others + &tile(format!("name = 'last'\nrotations = 1\nweight = {}", 3 * (count - 1)));
        let zone = zone_of("tiles", &set, &PARK.replace("park", "a")).unwrap();
        let last = tiles(&zone).values().filter(|&&tile| tile == ("last", 0)).count();
        assert!(last.abs_diff(768) < 60, "{last} of {count}");
    }
}

#[test]
fn pairs_can_hold_along_one_axis_and_name_a_border() {
    let set = "border = 'a'
        tiles = [{ name = 'a', rotations = 1 }, { name = 'b', rotations = 1 }]
        neighbors = [
            { left = 'a', right = 'b', axis = 'x' }, { left = 'b', right = 'a', axis = 'x' },
            { left = 'a', right = 'a', axis = 'z' }, { left = 'b', right = 'b', axis = 'z' },
            { left = 'a', right = 'b', axis = 'z' }, { left = 'b', right = 'a', axis = 'z' },
        ]";
    let mut zone = zone_of("tiles", set, "size = [8, 1, 8]").unwrap();
    zone.fill(IVec3::ZERO, ivec3(4, 0, 3), "a").unwrap();
    assert!(tiles(&zone).iter().all(|(cell, tile)| tile.0 == ["b", "a"][cell.x as usize % 2]));
}

#[test]
fn a_tile_has_further_props_that_turn_with_it() {
    let zone = zone(PARK);
    let tiles = tiles(&zone);
    let trees: Vec<_> =
        zone.props().into_iter().filter(|prop| name(&zone, prop) == "tree").collect();
    let lawns = tiles.values().filter(|tile| tile.0 == "grass").count();
    assert!(trees.len() > lawns / 3 && trees.len() < lawns * 2 / 3, "{} of {lawns}", trees.len());
    for tree in trees {
        let (tile, turns) = tiles[&tree.cell];
        assert_eq!((tile, (turns + 1) % 4), ("grass", tree.turns));
        let center = tree.cell.as_dvec3() + glam::dvec3(0.5, 0.0, 0.5);
        let right = SIDES[usize::from(turns + 1) % 4].as_dvec3();
        assert_eq!(zone.transform(&tree).position, center + right * 0.25);
    }
}
