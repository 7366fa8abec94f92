//! Displacement, against the surface that its rule describes.

use std::collections::{BTreeSet, HashMap};

use glam::{DAffine2, DVec2, DVec3, UVec2, Vec2, Vec3};
use sastrugi_cook::{CookOptions, HeightRule, displace};
use sastrugi_geometry::{Mesh, Wrap};
use sastrugi_tests::{Ray, meshes};

use crate::{cooked_with, world};

const SIDE: usize = 96;

/// Bricks of uneven height between sunken joints, or with `flat_left` on the right half only.
fn bricks(flat_left: bool) -> Vec<f32> {
    let height = |x: usize, y: usize| {
        let shifted = x + y / 12 % 2 * 12;
        let to_joint = (shifted % 24).min(23 - shifted % 24).min((y % 12).min(11 - y % 12));
        let face = 0.7 + 0.3 * ((shifted / 24 * 7 + y / 12 * 3) % 5) as f32 / 4.0;
        (to_joint as f32 / 3.0).min(1.0) * (face + 0.05 * (x as f32 * 0.7).sin())
    };
    let all = (0..SIDE * SIDE).map(|index| (index % SIDE, index / SIDE));
    all.map(|(x, y)| if flat_left && x < SIDE / 2 { 0.0 } else { height(x, y) }).collect()
}

fn rule(heights: &[f32]) -> HeightRule<'_> {
    HeightRule {
        size: UVec2::splat(heights.len().isqrt() as u32),
        heights,
        scale: 0.05,
        midlevel: 0.0,
        uv_set: 0,
        texture_from_uv: DAffine2::IDENTITY,
        wrap: Wrap::Repeat,
        pin_borders: false,
        blend: 0.1,
        keep_normals: false,
    }
}

/// A bilinear lookup that repeats, written apart from the product's.
fn look_up(heights: &[f32], uv: DVec2) -> f64 {
    let at = uv * SIDE as f64 - 0.5;
    let texel = |corner: DVec2| {
        let nearness = (1.0 - (at - corner).abs()).element_product();
        let corner = corner.rem_euclid(DVec2::splat(SIDE as f64));
        nearness * f64::from(heights[corner.y as usize * SIDE + corner.x as usize])
    };
    [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|step| texel(at.floor() + step)).iter().sum()
}

type Corner = [u32; 3];

fn corner(mesh: &Mesh, vertex: u32) -> Corner {
    let position = mesh.origin + mesh.positions[vertex as usize].as_dvec3();
    (position.as_vec3() + 0.0).to_array().map(f32::to_bits)
}

/// The edges, by position, that none runs against.
fn open_edges(mesh: &Mesh) -> BTreeSet<[Corner; 2]> {
    let mut balance = HashMap::<_, i32>::new();
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|vertex| corner(mesh, vertex));
        for [from, to] in [[a, b], [b, c], [c, a]] {
            *balance.entry([from, to]).or_default() += 1;
            *balance.entry([to, from]).or_default() -= 1;
        }
    }
    balance.into_iter().filter(|&(_, count)| count > 0).map(|(edge, _)| edge).collect()
}

/// Every triangle has vertices and a piece of the heightmap of its own.
fn with_scattered_uvs(source: &Mesh) -> Mesh {
    let mut mesh = Mesh { uv_sets: vec![Vec::new()], ..Mesh::default() };
    for (index, triangle) in (0..).zip(&source.triangles) {
        let start = Vec2::new(index as f32 * 0.377, index as f32 * -0.713);
        let turn = Vec2::from_angle(index as f32) * 0.4;
        mesh.uv_sets[0].extend([start, start + turn, start + turn.perp()]);
        mesh.positions.extend(triangle.map(|vertex| source.positions[vertex as usize]));
        mesh.normals.extend(triangle.iter().filter_map(|&v| source.normals.get(v as usize)));
        mesh.triangles.push([0, 1, 2].map(|corner| 3 * index + corner));
    }
    mesh
}

