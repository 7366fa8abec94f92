//! The hooks that run for each pixel, and two-sidedness.

use glam::{Quat, Vec2, Vec3};
use sastrugi::{AlphaMode, ColorSpace, DebugView, Filter, Material, Texture, Transform};
use sastrugi_tests::{Camera, Hit, Picture, meshes};

use crate::rig::{Rig, assert_depth, at, hooks, scaled};

/// A coarse sheet and a fine one, at a slant, before a wall that shows through their holes.
fn fences(rig: &mut Rig, material: Material) {
    let material = rig.material(material);
    let wall = rig.model(meshes::sheet(1));
    rig.add(wall, scaled([0.0, -1.5, -3.0], 1.5));
    for (cells, x, turn) in [(1, -1.2, 0.9), (70, 1.2, -0.6)] {
        let sheet = rig.model(meshes::sheet(cells));
        rig.add_with(
            sheet,
            material,
            Transform { rotation: Quat::from_rotation_y(turn), ..scaled([x, 0.0, 0.5], 1.2) },
        );
    }
}

/// The reference for [`fences`].
fn masked(rig: &Rig, keep: impl Fn(&Hit) -> bool + Sync) -> Picture<f32> {
    let reference =
        rig.world().masked_depth(&rig.camera, rig.size, |hit| hit.index == 0 || keep(hit));
    assert!(reference.covered() * 10 < rig.reference().covered() * 9, "the mask drops too little");
    reference
}

