//! One engine with several scenes: what they share, what stays, and making the next one ready.

use glam::{Vec3, Vec4};
use sastrugi::{
    ColorSpace, CookOptions, DebugView, FrameOptions, Instance, Loader, Material, Mesh, Scene,
    Shader, ShaderPack, Texture, Volume,
};
use sastrugi_tests::meshes;

use crate::rig::{Rig, Shot, at, hooks};

const LIFT: &str = "vec3 world_position_offset(Vertex v) { return vec3(0, 0, 0.25); }";

/// A sheet of several pages, whose left half has `color` and whose right half a grey texture. Each
/// call cooks its own copy. `skipped` materials come before the sheet's.
fn level(cells: u32, color: Vec3, grey: u8, skipped: usize) -> Scene {
    let source = meshes::sheet(cells);
    let mut mesh = Mesh::new(source.positions, source.triangles);
    let is_right = |it: &[u32; 3]| it.iter().any(|&at| mesh.positions[at as usize].x > 1e-3);
    mesh.triangle_materials = mesh.triangles.iter().map(|it| is_right(it).into()).collect();
    let (mut left, mut right) = (Material::new("left"), Material::new("right"));
    (left.base_color, right.base_color) = (color.extend(1.0), Vec4::ONE);
    let texels = vec![grey; 4 * 512 * 320];
    let texture = Texture::from_rgba8("grey", [512, 320, 1], texels, ColorSpace::Linear);
    right.base_color_texture = Some(texture.unwrap().into());
    let loader = Loader::new().with_cache_dir(None);
    let model = loader.mesh(mesh, &[left, right], &CookOptions::default()).unwrap();

    let mut scene = Scene::new();
    (0..skipped).for_each(|_| _ = scene.add_material(Material::default()).unwrap());
    let model = scene.add_model(&model).unwrap();
    scene.add_instance(Instance::new(model)).unwrap();
    scene
}

fn small_rig(pack: Option<ShaderPack>) -> Rig {
    let mut rig = Rig::with_options(|options| options.shader_pack = pack);
    rig.face_the_sheet();
    (rig.size, rig.settings.lod.pixel_error) = ([41, 41], 0.0);
    rig
}

/// Whether a frame uploaded geometry, and textures.
fn uploads(shot: &Shot) -> [bool; 2] {
    let has_texture = shot.report.passes.iter().any(|pass| pass.name.contains("upload-texture"));
    [shot.counters().geometry_bytes_loaded > 0, has_texture]
}

#[track_caller]
fn assert_halves(shot: &Shot, color: Vec3, grey: u8) {
    for (x, y) in shot.color.places().filter(|&(x, y)| (x - 20).abs().max((y - 20).abs()) < 15) {
        let wanted = if x < 20 { color } else { Vec3::splat(f32::from(grey) / 255.0) };
        let seen = shot.color.get(x, y).unwrap();
        assert!(x == 20 || seen.abs_diff_eq(wanted, 0.01), "{seen} at {x}, {y}");
    }
}

#[test]
fn scenes_share_what_is_on_the_device_and_keep_it_while_they_live_and_it_fits() {
    let mut rig = small_rig(None);
    rig.scene = level(48, Vec3::X, 51, 0);
    let first = rig.shoot(DebugView::Albedo);
    assert_eq!(uploads(&first), [true; 2]);

    rig.scene = level(48, Vec3::Y, 51, 3);
    let second = rig.shoot(DebugView::Albedo);
    assert_eq!(uploads(&second), [false; 2]);
    assert_halves(&second, Vec3::Y, 51);
    let resident = |shot: &Shot| shot.counters().geometry_bytes_resident;
    assert_eq!(resident(&second), resident(&first));

    let mut other = level(8, Vec3::Z, 204, 1);
    let mut switch = |rig: &mut Rig| {
        std::mem::swap(&mut rig.scene, &mut other);
        rig.shoot(DebugView::Albedo)
    };
    let third = switch(&mut rig);
    assert!(uploads(&third) == [true; 2] && resident(&third) < resident(&first) / 8);
    for (color, grey) in [(Vec3::Y, 51), (Vec3::Z, 204)] {
        let shot = switch(&mut rig);
        assert_eq!(uploads(&shot), [false; 2]);
        assert_halves(&shot, color, grey);
    }

    // Only one of the two textures fits.
    rig.settings.streaming.texture_budget_mb = 1;
    rig.shoot(DebugView::Albedo);
    let shot = switch(&mut rig);
    assert_eq!(uploads(&shot), [false, true]);
    assert_halves(&shot, Vec3::Y, 51);

    rig.settings.streaming.texture_budget_mb = 16;
    switch(&mut rig);
    drop(other);
    rig.shoot(DebugView::Albedo);
    rig.scene = level(48, Vec3::X, 51, 0);
    assert_eq!(uploads(&rig.shoot(DebugView::Albedo)), [true; 2], "a dropped scene kept them");
}

