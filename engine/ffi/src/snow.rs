//! Snow, and the trails that it keeps.

use std::ffi::c_char;

use sastrugi::glam::DVec3;
use sastrugi::{Error, Snow, Trails};

use crate::handles::{Handle, handle};
use crate::instance::{SastrugiInstanceDesc, instances};
use crate::material::SastrugiMaterialId;
use crate::pointers::*;
use crate::scene::{SastrugiArea, SastrugiScene};
use crate::status::{SastrugiBool, SastrugiStatus, call};
use crate::texture::SastrugiTexture;

/// A copy of a scene's trails.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiTrails {
    pub id: u64,
}
handle!(SastrugiTrails, Trails, "copy of trails");

/// A layer of snow on the terrain, or at y = 0 in a scene without one. Lengths are in metres.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiSnowDesc {
    pub struct_size: usize,
    /// At 0 only the trail map is kept.
    pub depth: f32,
    pub texel_size: f32,
    /// The side of the square around each focus in which instances leave trails.
    pub extent: f32,
    /// What comes nearer to the ground leaves a trail. If negative, as by default, it is `depth`.
    pub contact_height: f32,
    pub rim_height: f32,
    /// The metres that trails fill in each second.
    pub fill_rate: f32,
    /// An instance that moves farther in one frame leaves no trail on the way.
    pub teleport_distance: f32,
    pub area: SastrugiArea,
    pub material: SastrugiMaterialId,
}

impl From<&Snow> for SastrugiSnowDesc {
    fn from(snow: &Snow) -> Self {
        Self {
            struct_size: 0,
            depth: snow.depth,
            texel_size: snow.texel_size,
            extent: snow.extent,
            contact_height: snow.contact_height.unwrap_or(-1.0),
            rim_height: snow.rim_height,
            fill_rate: snow.fill_rate,
            teleport_distance: snow.teleport_distance,
            area: snow.area.into(),
            material: snow.material.into(),
        }
    }
}

impl Default for SastrugiSnowDesc {
    fn default() -> Self {
        (&Snow::default()).into()
    }
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiTrailsInfo {
    pub struct_size: usize,
    pub memory_bytes: u64,
    pub texel_size: f32,
    pub is_empty: SastrugiBool,
}
growable!(SastrugiSnowDesc, SastrugiTrailsInfo);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_snow_desc_init(
    desc: *mut SastrugiSnowDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// A scene without snow gives a depth and an extent of 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_snow(
    scene: SastrugiScene,
    out: *mut SastrugiSnowDesc,
) -> SastrugiStatus {
    let none = SastrugiSnowDesc { depth: 0.0, extent: 0.0, ..Default::default() };
    fill(out, || scene.edit(|scene| Ok(scene.snow().map_or(none, Into::into))))
}

/// Null removes it, and its mask. Trails stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_snow(
    scene: SastrugiScene,
    desc: *const SastrugiSnowDesc,
) -> SastrugiStatus {
    call(|| {
        let desc = (!desc.is_null()).then(|| read(desc)).transpose()?;
        scene.edit(|scene| {
            let Some(desc) = desc else { return scene.set_snow(None) };
            let mut snow = scene.snow().cloned().unwrap_or_default();
            (snow.depth, snow.texel_size, snow.extent) = (desc.depth, desc.texel_size, desc.extent);
            snow.contact_height = unless_negative(desc.contact_height);
            (snow.rim_height, snow.fill_rate) = (desc.rim_height, desc.fill_rate);
            snow.teleport_distance = desc.teleport_distance;
            (snow.area, snow.material) = (desc.area.into(), desc.material.into());
            scene.set_snow(Some(snow))
        })
    })
}

/// A texture whose red channel scales the snow's depth over its area, or none.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_set_snow_mask(
    scene: SastrugiScene,
    mask: SastrugiTexture,
) -> SastrugiStatus {
    call(|| {
        let mask = mask.cloned_if_any()?;
        scene.edit(|scene| {
            let mut snow = scene.snow().cloned().ok_or(Error::invalid("the scene has no snow"))?;
            snow.mask = mask;
            scene.set_snow(Some(snow))
        })
    })
}

/// Up to 64 points of three numbers, around which instances leave trails. With none, they do so
/// everywhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_snow_foci(
    scene: SastrugiScene,
    foci: *const f64,
    count: usize,
) -> SastrugiStatus {
    call(|| {
        let foci = vectors::<_, 3, DVec3>(foci, count, "foci")?;
        scene.edit(|scene| scene.set_snow_foci(&foci))
    })
}

/// The metres of snow that are left at a point. It never waits for the device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_snow_depth(
    scene: SastrugiScene,
    x: f64,
    z: f64,
    out: *mut f32,
) -> SastrugiStatus {
    give(out, || scene.edit(|scene| Ok(scene.snow_depth_at(x, z))))
}

/// Presses each of these into the snow once, in the next frames, without adding it to the scene.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_stamp_trails(
    scene: SastrugiScene,
    descs: *const SastrugiInstanceDesc,
    count: usize,
) -> SastrugiStatus {
    call(|| {
        let stamps = instances(descs, count)?;
        scene.edit(|scene| scene.stamp_trails(&stamps))
    })
}

/// With the prints of the frames that have finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_copy_trails(
    scene: SastrugiScene,
    out: *mut SastrugiTrails,
) -> SastrugiStatus {
    give(out, || scene.edit(|scene| Ok(Handle::new(scene.trails()))))
}

/// Replaces every trail, or with none clears them.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_set_trails(
    scene: SastrugiScene,
    trails: SastrugiTrails,
) -> SastrugiStatus {
    call(|| {
        let trails = trails.cloned_if_any()?;
        scene.edit(|scene| match trails {
            Some(trails) => scene.set_trails(trails),
            None => {
                scene.clear_trails();
                Ok(())
            }
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_trails_load(
    path: *const c_char,
    out: *mut SastrugiTrails,
) -> SastrugiStatus {
    give(out, || Trails::load(text(path, "path")?).map(Handle::new))
}

/// From the bytes of such a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_trails_from_bytes(
    bytes: *const u8,
    count: usize,
    out: *mut SastrugiTrails,
) -> SastrugiStatus {
    give(out, || Trails::from_bytes(slice(bytes, count, "bytes")?).map(Handle::new))
}

/// Writes a file, whole or not at all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_trails_save(
    trails: SastrugiTrails,
    path: *const c_char,
) -> SastrugiStatus {
    call(|| trails.with(|trails| trails.save(text(path, "path")?)))
}

/// The bytes of that file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_trails_to_bytes(
    trails: SastrugiTrails,
    out: *mut *const u8,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || trails.lend_all("bytes", |trails| Ok(trails.to_bytes())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_trails_get_info(
    trails: SastrugiTrails,
    out: *mut SastrugiTrailsInfo,
) -> SastrugiStatus {
    let info = |trails: &Trails| SastrugiTrailsInfo {
        struct_size: 0,
        memory_bytes: trails.memory_bytes(),
        texel_size: trails.texel_size(),
        is_empty: trails.is_empty().into(),
    };
    fill(out, || trails.with(|trails| Ok(info(trails))))
}

/// The metres above the ground of the lowest touch at a point; infinite where there was none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_trails_get_clearance(
    trails: SastrugiTrails,
    x: f64,
    z: f64,
    out: *mut f32,
) -> SastrugiStatus {
    give(out, || trails.with(|trails| Ok(trails.clearance_at(x, z).unwrap_or(f32::INFINITY))))
}

#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_trails_destroy(trails: SastrugiTrails) -> SastrugiStatus {
    trails.destroy()
}
