//! Tints, materials for single slots, and masks. Truth is a scene that is built another way.

use glam::{DVec3, Vec3, Vec4, vec3};
use sastrugi::{
    CookOptions, DebugView, FrameOptions, Instance, Light, Material, ModelId, ShaderPack,
};
use sastrugi_geometry::Mesh;
use sastrugi_tests::{Camera, meshes};

use crate::rig::{Rig, Shot, at, hooks};
use crate::shadows::{edit_sun, lying, shadowed_rig};

fn colored(color: Vec3) -> Material {
    let mut material = Material::new("colored");
    material.base_color = color.extend(1.0);
    material
}

/// Its left half is slot 0, and its right half slot 1.
fn halved(rig: &mut Rig, mut mesh: Mesh, own: [Material; 2]) -> ModelId {
    let x =
        |corners: &[u32; 3]| corners.iter().map(|&at| mesh.positions[at as usize].x).sum::<f32>();
    mesh.triangle_materials = mesh.triangles.iter().map(|it| (x(it) > 0.0).into()).collect();
    rig.model_with(mesh, &own, &CookOptions::default())
}

#[test]
fn slots_and_tints_hold_for_triangles_and_impostors_with_no_more_geometry() {
    let mut rig = Rig::new();
    let ball = halved(&mut rig, meshes::sphere(8), [Vec3::X, Vec3::Y].map(colored));
    let [blue, white] = [Vec3::Z, Vec3::ONE].map(|color| rig.material(colored(color)));
    let place = |index: u32| at([index % 32, index / 32, 0].map(|it| f64::from(it) * 3.0));
    let ids = Vec::from_iter((0..1024).map(|index| rig.add(ball, place(index))));
    rig.size = [257, 257];
    rig.camera = Camera::looking([46.5, 46.5, 50.0], [46.5, 46.5, 0.0]).orthographic(96.0);
    rig.settings.lod.pixel_error = 2.0;
    let plain = rig.shoot(DebugView::Albedo).counters();
    let kinds = [
        (Instance::new(ball), [Vec3::X, Vec3::Y]),
        (Instance::new(ball).with_tint(vec3(0.5, 0.25, 1.0)), [Vec3::X * 0.5, Vec3::Y * 0.25]),
        (Instance::new(ball).with_slot_material(1, blue), [Vec3::X, Vec3::Z]),
        (
            Instance::new(ball)
                .with_material(white)
                .with_slot_material(0, blue)
                .with_tint(Vec3::splat(0.1)),
            [Vec3::Z * 0.1, Vec3::splat(0.1)],
        ),
    ];
    // The second round frees palettes and makes others.
    for (shift, impostors) in [(0, true), (1, false)] {
        for (index, &id) in (0..).zip(&ids) {
            let kind = kinds[(index as usize + shift) % 4].0.clone();
            rig.scene.edit_instance(id, |it| *it = kind.with_transform(place(index))).unwrap();
        }
        rig.settings.lod.impostors = impostors;
        let shot = rig.shoot(DebugView::Albedo);
        assert_eq!(shot.counters().impostors, if impostors { 1024 } else { 0 });
        assert_eq!(shot.counters().geometry_bytes_resident, plain.geometry_bytes_resident);
        for (column, side) in (0..32).flat_map(|column| [(column, 0), (column, 1)]) {
            // A ball is 8 pixels from the next, and over 5 wide.
            let x = (257.0 / 96.0 * (3.0 * column as f32 + 1.0 + side as f32)) as usize;
            let (shown, wanted) =
                (shot.color.pixels[132 * 257 + x], kinds[(column + shift) % 4].1[side]);
            assert!(shown.abs_diff_eq(wanted, 0.005), "{column}, {side}: {shown}");
        }
    }
}

#[track_caller]
fn assert_same(a: &Shot, b: &Shot) {
    let pairs = a.color.pixels.iter().zip(&b.color.pixels);
    assert_eq!(pairs.filter(|(a, b)| !a.abs_diff_eq(**b, 0.01)).count(), 0);
}

