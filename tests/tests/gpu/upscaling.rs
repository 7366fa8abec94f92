//! Upscaling, and frames of film.

use glam::{DVec3, Vec3, Vec4};
use sastrugi::{
    AlphaMode, AntiAliasing, Camera, ColorSpace, Film, Frame, FrameOptions, HeightFog, InstanceId,
    Material, Projection, Scene, Texture, Transform,
};
use sastrugi_geometry::Mesh;
use sastrugi_tests::meshes;

use crate::rig::{Rig, at, hooks, scaled};

const SIZE: [u32; 2] = [96, 64];

/// Looks at the origin along -Z from 50 m, with a metre to a pixel, and a black background.
fn flat_rig(scale: f32) -> Rig {
    let mut rig = Rig::new();
    (rig.settings.aa, rig.settings.render_scale) = (AntiAliasing::Taa, scale);
    let camera = Camera::look_at(DVec3::Z * 50.0, DVec3::ZERO, Vec3::Y);
    rig.scene
        .set_camera(camera.with_projection(Projection::Orthographic { height: 64.0 }))
        .unwrap();
    let (mut sun, mut sky) = (rig.scene.sun(), rig.scene.sky());
    (sun.intensity, sky.intensity) = (0.0, 0.0);
    rig.scene.set_sun(sun).unwrap();
    rig.scene.set_sky(sky).unwrap();
    rig
}

fn glowing() -> Material {
    let mut material = Material::new("glowing");
    material.emissive = Vec3::splat(0.5);
    material
}

/// Of this half width and height, at `position`, with its top shifted by `lean`.
fn add_bar(
    rig: &mut Rig,
    material: Material,
    [x, y, lean]: [f32; 3],
    position: [f64; 3],
) -> InstanceId {
    let corners = [[-x - lean, -y], [x - lean, -y], [x + lean, y], [-x + lean, y]];
    let positions = corners.map(|[x, y]| Vec3::new(x, y, 0.0)).into();
    let mesh = Mesh { positions, triangles: vec![[0, 1, 2], [0, 2, 3]], ..Mesh::default() };
    let (model, material) = (rig.model(mesh), rig.material(material));
    rig.add_with(model, material, at(position))
}

fn options(time: f64) -> FrameOptions {
    let mut options = FrameOptions::new(SIZE);
    (options.read_linear, options.read_depth, options.time) = (true, true, time);
    options
}

fn draw(rig: &mut Rig, options: &FrameOptions) -> Frame {
    rig.engine.settings_mut().clone_from(&rig.settings);
    rig.engine.render(&mut rig.scene, options).unwrap()
}

fn settle(rig: &mut Rig, options: &FrameOptions) -> Frame {
    rig.engine.settings_mut().clone_from(&rig.settings);
    let mut options = options.clone();
    options.camera_cut = true;
    let frame = rig.engine.render_settled(&mut rig.scene, &options).unwrap();
    assert!(frame.is_settled());
    frame
}

fn green(frame: &Frame, x: usize, y: usize) -> f32 {
    frame.linear().unwrap()[y * SIZE[0] as usize + x][1]
}

fn mean_error(a: &Frame, b: &Frame) -> f32 {
    let pairs = a.linear().unwrap().iter().zip(b.linear().unwrap());
    pairs.map(|(a, b)| (a[1] - b[1]).abs()).sum::<f32>() / (SIZE[0] * SIZE[1]) as f32
}

/// Edges, a dense rock, and stripes that are two pixels wide.
fn add_details(rig: &mut Rig) -> InstanceId {
    let stripes = (0..32).flat_map(|x| [255 * (x / 2 % 2); 4]).collect();
    let stripes = Texture::from_rgba8("stripes", [32, 1, 1], stripes, ColorSpace::Linear).unwrap();
    let hook = "void surface(Fragment f, inout Surface s) {
        s.emissive = 0.5 * sample_texture(textures.stripes, f.uv[0], f.uv_dx[0], f.uv_dy[0]).rgb;
    }";
    let (sheet, striped) =
        (rig.model(meshes::sheet(1)), rig.material(hooks(hook).with_texture("stripes", stripes)));
    rig.add_with(sheet, striped, scaled([-28.0, 0.0, 0.0], 16.0));
    let (rock, glow) = (rig.model(meshes::rock(12, 1)), rig.material(glowing()));
    rig.add_with(rock, glow, scaled([28.0, 0.0, 0.0], 12.0));
    add_bar(rig, glowing(), [2.0, 25.0, 5.0], [0.0; 3])
}

