//! Light, textures and vertex attributes, against closed forms.

use std::f32::consts::PI;

use glam::{Affine2, Quat, Vec2, Vec3, Vec4};
use sastrugi::{
    ColorSpace, CookOptions, DebugView, Filter, Material, MaterialId, MaterialTexture, Texture,
    Transform, Wrap,
};
use sastrugi_geometry::Mesh;
use sastrugi_tests::{Camera, meshes};

use crate::rig::{Rig, at, hooks, scaled};

fn white() -> Material {
    let mut material = Material::default();
    (material.base_color, material.roughness) = (Vec4::ONE, 1.0);
    material
}

/// A sheet of `material` that the camera faces.
fn show(rig: &mut Rig, mesh: Mesh, material: Material) -> MaterialId {
    let (sheet, material) = (rig.model(mesh), rig.material(material));
    rig.add_with(sheet, material, at([0.0; 3]));
    rig.face_the_sheet();
    material
}

fn light(rig: &mut Rig, toward_sun: Vec3, sun_lux: f32, sky_intensity: f32) {
    let (mut sun, mut sky) = (rig.scene.sun(), rig.scene.sky());
    (sun.direction, sun.intensity, sun.color, sky.intensity) =
        (-toward_sun, sun_lux, Vec3::ONE, sky_intensity);
    rig.scene.set_sun(sun).unwrap();
    rig.scene.set_sky(sky).unwrap();
}

#[track_caller]
fn assert_near(actual: Vec3, expected: Vec3, share: f32) {
    assert!(
        actual.abs_diff_eq(expected, share * expected.abs().max_element()),
        "{actual}, not {expected}"
    );
}

#[test]
fn white_paint_facing_the_sun_reads_three_over_pi() {
    let mut rig = Rig::exact();
    show(&mut rig, meshes::sheet(1), white());
    for (toward_sun, cosine) in
        [(Vec3::Z, 1.0), (Vec3::new(0.8, 0.0, 0.6), 0.6), (Vec3::NEG_Z, 0.0)]
    {
        light(&mut rig, toward_sun, 3.0, 0.0);
        let shot = rig.shoot(DebugView::Lit);
        // The paint's faint gloss takes the place of a little diffuse light.
        assert_near(shot.center(), Vec3::splat(3.0 / PI * cosine), 0.02);
        assert_eq!(shot.color.pixels[0], Vec3::ZERO, "there is no sky");
    }
}

#[test]
fn emission_adds_and_exposure_leaves_linear_values_alone() {
    let mut rig = Rig::exact();
    let mut material = white();
    material.emissive = Vec3::new(0.5, 2.0, 40.0);
    show(&mut rig, meshes::sheet(1), material);
    light(&mut rig, Vec3::Z, 0.0, 0.0);
    for exposure in [1.0, 0.125] {
        rig.settings.exposure = exposure;
        assert_near(rig.shoot(DebugView::Lit).center(), Vec3::new(0.5, 2.0, 40.0), 1e-3);
    }
}

#[test]
fn the_sky_is_a_background_and_a_light() {
    let mut rig = Rig::exact();
    show(&mut rig, meshes::sheet(1), white());
    let [once, twice] = [1.0, 2.0].map(|intensity| {
        light(&mut rig, Vec3::Y, 0.0, intensity);
        rig.shoot(DebugView::Lit)
    });
    assert!(once.center().min_element() > 0.01 && once.color.pixels[0].min_element() > 0.01);
    assert_near(twice.center(), once.center() * 2.0, 2e-3);
    assert_near(twice.color.pixels[0], once.color.pixels[0] * 2.0, 2e-3);
}

