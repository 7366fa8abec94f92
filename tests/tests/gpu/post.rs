//! Anti-aliasing, bloom and tone mapping.

use glam::{DVec3, Quat, Vec3};
use nv_flip::FlipImageRgb8;
use sastrugi::{
    AntiAliasing, ColorSpace, DebugView, Frame, FrameOptions, InstanceId, Light, MaterialTexture,
    Texture, ToneMapper, Transform,
};
use sastrugi_tests::{Camera, meshes};

use crate::rig::{Rig, at, scaled};
use crate::studio::{add_floor, dark_rig, grey, ran, set_sky, set_sun};

/// Squares of random colours.
fn patchwork() -> MaterialTexture {
    let mut random = fastrand::Rng::with_seed(1);
    let texel = |_| [random.u8(..), random.u8(..), random.u8(..), 255];
    let squares: Vec<[u8; 4]> = (0..64 * 64).map(texel).collect();
    let texels = (0..256 * 256).flat_map(|i| squares[i / 1024 * 64 + i % 256 / 4]).collect();
    let texture = Texture::from_rgba8("patchwork", [256, 256, 1], texels, ColorSpace::Srgb);
    texture.unwrap().into()
}

/// Edges, wires thinner than a pixel, gloss, and a texture that runs into the distance.
fn busy_scene() -> (Rig, InstanceId) {
    let mut rig = dark_rig();
    set_sun(&mut rig, Vec3::ONE, 2.0);
    set_sky(&mut rig, None, 1.0);
    let mut floor = grey(1.0, 0.0, 1.0);
    floor.base_color_texture = Some(patchwork());
    add_floor(&mut rig, floor, 8.0);
    let (cube, dark) = (rig.model(meshes::cube(1)), rig.material(grey(0.05, 0.0, 1.0)));
    for index in 0..9 {
        let rotation = Quat::from_rotation_z(0.35 * index as f32);
        let scale = Vec3::new(0.01 + 0.004 * index as f32, 1.0, 0.01);
        rig.add_with(cube, dark, Transform { rotation, scale, ..at([-1.0, 1.2, 0.0]) });
    }
    let (rock, gloss) = (rig.model(meshes::rock(10, 2)), rig.material(grey(0.6, 0.0, 0.4)));
    let rock = rig.add_with(rock, gloss, scaled([1.2, 0.8, 0.0], 0.8));
    rig.camera = Camera::looking([0.3, 1.5, 4.5], [0.0, 0.8, 0.0]);
    (rig, rock)
}

/// Draws until the picture has settled, and counts the frames.
fn settle(rig: &mut Rig) -> (Vec<Vec3>, u64) {
    rig.submit(DebugView::Lit);
    let first = rig.engine.wait().unwrap()[0].index();
    let mut options = FrameOptions::new(rig.size);
    (options.read_srgb, options.read_linear, options.time) = (false, true, rig.time);
    let frame = rig.engine.render_settled(&mut rig.scene, &options).unwrap();
    assert!(frame.is_settled());
    let colors = frame.linear().unwrap().iter().map(|rgba| Vec3::from_slice(rgba));
    (colors.collect(), frame.index() - first + 1)
}

/// Without anti-aliasing: one sample for each pixel, and the mean of 4x4.
fn plain_and_supersampled(rig: &mut Rig) -> [Vec<Vec3>; 2] {
    let (size, aa) = (rig.size, std::mem::replace(&mut rig.settings.aa, AntiAliasing::Off));
    let plain = rig.shoot(DebugView::Lit).color.pixels;
    rig.size = size.map(|side| 4 * side);
    let (large, width) = (rig.shoot(DebugView::Lit).color.pixels, size[0] as usize);
    (rig.size, rig.settings.aa) = (size, aa);
    let mean = |pixel: usize| {
        let sample =
            |i: usize| large[(pixel / width * 4 + i / 4) * 4 * width + pixel % width * 4 + i % 4];
        (0..16).map(sample).sum::<Vec3>() / 16.0
    };
    let supersampled = (0..plain.len()).map(mean).collect();
    [plain, supersampled]
}