#[test]
fn the_error_is_bounded_at_every_texel_and_spent() {
    let heights = bricks(false);
    // Turned and repeated, so that no texel lines up with an edge.
    let turned = DAffine2::from_scale_angle_translation(DVec2::splat(1.3), 0.4, DVec2::splat(-0.3));
    for texture_from_uv in [DAffine2::IDENTITY, turned] {
        let mut counts = Vec::new();
        for max_error in [0.008, 0.002] {
            let rules = [Some(HeightRule { texture_from_uv, ..rule(&heights) })];
            let mesh = displace(&meshes::sheet(2), &rules, max_error).unwrap();
            let world = world(&mesh);
            let miss = |texel: DVec2| {
                let texture = (texel + 0.5) / SIDE as f64;
                let uv = texture_from_uv.inverse().transform_point2(texture);
                let origin = DVec3::new(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 1.0);
                let hit = world.cast(&Ray { origin, direction: DVec3::NEG_Z }, 0.0, &|_| true)?;
                assert!(hit.uv(0).as_dvec2().abs_diff_eq(uv, 1e-5));
                Some((hit.local_position().z - 0.05 * look_up(&heights, texture)).abs())
            };
            let worst = |shift: DVec2| {
                let texels = (0..250 * 250).map(|i| DVec2::new((i % 250) as f64, (i / 250) as f64));
                let misses: Vec<f64> = texels.filter_map(|at| miss(at - 90.0 + shift)).collect();
                assert!(misses.len() >= SIDE * SIDE);
                misses.into_iter().fold(0.0, f64::max) / max_error
            };
            let (at_centres, between) = (worst(DVec2::ZERO), worst(DVec2::new(0.37, 0.12)));
            println!("{} triangles: {at_centres} and {between}", mesh.triangles.len());
            assert!((0.8..1.0001).contains(&at_centres) && between < 1.5);
            counts.push(mesh.triangles.len());
        }
        assert!(counts[0] < counts[1] && counts[0] < SIDE * SIDE, "{counts:?}");
    }
}

#[test]
fn flat_parts_get_few_triangles() {
    let heights = bricks(true);
    let rules = [Some(HeightRule { wrap: Wrap::Clamp, ..rule(&heights) })];
    let mesh = displace(&meshes::sheet(1), &rules, 0.002).unwrap();
    let on_the_left = mesh.positions.iter().filter(|position| position.x < -0.1).count();
    assert!(mesh.positions.len() > 500 && on_the_left < 10, "{on_the_left}");
    let even = displace(&meshes::sheet(1), &[Some(rule(&[0.5]))], 0.0001).unwrap();
    assert_eq!(even.triangles.len(), 2);
    assert!(even.positions.iter().all(|position| (position.z - 0.025).abs() < 1e-6));
}

#[test]
fn uv_seams_hard_edges_and_changes_of_material_do_not_crack() {
    let heights = bricks(false);
    let sunken = HeightRule { scale: 0.09, midlevel: 1.0, wrap: Wrap::Mirror, ..rule(&heights) };
    let rules = [Some(rule(&heights)), Some(sunken), None];
    for closed in [meshes::cube(2), meshes::sphere(2)] {
        let mut coarse = with_scattered_uvs(&closed);
        coarse.triangle_materials = (0..48).map(|index| [0, 0, 1, 0, 1, 1, 2][index % 7]).collect();
        // One face has the same UV all over, and one a line of them.
        coarse.uv_sets[0][..5].fill(Vec2::splat(0.3));
        let mesh = displace(&coarse, &rules, 0.004).unwrap();
        assert!(mesh.triangles.len() > 10_000 && open_edges(&mesh).is_empty());
        assert!(mesh.normals.iter().all(|normal| normal.is_normalized()));
        assert_eq!(mesh.triangle_materials.iter().filter(|&&material| material == 2).count(), 6);
        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        assert!(mesh == one_thread.install(|| displace(&coarse, &rules, 0.004).unwrap()));
    }
}

