//! Materials, their hooks and textures, and parameters.

use std::ffi::c_char;

use sastrugi::glam::{Affine2, Vec4};
use sastrugi::{
    CurveKey, Error, Material, MaterialId, MaterialTexture, Param, Result, Scene, Shader,
};
use sastrugi_geometry::SLOT_COUNT;

use crate::handles::{Handle, scene_id, stale};
use crate::loans::Loan;
use crate::material_desc::SastrugiMaterialDesc;
use crate::pointers::*;
use crate::scene::{SastrugiScene, about, named};
use crate::status::{SastrugiStatus, call};
use crate::texture::SastrugiTexture;

#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SastrugiMaterialId {
    pub id: u64,
}
scene_id!(SastrugiMaterialId, MaterialId);

pub type SastrugiAlphaMode = u32;
pub const SASTRUGI_ALPHA_OPAQUE: SastrugiAlphaMode = 0;
/// Pixels below the cutoff are dropped.
pub const SASTRUGI_ALPHA_MASK: SastrugiAlphaMode = 1;
/// The surface covers that share of what is behind it.
pub const SASTRUGI_ALPHA_BLEND: SastrugiAlphaMode = 2;
/// That share of the surface's light is added to what is behind it.
pub const SASTRUGI_ALPHA_ADD: SastrugiAlphaMode = 3;
/// That share of the pixels is kept, in a dither pattern.
pub const SASTRUGI_ALPHA_DITHER: SastrugiAlphaMode = 4;

/// One of the `SASTRUGI_SLOT_` numbers.
pub type SastrugiTextureSlot = u32;

pub type SastrugiParamKind = u32;
pub const SASTRUGI_PARAM_FLOAT: SastrugiParamKind = 0;
pub const SASTRUGI_PARAM_INT: SastrugiParamKind = 1;
pub const SASTRUGI_PARAM_BOOL: SastrugiParamKind = 2;
pub const SASTRUGI_PARAM_VEC2: SastrugiParamKind = 3;
pub const SASTRUGI_PARAM_VEC3: SastrugiParamKind = 4;
pub const SASTRUGI_PARAM_VEC4: SastrugiParamKind = 5;
/// A vec3 that the viewer shows as a colour.
pub const SASTRUGI_PARAM_COLOR: SastrugiParamKind = 6;
/// A colour curve of 1 to 8 keys in rising order.
pub const SASTRUGI_PARAM_CURVE: SastrugiParamKind = 7;

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct SastrugiCurveKey {
    pub at: f32,
    pub color: [f32; 4],
}

/// A value for hooks. Changing the value is cheap; changing its kind compiles them again.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiParamDesc {
    pub struct_size: usize,
    pub kind: SastrugiParamKind,
    /// For an int or a bool.
    pub integer: i32,
    /// For a float, a vector or a colour.
    pub floats: [f32; 4],
    /// For a curve.
    pub keys: *const SastrugiCurveKey,
    pub key_count: usize,
}
growable!(SastrugiParamDesc);

impl SastrugiParamDesc {
    unsafe fn param(self) -> Result<Param> {
        let key = |key: &SastrugiCurveKey| CurveKey { at: key.at, color: key.color.into() };
        let vector = Vec4::from(self.floats);
        let params = [
            Param::Float(vector.x),
            Param::Int(self.integer),
            Param::Bool(self.integer != 0),
            Param::Vec2(vector.truncate().truncate()),
            Param::Vec3(vector.truncate()),
            Param::Vec4(vector),
            Param::Color(vector.truncate()),
            Param::Curve(slice(self.keys, self.key_count, "keys")?.iter().map(key).collect()),
        ];
        choose(self.kind, "kind", &params)
    }

    fn lend(param: &Param, loan: &mut Loan) -> Result<Self> {
        let floats = |kind, given: &[f32]| {
            let floats = std::array::from_fn(|index| given.get(index).copied().unwrap_or(0.0));
            Self { kind, floats, ..Self::default() }
        };
        let key = |key: &CurveKey| SastrugiCurveKey { at: key.at, color: key.color.into() };
        Ok(match param {
            Param::Float(value) => floats(SASTRUGI_PARAM_FLOAT, &[*value]),
            &Param::Int(integer) => Self { integer, ..floats(SASTRUGI_PARAM_INT, &[]) },
            &Param::Bool(on) => Self { integer: on.into(), ..floats(SASTRUGI_PARAM_BOOL, &[]) },
            Param::Vec2(value) => floats(SASTRUGI_PARAM_VEC2, &value.to_array()),
            Param::Vec3(value) => floats(SASTRUGI_PARAM_VEC3, &value.to_array()),
            Param::Vec4(value) => floats(SASTRUGI_PARAM_VEC4, &value.to_array()),
            Param::Color(value) => floats(SASTRUGI_PARAM_COLOR, &value.to_array()),
            Param::Curve(keys) => Self {
                keys: loan.all(keys.iter().map(key).collect()).first,
                key_count: keys.len(),
                ..floats(SASTRUGI_PARAM_CURVE, &[])
            },
            _ => return Err(Error::invalid("the C interface has no such kind of parameter")),
        })
    }
}

pub(crate) fn find(scene: &Scene, id: SastrugiMaterialId) -> Result<&Material> {
    scene.material(id.into()).ok_or_else(|| stale("material"))
}

fn find_param<'a>(scene: &'a Scene, material: SastrugiMaterialId, name: &str) -> Result<&'a Param> {
    let params = if material.id == 0 { scene.params() } else { &find(scene, material)?.params };
    named("parameter", name, params)
}

