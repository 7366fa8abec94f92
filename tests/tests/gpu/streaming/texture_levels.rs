//! Scenes with many times their budget of textures.

use glam::Vec3;
use sastrugi::{AlphaMode, ColorSpace, DebugView, Frame, FrameOptions, Material, Overlay, Texture};
use sastrugi_tests::meshes;

use super::{MIB, draw, look, mean_error, options, settle, warns};
use crate::rig::{Rig, at, hooks, scaled};

/// A third of a MiB of noise, so that each level looks different.
fn noise(seed: u64) -> Texture {
    let mut random = fastrand::Rng::with_seed(seed);
    let texels = std::iter::repeat_with(|| random.u8(..)).take(4 * 256 * 256).collect();
    Texture::from_rgba8("noise", [256, 256, 1], texels, ColorSpace::Srgb).unwrap()
}

fn painted(seed: u64) -> Material {
    let mut material = Material::new("painted");
    material.base_color_texture = Some(noise(seed).into());
    material
}

/// 32 pictures, 4 m apart along X, with ten times a budget of 1 MiB.
fn gallery() -> Rig {
    let mut rig = Rig::new();
    let sheet = rig.model(meshes::sheet(1));
    for index in 0..32 {
        let material = rig.material(painted(index));
        rig.add_with(sheet, material, at([4.0 * index as f64, 0.0, 0.0]));
    }
    rig
}

#[test]
fn a_settled_picture_equals_that_with_everything_resident_and_then_loads_nothing() {
    let (mut rig, mut options) = (gallery(), options());
    options.view = DebugView::Albedo;
    let exact = "void surface(Fragment f, inout Surface s) {
        s.base_color = sample_texture_lod(textures.a, f.uv[0], 1.0).rgb * fetch_texel(textures.b, ivec2(200, 7)).rgb;
    }";
    let exact =
        rig.material(hooks(exact).with_texture("a", noise(100)).with_texture("b", noise(101)));
    let sheet = rig.model(meshes::sheet(1));
    rig.add_with(sheet, exact, at([62.0, 2.5, 0.0]));
    let views = [
        ([0.0, 0.0, 0.6], [0.0; 3]),
        ([38.0, 0.0, 1.0], [44.0, 0.0, 0.0]),
        ([62.0, 0.0, 14.0], [62.0, 0.0, 0.0]),
    ];
    let mut show = |budget_mb, (from, at)| {
        rig.settings.streaming.texture_budget_mb = budget_mb;
        look(&mut rig, from, at);
        let settled = settle(&mut rig, &options);
        let later = (0..3).map(|_| draw(&mut rig, &options).report().counters.texture_bytes_loaded);
        assert_eq!(later.sum::<u64>(), 0);
        settled
    };
    let streamed = views.map(|view| show(1, view));
    for (streamed, view) in streamed.iter().zip(views) {
        let counters = streamed.report().counters;
        assert!(
            counters.texture_bytes_resident <= MIB && counters.texture_bytes_missing > 10 * MIB
        );
        assert!(streamed.report().memory["materials"] < 3 * MIB / 2 && !warns(streamed, "texture"));
        assert!(mean_error(streamed, &show(64, view)) < 1e-4, "from {view:?}");
    }
}

#[test]
fn a_budget_that_is_too_small_for_the_view_warns_and_comes_to_rest() {
    let (mut rig, mut options) = (gallery(), options());
    let sheet = rig.model(meshes::sheet(1));
    for index in 0..4 {
        let material = rig.material(painted(200 + index));
        let place = [(index % 2) as f64 * 20.0 - 10.0, (index / 2) as f64 * 20.0 + 90.0, 0.0];
        rig.add_with(sheet, material, scaled(place, 10.0));
    }
    (rig.settings.streaming.texture_budget_mb, options.view) = (1, DebugView::TextureLevels);
    look(&mut rig, [0.0, 100.0, 4.0], [0.0, 100.0, 0.0]);
    let red_pixels =
        |frame: &Frame| frame.linear().unwrap().iter().filter(|it| it[0] == 1.0).count();
    // The first frame has not waited for any fine level.
    assert_eq!(red_pixels(&draw(&mut rig, &options)), 161 * 101);
    let settled = settle(&mut rig, &options);
    assert!(warns(&settled, "texture_budget_mb") && (1000..13_000).contains(&red_pixels(&settled)));
    options.wait_for_streaming = false;
    for _ in 0..20 {
        options.time += 0.1;
        assert_eq!(draw(&mut rig, &options).report().counters.texture_bytes_loaded, 0);
    }
}

#[test]
fn a_mask_that_is_seen_only_in_its_shadow_sharpens() {
    let (mut rig, options) = (gallery(), options());
    let mut lace = painted(300);
    lace.alpha_mode = AlphaMode::Mask;
    let (sheet, lace, wall) =
        (rig.model(meshes::sheet(1)), rig.material(lace), rig.material(Material::new("wall")));
    rig.add_with(sheet, lace, scaled([0.0, 50.0, 5.0], 10.0));
    rig.add_with(sheet, wall, scaled([0.0, 50.0, 0.0], 10.0));
    let mut sun = rig.scene.sun();
    sun.direction = Vec3::NEG_Z;
    rig.scene.set_sun(sun).unwrap();
    look(&mut rig, [0.0, 50.0, 2.0], [0.0, 50.0, 0.0]);
    (rig.settings.shadows.enabled, rig.settings.streaming.texture_budget_mb) = (true, 1);
    let (first, streamed) = (draw(&mut rig, &options), settle(&mut rig, &options));
    rig.settings.streaming.texture_budget_mb = 64;
    let resident = settle(&mut rig, &options);
    assert!(mean_error(&first, &resident) > 0.02 && mean_error(&streamed, &resident) < 1e-4);
}

#[test]
fn a_hud_shows_all_of_a_texture_that_no_view_needs() {
    let (mut rig, mut options) = (gallery(), FrameOptions::new([256, 256]));
    let mut hud = Overlay::new();
    hud.add_rectangle([0.0, 0.0, 256.0, 256.0], [255; 4]).texture = Some(noise(20));
    options.overlays.push(hud);
    let [streamed, resident] = [1, 64].map(|budget_mb| {
        rig.settings.streaming.texture_budget_mb = budget_mb;
        settle(&mut rig, &options)
    });
    assert!(streamed.srgb() == resident.srgb());
}
