//! Height fog and boxes of fog.

use sastrugi::glam::{DVec3, Quat, Vec3};
use sastrugi::{HeightFog, Volume, VolumeId};

use crate::handles::{Handle, scene_id, stale};
use crate::material::SastrugiMaterialId;
use crate::pointers::*;
use crate::scene::SastrugiScene;
use crate::status::{SastrugiBool, SastrugiStatus, call};
use crate::texture::SastrugiTexture;

/// Fog that fills the world and thins out with height.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiHeightFogDesc {
    pub struct_size: usize,
    pub height: f64,
    /// Per metre, at `height`.
    pub extinction: f32,
    /// Extinction is multiplied by exp(-falloff) with each metre up.
    pub falloff: f32,
    pub albedo: [f32; 3],
    /// From -0.95 (scatters back) to 0.95 (onward).
    pub anisotropy: f32,
}

impl Default for SastrugiHeightFogDesc {
    fn default() -> Self {
        HeightFog::default().into()
    }
}

impl From<HeightFog> for SastrugiHeightFogDesc {
    fn from(HeightFog { height, extinction, falloff, albedo, anisotropy, .. }: HeightFog) -> Self {
        Self { struct_size: 0, height, extinction, falloff, albedo: albedo.into(), anisotropy }
    }
}

impl From<SastrugiHeightFogDesc> for HeightFog {
    fn from(desc: SastrugiHeightFogDesc) -> Self {
        let mut fog = Self::default();
        (fog.height, fog.extinction, fog.falloff) = (desc.height, desc.extinction, desc.falloff);
        (fog.albedo, fog.anisotropy) = (desc.albedo.into(), desc.anisotropy);
        fog
    }
}

#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SastrugiVolumeId {
    pub id: u64,
}
scene_id!(SastrugiVolumeId, VolumeId);

/// A box of fog.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiVolumeDesc {
    pub struct_size: usize,
    /// Its centre.
    pub position: [f64; 3],
    pub rotation: [f32; 4],
    /// Its whole length along each of its axes.
    pub size: [f32; 3],
    /// Per metre.
    pub extinction: f32,
    pub albedo: [f32; 3],
    /// Nits for each metre that a ray travels in it.
    pub emissive: [f32; 3],
    pub anisotropy: f32,
    /// Whether it shadows itself and other such volumes.
    pub self_shadow: SastrugiBool,
    /// From 0, grey smoke, to 1, white cloud.
    pub multiple_scattering: f32,
    /// The material whose `medium` hook changes it, or none.
    pub material: SastrugiMaterialId,
}
growable!(SastrugiHeightFogDesc, SastrugiVolumeDesc);

impl Default for SastrugiVolumeDesc {
    fn default() -> Self {
        (&Volume::new(DVec3::ZERO, Vec3::ONE)).into()
    }
}

impl From<&Volume> for SastrugiVolumeDesc {
    fn from(volume: &Volume) -> Self {
        Self {
            struct_size: 0,
            position: volume.position.into(),
            rotation: volume.rotation.into(),
            size: volume.size.into(),
            extinction: volume.extinction,
            albedo: volume.albedo.into(),
            emissive: volume.emissive.into(),
            anisotropy: volume.anisotropy,
            self_shadow: volume.self_shadow.into(),
            multiple_scattering: volume.multiple_scattering,
            material: volume.material.into(),
        }
    }
}

impl SastrugiVolumeDesc {
    fn lay_over(self, volume: &mut Volume) {
        volume.position = self.position.into();
        volume.rotation = Quat::from_array(self.rotation);
        volume.size = self.size.into();
        volume.extinction = self.extinction;
        volume.albedo = self.albedo.into();
        volume.emissive = self.emissive.into();
        volume.anisotropy = self.anisotropy;
        volume.self_shadow = self.self_shadow != 0;
        volume.multiple_scattering = self.multiple_scattering;
        volume.material = self.material.into();
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_height_fog_desc_init(
    desc: *mut SastrugiHeightFogDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// A scene without height fog gives an extinction of 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_height_fog(
    scene: SastrugiScene,
    out: *mut SastrugiHeightFogDesc,
) -> SastrugiStatus {
    let none = SastrugiHeightFogDesc { extinction: 0.0, ..Default::default() };
    fill(out, || scene.edit(|scene| Ok(scene.height_fog().map_or(none, Into::into))))
}

/// Null removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_height_fog(
    scene: SastrugiScene,
    desc: *const SastrugiHeightFogDesc,
) -> SastrugiStatus {
    call(|| {
        let fog = (!desc.is_null()).then(|| read(desc)).transpose()?;
        scene.edit(|scene| scene.set_height_fog(fog.map(Into::into)))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_volume_desc_init(
    desc: *mut SastrugiVolumeDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_add_volume(
    scene: SastrugiScene,
    desc: *const SastrugiVolumeDesc,
    out: *mut SastrugiVolumeId,
) -> SastrugiStatus {
    give(out, || {
        let mut volume = Volume::new(DVec3::ZERO, Vec3::ONE);
        read(desc)?.lay_over(&mut volume);
        Ok(scene.edit(|scene| scene.add_volume(volume))?.into())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_volume(
    scene: SastrugiScene,
    volume: SastrugiVolumeId,
    out: *mut SastrugiVolumeDesc,
) -> SastrugiStatus {
    fill(out, || {
        scene.edit(|scene| Ok(scene.volume(volume.into()).ok_or_else(|| stale("volume"))?.into()))
    })
}

/// It keeps its texture.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_volume(
    scene: SastrugiScene,
    volume: SastrugiVolumeId,
    desc: *const SastrugiVolumeDesc,
) -> SastrugiStatus {
    call(|| {
        let desc = read(desc)?;
        scene.edit(|scene| scene.edit_volume(volume.into(), |volume| desc.lay_over(volume)))
    })
}

/// A 3D texture that fills the box, whose red multiplies the extinction, or none.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_set_volume_texture(
    scene: SastrugiScene,
    volume: SastrugiVolumeId,
    texture: SastrugiTexture,
) -> SastrugiStatus {
    call(|| {
        let texture = texture.cloned_if_any()?;
        scene.edit(|scene| scene.edit_volume(volume.into(), |volume| volume.texture = texture))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_remove_volume(
    scene: SastrugiScene,
    volume: SastrugiVolumeId,
) -> SastrugiStatus {
    call(|| scene.edit(|scene| scene.remove_volume(volume.into())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_volumes(
    scene: SastrugiScene,
    out: *mut *const SastrugiVolumeId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        scene.list("volumes", |scene| Ok(scene.volumes().map(|(id, _)| id.into()).collect()))
    })
}
