//! `.sgeo` files. In a fuzzing build every checksum passes, so that what lies behind them is reached.
#![cfg_attr(fuzzing, no_main)]

use sastrugi::{CookOptions, Loader, Scene};

sastrugi_fuzz::fuzz_target!(|bytes: &[u8]| {
    let Ok(model) = Loader::new().model_from_bytes(bytes, "a.sgeo", &CookOptions::default()) else {
        return;
    };
    let _ = (model.info(), Scene::new().add_model(&model), model.cooked().to_bytes());
    for mesh in &model.cooked().meshes {
        let _ = mesh.cut_at_error(0.0);
    }
});
