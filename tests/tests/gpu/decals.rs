//! Decals. Truth is which of the ray caster's hits lie in a box.

use glam::{DVec3, Quat, Vec3, Vec4, dvec3, vec3};
use sastrugi::{
    ColorSpace, DebugView, Decal, Filter, FrameOptions, GpuTuning, Material, MaterialId,
    ShaderPack, Texture, Transform,
};
use sastrugi_tests::{Camera, Hit, meshes};

use crate::rig::{Rig, at, scaled};

const GREY: Vec3 = Vec3::splat(0.6);

fn paint(rig: &mut Rig, color: Vec4) -> MaterialId {
    let mut material = Material::new("paint");
    material.base_color = color;
    rig.material(material)
}

fn texture(size: [u32; 2], texels: &[[u8; 4]]) -> Option<sastrugi::MaterialTexture> {
    let (size, bytes) = ([size[0], size[1], 1], texels.as_flattened().into());
    let texture = Texture::from_rgba8("decal", size, bytes, ColorSpace::Linear).unwrap();
    Some(texture.with_filter(Filter::Nearest).into())
}

fn wall(mut rig: Rig) -> Rig {
    let sheet = rig.model(meshes::sheet(1));
    rig.add(sheet, at([0.0; 3]));
    rig.size = [65, 41];
    rig
}

#[test]
fn a_turned_box_paints_its_texture_upright_on_what_it_holds_far_from_the_origin() {
    let (mut rig, far) = (Rig::exact(), dvec3(3e8, 0.0, -1e9));
    let sheet = rig.model(meshes::sheet(1));
    rig.add(sheet, scaled(far.into(), 30.0));
    let masked = rig.add(sheet, scaled((far + dvec3(0.0, -0.9, 0.2)).into(), 0.3));
    rig.scene.edit_instance(masked, |instance| instance.mask = 0b110).unwrap();
    let mut material = Material::new("quarters");
    material.base_color = Vec4::ONE;
    let quarters = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255, 255, 255, 0]];
    material.base_color_texture = texture([2, 2], &quarters);
    // The box reaches behind the eye.
    let mut decal = Decal::new(rig.material(material), far, vec3(2.0, 3.0, 20.0));
    (decal.rotation, decal.mask) = (Quat::from_scaled_axis(vec3(0.1, 0.2, 0.6)), 0b1001);
    rig.scene.add_decal(decal).unwrap();
    rig.camera = Camera::looking([1.0, 0.5, 4.0], [0.0; 3]).shifted(far);
    let expected = |hit: &Hit| {
        let at = (hit.position - far).as_vec3();
        let local = decal.rotation.inverse() * at / decal.size;
        match (local.abs().max_element() < 0.5 && at.z < 0.1, local.x < 0.0, local.y > 0.0) {
            (true, true, true) => Vec3::X,
            (true, false, true) => Vec3::Y,
            (true, true, false) => Vec3::Z,
            _ => GREY,
        }
    };
    for tuning in [GpuTuning::Software, GpuTuning::Desktop] {
        rig.settings.gpu.tuning = tuning;
        rig.assert_view(DebugView::Albedo, &rig.world(), expected);
    }
}

#[test]
fn a_decal_is_lit_like_a_surface_of_its_material_and_each_weight_takes_one_part_out() {
    let mut material = Material::new("wet");
    (material.base_color, material.emissive) = (Vec4::new(0.1, 0.5, 0.9, 1.0), vec3(0.2, 0.1, 0.0));
    (material.roughness, material.metallic) = (0.3, 0.5);
    material.normal_texture = texture([1, 1], &[[100, 170, 240, 255]]);
    let (mut rig, plain) = (wall(Rig::exact()), Material::default());
    let (wall, _) = rig.scene.instances().next().unwrap();
    let [projected, own] = [(); 2].map(|()| rig.material(material.clone()));
    for left_out in 0..5 {
        let (mut decal, mut wanted) =
            (Decal::new(projected, DVec3::ZERO, Vec3::ONE), material.clone());
        match left_out {
            0 => {
                (decal.color_weight, wanted.base_color, wanted.metallic) =
                    (0.0, plain.base_color, 0.0)
            }
            1 => (decal.normal_weight, wanted.normal_texture) = (0.0, None),
            2 => (decal.roughness_weight, wanted.roughness) = (0.0, plain.roughness),
            3 => (decal.emissive_weight, wanted.emissive) = (0.0, Vec3::ZERO),
            _ => {}
        }
        rig.scene.edit_material(own, |own| *own = wanted).unwrap();
        rig.scene.edit_instance(wall, |wall| wall.material = Some(own)).unwrap();
        let expected = rig.shoot(DebugView::Lit).center();
        rig.scene.edit_instance(wall, |wall| wall.material = None).unwrap();
        let id = rig.scene.add_decal(decal).unwrap();
        let actual = rig.shoot(DebugView::Lit).center();
        assert!(
            (actual / expected).abs_diff_eq(Vec3::ONE, 0.02),
            "{left_out}: {actual} {expected}"
        );
        rig.scene.remove_decal(id).unwrap();
    }
}