#[test]
fn a_metals_highlight_has_the_peak_of_ggx_and_its_colour() {
    let mut rig = Rig::exact();
    let mut gold = white();
    (gold.base_color, gold.metallic, gold.roughness) = (Vec4::new(1.0, 0.7, 0.3, 1.0), 1.0, 0.2);
    show(&mut rig, meshes::sheet(1), gold);
    light(&mut rig, Vec3::Z, 1.0, 0.0);
    let peak = 1.0 / (4.0 * PI * 0.2_f32.powi(4));
    // Light that bounces between microfacets adds a share, which fits put at up to an eighth.
    assert_near(rig.shoot(DebugView::Lit).center(), Vec3::new(1.0, 0.7, 0.3) * peak, 0.125);
    light(&mut rig, Vec3::new(0.8, 0.0, 0.6), 1.0, 0.0);
    assert!(rig.shoot(DebugView::Lit).center().x < peak / 1000.0);
}

#[test]
fn normals_follow_mirroring_and_uneven_scale_and_are_flat_where_missing() {
    let mut rig = Rig::exact();
    crate::depth::crowd(&mut rig, glam::DVec3::ZERO);
    let world = rig.world();
    rig.on_each_path(|rig| {
        rig.assert_view(DebugView::Normals, &world, |hit| hit.normal().as_vec3())
    });
}

#[test]
fn textures_colours_and_factors_multiply_in_perspective() {
    let mut rig = Rig::exact();
    // sRGB 188 is 0.503 in linear terms.
    let texels = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [188, 188, 188, 255]];
    let linear = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::splat(0.503)];
    let texture =
        Texture::from_rgba8("quarters", [2, 2, 1], texels.concat(), ColorSpace::Srgb).unwrap();
    let mut mesh = meshes::sheet(1);
    mesh.colors = mesh.uv_sets[0]
        .iter()
        .map(|uv| Vec4::new(1.0 - uv.x * 0.5, 1.0, 0.5 + uv.y * 0.5, 1.0))
        .collect();
    mesh.uv_sets.insert(0, vec![Vec2::ZERO; 4]);
    let material = show(&mut rig, mesh, white());
    rig.camera = Camera::looking([1.6, 0.9, 1.4], [0.2, 0.0, 0.0]);
    let texture_from_uv =
        Affine2::from_scale_angle_translation(Vec2::splat(1.9), 0.3, Vec2::new(-0.4, -0.6));
    let world = rig.world();
    let wraps = [
        (Wrap::Repeat, (|i| i & 1) as fn(i32) -> i32),
        (Wrap::Clamp, |i| i.clamp(0, 1)),
        (Wrap::Mirror, |i| (i ^ (i >> 1)) & 1),
    ];
    for (wrap, wrapped) in wraps {
        let mut slot =
            MaterialTexture::from(texture.clone().with_filter(Filter::Nearest).with_wrap(wrap));
        (slot.uv_set, slot.texture_from_uv) = (1, texture_from_uv);
        let tint = Vec4::new(0.9, 0.8, 0.7, 1.0);
        rig.scene
            .edit_material(material, |m| (m.base_color_texture, m.base_color) = (Some(slot), tint))
            .unwrap();
        rig.assert_view(DebugView::Albedo, &world, |hit| {
            let texel =
                (texture_from_uv.transform_point2(hit.uv(1)) * 2.0).floor().as_ivec2().map(wrapped);
            let color = hit.interpolate(&hit.solid.shape.mesh.colors);
            linear[(texel.y * 2 + texel.x) as usize] * (color * tint).truncate()
        });
    }
}

#[test]
fn a_fine_pattern_averages_in_linear_light_and_is_sharp_close_up() {
    let mut rig = Rig::exact();
    let texels = (0..1024 * 1024).flat_map(|i| [255 * ((i + i / 1024) % 2) as u8; 4]).collect();
    let mut material = white();
    material.base_color_texture = Some(
        Texture::from_rgba8("checks", [1024, 1024, 1], texels, ColorSpace::Srgb).unwrap().into(),
    );
    show(&mut rig, meshes::sheet(50), material);
    for camera in [rig.camera, Camera::looking([0.0, -2.5, 0.6], [0.0; 3])] {
        rig.camera = camera;
        rig.shoot(DebugView::Albedo)
            .surface()
            .for_each(|color| assert_near(color, Vec3::splat(0.5), 0.02));
    }
    rig.camera = Camera::looking([0.0, 0.0, 0.03], [0.0; 3]);
    let close: Vec<f32> = rig.shoot(DebugView::Albedo).surface().map(|color| color.x).collect();
    assert!(close.iter().any(|&value| value < 0.1) && close.iter().any(|&value| value > 0.9));
}

