//! Drawing on a program's device, with its matrices, into its images.

use std::sync::atomic::Ordering;

use ash::vk::Format;
use half::f16;
use sastrugi::glam::{DMat4, DVec3, Mat4, Vec3, Vec4, dvec3, vec4};
use sastrugi::host::Targets;
use sastrugi::*;

use crate::Folder;
use crate::host_device::Host;

const SIZE: [u32; 3] = [64, 48, 1];
const NEAR: f32 = 0.5;
const FAR: f32 = 50.0;

/// Off centre, with pixels that are not square, Y up, and depth that rises to a far plane.
fn projection() -> Mat4 {
    let z = FAR / (NEAR - FAR);
    Mat4::from_cols(Vec4::X * 1.5, Vec4::Y * 2.4, vec4(0.26, -0.17, z, -1.0), Vec4::Z * z * NEAR)
}

fn camera_at(eye: DVec3) -> Camera {
    Camera::from_matrices(DMat4::from_translation(-eye), projection()).unwrap()
}

/// The pixel and the device depth of a point, by the host's own arithmetic.
fn project(eye: DVec3, point: DVec3) -> Vec3 {
    let clip = projection() * (point - eye).as_vec3().extend(1.0);
    let ndc = clip.truncate() / clip.w;
    Vec3::new((1.0 + ndc.x) * 32.0, (1.0 - ndc.y) * 24.0, ndc.z)
}

fn floats<const N: usize>(halves: [u16; N]) -> [f32; N] {
    halves.map(|bits| f16::from_bits(bits).to_f32())
}

