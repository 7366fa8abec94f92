//! Boxes that project a material onto whatever is in them.

use sastrugi::glam::{DVec3, Quat, Vec3};
use sastrugi::{Decal, DecalId, MaterialId};

use crate::handles::{scene_id, stale};
use crate::instance::SastrugiInstanceId;
use crate::material::SastrugiMaterialId;
use crate::pointers::*;
use crate::scene::SastrugiScene;
use crate::status::{SastrugiStatus, call};

#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SastrugiDecalId {
    pub id: u64,
}
scene_id!(SastrugiDecalId, DecalId);

/// A box that projects a material along its own -Z onto the surfaces in it. The material's textures
/// fill its width and height, and the base colour's alpha says how much is covered. Hooks do not run.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiDecalDesc {
    pub struct_size: usize,
    pub material: SastrugiMaterialId,
    /// Its centre in the world, even if it has a parent.
    pub position: [f64; 3],
    pub rotation: [f32; 4],
    /// Its width, height and depth.
    pub size: [f32; 3],
    /// Multiplies the alpha, from 0 to 1, as do the four weights. All are 1 by default.
    pub opacity: f32,
    /// For the base colour and metallic.
    pub color_weight: f32,
    pub normal_weight: f32,
    pub roughness_weight: f32,
    pub emissive_weight: f32,
    /// It has faded out on surfaces that are turned this far from facing it, up to 180; 80 by default.
    pub max_angle: f32,
    /// A higher one lies on top. Among equals, the one that was added later does.
    pub order: i32,
    /// It takes the instances whose mask shares a bit with this; all by default.
    pub mask: u8,
}
growable!(SastrugiDecalDesc);

impl Default for SastrugiDecalDesc {
    fn default() -> Self {
        (&Decal::new(MaterialId::from_bits(0), DVec3::ZERO, Vec3::ONE)).into()
    }
}

impl From<&Decal> for SastrugiDecalDesc {
    fn from(decal: &Decal) -> Self {
        Self {
            struct_size: 0,
            material: decal.material.into(),
            position: decal.position.into(),
            rotation: decal.rotation.into(),
            size: decal.size.into(),
            opacity: decal.opacity,
            color_weight: decal.color_weight,
            normal_weight: decal.normal_weight,
            roughness_weight: decal.roughness_weight,
            emissive_weight: decal.emissive_weight,
            max_angle: decal.max_angle,
            order: decal.order,
            mask: decal.mask,
        }
    }
}

impl From<SastrugiDecalDesc> for Decal {
    fn from(desc: SastrugiDecalDesc) -> Self {
        let mut decal = Self::new(desc.material.into(), desc.position.into(), desc.size.into());
        decal.rotation = Quat::from_array(desc.rotation);
        decal.opacity = desc.opacity;
        decal.color_weight = desc.color_weight;
        decal.normal_weight = desc.normal_weight;
        decal.roughness_weight = desc.roughness_weight;
        decal.emissive_weight = desc.emissive_weight;
        decal.max_angle = desc.max_angle;
        decal.order = desc.order;
        decal.mask = desc.mask;
        decal
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_decal_desc_init(
    desc: *mut SastrugiDecalDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// Turns it upright to project onto a surface with this normal, such as that of a ray's hit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_decal_desc_face(
    desc: *mut SastrugiDecalDesc,
    normal: *const f32,
) -> SastrugiStatus {
    fill(desc, || Ok((&Decal::from(read(desc)?).facing(array(normal, "normal")?.into())).into()))
}

/// A scene holds up to 65,536, and a view draws the 4,096 that are largest in it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_add_decal(
    scene: SastrugiScene,
    desc: *const SastrugiDecalDesc,
    out: *mut SastrugiDecalId,
) -> SastrugiStatus {
    give(out, || {
        let decal = read(desc)?.into();
        Ok(scene.edit(|scene| scene.add_decal(decal))?.into())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_decal(
    scene: SastrugiScene,
    decal: SastrugiDecalId,
    out: *mut SastrugiDecalDesc,
) -> SastrugiStatus {
    fill(out, || {
        scene.edit(|scene| Ok(scene.decal(decal.into()).ok_or_else(|| stale("decal"))?.into()))
    })
}

/// It keeps its parent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_decal(
    scene: SastrugiScene,
    decal: SastrugiDecalId,
    desc: *const SastrugiDecalDesc,
) -> SastrugiStatus {
    call(|| {
        let new = read(desc)?.into();
        scene.edit(|scene| scene.edit_decal(decal.into(), |old| *old = new))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_remove_decal(
    scene: SastrugiScene,
    decal: SastrugiDecalId,
) -> SastrugiStatus {
    call(|| scene.edit(|scene| scene.remove_decal(decal.into())))
}

/// Every decal, from the bottom up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_decals(
    scene: SastrugiScene,
    out: *mut *const SastrugiDecalId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        scene.list("decals", |scene| Ok(scene.decals().map(|(id, _)| id.into()).collect()))
    })
}

/// Has a decal follow an instance, or none, from where it is now. Its size stays.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_set_decal_parent(
    scene: SastrugiScene,
    decal: SastrugiDecalId,
    parent: SastrugiInstanceId,
) -> SastrugiStatus {
    call(|| scene.edit(|scene| scene.set_decal_parent(decal.into(), parent.into())))
}

/// The instance that a decal follows, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_decal_parent(
    scene: SastrugiScene,
    decal: SastrugiDecalId,
    out: *mut SastrugiInstanceId,
) -> SastrugiStatus {
    give(out, || {
        scene.edit(|scene| {
            scene.decal(decal.into()).ok_or_else(|| stale("decal"))?;
            Ok(scene.decal_parent(decal.into()).into())
        })
    })
}