fn mean_flip(size: [u32; 2], picture: &[Vec3], reference: &[Vec3]) -> f32 {
    let [picture, reference] = [picture, reference].map(|colors| {
        let encode =
            |color: &Vec3| color.powf(1.0 / 2.2).to_array().map(|v| (v * 255.0 + 0.5) as u8);
        FlipImageRgb8::with_data(
            size[0],
            size[1],
            &colors.iter().flat_map(encode).collect::<Vec<_>>(),
        )
    });
    let errors = nv_flip::flip(reference, picture, nv_flip::DEFAULT_PIXELS_PER_DEGREE).to_vec();
    errors.iter().sum::<f32>() / errors.len() as f32
}

#[test]
fn anti_aliased_frames_are_closer_to_supersampling_at_rest_and_in_flight() {
    let (mut rig, _) = busy_scene();
    let [plain, reference] = plain_and_supersampled(&mut rig);
    rig.settings.aa = AntiAliasing::Taa;
    let (settled, frames) = settle(&mut rig);
    assert_eq!(frames, 16);

    let goal = rig.camera;
    let fly = |step: i32| {
        rig.camera = goal.shifted(DVec3::new(0.02, 0.005, 0.02) * f64::from(step));
        rig.shoot(DebugView::Lit).color.pixels
    };
    let flying = (0..16).rev().map(fly).reduce(|_, last| last).unwrap();
    let pictures = [plain, settled, flying];
    let flip = pictures.each_ref().map(|picture| mean_flip(rig.size, picture, &reference));
    // In flight, blur takes the place of jagged edges, and FLIP minds both. The upper rows are
    // wires and a silhouette against the sky.
    let on_edges = pictures.map(|picture| {
        let upper = picture.iter().zip(&reference).take(40 * 129);
        upper.map(|(a, &b)| a.distance_squared(b)).sum::<f32>()
    });
    println!("unfiltered, settled and in flight: FLIP {flip:?}, squared error {on_edges:?}");
    assert!(flip[1] < 0.5 * flip[0] && on_edges[2] < 0.5 * on_edges[0]);
}

#[test]
fn a_settled_picture_keeps_nothing_of_what_was_before() {
    let (mut rig, rock) = busy_scene();
    (rig.size, rig.settings.aa) = ([65, 49], AntiAliasing::Taa);
    let edits: [&dyn Fn(&mut Rig); 4] = [
        &|rig| rig.scene.set_transforms(&[(rock, at([0.5, 1.0, 0.0]))]).unwrap(),
        &|rig| _ = rig.scene.add_light(Light::point(DVec3::new(0.0, 2.0, 2.0), 3.0)).unwrap(),
        &|rig| set_sun(rig, Vec3::ONE, 1.0),
        &|rig| set_sky(rig, None, 0.5),
    ];
    settle(&mut rig);
    for edit in edits {
        edit(&mut rig);
        let (edited, frames) = settle(&mut rig);
        assert_eq!(frames, 17);
        // A debug view ends the history.
        rig.shoot(DebugView::Clusters);
        let fresh = settle(&mut rig).0;
        assert!(edited.iter().zip(fresh).all(|(a, b)| a.abs_diff_eq(b, 2e-3 * b.max_element())));
    }
}

