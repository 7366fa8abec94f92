//! The terrain's virtual texture, against its material run for each pixel.

use glam::{DVec3, Vec3, Vec4};
use sastrugi::{DebugView, Frame, Heightmap, LayerMap, MaterialId, Terrain, TerrainOptions};
use sastrugi_tests::meshes;

use super::{draw, look, mean_error, options, settle};
use crate::rig::{Rig, hooks, scaled};

/// Smooth, so that a seam or a shift would show. It reads each kind of place.
const GROUND: &str = "void surface(Fragment f, inout Surface s) {
    float wave = 0.5 + 0.2 * sin(0.5 * f.position.x) * cos(0.4 * f.local_position.z) + 0.02 * f.local_position.y;
    s.base_color = vec3(wave, 0.2 + 0.6 * terrain_weight(f.position.xz, 0), params.blue * (0.5 + 0.5 * f.uv[0].y));
    s.normal = normalize(f.normal + vec3(0.3 * sin(0.3 * f.position.z), 0, 0));
}";

fn hills(glsl: &str) -> (Rig, MaterialId) {
    let mut rig = Rig::new();
    rig.settings.lod.pixel_error = 0.0;
    let height =
        |index: u32| 1.5 * ((index % 65) as f32 * 0.2).sin() * ((index / 65) as f32 * 0.15).cos();
    let map = Heightmap::new([65, 49], (0..65 * 49).map(height).collect()).unwrap();
    let mut terrain = Terrain::new(&map, &TerrainOptions::default()).unwrap();
    let material = rig.material(hooks(glsl).with_param("blue", 0.3));
    (terrain.position, terrain.material) = (DVec3::new(-32.0, 1.0, -24.0), Some(material));
    terrain.set_layers(Some(weights(0)));
    rig.scene.set_terrain(Some(terrain)).unwrap();
    look(&mut rig, [3.0, 5.0, 12.0], [0.0, 0.0, 0.0]);
    (rig, material)
}

fn weights(first: u8) -> LayerMap {
    LayerMap::from_weights([2, 2], 1, vec![first, 255, 90, 30]).unwrap()
}

fn set_paged(rig: &mut Rig, is_on: bool) {
    let switch = |terrain: &mut Terrain| {
        terrain.virtual_texture = is_on;
        Ok(())
    };
    rig.scene.edit_terrain(switch).unwrap();
}

fn worst_error(a: &Frame, b: &Frame) -> f32 {
    let pairs = a.linear().unwrap().iter().zip(b.linear().unwrap());
    pairs.map(|(&a, &b)| (Vec4::from(a) - Vec4::from(b)).abs().max_element()).fold(0.0, f32::max)
}

#[test]
fn pages_show_the_material_without_seams_and_are_never_stale() {
    let ((mut rig, material), mut options) = (hills(GROUND), options());
    let mut compare = |rig: &mut Rig, view, limit| {
        options.view = view;
        let (at_once, paged) = (draw(rig, &options), settle(rig, &options));
        assert_eq!(draw(rig, &options).report().counters.terrain_pages_drawn, 0);
        set_paged(rig, false);
        let direct = draw(rig, &options);
        set_paged(rig, true);
        settle(rig, &options);
        let errors = [&at_once, &paged].map(|it| worst_error(it, &direct));
        assert!(errors[0] < limit && errors[1] < limit, "{errors:?} in {view}");
        // Pages have 8 bits, so they are in use.
        assert!(mean_error(&paged, &direct) > 1e-4);
    };
    set_paged(&mut rig, true);
    compare(&mut rig, DebugView::Albedo, 0.03);
    compare(&mut rig, DebugView::Normals, 0.06);
    rig.set_param(material, "blue", 0.9);
    compare(&mut rig, DebugView::Albedo, 0.03);
    rig.scene.edit_terrain(|it| it.replace_layers([0, 0], &weights(200))).unwrap();
    compare(&mut rig, DebugView::Albedo, 0.03);
    let mound = Heightmap::new([65, 49], vec![2.5; 65 * 49]).unwrap();
    rig.scene.edit_terrain(|it| it.replace_heights([0, 0], &mound)).unwrap();
    compare(&mut rig, DebugView::Albedo, 0.03);
    // Eight pages are far too few.
    rig.settings.streaming.terrain_budget_mb = 1;
    compare(&mut rig, DebugView::Albedo, 0.03);
}

#[test]
fn a_material_that_changes_with_time_is_not_frozen() {
    let (mut rig, _) =
        hills("void surface(Fragment f, inout Surface s) { s.base_color = vec3(f.time); }");
    let mut options = options();
    options.view = DebugView::Albedo;
    set_paged(&mut rig, true);
    settle(&mut rig, &options);
    options.time = 0.5;
    assert_eq!(draw(&mut rig, &options).linear().unwrap()[161 * 80][0], 0.5);
}

#[test]
fn a_rock_takes_the_colour_of_the_ground_under_it() {
    let ((mut rig, ground), mut options) = (hills(GROUND), options());
    options.view = DebugView::Albedo;
    let camera = sastrugi::Camera::look_at(DVec3::Y * 30.0, DVec3::ZERO, Vec3::Z);
    rig.scene
        .set_camera(camera.with_projection(sastrugi::Projection::Orthographic { height: 12.0 }))
        .unwrap();
    rig.set_param(ground, "blue", 0.9);
    let bare = draw(&mut rig, &options);
    let blended = "void surface(Fragment f, inout Surface s) { s.base_color = terrain_surface(f.position.xz).base_color; }";
    let (rock, blended) = (rig.model(meshes::rock(6, 1)), rig.material(hooks(blended)));
    rig.add_with(rock, blended, scaled([0.0, 3.0, 0.0], 4.0));
    assert!(worst_error(&draw(&mut rig, &options), &bare) > 0.3);
    set_paged(&mut rig, true);
    rig.set_param(ground, "blue", 0.1);
    settle(&mut rig, &options);
    rig.set_param(ground, "blue", 0.9);
    let error = worst_error(&settle(&mut rig, &options), &bare);
    assert!(error < 0.01, "{error}");
}
