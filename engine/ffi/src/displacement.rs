//! Heightmaps that become geometry before a model is cooked.

use std::ffi::c_char;

use sastrugi::{Displacement, DisplacementRule, Result};

use crate::handles::{Handle, handle};
use crate::loading::{SastrugiLoadDesc, load};
use crate::model::{SastrugiMeshDesc, SastrugiModel};
use crate::pointers::*;
use crate::status::{SastrugiBool, SastrugiStatus, call};
use crate::texture::{SASTRUGI_WRAP_REPEAT, SastrugiWrap, wrap};

/// Rules that cut coarse meshes into triangles which follow heightmaps. They are checked when used.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiDisplacement {
    pub id: u64,
}
handle!(SastrugiDisplacement, Displacement, "displacement");

/// Moves one material's triangles along their normals, by `(height - midlevel) * height_scale`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiDisplacementRuleDesc {
    pub struct_size: usize,
    /// The heightmap's width and height, and its values in rows from the top.
    pub size: [u32; 2],
    pub heights: *const f32,
    pub height_scale: f32,
    pub midlevel: f32,
    /// If negative, as by default, the heightmap lies as the base colour texture does.
    pub uv_set: i32,
    pub uv_scale: [f32; 2],
    pub wrap: SastrugiWrap,
    /// Leaves open borders as they are. Load the model with `lock_borders` too.
    pub pin_borders: SastrugiBool,
    /// The metres over which the surface gives way to a seam or a pinned border. If negative, as by
    /// default, twice the furthest that anything moves.
    pub blend: f32,
    /// For a material whose normal map already shows the relief.
    pub keep_normals: SastrugiBool,
}
growable!(SastrugiDisplacementRuleDesc);

impl Default for SastrugiDisplacementRuleDesc {
    fn default() -> Self {
        let rule = DisplacementRule::new([0; 2], []);
        Self {
            struct_size: 0,
            size: rule.size,
            heights: std::ptr::null(),
            height_scale: rule.height_scale,
            midlevel: rule.midlevel,
            uv_set: -1,
            uv_scale: rule.uv_scale.into(),
            wrap: SASTRUGI_WRAP_REPEAT,
            pin_borders: rule.pin_borders.into(),
            blend: -1.0,
            keep_normals: rule.keep_normals.into(),
        }
    }
}

impl SastrugiDisplacementRuleDesc {
    unsafe fn rule(self) -> Result<DisplacementRule> {
        let heights = grid(&self.size, 1, self.heights, "heights")?;
        let mut rule = DisplacementRule::new(self.size, heights);
        (rule.height_scale, rule.midlevel) = (self.height_scale, self.midlevel);
        (rule.uv_set, rule.uv_scale) = (self.uv_set.try_into().ok(), self.uv_scale.into());
        (rule.wrap, rule.blend) = (wrap(self.wrap)?, unless_negative(self.blend));
        (rule.pin_borders, rule.keep_normals) = (self.pin_borders != 0, self.keep_normals != 0);
        Ok(rule)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_displacement_rule_desc_init(
    desc: *mut SastrugiDisplacementRuleDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// With no rules. Triangles will lie within `max_error` metres of the displaced surface.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_displacement_create(
    max_error: f32,
    out: *mut SastrugiDisplacement,
) -> SastrugiStatus {
    give(out, || Ok(Handle::new(Displacement::new(max_error))))
}

/// Reads a TOML file of rules, and the heightmaps that it names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_displacement_load(
    path: *const c_char,
    out: *mut SastrugiDisplacement,
) -> SastrugiStatus {
    give(out, || Displacement::load(text(path, "path")?).map(Handle::new))
}

/// Sets the rule for the material of this name, or with "*" for all others. Null removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_displacement_set_rule(
    displacement: SastrugiDisplacement,
    material: *const c_char,
    desc: *const SastrugiDisplacementRuleDesc,
) -> SastrugiStatus {
    call(|| {
        let material = text(material, "material")?;
        let rule = (!desc.is_null()).then(|| read(desc)?.rule()).transpose()?;
        displacement.change(|displacement| {
            displacement.materials.remove(material);
            displacement.materials.extend(rule.map(|rule| (material.into(), rule)));
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_displacement_destroy(
    displacement: SastrugiDisplacement,
) -> SastrugiStatus {
    displacement.destroy()
}

/// As sastrugi_model_load, for any file but a .sgeo.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_model_load_displaced(
    path: *const c_char,
    displacement: SastrugiDisplacement,
    how: *const SastrugiLoadDesc,
    out: *mut SastrugiModel,
) -> SastrugiStatus {
    give(out, || {
        let (path, displacement) = (text(path, "path")?.to_owned(), displacement.cloned()?);
        load(how, move |loader, options| loader.displaced_model(path, &displacement, options))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_model_from_displaced_mesh(
    mesh: *const SastrugiMeshDesc,
    displacement: SastrugiDisplacement,
    how: *const SastrugiLoadDesc,
    out: *mut SastrugiModel,
) -> SastrugiStatus {
    give(out, || {
        let ((mesh, materials), displacement) = (read(mesh)?.mesh()?, displacement.cloned()?);
        load(how, move |loader, options| {
            loader.mesh(displacement.apply(&mesh, &materials)?, &materials, options)
        })
    })
}