#[test]
fn hard_edges_are_mitred_and_smooth_ones_rounded() {
    for (value, half) in [(2.0, 1.1), (-1.0, 0.95)] {
        let heights = [value];
        let cube = with_scattered_uvs(&meshes::cube(1));
        let mesh = displace(&cube, &[Some(rule(&heights))], 0.001).unwrap();
        assert!(mesh.positions.iter().all(|p| (p.abs().max_element() - half).abs() < 1e-4));
        assert!(mesh.positions.iter().any(|p| p.abs_diff_eq(Vec3::splat(half), 1e-4)));
        assert!(mesh.normals.iter().all(|normal| normal.abs().max_element() > 0.999));
    }
    // Each place moves along the blend of its corners' normals.
    let mut bent = meshes::sheet(1);
    bent.normals = bent.positions.iter().map(|p| Vec3::new(p.x, 0.0, 1.0).normalize()).collect();
    let mesh = displace(&bent, &[Some(rule(&[10.0]))], 0.001).unwrap();
    let highest = mesh.positions.iter().map(|position| position.z).fold(0.0, f32::max);
    assert!((highest - 0.5).abs() <= 0.001, "{highest}");
}

#[test]
fn pinned_borders_stay_as_they_are_at_every_level() {
    let (heights, coarse) = (bricks(false), meshes::sheet(4));
    let pinned = [Some(HeightRule { pin_borders: true, ..rule(&heights) })];
    let mesh = displace(&coarse, &pinned, 0.002).unwrap();
    let outline = open_edges(&coarse);
    assert!(mesh.triangles.len() > 3000 && open_edges(&mesh) == outline);
    assert_ne!(open_edges(&displace(&coarse, &[Some(rule(&heights))], 0.002).unwrap()), outline);

    let locked = cooked_with(&mesh, &CookOptions { lock_borders: true, ..CookOptions::default() });
    for error in [0.0, 0.003, 0.01, 0.03, 0.1, 100.0] {
        assert_eq!(open_edges(&locked.cut_at_error(error).unwrap()), outline, "at {error}");
    }
    assert!(locked.root_triangles <= 20, "{}", locked.root_triangles);
    let free = cooked_with(&mesh, &CookOptions::default());
    assert_ne!(open_edges(&free.cut_at_error(100.0).unwrap()), outline);
}

#[test]
fn normals_follow_the_relief_unless_they_are_kept() {
    let slope: Vec<f32> = (0..SIDE * SIDE).map(|i| (i % SIDE) as f32 / SIDE as f32).collect();
    let mut coarse = meshes::sheet(1);
    coarse.uv_sets[0].iter_mut().for_each(|uv| *uv = *uv * 0.5 + 0.25);
    coarse.uv_sets.push(vec![Vec2::new(16_000_001.0, 0.1); 4]);
    coarse.tangents = vec![glam::Vec4::new(1.0, 0.0, 0.0, -1.0); 4];
    let steep = HeightRule { scale: 4.0, ..rule(&slope) };
    for (keep_normals, normal) in [(false, Vec3::new(-1.0, 0.0, 1.0).normalize()), (true, Vec3::Z)]
    {
        let mesh = displace(&coarse, &[Some(HeightRule { keep_normals, ..steep })], 0.001).unwrap();
        let tangent = Vec3::Y.cross(normal).extend(-1.0);
        assert!(mesh.normals.iter().all(|own| own.abs_diff_eq(normal, 1e-4)));
        assert!(mesh.tangents.iter().all(|own| own.abs_diff_eq(tangent, 1e-4)));
    }
    let mesh = displace(&coarse, &[Some(rule(&bricks(false)))], 0.002).unwrap();
    assert!(
        mesh.uv_sets[1].len() > 100 && mesh.uv_sets[1].iter().all(|&uv| uv == coarse.uv_sets[1][0])
    );
}

#[test]
fn what_cannot_be_displaced_is_refused() {
    let heights = bricks(false);
    let refusal =
        |mesh: &Mesh| displace(mesh, &[Some(rule(&heights))], 0.01).unwrap_err().to_string();
    assert!(refusal(&meshes::cube(1)).contains("no UV set 0"));
    let mut tiled = meshes::sheet(1);
    tiled.uv_sets[0].iter_mut().for_each(|uv| *uv *= 1e6);
    assert!(refusal(&tiled).contains("the limit is 4e9"));
    tiled.triangles[0][0] = 9;
    assert!(refusal(&tiled).contains("uses vertex 9"));
}