#[test]
fn thousands_stack_in_order_and_the_first_compiles_nothing() {
    let pack = ShaderPack::new();
    let mut rig = wall(Rig::with_options(|options| options.shader_pack = Some(pack.clone())));
    let [red, blue] = [Vec4::X, Vec4::Z].map(|color| paint(&mut rig, color.with_w(1.0)));
    let options = FrameOptions::new(rig.size);
    rig.engine.compile_materials(&mut rig.scene, &options).unwrap();
    let compiled = pack.misses();
    let mut top = Decal::new(blue, DVec3::ZERO, Vec3::ONE);
    (top.opacity, top.order) = (0.25, 1);
    let top = rig.scene.add_decal(top).unwrap();
    rig.engine.render(&mut rig.scene, &options).unwrap();
    assert_eq!(pack.misses(), compiled);

    // More than a view draws. The first and the last that it does lie under the centre.
    let bottom = rig.scene.add_decal(Decal::new(blue, DVec3::ZERO, Vec3::ONE)).unwrap();
    for _ in 0..5000 {
        rig.scene.add_decal(Decal::new(red, dvec3(0.8, 0.8, 0.0), Vec3::splat(0.01))).unwrap();
    }
    rig.scene.add_decal(Decal::new(red, DVec3::ZERO, Vec3::ONE)).unwrap();
    let shown = rig.shoot(DebugView::Albedo).center();
    assert!(shown.abs_diff_eq(vec3(0.75, 0.0, 0.25), 0.01), "{shown}");
    rig.scene.edit_decal(bottom, |decal| decal.order = 2).unwrap();
    assert!(rig.shoot(DebugView::Albedo).center().abs_diff_eq(Vec3::Z, 0.01));
    assert_eq!(rig.scene.decals().nth(5001).unwrap().0, top);
}

#[test]
fn a_thin_decal_holds_a_coarse_surface_and_follows_its_parent() {
    let mut rig = Rig::new();
    let (ball, red) =
        (rig.model(meshes::sphere(24)), paint(&mut rig, Vec4::new(1.0, 0.0, 0.0, 1.0)));
    let ball = rig.add(ball, at([0.0; 3]));
    // It holds the source's cap, which is 2 cm high.
    let decal = Decal::new(red, dvec3(0.99, 0.0, 0.0), vec3(0.4, 0.4, 0.03)).facing(Vec3::X);
    let decal = rig.scene.add_decal(decal).unwrap();
    rig.scene.set_decal_parent(decal, Some(ball)).unwrap();
    let rotation = Quat::from_rotation_y(-std::f32::consts::FRAC_PI_2);
    rig.scene.set_transforms(&[(ball, Transform { rotation, ..at([0.0, 0.0, -1.0]) })]).unwrap();
    (rig.size, rig.settings.lod.pixel_error) = ([65, 65], 8.0);
    rig.face_the_sheet();
    let shot = rig.shoot(DebugView::Albedo);
    let depth = shot.center_depth();
    assert!(!(4.99..5.03).contains(&depth), "at {depth} the coarse surface is still in the box");
    assert!(shot.center().abs_diff_eq(Vec3::X, 0.01), "{}", shot.center());
}
