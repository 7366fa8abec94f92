//! Grass stands on the ground.

use glam::{DVec2, DVec3, Vec2, dvec2};
use sastrugi::{DebugView, Grass, Heightmap, Terrain, TerrainOptions};
use sastrugi_tests::Camera;

use crate::rig::Rig;

#[test]
fn blades_follow_banks_and_cliffs_and_end_with_the_terrain() {
    const PROFILE: [f32; 9] = [1.0, 1.0, 0.0, 0.0, 0.0, 6.0, 6.0, 5.5, 6.0];
    let mut rig = Rig::exact();
    let heights = Heightmap::new([9, 9], PROFILE.repeat(9)).unwrap();
    let terrain = Terrain::new(&heights, &TerrainOptions::default()).unwrap();
    rig.scene.set_terrain(Some(terrain)).unwrap();
    let mut grass = Grass::default();
    (grass.blade_height, grass.sway) = (0.08, Vec2::ZERO);
    let scatter = grass.scatter(&mut rig.scene).unwrap();
    rig.scene.add_scatter(scatter).unwrap();
    rig.camera = Camera::looking([4.0, 12.0, 4.0], [4.0, 0.0, 4.0]).orthographic(10.0);
    (rig.camera.up, rig.size) = (DVec3::NEG_Z, [301, 301]);

    let from_profile = |at: DVec2| {
        let corner = |x: usize| dvec2(x as f64, PROFILE[x].into());
        let from_side = |x: usize| {
            let (start, side) = (corner(x), corner(x + 1) - corner(x));
            at.distance(start + side * ((at - start).dot(side) / side.dot(side)).clamp(0.0, 1.0))
        };
        (0..8).map(from_side).fold(f64::MAX, f64::min)
    };
    // At the second error, one triangle stands for several blades.
    for pixel_error in [0.0, 1.0] {
        rig.settings.lod.pixel_error = pixel_error;
        let depth = rig.shoot(DebugView::Albedo).depth;
        let distances = depth.places().filter_map(|(x, y)| {
            let below = f64::from(*depth.get(x, y)?);
            let at = dvec2((f64::from(x) + 0.5) / 30.1 - 1.0, 12.0 - below);
            below.is_finite().then(|| from_profile(at))
        });
        let blades = Vec::from_iter(distances.filter(|&metres| metres > 0.01));
        let farthest = blades.iter().copied().fold(0.0, f64::max);
        // The longest blade is 1.3 times the typical one, scaled by 1.15, and leans.
        assert!(
            blades.len() > 500 && farthest < 0.14,
            "{} pixels, up to {farthest} m",
            blades.len()
        );
    }
}
