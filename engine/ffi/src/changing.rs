//! Textures that change in place.

use sastrugi::{Result, Texture};

use crate::handles::Handle;
use crate::pointers::*;
use crate::scene::SastrugiScene;
use crate::status::{SastrugiBool, SastrugiStatus, call};
use crate::texture::SastrugiTexture;
use crate::view::SastrugiViewId;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiTextureInfo {
    pub struct_size: usize,
    /// The view that draws it, or none.
    pub view: SastrugiViewId,
    pub is_editable: SastrugiBool,
    /// Whether its texels are floats, rather than bytes.
    pub holds_floats: SastrugiBool,
}
growable!(SastrugiTextureInfo);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_get_info(
    texture: SastrugiTexture,
    out: *mut SastrugiTextureInfo,
) -> SastrugiStatus {
    fill(out, || {
        texture.cloned().map(|it| SastrugiTextureInfo {
            struct_size: 0,
            view: it.view().into(),
            is_editable: it.is_editable().into(),
            holds_floats: it.holds_floats().into(),
        })
    })
}

/// A copy that can be written in place. All materials that are given it show each write from the
/// next frame on. The handles that the `copy_` functions give for it write to the same texels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_to_editable(
    texture: SastrugiTexture,
    out: *mut SastrugiTexture,
) -> SastrugiStatus {
    give(out, || texture.cloned()?.to_editable().map(Handle::new))
}

unsafe fn write_box<T>(
    texture: SastrugiTexture,
    [origin, size]: [*const u32; 2],
    values: *const T,
    write: impl FnOnce(&Texture, [u32; 3], [u32; 3], &[T]) -> Result<()>,
) -> SastrugiStatus {
    call(|| {
        let (origin, size) = (array(origin, "origin")?, array(size, "size")?);
        write(&texture.cloned()?, origin, size, grid(&size, 4, values, "values")?)
    })
}

unsafe fn read_box<T>(
    texture: SastrugiTexture,
    [origin, size]: [*const u32; 2],
    out: *mut T,
    read: impl FnOnce(&Texture, [u32; 3], [u32; 3]) -> Result<Vec<T>>,
) -> SastrugiStatus {
    call(|| {
        let (origin, size) = (array(origin, "origin")?, array(size, "size")?);
        let values = read(&texture.cloned()?, origin, size)?;
        check_many(out, values.len(), "out")?;
        out.copy_from_nonoverlapping(values.as_ptr(), values.len());
        Ok(())
    })
}

/// Replaces a box of an editable texture that holds bytes, and the mips above it. `origin` and `size`
/// have three numbers each, and `values` four for each texel of the box, in rows from the top.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_write_rgba8(
    texture: SastrugiTexture,
    origin: *const u32,
    size: *const u32,
    values: *const u8,
) -> SastrugiStatus {
    write_box(texture, [origin, size], values, Texture::write_rgba8)
}

/// The same for one that holds floats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_write_rgba32f(
    texture: SastrugiTexture,
    origin: *const u32,
    size: *const u32,
    values: *const f32,
) -> SastrugiStatus {
    write_box(texture, [origin, size], values, Texture::write_rgba32f)
}

/// Reads a box of any texture that holds bytes, except a view's. `out` has room for four values for
/// each of its texels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_read_rgba8(
    texture: SastrugiTexture,
    origin: *const u32,
    size: *const u32,
    out: *mut u8,
) -> SastrugiStatus {
    read_box(texture, [origin, size], out, Texture::read_rgba8)
}

/// The same for one that holds floats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_read_rgba32f(
    texture: SastrugiTexture,
    origin: *const u32,
    size: *const u32,
    out: *mut f32,
) -> SastrugiStatus {
    read_box(texture, [origin, size], out, Texture::read_rgba32f)
}

/// A texture that shows a view with an image of its own, in any material of this scene. It holds the
/// finished sRGB picture, with mips, and keeps the size that the view has now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_copy_view_texture(
    scene: SastrugiScene,
    view: SastrugiViewId,
    out: *mut SastrugiTexture,
) -> SastrugiStatus {
    give(out, || scene.edit(|scene| scene.view_texture(view.into())).map(Handle::new))
}
