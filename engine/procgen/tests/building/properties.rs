//! What holds after any sequence of edits.

use glam::{DVec3, Vec3, dvec3, ivec3};
use sastrugi_procgen::random::Random;
use sastrugi_procgen::{EditError, Stroke};

use super::*;

/// Larger than a chunk along every axis, and with cells that are no cubes.
const KEYS: &str =
    "size = [20, 18, 19]\norigin = [1e6, -3, 7.5]\ncell_size = [2, 3, 1.5]\nseed = 5";

fn random_cell(zone: &Zone, random: &mut Random) -> IVec3 {
    let cell = IVec3::from(zone.size().to_array().map(|side| random.between(0, side - 1)));
    if random.below(2) == 0 { cell.with_y(0) } else { cell }
}

/// From inside or outside the zone; some run along axes.
fn random_ray(zone: &Zone, random: &mut Random) -> (DVec3, DVec3) {
    let extent = zone.size().as_dvec3() * zone.cell_size();
    let mut point = || dvec3(random.unit(), random.unit(), random.unit());
    let (origin, target) =
        ((point() * 2.0 - 0.5) * extent, point() * extent * dvec3(1.0, 0.5, 1.0));
    let mut direction = target - origin;
    for _ in 0..random.below(6).saturating_sub(3) {
        direction[random.below(3)] = 0.0;
    }
    (zone.origin() + origin, direction)
}

/// One edit, undo or redo.
fn random_edit(zone: &mut Zone, random: &mut Random) -> Result<PropChanges, EditError> {
    let category = ["house", "house", "tower", "park"][random.below(4)];
    let corner = random_cell(zone, random);
    let other = corner + IVec3::from([7, 3, 7].map(|reach| random.between(-reach, reach)));
    let (origin, direction) = random_ray(zone, random);
    let hit = zone.raycast(origin, direction);
    match (random.below(16), hit) {
        (0..=2, _) => zone.fill(corner, other, category),
        (3, _) => zone.clear(corner, other),
        (4, _) => Ok(zone.undo().unwrap_or_default()),
        (5, _) => Ok(zone.redo().unwrap_or_default()),
        (6 | 7, _) => {
            let mut tiles = zone.props();
            tiles.retain(|prop| zone.pieces()[prop.piece].is_tile);
            let cell = tiles.get(random.below(tiles.len())).map_or(corner, |prop| prop.cell);
            zone.pin(cell, ["water", "bend 3", "shore 1"][random.below(3)])
        }
        (8, _) if random.below(4) == 0 => zone.generate(corner.with_y(0), other + 6, random.bits()),
        (8 | 9, Some(hit)) => {
            let mut stroke =
                [Stroke::placing(&hit, category), Stroke::removing(&hit)][random.below(2)].clone();
            zone.drag(&mut stroke, origin, direction + direction.length() * 0.1, &[])
        }
        (10..=12, Some(hit)) => zone.remove(&hit),
        (_, Some(hit)) => zone.place(&hit, category, &[]),
        (_, None) => zone.fill(corner, corner, category),
    }
}

/// Calls `check` after each of many edits, with the props that the changes add up to.
fn after_every_edit(seeds: u64, edits: usize, mut check: impl FnMut(&Zone, &Shown, &mut Random)) {
    let (mut changed, mut unsolvable) = (0, 0);
    for seed in 0..seeds {
        let (mut zone, mut shown, mut random) = (zone(KEYS), Shown::default(), Random::new(seed));
        for _ in 0..edits {
            match random_edit(&mut zone, &mut random) {
                Ok(changes) => {
                    changed += usize::from(!changes.is_empty());
                    shown.apply(&changes);
                }
                Err(EditError::Impossible { .. } | EditError::OutOfBudget { .. }) => {
                    unsolvable += 1
                }
                Err(_) => {}
            }
            check(&zone, &shown, &mut random);
        }
    }
    assert!(changed > seeds as usize * edits / 3 && unsolvable > 0, "{changed}, {unsolvable}");
}

