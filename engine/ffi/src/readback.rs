//! Reads back what is set apart from an object's descriptor. A handle from here is a new one, or
//! none, and is destroyed like any other.

use std::ffi::c_char;

use sastrugi::{Result, Scene};
use sastrugi_geometry::SLOT_COUNT;

use crate::fog::SastrugiVolumeId;
use crate::handles::{Handle, stale};
use crate::light::SastrugiLightId;
use crate::material::{SastrugiMaterialId, SastrugiTextureSlot, find};
use crate::pointers::*;
use crate::scatter::SastrugiScatterId;
use crate::scene::{SastrugiModelId, SastrugiScene, about};
use crate::status::SastrugiStatus;
use crate::terrain::{SastrugiLayerMap, SastrugiTerrain};
use crate::texture::SastrugiTexture;
use crate::view::SastrugiViewId;

/// What a material has beside its descriptor.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiHooksInfo {
    pub struct_size: usize,
    /// Both are null without hooks.
    pub path: *const c_char,
    pub glsl: *const c_char,
    /// The names of what hooks read as `params.NAME` and `textures.NAME`.
    pub params: *const *const c_char,
    pub param_count: usize,
    pub textures: *const *const c_char,
    pub texture_count: usize,
}
growable!(SastrugiHooksInfo);

fn copy<H: Handle<Object: Clone> + Default>(
    scene: SastrugiScene,
    part: impl FnOnce(&Scene) -> Result<Option<H::Object>>,
) -> Result<H> {
    Ok(scene.edit(|scene| part(scene))?.map(H::new).unwrap_or_default())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_models(
    scene: SastrugiScene,
    out: *mut *const SastrugiModelId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        scene.list("models", |scene| Ok(scene.models().map(Into::into).collect()))
    })
}

/// A material's hooks, or with no material only the names of the scene's parameters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_hooks(
    scene: SastrugiScene,
    material: SastrugiMaterialId,
    out: *mut SastrugiHooksInfo,
) -> SastrugiStatus {
    let exists = move |scene: &Scene| material.id == 0 || find(scene, material).is_ok();
    fill(out, || {
        scene.lend(about(format!("hooks of {}", material.id), exists), |file, loan| {
            let material = (material.id != 0).then(|| find(&file.scene, material)).transpose()?;
            let params = loan.texts(material.map_or(file.scene.params(), |it| &it.params).keys());
            let textures = loan.texts(material.iter().flat_map(|it| it.textures.keys()));
            let shader = material.and_then(|it| it.shader.as_ref());
            Ok(SastrugiHooksInfo {
                struct_size: 0,
                path: shader.map_or(std::ptr::null(), |it| loan.text(&it.name)),
                glsl: shader.map_or(std::ptr::null(), |it| loan.text(&it.source)),
                params: params.first,
                param_count: params.count,
                textures: textures.first,
                texture_count: textures.count,
            })
        })
    })
}

/// A new handle for what fills a standard slot, or none. `uv_set` and the six floats of
/// `texture_from_uv` may be null, and are left alone if the slot is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_copy_material_texture(
    scene: SastrugiScene,
    material: SastrugiMaterialId,
    slot: SastrugiTextureSlot,
    uv_set: *mut u32,
    texture_from_uv: *mut f32,
    out: *mut SastrugiTexture,
) -> SastrugiStatus {
    give(out, || {
        let slot = choose(slot, "slot", &Vec::from_iter(0..SLOT_COUNT))?;
        copy(scene, |scene| {
            let mut material = find(scene, material)?.clone();
            let Some(filling) = material.standard_textures_mut()[slot].take() else {
                return Ok(None);
            };
            put_if_wanted(uv_set, "uv_set", filling.uv_set)?;
            let columns = filling.texture_from_uv.to_cols_array();
            put_if_wanted(texture_from_uv.cast(), "texture_from_uv", columns)?;
            Ok(Some(filling.texture))
        })
    })
}

/// A new handle for what hooks read as `textures.NAME`, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_copy_hook_texture(
    scene: SastrugiScene,
    material: SastrugiMaterialId,
    name: *const c_char,
    out: *mut SastrugiTexture,
) -> SastrugiStatus {
    give(out, || {
        let name = text(name, "name")?;
        copy(scene, |scene| Ok(find(scene, material)?.textures.get(name).cloned()))
    })
}

/// A new handle for the sky's image, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_copy_environment(
    scene: SastrugiScene,
    out: *mut SastrugiTexture,
) -> SastrugiStatus {
    give(out, || copy(scene, |scene| Ok(scene.sky().environment)))
}

/// A new handle for a volume's texture, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_copy_volume_texture(
    scene: SastrugiScene,
    volume: SastrugiVolumeId,
    out: *mut SastrugiTexture,
) -> SastrugiStatus {
    give(out, || {
        copy(scene, |scene| {
            Ok(scene.volume(volume.into()).ok_or_else(|| stale("volume"))?.texture.clone())
        })
    })
}

/// A new handle for the snow's mask, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_copy_snow_mask(
    scene: SastrugiScene,
    out: *mut SastrugiTexture,
) -> SastrugiStatus {
    give(out, || copy(scene, |scene| Ok(scene.snow().and_then(|snow| snow.mask.clone()))))
}

/// A new handle for a scatter's density map, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_copy_density_map(
    scene: SastrugiScene,
    scatter: SastrugiScatterId,
    out: *mut SastrugiLayerMap,
) -> SastrugiStatus {
    give(out, || {
        copy(scene, |scene| {
            Ok(scene.scatter(scatter.into()).ok_or_else(|| stale("scatter"))?.density_map.clone())
        })
    })
}

/// A new handle for a terrain's layers, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_terrain_copy_layers(
    terrain: SastrugiTerrain,
    out: *mut SastrugiLayerMap,
) -> SastrugiStatus {
    give(out, || {
        Ok(terrain.with(|it| Ok(it.layers().cloned()))?.map(Handle::new).unwrap_or_default())
    })
}

/// `count` points of three numbers each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_snow_foci(
    scene: SastrugiScene,
    out: *mut *const f64,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out.cast::<*const [f64; 3]>(), count, || {
        scene.list("snow foci", |scene| {
            Ok(scene.snow_foci().iter().map(|it| it.to_array()).collect())
        })
    })
}

/// A view's own value of a setting, or null if it follows the engine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_view_setting(
    scene: SastrugiScene,
    view: SastrugiViewId,
    key: *const c_char,
    out: *mut *const c_char,
) -> SastrugiStatus {
    give(out, || {
        let key = text(key, "key")?;
        let exists = move |scene: &Scene| scene.view(view.into()).is_some();
        scene.lend(about(format!("setting {} {key}", view.id), exists), |file, loan| {
            let view = file.scene.view(view.into()).ok_or_else(|| stale("view"))?;
            sastrugi::Settings::default().get(key)?;
            Ok(view.settings.get(key).map_or(std::ptr::null(), |value| loan.text(value)))
        })
    })
}

/// The `peak_candela` of a light's IES profile, or 0 if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_light_profile(
    scene: SastrugiScene,
    light: SastrugiLightId,
    out: *mut f32,
) -> SastrugiStatus {
    give(out, || {
        scene.edit(|scene| {
            let light = scene.light(light.into()).ok_or_else(|| stale("light"))?;
            Ok(light.ies.as_ref().map_or(0.0, sastrugi::IesProfile::peak_candela))
        })
    })
}