fn edit(
    scene: SastrugiScene,
    id: SastrugiMaterialId,
    edit: impl FnOnce(&mut Material),
) -> Result<()> {
    scene.edit(|scene| scene.edit_material(id.into(), edit))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_material_desc_init(
    desc: *mut SastrugiMaterialDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_param_desc_init(
    desc: *mut SastrugiParamDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_add_material(
    scene: SastrugiScene,
    desc: *const SastrugiMaterialDesc,
    out: *mut SastrugiMaterialId,
) -> SastrugiStatus {
    give(out, || {
        let material = read(desc)?.laid_over(Material::default())?;
        Ok(scene.edit(|scene| scene.add_material(material))?.into())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_material(
    scene: SastrugiScene,
    material: SastrugiMaterialId,
    out: *mut SastrugiMaterialDesc,
) -> SastrugiStatus {
    let exists = move |scene: &Scene| find(scene, material).is_ok();
    fill(out, || {
        scene.lend(about(format!("material {}", material.id), exists), |file, loan| {
            let material = find(&file.scene, material)?;
            Ok(SastrugiMaterialDesc::of(material, loan.text(&material.name)))
        })
    })
}

/// It keeps its hooks, textures and parameters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_material(
    scene: SastrugiScene,
    material: SastrugiMaterialId,
    desc: *const SastrugiMaterialDesc,
) -> SastrugiStatus {
    call(|| {
        scene.edit(|scene| {
            let new = read(desc)?.laid_over(find(scene, material)?.clone())?;
            scene.edit_material(material.into(), |old| *old = new)
        })
    })
}

/// Removes a material that nothing uses.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_remove_material(
    scene: SastrugiScene,
    material: SastrugiMaterialId,
) -> SastrugiStatus {
    call(|| scene.edit(|scene| scene.remove_material(material.into())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_materials(
    scene: SastrugiScene,
    out: *mut *const SastrugiMaterialId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        scene.list("materials", |scene| Ok(scene.materials().map(|(id, _)| id.into()).collect()))
    })
}

/// Gives a material the hooks in `glsl`, whose errors will start with `path`. With a null `glsl`
/// they are read from the file at `path`, and with both null they are removed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_material_shader(
    scene: SastrugiScene,
    material: SastrugiMaterialId,
    path: *const c_char,
    glsl: *const c_char,
) -> SastrugiStatus {
    call(|| {
        let shader = match (optional_text(path, "path")?, optional_text(glsl, "glsl")?) {
            (path, Some(glsl)) => Some(Shader::new(path.ok_or_else(|| missing("path"))?, glsl)),
            (path, None) => path.map(Shader::load).transpose()?,
        };
        edit(scene, material, |material| material.shader = shader)
    })
}

/// Fills a standard slot, or with none empties it. `texture_from_uv` is null, or three columns of
/// two floats that are applied to the UVs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_material_texture(
    scene: SastrugiScene,
    material: SastrugiMaterialId,
    slot: SastrugiTextureSlot,
    texture: SastrugiTexture,
    uv_set: u32,
    texture_from_uv: *const f32,
) -> SastrugiStatus {
    call(|| {
        let slot = choose(slot, "slot", &Vec::from_iter(0..SLOT_COUNT))?;
        let mut filling = texture.cloned_if_any()?.map(MaterialTexture::from);
        if let Some(filling) = &mut filling {
            filling.uv_set = uv_set;
            if !texture_from_uv.is_null() {
                let columns = array(texture_from_uv, "texture_from_uv")?;
                filling.texture_from_uv = Affine2::from_cols_array(&columns);
            }
        }
        edit(scene, material, |material| *material.standard_textures_mut()[slot] = filling)
    })
}

/// Sets what hooks read as `textures.NAME`, or with none removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_hook_texture(
    scene: SastrugiScene,
    material: SastrugiMaterialId,
    name: *const c_char,
    texture: SastrugiTexture,
) -> SastrugiStatus {
    call(|| {
        let (name, texture) = (text(name, "name")?, texture.cloned_if_any()?);
        edit(scene, material, |material| {
            material.textures.remove(name);
            material.textures.extend(texture.map(|texture| (name.into(), texture)));
        })
    })
}

/// Sets a material's `params.NAME`, or with no material `scene_params.NAME`. Null removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_param(
    scene: SastrugiScene,
    material: SastrugiMaterialId,
    name: *const c_char,
    value: *const SastrugiParamDesc,
) -> SastrugiStatus {
    call(|| {
        let name = text(name, "name")?;
        let value = (!value.is_null()).then(|| read(value)?.param()).transpose()?;
        if material.id != 0 {
            return edit(scene, material, |material| {
                material.params.remove(name);
                material.params.extend(value.map(|value| (name.into(), value)));
            });
        }
        scene.edit(|scene| match value {
            Some(value) => scene.set_param(name, value),
            None => {
                scene.remove_param(name);
                Ok(())
            }
        })
    })
}

/// A material's parameter, or with no material the scene's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_param(
    scene: SastrugiScene,
    material: SastrugiMaterialId,
    name: *const c_char,
    out: *mut SastrugiParamDesc,
) -> SastrugiStatus {
    fill(out, || {
        let name = text(name, "name")?;
        let own_name = name.to_owned();
        let exists = move |scene: &Scene| find_param(scene, material, &own_name).is_ok();
        scene.lend(about(format!("param {} {name}", material.id), exists), |file, loan| {
            SastrugiParamDesc::lend(find_param(&file.scene, material, name)?, loan)
        })
    })
}
