//! What the triangles promise.

use std::collections::HashMap;

use glam::{DVec3, IVec2, Vec3, Vec3Swizzles};
use sastrugi::internal::terrain_meshes;
use sastrugi::{Heightmap, TerrainOptions};
use sastrugi_geometry::Mesh;
use sastrugi_tests::corpus;

use crate::{Map, hills, islands, options};

type Triangle = [DVec3; 3];

fn corners(meshes: &[Mesh]) -> Vec<Triangle> {
    let of_mesh = |mesh: &Mesh| -> Vec<Triangle> {
        let corner = |index: u32| mesh.origin + mesh.positions[index as usize].as_dvec3();
        mesh.triangles.iter().map(|triangle| triangle.map(corner)).collect()
    };
    meshes.iter().flat_map(of_mesh).collect()
}

fn triangles(map: &Map, options: &TerrainOptions) -> Vec<Triangle> {
    corners(&terrain_meshes(&map.heightmap(), options).unwrap().meshes)
}

/// Every edge has a twin with the very same ends, or lies on the map's outline. So there is no gap,
/// T-junction or skirt.
#[track_caller]
fn assert_sealed(triangles: &[Triangle], size: [u32; 2]) {
    let mut balance = HashMap::new();
    for &[a, b, c] in triangles {
        for ends in [[a, b], [b, c], [c, a]] {
            let [from, to] = ends.map(|end| (end + 0.0).to_array().map(f64::to_bits));
            *balance.entry((from.min(to), from.max(to))).or_insert(0) += from.cmp(&to) as i32;
        }
    }
    let last = glam::UVec2::from(size).as_dvec2() - 1.0;
    for ((from, to), _) in balance.into_iter().filter(|&(_, balance)| balance != 0) {
        let ends = [from, to].map(|end| DVec3::from(end.map(f64::from_bits)).xz());
        let is_at = |side| (ends[0].cmpeq(side) & ends[1].cmpeq(side)).any();
        assert!(is_at(glam::DVec2::ZERO) || is_at(last), "the edge {ends:?} is open");
    }
}

/// The largest distance from `truth` over a lattice of `density` points to a sample's spacing. The
/// triangles must face up, and cover the map exactly once.
fn largest_error(
    triangles: &[Triangle],
    size: [u32; 2],
    density: i32,
    truth: impl Fn(IVec2) -> f64,
) -> f64 {
    let (mut largest, mut covered) = (0.0f64, 0);
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| corner.xz().as_ivec2() * density);
        let area = (c - a).perp_dot(b - a);
        assert!(area > 0, "{triangle:?} does not face up");
        covered += i64::from(area);
        let (min, max) = (a.min(b).min(c), a.max(b).max(c));
        for at in (min.y..=max.y).flat_map(|z| (min.x..=max.x).map(move |x| IVec2::new(x, z))) {
            let weights = [(b, c), (c, a), (a, b)].map(|(p, q)| (q - at).perp_dot(p - at));
            if weights.iter().all(|&weight| weight >= 0) {
                let sum: f64 = (0..3).map(|i| f64::from(weights[i]) * triangle[i].y).sum();
                largest = largest.max((sum / f64::from(area) - truth(at)).abs());
            }
        }
    }
    assert_eq!(covered, 2 * i64::from((size[0] - 1) * (size[1] - 1)) * i64::from(density).pow(2));
    largest
}

#[test]
fn the_corpus_takes_no_more_triangles_than_delatin_within_a_strict_bound() {
    let Some(folder) = corpus::path("terrain") else { return };
    let table = std::fs::read_to_string(folder.join("triangle_counts.tsv")).unwrap();
    let rows = table.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let rows: Vec<_> = rows.filter(|row| row[1].starts_with("delatin")).collect();
    assert_eq!(rows.len(), 13);
    let mut worst = 0.0f64;
    for row in rows {
        let (path, bound, peer) = (folder.join(row[0]), row[2].parse().unwrap(), row[4]);
        let read = sastrugi_import::import_heightmap(&path, &Default::default()).unwrap();
        let map = Map { size: read.size, values: read.values };
        let meshes = terrain_meshes(&Heightmap::load(&path).unwrap(), &options(bound, None));
        let triangles = corners(&meshes.unwrap().meshes);
        let error = largest_error(&triangles, map.size, 1, |at| map.at(at.x, at.y));
        let ratio = triangles.len() as f64 / peer.parse::<f64>().unwrap();
        println!("{} at {bound}: {} triangles, {ratio:.3} of {peer}", row[0], triangles.len());
        assert!(error <= bound + 1e-9, "{} is {error} off at {bound}", row[0]);
        worst = worst.max(ratio);
    }
    assert!(worst <= 1.05, "{worst}");
}

#[test]
fn tiles_keep_the_bound_and_meet_exactly() {
    for (size, height) in [([131, 98], hills as fn(f32, f32) -> f32), ([129, 97], islands)] {
        let map = Map::new(size, height);
        for (bound, tile) in [(0.0, 16), (0.05, 32), (0.7, 8), (3.0, 43), (100.0, 64)] {
            let triangles = triangles(&map, &options(bound, Some(tile)));
            assert_sealed(&triangles, size);
            let error = largest_error(&triangles, size, 1, |at| map.at(at.x, at.y));
            assert!(error <= bound + 1e-5, "{error} at {bound}");
        }
    }
}