#[test]
fn changes_add_up_to_a_rebuild_from_voxels_and_to_the_reloaded_zone() {
    let mut count = 0;
    after_every_edit(3, 150, |zone, shown, _| {
        assert!(*shown == Shown::of(zone.props()));
        count += 1;
        if count % 5 != 0 {
            return;
        }
        let again = reloaded(zone);
        assert!(again.props() == zone.props());
        assert_eq!(again.to_text("zone.toml").unwrap(), zone.to_text("zone.toml").unwrap());

        // One voxel at a time, which is another order than any edit had.
        let fill =
            |cell| Some(format!("{{category='{}',min={cell},max={cell}}}", category(zone, cell)?));
        let fills: Vec<_> = cells(zone.size()).filter_map(fill).collect();
        let rebuilt = super::zone(&format!("{KEYS}\nfills = [{}]", fills.join(",")));
        let of_grammars = |zone: &Zone| {
            let mut props = zone.props();
            props.retain(|prop| !zone.pieces()[prop.piece].is_tile && name(zone, prop) != "tree");
            props
        };
        assert!(of_grammars(&rebuilt) == of_grammars(zone));
    });
}

#[test]
fn every_exposed_face_is_covered_once_and_no_other() {
    after_every_edit(3, 120, |zone, _, _| {
        let mut areas: HashMap<(IVec3, IVec3), f64> = HashMap::new();
        for prop in zone.props() {
            let front = match name(zone, &prop) {
                "wall" | "banner" => Vec3::NEG_Z,
                "window" => Vec3::NEG_X,
                "door" => Vec3::Z,
                "long_wall" => Vec3::X,
                "roof" | "slab" => Vec3::Y,
                "soffit" => Vec3::NEG_Y,
                _ => continue,
            };
            // A model is a box of its piece's size that stands on its origin.
            let transform = zone.transform(&prop);
            let half = if name(zone, &prop) == "banner" { 1.0 } else { 0.5 };
            let [a, b] = [dvec3(-half, 0.0, -0.5), dvec3(half, 1.0, 0.5)].map(|corner| {
                (transform.world_from_model().transform_point3(corner) - zone.origin())
                    / zone.cell_size()
            });
            let (min, max) = (a.min(b), a.max(b));
            let (first, last) = ((min + 1e-3).as_ivec3(), (max - 1e-3).as_ivec3());
            let normal = (transform.rotation * front).round().as_ivec3();
            for cell in cells(last - first + 1).map(|cell| first + cell) {
                let overlap = max.min(cell.as_dvec3() + 1.0) - min.max(cell.as_dvec3());
                *areas.entry((cell, normal)).or_default() += overlap.element_product();
            }
        }
        for cell in cells(zone.size()).filter(|&cell| is_solid(zone, cell)) {
            for normal in SIDES.into_iter().chain([IVec3::Y, IVec3::NEG_Y]) {
                let is_exposed = !is_solid(zone, cell + normal) && (cell + normal).y >= 0;
                let area = areas.remove(&(cell, normal)).unwrap_or(0.0);
                assert!((area - f64::from(is_exposed)).abs() < 1e-3, "{cell} {normal}: {area}");
            }
        }
        assert!(areas.is_empty(), "pieces where there is no voxel: {areas:?}");
    });
}

#[test]
fn tiles_match_and_lie_where_voxels_ask_for_them() {
    after_every_edit(4, 150, |zone, _, _| {
        assert_park_matches(zone);
        let mut expected = Vec::new();
        for cell in cells(zone.size() + IVec3::Y) {
            let below = cell - IVec3::Y;
            if category(zone, cell) == Some("park") {
                assert!(cell.y == 0 || is_solid(zone, below), "{cell} floats");
                expected.push(cell);
            }
            if category(zone, below) == Some("tower") && !is_solid(zone, cell) {
                expected.push(cell);
            }
        }
        let tiles = zone.props().into_iter().filter(|prop| zone.pieces()[prop.piece].is_tile);
        assert!(tiles.map(|prop| prop.cell).eq(expected));
    });
}