/// The background is as varied as can be, so that holding history within it does not hide a trail.
#[test]
fn a_moving_object_leaves_no_trail() {
    let mut rig = dark_rig();
    rig.settings.aa = AntiAliasing::Taa;
    let [mut wall, mut red] = [(); 2].map(|()| grey(0.0, 0.0, 1.0));
    (wall.emissive, wall.emissive_texture, red.emissive) = (Vec3::ONE, Some(patchwork()), Vec3::X);
    let (sheet, wall, red) = (rig.model(meshes::sheet(1)), rig.material(wall), rig.material(red));
    rig.add_with(sheet, wall, scaled([0.0; 3], 1.7));
    rig.face_the_sheet();
    let object = rig.add_with(sheet, red, at([0.0; 3]));
    let pixel = 2.5 / 97.0;

    // Each run ends with the object's left edge in the middle, and is held against one without it.
    for (step_px, gap) in [(1.0, 0.01), (6.0, 0.01), (3.0, 2.0)] {
        let [with, without] = [true, false].map(|visible| {
            rig.shoot(DebugView::Clusters);
            let frame = |back: i32| {
                rig.time += 1.0;
                let x = 0.4 - f64::from(back) * step_px * pixel;
                let place = |object: &mut sastrugi::Instance| {
                    (object.transform, object.visible) = (scaled([x, 0.0, gap], 0.4), visible);
                };
                rig.scene.edit_instance(object, place).unwrap();
                rig.shoot(DebugView::Lit).color
            };
            (0..12).rev().map(frame).reduce(|_, last| last).unwrap()
        });
        let redder = |x: usize| {
            let difference = |y: usize| with.pixels[y * 129 + x] - without.pixels[y * 129 + x];
            (35..62).map(difference).map(|d| d.x - (d.y + d.z) / 2.0).sum::<f32>() / 27.0
        };
        assert!(redder(66) > 0.8, "the object is there");
        let trail = (52..63).map(redder).sum::<f32>() / 11.0;
        println!("{step_px} px a frame, {gap} m from the wall: {trail}");
        assert!(trail.abs() < 0.02, "{trail} of the object's colour is left behind it");
    }
}

fn develop(rig: &mut Rig) -> Frame {
    rig.shoot(DebugView::Lit);
    let mut options = FrameOptions::new(rig.size);
    options.read_linear = true;
    rig.engine.render(&mut rig.scene, &options).unwrap()
}

fn glowing_square(scale: f32, emissive: Vec3) -> Rig {
    let mut rig = dark_rig();
    let mut material = grey(0.0, 0.0, 1.0);
    material.emissive = emissive;
    let (sheet, material) = (rig.model(meshes::sheet(1)), rig.material(material));
    rig.add_with(sheet, material, scaled([0.0; 3], scale));
    rig.face_the_sheet();
    rig
}

#[test]
fn bloom_spreads_light_evenly_without_adding_any_and_stays_out_of_linear_values() {
    // The neutral tone mapper leaves a pure colour as it is, up to 0.76.
    let mut rig = glowing_square(0.15, Vec3::X * 0.7);
    let [sharp, soft] = [0.0, 0.5].map(|intensity| {
        rig.settings.bloom.intensity = intensity;
        develop(&mut rig)
    });
    assert_eq!(sharp.linear(), soft.linear());
    let decode = |pixel: &[u8; 4]| match f32::from(pixel[0]) / 255.0 {
        value @ ..=0.04045 => value / 12.92,
        value => ((value + 0.055) / 1.055).powf(2.4),
    };
    let [sharp, soft] =
        [sharp, soft].map(|f| f.srgb().unwrap().iter().map(decode).collect::<Vec<_>>());
    let center = sharp.len() / 2;
    assert!((sharp[center] - 0.7).abs() < 0.007, "{}", sharp[center]);
    let kept = soft.iter().sum::<f32>() / sharp.iter().sum::<f32>();
    assert!((kept - 1.0).abs() < 0.03, "{kept}");
    for step in [1, -1, 129, -129] {
        let at = |distance: isize| center.strict_add_signed(step * distance);
        assert!(sharp[at(9)] == 0.0 && soft[at(9)] > soft[at(16)] && soft[at(16)] > 0.0);
        assert!((soft[at(9)] / soft[center + 9] - 1.0).abs() < 0.15);
    }
}

#[test]
fn both_tone_mappers_rise_with_exposure_and_bleach_toward_white() {
    let mut rig = glowing_square(2.0, Vec3::new(1.0, 0.2, 0.05));
    rig.size = [1, 1];
    let ramps = [ToneMapper::Neutral, ToneMapper::Agx].map(|mapper| {
        let ramp = [1e-5, 0.03, 0.18, 1.0, 4.0, 1e4].map(|exposure| {
            (rig.settings.tone_mapper, rig.settings.exposure) = (mapper, exposure);
            develop(&mut rig).srgb().unwrap()[0]
        });
        assert!(ramp[0][0] <= 1 && ramp[5][2] >= 253, "{ramp:?}");
        assert!(ramp.is_sorted_by(|a, b| a[0] < b[0] && a[1] < b[1]), "{ramp:?}");
        assert!(ramp[1..5].iter().all(|[r, g, b, _]| r > g && g > b), "{ramp:?}");
        ramp
    });
    assert!(ramps[1][3][0] + 20 < ramps[0][3][0], "AgX leaves more room above 1: {ramps:?}");
}