fn yard() -> Rig {
    let mut rig = shadowed_rig([0.4, -1.0, 0.5]);
    (rig.size, rig.camera) = ([97, 65], Camera::looking([0.6, 3.7, 5.2], [0.0; 3]));
    let floor = rig.model(meshes::sheet(1));
    rig.add(floor, lying([0.0; 3], 30.0));
    rig
}

#[test]
fn a_slots_hook_carries_it_into_view_and_moves_its_shadow() {
    let mut mover = hooks("vec3 world_position_offset(Vertex v) { return vec3(-40, 0, 0); }");
    (mover.max_offset, mover.base_color) = (40.0, Vec4::X);
    let mut rig = yard();
    let [plain, built_in] = [Material::default(), mover.clone()]
        .map(|second| halved(&mut rig, meshes::sheet(2), [Material::default(), second]));
    let (mover, id) = (rig.material(mover), rig.add(plain, lying([40.0, 1.0, 0.0], 1.0)));
    let before = rig.shoot(DebugView::Lit);
    rig.scene.edit_instance(id, |it| it.slot_materials.set(1, Some(mover))).unwrap();
    let overridden = rig.shoot(DebugView::Lit);
    rig.scene.remove_instance(id).unwrap();
    rig.add(built_in, lying([40.0, 1.0, 0.0], 1.0));
    rig.settings.shadows.cache = false;
    assert_same(&overridden, &rig.shoot(DebugView::Lit));
    assert!(before.depth.pixels != overridden.depth.pixels);
}

#[test]
fn masks_take_an_instance_out_of_a_view_and_of_a_light_with_its_cached_shadow() {
    let mut rig = yard();
    let lamp = rig.scene.add_light(Light::point(DVec3::new(2.0, 4.0, -1.0), 30.0)).unwrap();
    let ball = rig.model(meshes::sphere(6));
    let empty = rig.shoot(DebugView::Lit);
    let ball = rig.add(ball, at([0.0, 1.2, 0.0]));
    let set_mask =
        |rig: &mut Rig, mask| rig.scene.edit_instance(ball, |it| it.mask = mask).unwrap();
    set_mask(&mut rig, 0b10);
    let whole = rig.shoot(DebugView::Lit);
    rig.settings.cull.mask = 0b01;
    let only_shadows = rig.shoot(DebugView::Lit);
    assert!(only_shadows.depth.pixels == empty.depth.pixels);
    assert!(only_shadows.color.pixels != empty.color.pixels);

    edit_sun(&mut rig, |sun| sun.mask = 0b101);
    rig.scene.edit_light(lamp, |lamp| lamp.mask = 0b101).unwrap();
    assert_same(&rig.shoot(DebugView::Lit), &empty);
    rig.settings.cull.mask = 255;
    let light_on_ball = |shot: &Shot| -> f32 {
        let is_ball = |&at: &usize| shot.depth.pixels[at] != empty.depth.pixels[at];
        (0..shot.color.pixels.len()).filter(is_ball).map(|at| shot.color.pixels[at].x).sum()
    };
    assert!(light_on_ball(&whole) > 10.0);
    assert_eq!(light_on_ball(&rig.shoot(DebugView::Lit)), 0.0);
    set_mask(&mut rig, 0b100);
    assert_same(&rig.shoot(DebugView::Lit), &whole);
}

#[test]
fn the_first_tint_slot_and_mask_compile_nothing() {
    let pack = ShaderPack::new();
    let mut rig = Rig::with_options(|options| options.shader_pack = Some(pack.clone()));
    let own = [Vec3::X, Vec3::Y].map(colored);
    let (sheet, blue) = (halved(&mut rig, meshes::sheet(2), own), rig.material(colored(Vec3::Z)));
    let (id, options) = (rig.add(sheet, at([0.0; 3])), FrameOptions::new([33, 21]));
    rig.engine.compile_materials(&mut rig.scene, &options).unwrap();
    let compiled = pack.misses();
    let varied = Instance::new(sheet).with_slot_material(0, blue).with_tint(Vec3::Z);
    rig.scene.edit_instance(id, |it| *it = varied).unwrap();
    edit_sun(&mut rig, |sun| sun.mask = 2);
    rig.engine.render(&mut rig.scene, &options).unwrap();
    assert_eq!(pack.misses(), compiled);
}