#[test]
fn a_normal_map_tilts_alike_with_and_without_tangents() {
    let mut rig = Rig::exact();
    // Leans to the image's right and top.
    let lean = Vec3::new(0.48, 0.36, 0.8);
    let map = Texture::from_rgba32f("lean", [1, 1, 1], &(lean * 0.5 + 0.5).extend(1.0).to_array())
        .unwrap();
    let mut material = white();
    (material.normal_texture, material.two_sided) = (Some(map.into()), true);
    let material = rig.material(material);
    let plain = meshes::sheet(1);
    let mut flipped = plain.clone();
    flipped.uv_sets[0].iter_mut().for_each(|uv| uv.x = -uv.x);
    let with_tangents = |mesh: &Mesh, sign: f32| Mesh {
        tangents: vec![Vec4::new(sign, 0.0, 0.0, sign); 4],
        ..mesh.clone()
    };
    let flat = Mesh { normals: Vec::new(), ..plain.clone() };
    let sheets = [with_tangents(&plain, 1.0), plain, flat, with_tangents(&flipped, -1.0), flipped];
    for (column, mesh) in sheets.into_iter().enumerate() {
        let model = rig.model(mesh);
        let poses = [
            (Quat::from_rotation_z(0.3), 0.35),
            (Quat::from_rotation_x(0.3), -0.35),
            (Quat::from_rotation_y(3.0), 0.35),
        ];
        for (row, (rotation, width)) in poses.into_iter().enumerate() {
            let position = [column as f64 - 2.0, row as f64 - 1.0, 0.0].into();
            rig.add_with(
                model,
                material,
                Transform { position, rotation, scale: Vec3::new(width, 0.35, 0.35) },
            );
        }
    }
    let world = rig.world();
    rig.assert_view(DebugView::Normals, &world, |hit| {
        let right = hit.solid.shape.mesh.uv_sets[0][1].x;
        let normal = hit
            .solid
            .world_from_mesh
            .transform_vector3((lean * Vec3::new(right, 1.0, 1.0)).as_dvec3());
        normal.normalize().as_vec3() * if hit.front { 1.0 } else { -1.0 }
    });
}

#[test]
fn a_normal_maps_transform_turns_its_normals_with_and_without_tangents() {
    let mut rig = Rig::exact();
    rig.face_the_sheet();
    let lean = Vec3::new(0.48, 0.36, 0.8);
    let map = Texture::from_rgba32f("lean", [1, 1, 1], &(lean * 0.5 + 0.5).extend(1.0).to_array());
    let (map, material) = (map.unwrap(), rig.material(white()));
    let plain = meshes::sheet(1);
    for (x, tangents) in [(-1.01, Vec::new()), (1.01, vec![Vec4::new(1.0, 0.0, 0.0, 1.0); 4])] {
        let model = rig.model(Mesh { tangents, ..plain.clone() });
        rig.add_with(model, material, at([x, 0.0, 0.0]));
    }
    let (world, flip) = (rig.world(), glam::Vec2::new(1.0, -1.0));
    for (angle, scale) in
        [(3.0, [1.0, 1.0]), (1.5, [2.0, 2.0]), (0.0, [1.0, -1.0]), (0.6, [-3.0, 3.0])]
    {
        let transform = glam::Affine2::from_scale_angle_translation(scale.into(), angle, flip);
        let mut texture = sastrugi::MaterialTexture::from(map.clone());
        texture.texture_from_uv = transform;
        rig.scene.edit_material(material, |it| it.normal_texture = Some(texture)).unwrap();
        // The image's v runs down, and its normals' y up.
        let on_sheet = transform.matrix2.inverse() * (lean.truncate() * flip) * flip;
        let expected = (on_sheet.normalize() * lean.truncate().length()).extend(lean.z);
        rig.assert_view(DebugView::Normals, &world, |_| expected);
    }
}

