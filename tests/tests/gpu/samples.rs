//! Every sample builds and draws, under validation and with its buffers' bounds checked.

use std::collections::BTreeSet;

use sastrugi::{Engine, FrameOptions, Loader, Settings};
use sastrugi_samples::NAMES;

#[test]
fn every_sample_draws_a_picture_without_a_message() {
    let mut settings = Settings::default();
    (settings.gpu.validation, settings.gpu.robustness) = (true, true);
    // They share an engine, so that its own programs are built once.
    let mut engine = Engine::new(&settings).unwrap();
    for name in NAMES {
        let mut content = sastrugi_samples::load(name, &Loader::new()).unwrap();
        *engine.settings_mut() = content.file.settings.clone();
        let mut options = FrameOptions::new([96, 54]);
        options.read_linear = true;
        for time in [0.0, 2.5] {
            options.time = time;
            content.update(time).unwrap();
            let frame = engine.render(&mut content.file.scene, &options).unwrap();
            assert_eq!(engine.validation_messages(), [""; 0], "{name}");
            assert_eq!(frame.report().warnings, [""; 0], "{name}");
            assert!(frame.report().counters.triangles > 0, "{name}");
            assert!(frame.linear().unwrap().as_flattened().iter().all(|v| v.is_finite()), "{name}");
            let colors: BTreeSet<_> = frame.srgb().unwrap().iter().collect();
            assert!(colors.len() > 200, "{name} shows only {} colours", colors.len());
        }
    }
}