#[test]
fn merging_leaves_the_surface_between_the_samples_too() {
    // Terraces of a few levels have planes of every outline, with holes and creases.
    let terraces = |seed: u64| {
        let mut random = fastrand::Rng::with_seed(seed);
        let (x_rate, z_rate, tilt) = (random.f32() * 0.5, random.f32() * 0.5, random.f32());
        let tilt = if seed.is_multiple_of(2) { tilt } else { 0.0 };
        Map::new([41, 37], move |x, z| {
            (1.6 * (x * x_rate + (z * 0.2).sin()).sin() * (z * z_rate).cos()).round() + tilt * x
        })
    };
    for map in (0..40).map(terraces).chain([Map::new([129, 97], islands)]) {
        let terrain = map.terrain(&options(1e3, None));
        let height = |at: IVec2| terrain.height(f64::from(at.x) / 4.0, f64::from(at.y) / 4.0);
        for tile in [None, Some(16)] {
            let triangles = triangles(&map, &options(0.0, tile));
            assert_sealed(&triangles, map.size);
            let error = largest_error(&triangles, map.size, 4, |at| height(at).unwrap());
            assert!(error < 2e-5, "{error}");
        }
    }
}

#[test]
fn planes_take_only_the_corners_of_their_outlines() {
    let count = |height: &dyn Fn(f32, f32) -> f32| {
        triangles(&Map::new([200, 150], height), &options(0.0, None)).len()
    };
    assert_eq!(count(&|_, _| 7.0), 2);
    assert_eq!(count(&|x, z| 0.1 * x - 0.37 * z + 12.3), 2, "rounding is no shape");
    assert_eq!(count(&|x, _| (x - 80.0).abs()), 4);
    // A square pit, and one that stands on a corner: each a hole in the plain, with a plain in it.
    let square =
        count(&|x, z| if (x - 90.0).abs().max((z - 70.0).abs()) < 40.0 { -3.0 } else { 0.0 });
    let diamond =
        count(&|x, z| if (x - 90.0).abs() + (z - 70.0).abs() < 40.0 { -3.0 } else { 0.0 });
    assert!(square <= 40 && diamond <= 60, "{square} and {diamond}");

    // Each step of this bowl is as small as rounding, but their sum is not.
    let bowl = Map::new([400, 400], |x, z| 1e-6 * (x * x + z * z));
    let triangles = triangles(&bowl, &options(0.0, Some(256)));
    assert_sealed(&triangles, bowl.size);
    assert!(largest_error(&triangles, bowl.size, 1, |at| bowl.at(at.x, at.y)) < 1e-5);
}

#[test]
fn a_tile_map_that_is_mostly_flat_loses_most_of_its_triangles() {
    let mut order: Vec<usize> = (0..1024).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut order);
    let is_rough =
        |x: f32, z: f32| order[(z as usize / 32).min(31) * 32 + (x as usize / 32).min(31)] < 308;
    let map = Map::new([1025; 2], |x, z| if is_rough(x, z) { 9.0 + hills(x, z) } else { 0.0 });
    let meshes = terrain_meshes(&map.heightmap(), &options(0.0, None)).unwrap().meshes;
    let left = meshes.iter().map(|mesh| mesh.triangles.len()).sum::<usize>() as f64;
    println!("{left} triangles are left");
    assert!(left <= 0.35 * 2.0 * 1024.0 * 1024.0);

    // A plain is shaded as one, right up to the hills.
    for mesh in &meshes {
        for triangle in &mesh.triangles {
            let [a, b, c] = triangle.map(|corner| mesh.positions[corner as usize]);
            if (b - a).cross(c - a).y > 40.0 && [a.y, b.y, c.y] == [0.0; 3] {
                assert_eq!(triangle.map(|corner| mesh.normals[corner as usize]), [Vec3::Y; 3]);
            }
        }
    }
}

#[test]
fn cooked_tiles_meet_at_any_two_levels() {
    let map = Map::new([193, 129], |x, z| if x < 50.0 { 0.0 } else { hills(x, z) });
    for bound in [0.0, 0.2] {
        let model = map.terrain(&options(bound, Some(64))).model();
        let tiles = &model.cooked().meshes;
        let mut counts = Vec::new();
        for errors in [[0.0; 3], [0.0, 0.3, 1e9], [1e9, 0.0, 0.1], [1e9; 3]] {
            let cut = |index: usize| tiles[index].cut_at_error(errors[(index + index / 3) % 3]);
            let cuts: Vec<_> = (0..tiles.len()).map(|index| cut(index).unwrap()).collect();
            let triangles = corners(&cuts);
            assert_sealed(&triangles, map.size);
            counts.push(triangles.len());
            if errors == [0.0; 3] {
                let error = largest_error(&triangles, map.size, 1, |at| map.at(at.x, at.y));
                assert!(error <= bound + tiles[0].grid_step, "{error}");
            }
        }
        assert!(4 * counts[3] < counts[0], "{counts:?}");
    }
}

#[test]
fn the_bound_holds_after_heights_are_rounded_to_the_cooked_grid() {
    // One spike makes the grid as coarse as a map of 30,000 samples would.
    let map = Map::new([97, 65], |x, z| if x + z == 0.0 { 3e4 } else { 0.2 * hills(x, z) });
    let model = map.terrain(&options(0.05, Some(32))).model();
    let tiles = &model.cooked().meshes;
    assert_eq!(tiles[0].grid_step, 1.0 / 32.0);
    let cuts: Vec<_> = tiles.iter().map(|tile| tile.cut_at_error(0.0).unwrap()).collect();
    let triangles = corners(&cuts);
    assert_sealed(&triangles, map.size);
    let error = largest_error(&triangles, map.size, 1, |at| map.at(at.x, at.y));
    assert!(error <= 0.05, "{error}");
}