#[test]
fn a_line_along_a_road_stays_sharp_at_a_low_angle() {
    let mut rig = Rig::exact();
    let stripe = |index: u32| [if (62..66).contains(&(index % 128)) { 255 } else { 0 }; 4];
    let texels = (0..128 * 128).flat_map(stripe).collect();
    let line = Texture::from_rgba8("line", [128, 128, 1], texels, sastrugi::ColorSpace::Linear);
    let mut material = white();
    material.base_color_texture = Some(line.unwrap().into());
    let (road, material) = (rig.model(meshes::sheet(1)), rig.material(material));
    rig.add_with(road, material, crate::shadows::lying([0.0; 3], 4.0));
    // The line is four pixels wide in the middle, where a pixel is ten times as long as wide.
    rig.camera = sastrugi_tests::Camera::looking([0.0, 1.5, 14.0], [0.0; 3]);
    let middle = rig.shoot(DebugView::Albedo).center();
    assert!(middle.x > 0.9, "{middle}");
}

#[test]
fn each_triangle_has_its_own_material() {
    let mut rig = Rig::exact();
    let mut mesh = meshes::sheet(40);
    mesh.triangle_materials = (0..3200).map(|i| i / 2 % 40 / 8).collect();
    let color = |index: usize| Vec3::new(0.2 * index as f32, 0.5, 0.1);
    let materials: [Material; 5] = std::array::from_fn(|index| {
        let mut material = white();
        material.base_color = color(index).extend(1.0);
        material
    });
    let model = rig.model_with(mesh, &materials, &CookOptions::default());
    rig.add(model, scaled([0.0; 3], 1.7));
    rig.assert_view(DebugView::Albedo, &rig.world(), |hit| color(hit.material()));
}

#[test]
fn uv_sets_that_index_data_stay_exact_at_every_level() {
    let mut rig = Rig::new();
    // Loose rocks, each with its own numbers in sets 1 to 3, which neither halves nor mixing keep.
    let (rock, mut heap) =
        (meshes::rock(10, 1), Mesh { uv_sets: vec![Vec::new(); 4], ..Mesh::default() });
    for i in 0..36 {
        let first = heap.positions.len() as u32;
        heap.triangles
            .extend(rock.triangles.iter().map(|triangle| triangle.map(|vertex| first + vertex)));
        heap.positions.extend(
            rock.positions.iter().map(|p| p + Vec3::new((i % 6) as f32, (i / 6) as f32, 0.0) * 1.9),
        );
        for (set, uvs) in heap.uv_sets.iter_mut().enumerate() {
            uvs.resize(heap.positions.len(), Vec2::new((1_000_001 + 1000 * i + set) as f32, 0.1));
        }
    }
    let glsl = "
        bool exact(vec2 uv, int set) { return uv.y == 0.1 && uv.x == floor(uv.x) && int(uv.x) % 1000 == set + 1; }
        bool all_exact(vec2 uv[4]) { return exact(uv[1], 1) && exact(uv[2], 2) && exact(uv[3], 3); }
        float opacity_mask(Fragment f) { return float(all_exact(f.uv)); }
        void surface(Fragment f, inout Surface s) { s.base_color = vec3(all_exact(f.uv)); }";
    let mut options = CookOptions::default();
    options.exact_uv_sets = [false, true, true, true];
    let (model, material) = (rig.model_with(heap, &[], &options), rig.material(hooks(glsl)));
    let id = rig.add(model, at([-4.75, -4.75, 0.0]));
    for distance in [12.0, 40.0, 150.0] {
        rig.camera = Camera::looking([0.0, 0.0, distance], [0.0; 3]);
        rig.scene.edit_instance(id, |instance| instance.material = None).unwrap();
        let unmasked = rig.depth();
        rig.scene.edit_instance(id, |instance| instance.material = Some(material)).unwrap();
        rig.on_each_path(|rig| {
            let shot = rig.shoot(DebugView::Albedo);
            crate::rig::assert_depth(&shot.depth, &unmasked);
            assert!(shot.surface().all(|color| color == Vec3::ONE), "at {distance} m");
        });
    }
}
