//! Textures, hooks and decals on surfaces with lobes, and unlit ones.

use glam::{DVec3, Vec3, Vec4, vec3};
use sastrugi::{DebugView, Decal, FrameOptions, MaterialTexture, ShaderPack, Texture};
use sastrugi_tests::meshes;

use super::{center_with, lobed, look_from, sheet_rig, with};
use crate::rig::{Rig, at, hooks};
use crate::studio::{assert_within, grey, panorama, set_sky, set_sun};

fn texel(value: [f32; 4]) -> Option<MaterialTexture> {
    Some(Texture::from_rgba32f("texel", [1; 3], &value).unwrap().into())
}

#[test]
fn factors_textures_and_a_hook_give_the_same_surface() {
    let (mut rig, id) = sheet_rig();
    let by_factors = with(lobed(0.1, 0.0, 0.4), |m| {
        (m.specular, m.specular_color) = (0.6, vec3(1.0, 0.5, 0.25));
        (m.clearcoat, m.clearcoat_roughness) = (0.8, 0.4);
        (m.sheen_color, m.sheen_roughness) = (vec3(0.2, 0.1, 0.4), 0.6);
        (m.anisotropy, m.anisotropy_rotation) = (0.8, 53.13);
        (m.iridescence, m.iridescence_thickness_max) = (0.4, 250.0);
        (m.translucency, m.translucency_color) = (0.2, vec3(0.1, 0.9, 0.3));
    });
    let by_textures = with(lobed(0.1, 0.0, 0.4), |m| {
        (m.clearcoat, m.clearcoat_roughness, m.anisotropy, m.iridescence) = (1.0, 1.0, 1.0, 1.0);
        (m.sheen_color, m.sheen_roughness, m.translucency) = (Vec3::ONE, 1.0, 1.0);
        m.specular_texture = texel([0.0, 0.0, 0.0, 0.6]);
        m.specular_color_texture = texel([1.0, 0.5, 0.25, 0.0]);
        m.clearcoat_texture = texel([0.8, 0.0, 0.0, 0.0]);
        m.clearcoat_roughness_texture = texel([0.0, 0.4, 0.0, 0.0]);
        m.clearcoat_normal_texture = texel([0.5, 0.5, 1.0, 0.0]);
        m.sheen_color_texture = texel([0.2, 0.1, 0.4, 0.0]);
        m.sheen_roughness_texture = texel([0.0, 0.0, 0.0, 0.6]);
        m.anisotropy_texture = texel([0.8, 0.9, 0.8, 0.0]);
        m.iridescence_texture = texel([0.4, 0.0, 0.0, 0.0]);
        m.iridescence_thickness_texture = texel([0.0, 0.5, 0.0, 0.0]);
        m.translucency_texture = texel([0.0, 0.0, 0.0, 0.2]);
        m.translucency_color_texture = texel([0.1, 0.9, 0.3, 0.0]);
    });
    let by_hook = hooks(
        "void surface(Fragment f, inout Surface s) {
            s.base_color = vec3(0.1); s.roughness = 0.4;
            s.specular = 0.6; s.specular_color = vec3(1, 0.5, 0.25);
            s.clearcoat = 0.8; s.clearcoat_roughness = 0.4;
            s.sheen_color = vec3(0.2, 0.1, 0.4); s.sheen_roughness = 0.6;
            s.anisotropy = 0.8; s.anisotropy_direction = vec3(0, 2, 0); s.anisotropy_rotation = -36.87;
            s.iridescence = 0.4; s.iridescence_ior = 1.31; s.iridescence_thickness = 250.0;
            s.translucency = 0.2; s.translucency_color = vec3(0.1, 0.9, 0.3);
        }",
    );
    look_from(&mut rig, vec3(0.3, 0.2, 1.0));
    let suns = [vec3(-0.3, -0.2, 1.0), vec3(0.2, 0.5, 1.0), vec3(1.0, 0.2, 0.4), Vec3::NEG_Z];
    let under_suns = |rig: &mut Rig, material: &sastrugi::Material| {
        suns.map(|sun| {
            set_sun(rig, sun, 1.0);
            center_with(rig, id, material.clone())
        })
    };
    let expected = under_suns(&mut rig, &by_factors);
    for material in [&by_hook, &by_textures] {
        let actual = under_suns(&mut rig, material);
        actual.into_iter().zip(expected).for_each(|(a, b)| assert_within(a, b, 0.01));
    }

    // The coat's normal leans toward the image's top, and its highlight goes with it.
    let bumped = with(by_textures, |m| {
        m.clearcoat_normal_texture = texel([0.5, 0.8, 0.9, 0.0]);
        m.clearcoat_roughness = 0.5;
    });
    let leaning = vec3(0.0, 0.6, 0.8);
    look_from(&mut rig, leaning);
    set_sun(&mut rig, leaning, 1.0);
    let peak = 0.8 * 0.01 / std::f32::consts::PI / 0.0016;
    assert_within(center_with(&mut rig, id, bumped), Vec3::splat(peak), 0.05);
}

#[test]
fn an_unlit_surface_shows_its_colour_in_any_light_and_the_first_compiles_nothing() {
    let pack = ShaderPack::new();
    let mut rig = Rig::with_options(|options| options.shader_pack = Some(pack.clone()));
    rig.size = [17, 17];
    rig.face_the_sheet();
    let color = vec3(0.5, 0.25, 0.1);
    let unlit = rig.material(with(grey(0.0, 1.0, 0.3), |m| {
        (m.unlit, m.base_color, m.emissive) = (true, color.extend(1.0), Vec3::ONE);
    }));
    let sheet = rig.model(meshes::sheet(1));
    let instance = rig.add(sheet, at([0.0; 3]));
    set_sky(&mut rig, panorama(16, |_| Vec3::ONE), 1.0);
    let options = FrameOptions::new(rig.size);
    rig.engine.compile_materials(&mut rig.scene, &options).unwrap();
    let compiled = pack.misses();
    rig.scene.edit_instance(instance, |it| it.material = Some(unlit)).unwrap();
    rig.engine.render(&mut rig.scene, &options).unwrap();
    assert_eq!(pack.misses(), compiled);

    for lux in [1.0, 1e5] {
        set_sun(&mut rig, Vec3::Z, lux);
        rig.settings.exposure = 1.0 / lux;
        assert_within(rig.shoot(DebugView::Lit).center() / lux, color, 0.002);
    }
    rig.settings.exposure = 1.0;
    let blue = rig.material(with(grey(0.0, 0.0, 1.0), |m| m.base_color = Vec4::Z.with_w(0.5)));
    rig.scene.add_decal(Decal::new(blue, DVec3::ZERO, Vec3::ONE)).unwrap();
    assert_within(rig.shoot(DebugView::Lit).center(), color.midpoint(Vec3::Z), 0.01);
}