#[test]
fn a_frame_fills_the_hosts_images_as_its_matrices_say() {
    let mut host = Host::new(true);
    let mut settings = Settings::default();
    (settings.aa, settings.exposure) = (AntiAliasing::Off, 0.5);
    (settings.gpu.validation, settings.shadows.enabled) = (true, false);
    let mut engine = Engine::on_device(&settings, &EngineOptions::default(), &host.shared).unwrap();
    let mut scene = SceneFile::load(Folder::new().path("square.obj")).unwrap().scene;
    let mut options = FrameOptions::new([SIZE[0], SIZE[1]]);
    options.read_linear = true;
    let grid = engine.fog_grid(options.size).unwrap();

    let srgb = host.image(Format::B8G8R8A8_SRGB, SIZE);
    let linear = host.image(Format::R32G32B32A32_SFLOAT, SIZE);
    let depth = host.image(Format::D32_SFLOAT, SIZE);
    let motion = host.image(Format::R16G16_SFLOAT, SIZE);
    let fog = host.image(Format::R16G16B16A16_SFLOAT, grid.size);
    let mut targets = Targets::default();
    (targets.srgb, targets.linear) = (Some(srgb.target), Some(linear.target));
    (targets.depth, targets.motion) = (Some(motion.target), Some(motion.target));
    let refusal = engine.submit_to(&mut scene, &options, &targets).unwrap_err().to_string();
    assert!(refusal.contains("`depth` must be") && refusal.contains("D32_SFLOAT"), "{refusal}");
    (targets.depth, targets.fog) = (Some(depth.target), Some(fog.target));

    let eyes = [dvec3(0.0, 0.0, 5.0), dvec3(0.2, -0.1, 5.0)];
    scene.set_camera(camera_at(eyes[0])).unwrap();
    targets.signal = host.point(1);
    engine.submit_to(&mut scene, &options, &targets).unwrap();
    let clear = host.read(&fog, 1).into_iter().map(floats::<4>);
    assert!(clear.into_iter().all(|texel| texel == [0.0, 0.0, 0.0, 1.0]));

    let mut air = HeightFog::default();
    (air.extinction, air.falloff) = (0.1, 0.0);
    scene.set_height_fog(Some(air)).unwrap();
    // A far volume lengthens the engine's grid, and not the host's.
    scene.add_volume(sastrugi::Volume::new(dvec3(0.0, 0.0, -300.0), Vec3::splat(20.0))).unwrap();
    scene.set_camera(camera_at(eyes[1])).unwrap();
    let jitter = [0.45, -0.4];
    options.jitter = Some(jitter);
    (targets.wait, targets.signal) = (host.point(2), host.point(3));
    let locks_before = host.locks.load(Ordering::Relaxed);
    std::thread::scope(|scope| {
        // On a thread, because lavapipe waits for all its work whenever timestamps are read.
        let frame = scope.spawn(|| engine.submit_to(&mut scene, &options, &targets).unwrap());
        while host.locks.load(Ordering::Relaxed) == locks_before && !frame.is_finished() {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        let finished_early = host.reaches(3, 4);
        host.signal(2);
        assert!(!finished_early);
    });

    let (depths, motions) = (host.read::<f32>(&depth, 3), host.read::<[u16; 2]>(&motion, 3));
    let [low, high] = [dvec3(-1.0, 1.0, 0.0), dvec3(1.0, -1.0, 0.0)].map(|it| project(eyes[1], it));
    let moved = project(eyes[1], DVec3::ZERO) - project(eyes[0], DVec3::ZERO);
    let mut covered = 0;
    for (index, (&depth, &motion)) in (0..).zip(depths.iter().zip(&motions)) {
        let [x, y] = [(index % 64) as f32 + 0.5 - jitter[0], (index / 64) as f32 + 0.5 - jitter[1]];
        let is_inside = (low.x..high.x).contains(&x) && (low.y..high.y).contains(&y);
        let (expected, moved) = if is_inside { (low.z, moved) } else { (1.0, Vec3::ZERO) };
        assert!((depth - expected).abs() < 1e-5, "{depth} for {expected} at {x}, {y}");
        assert!(
            moved.truncate().abs_diff_eq(floats(motion).into(), 0.02),
            "{:?} for {moved}",
            floats(motion)
        );
        covered += u32::from(is_inside);
    }
    assert!(covered > 400 && moved.length() > 2.0);

    // Beer and Lambert, down the column that holds the view axis.
    let (texels, [columns, rows, slices]) = (host.read::<[u16; 4]>(&fog, 3), grid.size);
    let axis = project(DVec3::ZERO, DVec3::NEG_Z);
    let column = (axis.x * grid.uv_per_pixel[0] * columns as f32) as u32;
    let row = (axis.y * grid.uv_per_pixel[1] * rows as f32) as u32;
    let passing =
        |slice: u32| floats(texels[((slice * rows + row) * columns + column) as usize])[3];
    for metres in [1.0f32, 4.0, 15.0] {
        let w = (metres * grid.depth_scale + 1.0).log2() * grid.w_scale + grid.w_bias;
        let at = w * slices as f32 - 0.5;
        let sampled = passing(at as u32) * (1.0 - at.fract()) + passing(at as u32 + 1) * at.fract();
        let extinction = -sampled.ln() / metres;
        assert!((extinction - 0.1).abs() < 0.001, "{extinction} at {metres} m");
    }

    let frame = engine.wait().unwrap().pop().unwrap();
    let rgba = host.read(&srgb, 3).into_iter().map(|[b, g, r, a]: [u8; 4]| [r, g, b, a]);
    assert!(rgba.eq(frame.srgb().unwrap().iter().copied()));
    let unexposed = host.read(&linear, 3).into_iter().map(|texel: [f32; 4]| texel[2] * 2.0);
    assert!(unexposed.eq(frame.linear().unwrap().iter().map(|texel| texel[2])));
    assert!(frame.report().passes.iter().any(|pass| pass.queue == Queue::Compute));
    assert!(host.locks.load(Ordering::Relaxed) >= 4);

    // Frames that were shown do not pile up, and one that was only submitted is not lost.
    (targets.wait, targets.signal) = Default::default();
    let submitted = engine.submit(&mut scene, &options).unwrap();
    for _ in 0..66 {
        engine.submit_to(&mut scene, &options, &targets).unwrap();
    }
    let frames = engine.wait().unwrap();
    assert_eq!(
        (frames.len(), frames[0].index(), frames[1].index()),
        (65, submitted, submitted + 3)
    );
    assert_eq!(engine.validation_messages(), [""; 0]);
    drop(engine);
    assert_eq!(host.close(), [""; 0]);
}

#[test]
fn viewports_and_a_views_own_image_fill_the_hosts_images() {
    let mut host = Host::new(true);
    let mut settings = Settings::default();
    (settings.aa, settings.gpu.validation, settings.shadows.enabled) =
        (AntiAliasing::Off, true, false);
    let mut engine = Engine::on_device(&settings, &EngineOptions::default(), &host.shared).unwrap();
    let mut scene = SceneFile::load(Folder::new().path("square.obj")).unwrap().scene;
    let eyes = [5.0, 4.0, 3.0].map(|z| dvec3(0.0, 0.0, z));
    let top = scene.add_view(View::in_viewport(camera_at(eyes[0]), [0.0, 0.0, 1.0, 0.5])).unwrap();
    scene.add_view(View::in_viewport(camera_at(eyes[1]), [0.0, 0.5, 1.0, 0.5])).unwrap();
    let own = scene.add_view(View::in_image(camera_at(eyes[2]), [64, 48])).unwrap();

    let depths = [[64, 96, 1], SIZE].map(|size| host.image(Format::D32_SFLOAT, size));
    let [mut targets, mut of_own] = [Targets::default(); 2];
    (targets.depth, targets.signal, of_own.depth) =
        (Some(depths[0].target), host.point(1), Some(depths[1].target));
    let options = FrameOptions::new([64, 96]);
    assert!(engine.submit_views_to(&mut scene, &options, &targets, &[(top, of_own)]).is_err());
    engine.submit_views_to(&mut scene, &options, &targets, &[(own, of_own)]).unwrap();
    let all = depths.each_ref().map(|image| host.read::<f32>(image, 1)).concat();
    for (eye, picture) in eyes.into_iter().zip(all.chunks(64 * 48)) {
        let center = project(eye, DVec3::ZERO);
        assert!((picture[center.y as usize * 64 + center.x as usize] - center.z).abs() < 1e-5);
    }
    drop(engine);
    assert_eq!(host.close(), [""; 0]);
}

#[test]
fn a_device_without_our_features_is_refused_by_their_names() {
    let host = Host::new(false);
    let error = Engine::on_device(&Settings::default(), &EngineOptions::default(), &host.shared);
    let text = error.unwrap_err().to_string();
    assert!(
        text.contains("shaderBufferInt64Atomics") && !text.contains("timelineSemaphore"),
        "{text}"
    );
    assert_eq!(host.close(), [""; 0]);
}

#[test]
fn a_camera_survives_the_trip_through_its_matrices() {
    let looking = Camera::look_at(dvec3(4e6, 30.0, -7.0), dvec3(4e6 + 3.0, 28.0, -9.0), Vec3::Y);
    for camera in [looking, looking.with_projection(Projection::Orthographic { height: 6.0 })] {
        let (view, clip) = (camera.view_from_world(), camera.clip_from_view([200, 100]));
        let back = Camera::from_matrices(view, clip).unwrap();
        assert!(back.position.abs_diff_eq(camera.position, 1e-6));
        assert!(back.forward().abs_diff_eq(camera.forward(), 1e-6));
        assert!((back.near - camera.near).abs() < 2e-3, "{}", back.near);
        let at_near = clip * vec4(0.0, 1.0, -camera.near, 1.0);
        assert!((at_near.z / at_near.w - 1.0).abs() < 1e-6 && at_near.y < 0.0);
    }
    assert!((camera_at(DVec3::ZERO).near - NEAR).abs() < 1e-6);
    let left_handed = projection() * Mat4::from_scale(Vec3::new(1.0, 1.0, -1.0));
    for (view, clip) in [
        (DMat4::from_scale(DVec3::splat(2.0)), projection()),
        (DMat4::IDENTITY, projection().transpose()),
        (DMat4::IDENTITY, left_handed),
        (DMat4::NAN, projection()),
        (DMat4::IDENTITY, Mat4::ZERO),
    ] {
        assert_eq!(Camera::from_matrices(view, clip).unwrap_err().kind(), ErrorKind::InvalidInput);
    }
}