#[test]
fn a_scene_that_was_made_ready_uploads_and_compiles_nothing_in_its_first_frame() {
    let pack = ShaderPack::new();
    let mut rig = small_rig(Some(pack.clone()));
    let mut options = FrameOptions::new(rig.size);
    (options.view, options.read_linear) = (DebugView::Albedo, true);
    rig.engine.settings_mut().clone_from(&rig.settings);
    rig.scene = level(8, Vec3::X, 51, 0);
    while !rig.engine.prepare(&rig.scene, &options).unwrap() {
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    assert_eq!(uploads(&rig.shoot(DebugView::Albedo)), [false; 2]);

    // One that is given up half way leaves nothing behind that the next could trip over.
    assert!(!rig.engine.prepare(&level(20, Vec3::Z, 9, 0), &options).unwrap());
    let mut next = level(48, Vec3::Y, 204, 2);
    let model = next.models().next().unwrap();
    for id in next.model_materials(model).unwrap().to_vec() {
        next.edit_material(id, |it| it.shader = Some(Shader::new("lift.glsl", LIFT))).unwrap();
    }
    let mut snow = sastrugi::Snow::default();
    (snow.depth, snow.area) = (0.1, Some([[30.0; 2].into(), [31.0; 2].into()]));
    next.set_snow(Some(snow)).unwrap();
    next.set_camera(rig.scene.camera()).unwrap();
    next.build_ahead(&rig.settings, &options).unwrap();
    while !rig.engine.prepare(&next, &options).unwrap() {
        let shot = rig.shoot(DebugView::Albedo);
        assert_halves(&shot, Vec3::X, 51);
        assert_eq!(shot.counters().geometry_bytes_missing, 0);
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let compiled = pack.misses();
    (rig.scene, rig.wait_for_materials) = (next, false);
    let shot = rig.shoot(DebugView::Albedo);
    assert_eq!((uploads(&shot), pack.misses()), ([false; 2], compiled));
    assert!(shot.counters().instances > 1, "there is no snow");
    assert_halves(&shot, Vec3::Y, 204);
    assert!((shot.center_depth() - 4.75).abs() < 1e-3, "{}", shot.center_depth());
}

#[test]
fn a_material_with_a_typo_keeps_its_last_good_programs_while_another_scene_is_drawn() {
    let glow = "void medium(Froxel f, inout Medium m) { m.emissive = vec3(50, 0, 0); }";
    let mut rig = small_rig(None);
    rig.settings.fog.enabled = true;
    let mut sky = rig.scene.sky();
    sky.intensity = 0.0;
    rig.scene.set_sky(sky).unwrap();
    let (sheet, materials) =
        (rig.model(meshes::sheet(1)), [LIFT, glow].map(|it| rig.material(hooks(it))));
    rig.add_with(sheet, materials[0], at([0.0; 3]));
    let mut volume = Volume::new([0.0, 0.0, 2.0].into(), Vec3::splat(2.0));
    (volume.material, volume.self_shadow) = (Some(materials[1]), false);
    rig.scene.add_volume(volume).unwrap();
    rig.shoot(DebugView::Lit);
    for id in materials {
        let typo = Shader::new("typo.glsl", &format!("{LIFT}{glow}").replace("vec3(", "vce3("));
        rig.scene.edit_material(id, |it| it.shader = Some(typo)).unwrap();
    }
    rig.shoot_despite_errors(DebugView::Lit);
    let first = std::mem::take(&mut rig.scene);
    rig.shoot(DebugView::Lit);
    rig.scene = first;
    let shot = rig.shoot_despite_errors(DebugView::Lit);
    assert_eq!(shot.material_errors.len(), 2);
    assert!((shot.center_depth() - 4.75).abs() < 1e-3, "{}", shot.center_depth());
    assert!(shot.center().x > shot.center().y + 1.0, "{}", shot.center());
}
