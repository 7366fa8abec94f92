//! A model's material variants.

use std::ffi::c_char;

use sastrugi::Scene;

use crate::handles::{Handle, stale};
use crate::instance::SastrugiInstanceId;
use crate::pointers::*;
use crate::scene::{SastrugiModelId, SastrugiScene, about};
use crate::status::{SastrugiStatus, call};

/// The names of a model's material variants, from glTF's KHR_materials_variants.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_model_variants(
    scene: SastrugiScene,
    model: SastrugiModelId,
    out: *mut *const *const c_char,
    count: *mut usize,
) -> SastrugiStatus {
    let exists = move |scene: &Scene| scene.model_materials(model.into()).is_some();
    give_all(out, count, || {
        scene.lend(about(format!("variants of {}", model.id), exists), |file, loan| {
            let names = file.scene.model_variants(model.into()).ok_or_else(|| stale("model"))?;
            Ok(loan.texts(names.iter()))
        })
    })
}

/// Copies a variant's materials over the model's own, for all of its instances. With "" it looks as
/// its file does without a variant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_model_variant(
    scene: SastrugiScene,
    model: SastrugiModelId,
    name: *const c_char,
) -> SastrugiStatus {
    call(|| {
        let name = text(name, "name")?;
        scene.edit(|scene| scene.set_model_variant(model.into(), name))
    })
}

/// The same for one instance, by way of its slot_materials.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_instance_variant(
    scene: SastrugiScene,
    instance: SastrugiInstanceId,
    name: *const c_char,
) -> SastrugiStatus {
    call(|| {
        let name = text(name, "name")?;
        scene.edit(|scene| scene.set_instance_variant(instance.into(), name))
    })
}