/// Tries every exposed face.
fn brute_force(zone: &Zone, origin: DVec3, direction: DVec3) -> Option<(f64, IVec3, IVec3)> {
    let direction = direction.try_normalize()?;
    let solids = cells(zone.size()).filter(|&cell| is_solid(zone, cell));
    let normals = || SIDES.into_iter().chain([IVec3::Y, IVec3::NEG_Y]);
    let ground = cells(zone.size().with_y(1)).map(|cell| (cell.with_y(-1), IVec3::Y));
    let faces = solids.flat_map(|cell| normals().map(move |normal| (cell, normal))).chain(ground);
    let hits = faces.filter_map(|(cell, normal)| {
        let ([min, max], axis) = (zone.cell_bounds(cell), normal.abs().max_position());
        let plane = if normal[axis] > 0 { max[axis] } else { min[axis] };
        let distance = (plane - origin[axis]) / direction[axis];
        let point = origin + direction * distance;
        let is_within = (0..3).all(|a| a == axis || (min[a]..=max[a]).contains(&point[a]));
        let is_seen = normal.as_dvec3().dot(direction) < 0.0 && !is_solid(zone, cell + normal);
        (distance >= 0.0 && is_within && is_seen).then_some((distance, cell, normal))
    });
    hits.min_by(|a, b| a.0.total_cmp(&b.0))
}

#[test]
fn rays_agree_with_brute_force() {
    let mut counts = [0; 3];
    after_every_edit(3, 120, |zone, _, random| {
        for _ in 0..5 {
            let (origin, direction) = random_ray(zone, random);
            let (hit, expected) =
                (zone.raycast(origin, direction), brute_force(zone, origin, direction));
            assert_eq!(hit.map(|hit| (hit.cell, hit.normal)), expected.map(|hit| (hit.1, hit.2)));
            if let (Some(hit), Some((distance, ..))) = (hit, expected) {
                assert!((hit.distance - distance).abs() < 1e-6);
                assert!(hit.position.distance(origin + direction.normalize() * distance) < 1e-6);
            }
            counts[hit.map_or(0, |hit| 1 + usize::from(hit.cell.y >= 0))] += 1;
        }
    });
    assert!(counts.iter().all(|&count| count > 100), "misses, ground, voxels: {counts:?}");
}

#[test]
fn undo_and_redo_bring_back_every_state_exactly() {
    let (mut zone, mut random) = (zone(KEYS), Random::new(9));
    let state = |zone: &Zone| (Shown::of(zone.props()), zone.to_text("zone.toml").unwrap());
    let mut states = vec![state(&zone)];
    while states.len() < 80 {
        let corner = random_cell(&zone, &mut random);
        let other =
            corner + ivec3(random.between(0, 8), random.between(0, 2), random.between(0, 8));
        let _ = match random.below(6) {
            0 => zone.clear(corner, corner + 1),
            1 => zone.pin(corner, "water"),
            kind => zone.fill(corner, other, ["house", "tower", "park", "park"][kind - 2]),
        };
        let now = state(&zone);
        if Some(&now) != states.last() {
            states.push(now);
        }
    }
    let mut shown = Shown::of(zone.props());
    for expected in states.iter().rev().skip(1) {
        shown.apply(&zone.undo().unwrap());
        assert!(state(&zone) == *expected && shown == expected.0);
    }
    assert!(zone.undo().is_none());
    for expected in &states[1..] {
        shown.apply(&zone.redo().unwrap());
        assert!(state(&zone) == *expected && shown == expected.0);
    }
    assert!(zone.redo().is_none());
}

#[test]
fn the_same_edits_and_seed_give_the_same_result_also_across_a_save() {
    let run = |keys: &str, saves: bool| {
        let (mut zone, mut random) = (zone(keys), Random::new(3));
        for _ in 0..60 {
            // Neither has a history to go back in.
            zone.clear_history();
            let _ = random_edit(&mut zone, &mut random);
            zone = if saves { reloaded(&zone) } else { zone };
        }
        zone.props()
    };
    assert!(run(KEYS, false) == run(KEYS, true));
    assert!(run(KEYS, false) != run(&KEYS.replace("seed = 5", "seed = 6"), false));
}