#[test]
fn a_settled_picture_has_the_geometry_and_the_textures_of_the_full_scale() {
    let mut rig = flat_rig(1.0);
    let bar = add_details(&mut rig);
    let mut options = options(0.0);
    options.pick = Some([48, 32]);
    let full = settle(&mut rig, &options);
    for scale in [0.5, 0.7] {
        rig.settings.render_scale = scale;
        let upscaled = settle(&mut rig, &options);
        assert!(
            mean_error(&upscaled, &full) < 0.004,
            "{} at {scale}",
            mean_error(&upscaled, &full)
        );
        assert_eq!(upscaled.report().counters.triangles, full.report().counters.triangles);
        assert_eq!(upscaled.pick().map(|it| it.instance), Some(bar));
        let [row, full_row] = [&upscaled, &full].map(|it| &it.depth().unwrap()[32 * 96..][..96]);
        let unlike = row.iter().zip(full_row).filter(|(a, b)| a.is_finite() != b.is_finite());
        assert!(unlike.count() <= 6);
    }

    // A program's own upscaler gets the detail of the size that it makes.
    (rig.settings.aa, rig.settings.render_scale, options.size) = (AntiAliasing::Off, 1.0, [48, 32]);
    let coarse = draw(&mut rig, &options).report().counters.triangles;
    options.upscaled_size = Some(SIZE);
    let fine = draw(&mut rig, &options).report().counters.triangles;
    assert!(coarse < fine && fine == full.report().counters.triangles, "{coarse} and {fine}");
    options.upscaled_size = Some([40, 32]);
    let error = rig.engine.render(&mut rig.scene, &options).unwrap_err();
    assert!(error.to_string().contains("`upscaled_size` must be 1 to 4 times"), "{error}");
}

#[test]
fn the_scale_may_change_in_every_frame_without_losing_history() {
    let mut rig = flat_rig(1.0);
    add_details(&mut rig);
    let mut pane = glowing();
    (pane.alpha_mode, pane.base_color) = (AlphaMode::Blend, Vec4::splat(0.5));
    add_bar(&mut rig, pane, [8.0, 4.0, 0.0], [10.0, -24.0, 1.0]);
    let mut air = HeightFog::default();
    (air.extinction, air.falloff) = (0.002, 0.0);
    rig.scene.set_height_fog(Some(air)).unwrap();
    (rig.settings.fog.enabled, rig.settings.gi.enabled) = (true, true);
    let settled = settle(&mut rig, &options(0.0));
    let scales = [0.5, 0.9, 0.55, 1.0, 0.6, 0.35, 0.8, 0.5];
    let errors = (1..).zip(scales).map(|(index, scale)| {
        rig.settings.render_scale = scale;
        mean_error(&draw(&mut rig, &options(f64::from(index) / 60.0)), &settled)
    });
    let worst = errors.fold(0.0, f32::max);
    let mut cut = options(1.0);
    cut.camera_cut = true;
    let without_history = mean_error(&draw(&mut rig, &cut), &settled);
    assert!(worst < 0.4 * without_history, "{worst} against {without_history}");

    // No device is so fast.
    (rig.settings.render_scale, rig.settings.dynamic_scale.target_ms) = (0.9, 1e-6);
    let held = (0..6).map(|_| draw(&mut rig, &options(1.0)).report().render_scale);
    assert_eq!(Vec::from_iter(held), [0.9, 0.9, 0.9, 0.5, 0.5, 0.5]);
}

