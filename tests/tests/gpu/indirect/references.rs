//! Settled pictures against Mitsuba's, against closed forms, and against each other.

use std::path::Path;

use glam::Vec3;
use sastrugi::{DebugView, FrameOptions, Loader, Tracer};
use sastrugi_image::Purpose;
use sastrugi_tests::{Camera, Picture, corpus, meshes, rooms};

use super::{Site, blocks, mean_relative_error};
use crate::rig::{Rig, scaled};
use crate::studio::{add_floor, grey, leaf, panorama, ran, set_sky};

fn settled(rig: &mut Rig, path: &Path) -> Picture<Vec3> {
    let size = rig.size;
    let mut file = Loader::new().scene(path).unwrap();
    let mut options = FrameOptions::new(size);
    (options.read_linear, options.camera_cut) = (true, true);
    rig.engine.settings_mut().clone_from(&rig.settings);
    let frame = rig.engine.render_settled(&mut file.scene, &options).unwrap();
    let rays = frame.report().counters.rays;
    assert!(frame.is_settled() && (1..=(size[0] * size[1]).into()).contains(&rays), "{rays} rays");
    Picture {
        size,
        pixels: frame.linear().unwrap().iter().map(|it| Vec3::from_slice(it)).collect(),
    }
}

fn smoothed_rig() -> Rig {
    let mut rig = Site::new().rig;
    rig.settings.set("aa", "taa").unwrap();
    (rig.size, rig.settings.lod.pixel_error) = ([256, 192], 1.0);
    rig
}

#[track_caller]
fn assert_like_mitsuba(name: &str, picture: &Picture<Vec3>) {
    let bytes = std::fs::read(rooms::path(&format!("{name}.exr"))).unwrap();
    let image = sastrugi_image::decode(&bytes, Purpose::Color).unwrap();
    let [red, green, blue] = [0, 1, 2].map(|channel| image.channel(channel));
    let pixels = (0..red.len()).map(|at| Vec3::new(red[at], green[at], blue[at])).collect();
    let reference = Picture { size: [64, 48], pixels };
    let error = mean_relative_error(&blocks(picture, 8), &blocks(&reference, 2));
    println!("{name}: {error:.3}");
    assert!(error <= 0.1, "{name} is off by {error}");
}

#[test]
fn rooms_and_a_mirror_are_lit_as_a_path_tracer_lights_them() {
    let mut rig = smoothed_rig();
    for name in ["lamp", "window", "panel", "mirror"] {
        assert_like_mitsuba(name, &settled(&mut rig, &rooms::path(&format!("{name}.toml"))));
    }
}

#[test]
fn the_apartment_is_too_and_both_tracers_agree_on_it() {
    let Some(corpus) = corpus::path("") else { return };
    rooms::with_file("apartment", &corpus, |path| {
        let mut rig = smoothed_rig();
        rig.settings.gi.tracer = Tracer::Compute;
        let by_compute = settled(&mut rig, path);
        assert_like_mitsuba("apartment", &by_compute);
        if rig.engine.gpu().caps().ray_queries {
            rig.settings.gi.tracer = Tracer::Hardware;
            let by_queries = settled(&mut rig, path);
            let difference = mean_relative_error(&blocks(&by_queries, 8), &blocks(&by_compute, 8));
            println!("the tracers differ by {difference:.4}");
            assert!(difference < 0.02);
        }
    });
}

#[test]
fn white_surfaces_vanish_in_a_white_furnace() {
    let mut site = Site::new();
    let rig = &mut site.rig;
    add_floor(rig, leaf(0.4), 3.0);
    let ball = rig.model(meshes::sphere(12));
    for (row, metallic) in [0.0, 0.5, 1.0].into_iter().enumerate() {
        for (column, roughness) in [0.0, 0.25, 0.5, 1.0].into_iter().enumerate() {
            let material = rig.material(grey(1.0, metallic, roughness));
            rig.add_with(ball, material, scaled([column as f64 - 1.5, row as f64 + 0.5, 0.0], 0.5));
        }
    }
    rig.camera = Camera::looking([1.0, 2.5, 4.5], [0.0, 1.2, 0.0]);
    // It is far beyond half floats.
    let nits = 1e6;
    set_sky(rig, panorama(16, |_| Vec3::splat(nits)), 1.0);
    rig.settings.exposure = 1.0 / nits;
    let shot = site.run(32, DebugView::Lit);
    let errors = blocks(&shot.color, 8).into_iter().map(|it| (it / nits - 1.0).abs().max_element());
    let worst = errors.fold(0.0, f32::max);
    println!("the worst block is off by {worst:.4}");
    assert!(shot.depth.covered() > 5000 && worst < 0.02);
}

#[test]
fn switched_off_it_costs_nothing_and_switched_on_it_replaces_ambient_occlusion() {
    let mut site = Site::new();
    let paint = site.paint(0.5);
    site.room(paint);
    set_sky(&mut site.rig, None, 1.0);
    site.rig.settings.ambient_occlusion.enabled = true;
    let with = site.run(1, DebugView::Lit);
    assert!(ran(&with, "indirect/") && !ran(&with, "lighting/horizons"));
    (site.rig.settings.gi.enabled, site.rig.settings.reflections.enabled) = (false, false);
    let without = site.run(4, DebugView::Lit);
    assert!(
        !ran(&without, "indirect/")
            && !ran(&without, "rays/")
            && ran(&without, "lighting/horizons")
    );
    let holds_any = |name: &String| name.starts_with("indirect") || name.starts_with("rays");
    assert!(
        with.report.memory.keys().any(holds_any) && !without.report.memory.keys().any(holds_any)
    );
    assert_eq!(without.counters().rays, 0);
}

#[test]
fn the_same_frames_give_the_same_picture() {
    let mut rig = smoothed_rig();
    rig.size = [64, 48];
    let [first, second] = [(); 2].map(|()| settled(&mut rig, &rooms::path("window.toml")));
    assert!(mean_relative_error(&first.pixels, &second.pixels) < 1e-3);
}
