//! Textures from files, memory, noise recipes and voxel grids.

use std::ffi::{c_char, c_void};

use sastrugi::{ColorSpace, Filter, Loader, Result, Texture, Wrap};

use crate::fog::SastrugiVolumeDesc;
use crate::handles::{Handle, handle};
use crate::loading::{SastrugiLoadDesc, load};
use crate::pointers::*;
use crate::status::{SastrugiBool, SastrugiStatus, call};

/// A mipmapped 2D or 3D image and the way it is sampled. A scene keeps what it needs of it.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiTexture {
    pub id: u64,
}
handle!(SastrugiTexture, Texture, "texture");

pub type SastrugiWrap = u32;
pub const SASTRUGI_WRAP_REPEAT: SastrugiWrap = 0;
pub const SASTRUGI_WRAP_CLAMP: SastrugiWrap = 1;
pub const SASTRUGI_WRAP_MIRROR: SastrugiWrap = 2;

pub(crate) fn wrap(wrap: SastrugiWrap) -> Result<Wrap> {
    choose(wrap, "wrap", &[Wrap::Repeat, Wrap::Clamp, Wrap::Mirror])
}

/// How texels are read. A pointer to one may always be null.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiTextureDesc {
    pub struct_size: usize,
    /// Whether integers are data, such as normals and masks, rather than sRGB colours.
    pub is_linear: SastrugiBool,
    pub wrap: SastrugiWrap,
    /// Reads the nearest texel of the finest level, rather than filtering.
    pub is_nearest: SastrugiBool,
}
growable!(SastrugiTextureDesc);

/// A handle to what `make` gives, sampled as `desc` says.
unsafe fn texture(
    desc: *const SastrugiTextureDesc,
    how: *const SastrugiLoadDesc,
    make: impl FnOnce(&Loader, ColorSpace) -> Result<Texture> + Send + 'static,
) -> Result<SastrugiTexture> {
    let desc = read_or_default(desc)?;
    let space = if desc.is_linear != 0 { ColorSpace::Linear } else { ColorSpace::Srgb };
    let filter = if desc.is_nearest != 0 { Filter::Nearest } else { Filter::Linear };
    let wrap = wrap(desc.wrap)?;
    load(how, move |loader, _| Ok(make(loader, space)?.with_wrap(wrap).with_filter(filter)))
}

/// The size, and four values for each of its texels.
unsafe fn texels<T: Copy>(size: *const u32, values: *const T) -> Result<([u32; 3], Vec<T>)> {
    let size: [u32; 3] = array(size, "size")?;
    Ok((size, grid(&size, 4, values, "values")?.into()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_desc_init(
    desc: *mut SastrugiTextureDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// Loads a PNG, JPEG, WebP, OpenEXR, Radiance .hdr or KTX2 file, or bakes the 3D noise that a .toml
/// recipe describes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_load(
    path: *const c_char,
    desc: *const SastrugiTextureDesc,
    how: *const SastrugiLoadDesc,
    out: *mut SastrugiTexture,
) -> SastrugiStatus {
    give(out, || {
        let path = std::path::PathBuf::from(text(path, "path")?);
        texture(desc, how, |loader, space| match sastrugi::internal::extension(&path).as_str() {
            "toml" => loader.noise(path),
            _ => Texture::load(path, space),
        })
    })
}

/// From the bytes of an image file. `name` is for messages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_from_bytes(
    bytes: *const c_void,
    size: usize,
    name: *const c_char,
    desc: *const SastrugiTextureDesc,
    how: *const SastrugiLoadDesc,
    out: *mut SastrugiTexture,
) -> SastrugiStatus {
    give(out, || {
        let name = text(name, "name")?.to_owned();
        let bytes = slice(bytes.cast::<u8>(), size, "bytes")?.to_vec();
        texture(desc, how, move |_, space| Texture::decode(&name, &bytes, space))
    })
}

/// Bakes the 3D noise that `toml` describes. `name` is for messages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_from_noise(
    toml: *const c_char,
    name: *const c_char,
    desc: *const SastrugiTextureDesc,
    how: *const SastrugiLoadDesc,
    out: *mut SastrugiTexture,
) -> SastrugiStatus {
    give(out, || {
        let (toml, name) = (text(toml, "toml")?.to_owned(), text(name, "name")?.to_owned());
        texture(desc, how, move |loader, _| loader.noise_from_text(&toml, name))
    })
}

/// From rows from the top, then slices. `size` is width, height and depth, which is 1 in 2D.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_from_rgba8(
    size: *const u32,
    values: *const u8,
    desc: *const SastrugiTextureDesc,
    out: *mut SastrugiTexture,
) -> SastrugiStatus {
    give(out, || {
        let (size, values) = texels(size, values)?;
        let make = move |_: &_, space| Texture::from_rgba8("texture", size, values, space);
        texture(desc, std::ptr::null(), make)
    })
}

/// The same from linear floats, which are kept exactly.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_from_rgba32f(
    size: *const u32,
    values: *const f32,
    desc: *const SastrugiTextureDesc,
    out: *mut SastrugiTexture,
) -> SastrugiStatus {
    give(out, || {
        let (size, values) = texels(size, values)?;
        texture(desc, std::ptr::null(), move |_, _| Texture::from_rgba32f("texture", size, &values))
    })
}

/// Cuts a 2D sheet into slices, and stacks them into a 3D texture in reading order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_from_sheet(
    sheet: SastrugiTexture,
    columns: u32,
    rows: u32,
    out: *mut SastrugiTexture,
) -> SastrugiStatus {
    give(out, || sheet.cloned()?.to_volume(columns, rows).map(Handle::new))
}

/// Loads a grid of an OpenVDB file; with a null `grid`, "density" or else the first. Unless it is
/// null, `volume` gets the position, rotation and size that the file gives it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_load_voxel_grid(
    path: *const c_char,
    grid: *const c_char,
    volume: *mut SastrugiVolumeDesc,
    out: *mut SastrugiTexture,
) -> SastrugiStatus {
    give(out, || {
        let mut desc = read_or_default(volume)?;
        let grid = Loader::new().voxel_grid(text(path, "path")?, optional_text(grid, "grid")?)?;
        (desc.position, desc.rotation, desc.size) =
            (grid.position.into(), grid.rotation.into(), grid.size.into());
        if !volume.is_null() {
            write(volume, desc)?;
        }
        Ok(Handle::new(grid.texture))
    })
}

/// As sastrugi_model_poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_poll(
    texture: SastrugiTexture,
    is_done: *mut SastrugiBool,
    progress: *mut f32,
) -> SastrugiStatus {
    texture.poll(is_done, progress)
}

/// Writes width, height and depth.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_texture_get_size(
    texture: SastrugiTexture,
    out: *mut u32,
) -> SastrugiStatus {
    call(|| put(out.cast(), "out", texture.cloned()?.size()))
}

#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_texture_destroy(texture: SastrugiTexture) -> SastrugiStatus {
    texture.destroy()
}