#[test]
fn a_wire_that_most_frames_miss_holds_steady_and_a_block_leaves_no_ghost() {
    let mut rig = flat_rig(0.5);
    add_bar(&mut rig, glowing(), [0.4, 12.0, 0.0], [0.5, 18.0, 0.0]);
    let block = add_bar(&mut rig, glowing(), [5.0, 5.0, 0.0], [-40.0, -15.0, 0.0]);
    let mut wire = Vec::new();
    for index in 0..48 {
        let x = -40.0 + 1.5 * f64::from(index);
        rig.scene.set_transforms(&[(block, at([x, -15.0, 0.0]))]).unwrap();
        let frame = draw(&mut rig, &options(f64::from(index) / 60.0));
        if index >= 24 {
            wire.push((45..52).map(|x| green(&frame, x, 14)).sum::<f32>());
            let trail = (0..(48.0 + x - 5.0 - 3.0) as usize).map(|x| green(&frame, x, 47));
            assert!(trail.fold(0.0, f32::max) < 0.01);
            assert!(green(&frame, (48.0 + x) as usize, 47) > 0.49);
        }
    }
    // It is 0.8 pixels wide.
    assert!(wire.iter().all(|light| (0.3..0.5).contains(light)), "{wire:?}");
}

#[test]
fn film_blurs_a_moving_edge_into_a_ramp_and_owes_nothing_to_earlier_frames() {
    let mut rig = flat_rig(1.0);
    rig.settings.aa = AntiAliasing::Off;
    let block = add_bar(&mut rig, glowing(), [20.0, 10.0, 0.0], [0.0; 3]);
    let glide = |scene: &mut Scene, time: f64| {
        scene.set_transforms(&[(block, Transform::at(DVec3::X * 32.0 * time))])
    };
    let mut film = Film::default();
    (film.samples, film.shutter_seconds) = (32, 0.5);
    let mut expose = |scale, time, film| {
        rig.settings.render_scale = scale;
        rig.engine.settings_mut().clone_from(&rig.settings);
        rig.engine.render_film(&mut rig.scene, &options(time), film, glide)
    };
    let first = expose(1.0, 0.0, film).unwrap();
    for frame in [&first, &expose(0.5, 0.0, film).unwrap()] {
        // The front edge starts at pixel 68, and passes 16.
        for x in 60..90 {
            let covered = (1.0 - (x as f32 + 0.5 - 68.0) / 16.0).clamp(0.0, 1.0);
            assert!(
                (green(frame, x, 32) - 0.5 * covered).abs() < 0.02,
                "{} at {x}",
                green(frame, x, 32)
            );
        }
    }
    expose(1.0, -0.7, film).unwrap();
    assert!(expose(1.0, 0.0, film).unwrap().linear() == first.linear());
    film.samples = 0;
    assert!(expose(1.0, 0.0, film).unwrap_err().to_string().contains("`samples` must be 1 to"));
}

#[test]
fn upscaled_fog_shows_neither_the_drawn_pixels_nor_stripes() {
    let mut rig = flat_rig(0.5);
    (rig.settings.fog.enabled, rig.settings.fog.view_distance) = (true, 60.0);
    let ramp = rig.material(hooks(
        "void medium(Froxel f, inout Medium m) {
            m.extinction = 1e-4;
            m.emissive = vec3(0.001 * (f.position.x + 50.0));
        }",
    ));
    let mut volume = sastrugi::Volume::new(DVec3::ZERO, Vec3::new(200.0, 200.0, 10.0));
    volume.material = Some(ramp);
    rig.scene.add_volume(volume).unwrap();
    let frame = settle(&mut rig, &options(0.0));
    let slope = (green(&frame, 72, 32) - green(&frame, 24, 32)) / 48.0;
    let steps = (24..72).map(|x| (green(&frame, x + 1, 32) - green(&frame, x, 32)) / slope);
    let worst = steps.map(|step| (step - 1.0).abs()).fold(0.0, f32::max);
    assert!(slope > 0.005 && worst < 0.25, "{worst} of a slope of {slope}");
}