#[test]
fn exposure_adapts_only_to_what_is_blown_out_or_nearly_black_and_linear_values_never_do() {
    let mut rig = glowing_square(0.6, Vec3::ONE);
    rig.size = [33, 25];
    let middle = 33 * 25 / 2;
    let mut shown = |nits: f32, time: f64| {
        [false, true].map(|adapts| {
            let (id, _) = rig.scene.materials().last().unwrap();
            rig.scene.edit_material(id, |it| it.emissive = Vec3::splat(nits)).unwrap();
            (rig.settings.auto_exposure, rig.time) = (adapts, time);
            develop(&mut rig)
        })
    };
    for nits in [0.0, 0.08, 0.5, 1.5] {
        let [fixed, adapted] = shown(nits, 0.0);
        assert!(fixed.srgb() == adapted.srgb(), "{nits} nits are left alone");
    }
    for nits in [3e-4, 0.01, 6.0, 3e4] {
        let [fixed, adapted] = shown(nits, 0.0);
        let [before, after] = [&fixed, &adapted].map(|frame| frame.srgb().unwrap()[middle][1]);
        assert!(!(10..250).contains(&before) && (165..220).contains(&after), "{nits}: {after}");
        assert!(fixed.linear() == adapted.linear());
    }

    // While time runs, it follows a change within a second and not at once.
    let (id, _) = rig.scene.materials().last().unwrap();
    rig.scene.edit_material(id, |it| it.emissive = Vec3::splat(1.5e4)).unwrap();
    let mut options = FrameOptions::new(rig.size);
    let [soon, later] = [0.02, 1.5].map(|time| {
        options.time = time;
        rig.engine.render(&mut rig.scene, &options).unwrap().srgb().unwrap()[middle][1]
    });
    assert!(soon + 40 < later && later > 200, "{soon}, then {later}");
}

#[test]
fn an_effect_that_is_off_runs_no_pass() {
    let (mut rig, _) = busy_scene();
    for (key, on, off, pass) in [
        ("aa", "taa", "off", "post/accumulate"),
        ("auto_exposure", "true", "false", "post/meter"),
        ("bloom.intensity", "0.1", "0", "post/bloom"),
        ("ambient_occlusion.enabled", "true", "false", "lighting/horizons"),
    ] {
        rig.settings.set(key, on).unwrap();
        assert!(ran(&rig.shoot(DebugView::Lit), pass), "{pass}");
        assert!(!ran(&rig.shoot(DebugView::Albedo), pass), "{pass}");
        rig.settings.set(key, off).unwrap();
    }
    let passes = rig.shoot(DebugView::Lit).report.passes.into_iter().map(|pass| pass.name);
    let ours = |name: &String| name.starts_with("lighting/") || name.starts_with("post/");
    let names: Vec<_> = passes.filter(ours).collect();
    assert_eq!(names, ["lighting/light", "post/display", "post/read-linear"]);
}

#[test]
fn lighting_tone_maps_by_itself_when_nothing_else_reads_its_radiance() {
    let mut rig = Rig::new();
    let rock = rig.model(sastrugi_tests::meshes::rock(20, 1));
    rig.add(rock, sastrugi::Transform::default());
    for tone_mapper in ["neutral", "agx"] {
        rig.settings.set("tone_mapper", tone_mapper).unwrap();
        rig.shoot(DebugView::Lit);
        let [alone, apart] = [false, true].map(|read_linear| {
            let mut options = sastrugi::FrameOptions::new(rig.size);
            options.read_linear = read_linear;
            rig.engine.render(&mut rig.scene, &options).unwrap()
        });
        let dispatches = |frame: &sastrugi::Frame| frame.report().counters.dispatches;
        assert_eq!(dispatches(&alone) + 1, dispatches(&apart));
        let [a, b] = [&alone, &apart].map(|frame| frame.srgb().unwrap().as_flattened());
        assert!(a.iter().zip(b).all(|(a, b)| a.abs_diff(*b) <= 1));
    }
}
