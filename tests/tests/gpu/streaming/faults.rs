//! A device that runs out of memory or is lost, and content that comes and goes.

use std::collections::VecDeque;
use std::sync::Arc;

use sastrugi::{ColorSpace, ErrorKind, Instance, Light, Material, Texture};
use sastrugi_gpu::Fault;

use super::{ROCK, draw, look, options, rock, settle, unlike};
use crate::rig::{Rig, at};
use crate::shadows::shadowed_rig;

fn stage() -> Rig {
    let mut rig = shadowed_rig([0.5, -1.0, 0.1]);
    (rig.settings.streaming.budget_mb, rig.settings.shadows.budget_mb) = (1, 8);
    let model = rig.scene.add_model(&ROCK).unwrap();
    rig.add(model, at([0.0; 3]));
    look(&mut rig, [0.0, 1.0, 4.0], [0.0; 3]);
    rig
}

#[test]
fn each_allocation_of_a_frame_may_fail_and_the_engine_goes_on() {
    let (options, mut rig) = (options(), stage());
    let expected = settle(&mut stage(), &options);
    rig.engine.settings_mut().clone_from(&rig.settings);
    let mut fails = |allocations| {
        rig.engine.gpu().inject(Some(Fault::OutOfMemory(allocations)));
        let Err(error) = rig.engine.render(&mut rig.scene, &options) else { return false };
        assert!(error.is_out_of_memory() && !error.is_device_lost(), "{error}");
        assert_eq!(error.kind(), ErrorKind::Device);
        true
    };
    let failures = (0..).take_while(|&allocations| fails(allocations)).count();
    assert!(failures > 15, "{failures}");

    // The same in the middle of a run, with frames in flight.
    rig.engine.gpu().inject(None);
    rig.engine.submit(&mut rig.scene, &options).unwrap();
    rig.engine.gpu().inject(Some(Fault::OutOfMemory(0)));
    let larger = sastrugi::FrameOptions::new([2000, 2000]);
    assert!(rig.engine.submit(&mut rig.scene, &larger).unwrap_err().is_out_of_memory());
    rig.engine.gpu().inject(None);
    assert_eq!(unlike(&settle(&mut rig, &options), &expected), 0);
}

#[test]
fn a_lost_device_is_an_error_and_a_new_engine_draws_the_same_scene() {
    let (options, mut rig) = (options(), stage());
    let expected = settle(&mut rig, &options);
    for calls in 0..3 {
        rig.engine.gpu().inject(Some(Fault::Lost(calls)));
        let mut frames = (0..3).map(|_| rig.engine.render(&mut rig.scene, &options));
        let error = frames.find_map(Result::err).unwrap();
        assert!(error.is_device_lost() && !error.is_out_of_memory(), "{error}");
        assert!(rig.engine.render(&mut rig.scene, &options).unwrap_err().is_device_lost());

        // Validation reports any object that outlives its device.
        let (device, scene) = (Arc::downgrade(rig.engine.gpu()), std::mem::take(&mut rig.scene));
        rig = stage();
        assert_eq!(device.strong_count(), 0);
        rig.scene = scene;
        assert_eq!(unlike(&settle(&mut rig, &options), &expected), 0);
    }
}

/// The benchmark `streaming/leaks` does the same for 10,000 frames, and watches the process.
#[test]
fn content_that_comes_and_goes_leaves_nothing_behind() {
    let (mut options, mut rig, model) = (options(), stage(), rock(16));
    (options.size, options.wait_for_streaming) = ([33, 21], false);
    let (mut alive, mut textures, mut memory) = (VecDeque::new(), Vec::new(), Vec::new());
    for frame in 0..120 {
        let texture = Texture::from_rgba8("t", [64, 64, 1], vec![99; 1 << 14], ColorSpace::Srgb);
        let (texture, mut material) = (texture.unwrap(), Material::new("paint"));
        textures.push(Arc::downgrade(&texture.data()));
        material.base_color_texture = Some(texture.into());
        let (model, material) = (rig.scene.add_model(&model).unwrap(), rig.material(material));
        let place = at([f64::from(frame % 5) - 2.0, 0.0, 1.0]);
        let instance = Instance::new(model).with_material(material).with_transform(place);
        let light = rig.scene.add_light(Light::point(place.position * 3.0, 5.0)).unwrap();
        alive.push_back((rig.scene.add_instance(instance).unwrap(), model, material, light));
        if frame >= 3 {
            let (instance, model, material, light) = alive.pop_front().unwrap();
            rig.scene.remove_instance(instance).unwrap();
            rig.scene.remove_model(model).unwrap();
            rig.scene.remove_material(material).unwrap();
            rig.scene.remove_light(light).unwrap();
        }
        let mut by_owner = draw(&mut rig, &options).report().memory.clone();
        // Staging follows how many pages happened to arrive together.
        by_owner.remove("graph");
        memory.push(by_owner);
    }
    assert_eq!(memory[119], memory[39]);
    assert_eq!(textures.iter().filter(|texture| texture.strong_count() > 0).count(), 3);
    assert_eq!(
        Arc::strong_count(model.cooked()),
        1 + 3 * 3,
        "the scene, the pool and its decoders"
    );
    drop(rig);
    assert_eq!(Arc::strong_count(model.cooked()), 1);
}
