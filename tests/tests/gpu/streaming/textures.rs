//! Compressed textures, and their budget.

use std::path::{Path, PathBuf};

use sastrugi::{CookOptions, DebugView, Frame, Loader, Model};

use super::{MIB, draw, look, mean_error, options, settle, warns};
use crate::rig::{Rig, at};

/// No multiples of a block's side.
const SIZE: [u32; 2] = [1030, 901];

/// Cooks a textured square.
fn cook(folder: &Path) -> PathBuf {
    let texel = |x: u32, y: u32| {
        let check = if (x / 200 + y / 150).is_multiple_of(2) { 40 } else { 210 };
        [(x / 5) as u8, (y / 4) as u8, check].into()
    };
    image::RgbImage::from_fn(SIZE[0], SIZE[1], texel).save(folder.join("paint.png")).unwrap();
    std::fs::write(folder.join("paint.mtl"), "newmtl paint\nKd 1 1 1\nmap_Kd paint.png\n").unwrap();
    let square = "mtllib paint.mtl\nusemtl paint\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n\
        vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";
    std::fs::write(folder.join("square.obj"), square).unwrap();
    let loader = Loader::new().with_cache_dir(None);
    let model = loader.model(folder.join("square.obj"), &CookOptions::default()).unwrap();
    model.save(folder.join("square.sgeo")).unwrap();
    folder.join("square.sgeo")
}

#[test]
fn cooked_textures_are_compressed_keep_their_budget_and_survive_damage() {
    let (mut rig, mut options, folder) = (Rig::new(), options(), tempfile::tempdir().unwrap());
    options.view = DebugView::Albedo;
    let path = cook(folder.path());
    let show = |rig: &mut Rig| {
        rig.scene = sastrugi::Scene::new();
        // Or else it would take over the last copy's texture.
        draw(rig, &options);
        look(rig, [0.2, 0.1, 0.2], [0.2, 0.1, 0.0]);
        let model = rig.scene.add_model(&Model::load(&path).unwrap()).unwrap();
        rig.add(model, at([0.0; 3]));
    };
    let bytes = |frame: &Frame| {
        let (counters, memory) = (frame.report().counters, frame.report().memory["materials"]);
        assert!(memory < counters.texture_bytes_resident * 9 / 8 + MIB / 8, "{memory} are taken");
        [counters.texture_bytes_resident, counters.texture_bytes_missing]
    };
    // Images that are replaced live until the frames that saw them are done.
    let twice = |rig: &mut Rig| [(); 2].map(|()| draw(rig, &options)).into_iter().last().unwrap();
    show(&mut rig);
    rig.settings.streaming.compressed_textures = false;
    let exact = twice(&mut rig);
    rig.settings.streaming.compressed_textures = true;
    let compressed = twice(&mut rig);
    assert!((1e-6..0.004).contains(&mean_error(&compressed, &exact)));
    assert!((3.9..4.0).contains(&(bytes(&exact)[0] as f64 / bytes(&compressed)[0] as f64)));

    rig.settings.streaming.texture_budget_mb = 1;
    settle(&mut rig, &options);
    let small = twice(&mut rig);
    let finest = u64::from(16 * SIZE[0].div_ceil(4) * SIZE[1].div_ceil(4));
    assert_eq!(bytes(&small), [bytes(&compressed)[0] - finest, finest]);
    assert!(warns(&small, "texture_budget_mb") && mean_error(&small, &exact) < 0.02);
    rig.settings.streaming.texture_budget_mb = 2;
    assert_eq!(mean_error(&twice(&mut rig), &compressed), 0.0);

    let mut file = std::fs::read(&path).unwrap();
    let in_the_blocks = file.len() - 10_000;
    file[in_the_blocks] ^= 1;
    std::fs::write(&path, file).unwrap();
    show(&mut rig);
    let damaged = twice(&mut rig);
    assert!(warns(&damaged, "paint.png` is damaged") && mean_error(&damaged, &exact) < 0.02);
}

#[test]
fn a_frame_that_does_not_wait_draws_coarse_levels_until_the_others_are_read() {
    let (mut rig, mut options, folder) = (Rig::new(), options(), tempfile::tempdir().unwrap());
    (options.view, options.wait_for_streaming) = (DebugView::Albedo, false);
    let model = rig.scene.add_model(&Model::load(cook(folder.path())).unwrap()).unwrap();
    rig.add(model, at([0.0; 3]));
    let first = draw(&mut rig, &options);
    assert!(first.report().counters.texture_bytes_resident < 4096 && !first.is_settled());
    let last = (0..10_000).map(|_| draw(&mut rig, &options)).find(Frame::is_settled).unwrap();
    assert_eq!(last.report().counters.texture_bytes_missing, 0);
}