#[test]
fn a_mask_gives_the_ray_casters_coverage() {
    let mut rig = Rig::exact();
    let mut material = hooks("
        float opacity_mask(Fragment f) {
            return length(fract(f.uv[0] * 4.0) - 0.5) + 0.1 * f.position.y + 0.1 * f.local_position.x;
        }");
    material.alpha_cutoff = 0.35;
    fences(&mut rig, material);
    let reference = masked(&rig, |hit| {
        let slope = 0.1 * (hit.position.y + hit.local_position().x) as f32;
        ((hit.uv(0) * 4.0).fract() - 0.5).length() + slope >= 0.35
    });
    rig.assert_depth_on_each_path(&reference);
}

#[test]
fn a_mask_reads_a_texture_through_custom_uvs() {
    let mut rig = Rig::exact();
    let solid = |x: u32, y: u32| !(x * 7 + y * y * 3).is_multiple_of(3) || y == 2;
    let texels = (0..64).flat_map(|i| [255 * u8::from(solid(i % 8, i / 8)); 4]).collect();
    let weave = Texture::from_rgba8("weave", [8, 8, 1], texels, ColorSpace::Linear).unwrap();
    let glsl = "
        vec2 custom_uv(Vertex v) { return v.uv[0].yx * vec2(0.7, 0.4) + v.local_position.xy * 0.1 + 0.2; }
        float opacity_mask(Fragment f) {
            return sample_texture(textures.weave, f.custom_uv, f.custom_uv_dx, f.custom_uv_dy).r;
        }";
    fences(&mut rig, hooks(glsl).with_texture("weave", weave.with_filter(Filter::Nearest)));
    let reference = masked(&rig, |hit| {
        let (uv, local) = (hit.uv(0), hit.local_position().as_vec3().truncate());
        let texel = ((Vec2::new(uv.y * 0.7, uv.x * 0.4) + local * 0.1 + 0.2) * 8.0).as_uvec2() % 8;
        solid(texel.x, texel.y)
    });
    rig.assert_depth_on_each_path(&reference);
}

#[test]
fn a_hooks_mask_keeps_its_coverage_at_every_size() {
    let mut rig = Rig::exact();
    rig.face_the_sheet();
    // A quarter of the texels are solid, so every coarser mip level is below the cutoff.
    let texels =
        (0..512 * 512).flat_map(|i| [255 * u8::from(i % 2 == 0 && i / 512 % 2 == 0); 4]).collect();
    let dots = Texture::from_rgba8("dots", [512, 512, 1], texels, ColorSpace::Linear).unwrap();
    let glsl = "
        float opacity_mask(Fragment f) {
            float s = params.zoom;
            return sample_texture(textures.dots, f.uv[0] * s, f.uv_dx[0] * s, f.uv_dy[0] * s).r;
        }";
    let material = rig.material(hooks(glsl).with_texture("dots", dots).with_param("zoom", 1.0));
    let sheet = rig.model(meshes::sheet(30));
    rig.add_with(sheet, material, at([0.0; 3]));
    rig.on_each_path(|rig| {
        let sheet = rig.reference().covered() as f32;
        for zoom in [1.0, 3.3, 40.0] {
            rig.set_param(material, "zoom", zoom);
            let coverage = rig.depth().covered() as f32 / sheet;
            assert!((coverage - 0.25).abs() < 0.03, "{coverage} at {zoom}");
        }
    });
}

#[test]
fn an_alpha_mask_keeps_its_coverage_and_colour_at_every_size() {
    let mut rig = Rig::new();
    let sheet = rig.model(meshes::sheet(1));
    let material = rig.material(Material::default());
    rig.add_with(sheet, material, at([0.0; 3]));
    rig.camera = Camera::looking([0.0, 0.0, 5.0], [0.0; 3]).orthographic(2.0);
    // Red wires, and a red sheet with green holes. Neither's mean alpha says what it covers.
    for (is_wire_solid, alphas, cutoff) in [(true, [0, 255], 0.5), (false, [180, 240], 0.8)] {
        let is_solid =
            |at: u32| (at.is_multiple_of(8) || (at / 256).is_multiple_of(8)) == is_wire_solid;
        let texel = |at| if is_solid(at) { [255, 0, 0, alphas[1]] } else { [0, 255, 0, alphas[0]] };
        let texels = (0..256 * 256).flat_map(texel).collect();
        let texture = Texture::from_rgba8("wires", [256, 256, 1], texels, ColorSpace::Srgb);
        let edit = |material: &mut Material| {
            (material.alpha_mode, material.alpha_cutoff) = (AlphaMode::Mask, cutoff);
            material.base_color = glam::Vec4::ONE;
            material.base_color_texture = Some(texture.unwrap().into());
        };
        rig.scene.edit_material(material, edit).unwrap();
        let wanted = if is_wire_solid { 15.0 / 64.0 } else { 49.0 / 64.0 };
        // Some sizes are in step with the wires.
        for side in [256, 128, 60, 32, 25, 16] {
            rig.size = [side; 2];
            let shot = rig.shoot(DebugView::Albedo);
            let coverage = shot.depth.covered() as f32 / (side * side) as f32;
            assert!((coverage - wanted).abs() < 0.03, "{coverage} for {wanted} at {side} pixels");
            let color = shot.surface().sum::<Vec3>() / shot.depth.covered() as f32;
            assert!(color.abs_diff_eq(Vec3::X, 0.02), "{color} at {side} pixels");
        }
    }
}

#[test]
fn a_depth_offset_gives_the_computed_intersection() {
    let mut rig = Rig::exact();
    let glsl = "float pixel_depth_offset(Fragment f) { return 1.0 * f.local_position.x + 0.3; }";
    let (material, wall) = (rig.material(hooks(glsl)), rig.model(meshes::sheet(1)));
    rig.add(wall, scaled([0.0, 0.0, -0.6], 1.8));
    let walls = rig.world();
    for (cells, y) in [(1, 1.05), (60, -1.05)] {
        let sheet = rig.model(meshes::sheet(cells));
        rig.add_with(sheet, material, at([0.0, y, 0.0]));
    }
    let slanted = Camera::looking([1.0, 0.5, 5.0], [0.0; 3]);
    for camera in [slanted, slanted.orthographic(4.5)] {
        rig.camera = camera;
        // An offset below zero counts as zero.
        let pushed = |hit: Hit| (hit.depth + (hit.local_position().x + 0.3).max(0.0)) as f32;
        let mut reference = rig.world().render(
            &camera,
            rig.size,
            |hit| hit.index > 0,
            |hit| hit.map_or(f32::INFINITY, pushed),
        );
        let wall = walls.depth(&camera, rig.size);
        reference
            .pixels
            .iter_mut()
            .zip(wall.pixels)
            .for_each(|(depth, wall)| *depth = depth.min(wall));
        rig.assert_depth_on_each_path(&reference);
    }
}

#[test]
fn all_hooks_work_together() {
    let mut rig = Rig::exact();
    let mut material = hooks("
        vec3 world_position_offset(Vertex v) { return vec3(0.5, 0.25, 0.0); }
        vec2 custom_uv(Vertex v) { return v.uv[0] - 0.5; }
        float opacity_mask(Fragment f) { return length(f.custom_uv) * 2.0 + 0.1 * f.position.x; }
        float pixel_depth_offset(Fragment f) { return f.uv[0].y; }
        void surface(Fragment f, inout Surface s) { s.base_color = vec3(f.custom_uv + 0.5, f.front_facing); }");
    material.two_sided = true;
    let (material, sheet) = (rig.material(material), rig.model(meshes::sheet(40)));
    let backwards =
        |position| Transform { rotation: Quat::from_rotation_y(2.8), ..scaled(position, 1.6) };
    let id = rig.add_with(sheet, material, backwards([0.5, 0.25, 0.0]));
    let world = rig.world();
    rig.scene.set_transforms(&[(id, backwards([0.0; 3]))]).unwrap();
    let keep = |hit: &Hit| (hit.uv(0) - 0.5).length() * 2.0 + 0.1 * hit.position.x as f32 >= 0.5;
    let depth = world.render(&rig.camera, rig.size, keep, |hit| {
        hit.map_or(f32::INFINITY, |hit| hit.depth as f32 + hit.uv(0).y)
    });
    rig.on_each_path(|rig| {
        assert_depth(&rig.depth(), &depth);
        rig.assert_view(DebugView::Albedo, &world, |hit| hit.uv(0).extend(0.0));
    });
}

#[test]
fn two_sided_materials_show_their_backs_and_others_do_not() {
    let mut rig = Rig::exact();
    let mut both = Material::default();
    both.two_sided = true;
    let (both, sheet, rock) =
        (rig.material(both), rig.model(meshes::sheet(30)), rig.model(meshes::rock(12, 1)));
    for (i, turn) in [0.4, 2.7, 0.4, 2.7].into_iter().enumerate() {
        let scale = Vec3::new(if i < 2 { 0.5 } else { -0.5 }, 0.6, 0.5);
        let place = |y| Transform {
            rotation: Quat::from_rotation_y(turn),
            scale,
            ..at([i as f64 * 1.2 - 1.8, y, 0.0])
        };
        rig.add_with(sheet, both, place(0.7));
        rig.add(sheet, place(-0.7));
    }
    rig.add_with(rock, both, scaled([0.0; 3], 9.0));
    let world = rig.world();
    rig.on_each_path(|rig| {
        assert_depth(&rig.depth(), &world.depth(&rig.camera, rig.size));
        rig.assert_view(DebugView::Normals, &world, |hit| {
            hit.normal().as_vec3() * if hit.front { 1.0 } else { -1.0 }
        });
    });
}
