//! Placing, removing and strokes.

use glam::{DVec3, dvec3, ivec3};
use sastrugi_procgen::{EditError, Hit, Stroke};

use super::*;

fn from_above(zone: &Zone, x: f64, z: f64) -> Hit {
    zone.raycast(dvec3(x, 100.0, z), DVec3::NEG_Y).unwrap()
}

fn filled(zone: &Zone) -> Vec<IVec3> {
    cells(zone.size()).filter(|&cell| zone.voxel(cell).is_some()).collect()
}

#[test]
fn placing_is_refused_with_a_reason() {
    let mut zone = zone("size = [4, 2, 4]");
    let ground = from_above(&zone, 1.5, 1.5);
    let player = [dvec3(1.8, 0.0, 1.2), dvec3(2.4, 1.8, 1.8)];
    let blocked = zone.place(&ground, "house", &[player]);
    assert!(matches!(blocked, Err(EditError::Blocked { cell }) if cell == ivec3(1, 0, 1)));
    // One who stands on top of the cell is not in it.
    zone.place(&ground, "house", &[player.map(|corner| corner + DVec3::Y)]).unwrap();
    assert!(matches!(zone.place(&ground, "tower", &[]), Err(EditError::Occupied { .. })));

    zone.place(&from_above(&zone, 1.5, 1.5), "house", &[]).unwrap();
    let top = from_above(&zone, 1.5, 1.5);
    assert!(matches!(zone.place(&top, "house", &[]), Err(EditError::Outside { .. })));
    let wall = zone.raycast(dvec3(9.0, 1.5, 1.5), DVec3::NEG_X).unwrap();
    assert!(matches!(zone.place(&wall, "park", &[]), Err(EditError::Unsupported { .. })));
    let unknown = zone.place(&wall, "hose", &[]).unwrap_err().to_string();
    assert_eq!(unknown, "unknown category `hose`; the nearest is `house`");
    assert_eq!(filled(&zone), [ivec3(1, 0, 1), ivec3(1, 1, 1)]);
}

#[test]
fn a_park_lets_rays_through_and_goes_with_its_support() {
    let mut zone = zone("size = [3, 3, 3]");
    zone.place(&from_above(&zone, 1.5, 1.5), "house", &[]).unwrap();
    let roof = from_above(&zone, 1.5, 1.5);
    zone.place(&roof, "park", &[]).unwrap();
    assert_eq!(from_above(&zone, 1.5, 1.5), roof);
    assert_eq!(zone.raycast(dvec3(9.0, 1.5, 1.5), DVec3::NEG_X), None);

    zone.remove(&roof).unwrap();
    assert_eq!(filled(&zone), [ivec3(1, 0, 1)]);
    zone.undo().unwrap();
    zone.remove(&zone.raycast(dvec3(9.0, 0.5, 1.5), DVec3::NEG_X).unwrap()).unwrap();
    assert!(filled(&zone).is_empty() && zone.props().is_empty());
}

#[test]
fn a_stroke_keeps_to_its_plane_and_is_one_step_of_undo() {
    let mut zone = zone("size = [8, 4, 8]");
    let mut stroke = Stroke::placing(&from_above(&zone, 1.5, 1.5), "house");
    let player = [dvec3(3.2, 0.0, 1.2), dvec3(3.8, 1.8, 1.8)];
    for (x, z) in [(1.5, 1.5), (1.5, 1.5), (5.5, 1.5), (5.5, 3.5), (5.5, 1.5)] {
        zone.drag(&mut stroke, dvec3(x, 9.0, z), DVec3::NEG_Y, &[player]).unwrap();
    }
    let expected = [(1, 1), (2, 1), (4, 1), (5, 1), (5, 2), (5, 3)].map(|(x, z)| ivec3(x, 0, z));
    assert_eq!(filled(&zone), expected);
    // A ray that has left the plane behind, or is no ray, builds nothing.
    for direction in [DVec3::Y, DVec3::X, DVec3::NAN] {
        assert!(zone.drag(&mut stroke, dvec3(0.5, 9.0, 0.5), direction, &[]).unwrap().is_empty());
    }
    zone.undo().unwrap();
    assert!(filled(&zone).is_empty() && zone.undo().is_none());

    zone.fill(IVec3::ZERO, ivec3(2, 3, 2), "house").unwrap();
    let mut stroke = Stroke::removing(&zone.raycast(dvec3(9.0, 0.5, 1.5), DVec3::NEG_X).unwrap());
    for y in [0.5, 0.5, 2.5] {
        zone.drag(&mut stroke, dvec3(9.0, y, 1.5), DVec3::NEG_X, &[]).unwrap();
    }
    let gone: Vec<_> = cells(ivec3(3, 4, 3)).filter(|&cell| zone.voxel(cell).is_none()).collect();
    assert_eq!(gone, [0, 1, 2].map(|y| ivec3(2, y, 1)));
}

#[test]
fn an_edit_leaves_distant_pieces_alone() {
    let mut zone = zone("size = [64, 8, 64]");
    zone.fill(IVec3::ZERO, ivec3(63, 3, 63), "house").unwrap();
    zone.fill(ivec3(0, 4, 0), ivec3(63, 4, 63), "park").unwrap();
    let changes = zone.place(&from_above(&zone, 40.5, 40.5), "tower", &[]).unwrap();
    assert!(!changes.spawn.is_empty());
    for prop in changes.spawn.iter().chain(&changes.despawn) {
        assert!((prop.cell - ivec3(40, 4, 40)).abs().max_element() <= 8, "{prop:?}");
    }
}

#[test]
fn a_generated_town_has_every_category_and_keeps_to_its_region() {
    let mut zone = zone("size = [48, 8, 48]");
    zone.generate(ivec3(4, 0, 4), ivec3(43, 99, 43), 1).unwrap();
    let town = filled(&zone);
    for name in ["house", "tower", "park"] {
        assert!(town.iter().filter(|&&cell| category(&zone, cell) == Some(name)).count() > 100);
    }
    assert!(town.iter().all(|cell| (4..44).contains(&cell.x) && (4..44).contains(&cell.z)));
    let from_file =
        "size = [48, 8, 48]\nfills = [{ generate = 1, min = [4, 0, 4], max = [43, 7, 43] }]";
    assert!(super::zone(from_file).props() == zone.props());
    zone.generate(ivec3(4, 0, 4), ivec3(43, 7, 43), 2).unwrap();
    assert_ne!(filled(&zone), town);
    zone.generate(IVec3::MIN, IVec3::MAX, 3).unwrap();
    zone.clear(IVec3::MAX, IVec3::MIN).unwrap();
    assert!(zone.props().is_empty());
}

#[test]
fn the_history_forgets_its_oldest_steps() {
    let loader = sastrugi_procgen::ZoneLoader::new().with_file("g", "start = 'a'\npieces.a = {}");
    let mut zone =
        loader.load_text("size = [64, 64, 64]\ncategories.a.grammar = 'g'", "z").unwrap();
    let [first, last] = [0, 63].map(glam::IVec3::splat);
    for _ in 0..3 {
        zone.fill(first, last, "a").unwrap();
        zone.clear(first, last).unwrap();
    }
    // Each step changed 2^18 voxels.
    assert_eq!(std::iter::from_fn(|| zone.undo()).count(), 4);
    assert_eq!(std::iter::from_fn(|| zone.redo()).count(), 4);
}
