//! What all loading has in common.

use std::ffi::c_char;
use std::path::PathBuf;

use sastrugi::{CookOptions, Loader, Result};

use crate::handles::Handle;
use crate::pointers::*;
use crate::status::{SastrugiBool, SastrugiStatus};
use crate::wind::SastrugiWindBake;

/// How something is loaded, and how its meshes are cooked. A pointer to one may always be null.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiLoadDesc {
    pub struct_size: usize,
    /// Where cooked models are kept: null for the user's cache folder, empty for nowhere.
    pub cache_dir: *const c_char,
    /// Gives the handle at once, and loads on another thread. Its poll function says whether that
    /// is done, and fails if the loading did. Destroying the handle cancels the loading at once,
    /// and any other use of it waits.
    pub in_background: SastrugiBool,
    /// Keeps foliage from thinning out in the distance. This and the rest, up to `wind`, do not apply
    /// to a scene file or a .sgeo.
    pub preserve_area: SastrugiBool,
    /// The power of two that positions are rounded to. If negative, as by default, it follows the
    /// mesh's size.
    pub grid_step: f64,
    /// Splits edges to this length; infinite by default.
    pub max_edge: f32,
    /// The UV sets that index data, and so are kept exactly. By default all but the first.
    pub exact_uv_sets: [SastrugiBool; 4],
    /// Keeps the vertices of open borders in place at every level, so that pieces meet.
    pub lock_borders: SastrugiBool,
    /// Says that the source's Z axis points up.
    pub z_up: SastrugiBool,
    /// Off by default.
    pub wind: SastrugiWindBake,
    /// Further folders under which models may read their textures, buffers and materials. By
    /// default a model reads only under its own, and that of the scene or zone that names it.
    pub asset_roots: *const *const c_char,
    pub asset_root_count: usize,
}
growable!(SastrugiLoadDesc since asset_roots);

impl Default for SastrugiLoadDesc {
    fn default() -> Self {
        let options = CookOptions::default();
        Self {
            struct_size: 0,
            cache_dir: std::ptr::null(),
            in_background: 0,
            preserve_area: options.preserve_area.into(),
            grid_step: -1.0,
            max_edge: f32::INFINITY,
            exact_uv_sets: options.exact_uv_sets.map(Into::into),
            lock_borders: options.lock_borders.into(),
            z_up: options.z_up.into(),
            wind: SastrugiWindBake::new(false),
            asset_roots: std::ptr::null(),
            asset_root_count: 0,
        }
    }
}

impl SastrugiLoadDesc {
    pub(crate) unsafe fn loader(&self) -> Result<Loader> {
        let loader = match cache_dir(self.cache_dir)? {
            Some(folder) => Loader::new().with_cache_dir(folder),
            None => Loader::new(),
        };
        let roots = texts(self.asset_roots, self.asset_root_count, "asset_roots")?;
        Ok(roots.into_iter().fold(loader, Loader::with_asset_root))
    }

    fn cook_options(&self) -> Result<CookOptions> {
        let mut options = CookOptions::default();
        options.preserve_area = self.preserve_area != 0;
        options.grid_step = unless_negative(self.grid_step);
        options.max_edge = (self.max_edge != f32::INFINITY).then_some(self.max_edge);
        options.exact_uv_sets = self.exact_uv_sets.map(|exact| exact != 0);
        options.lock_borders = self.lock_borders != 0;
        options.z_up = self.z_up != 0;
        options.wind = self.wind.bake()?;
        Ok(options)
    }
}

/// The folder, or none, in place of the default.
pub(crate) unsafe fn cache_dir(folder: *const c_char) -> Result<Option<Option<PathBuf>>> {
    let given = optional_text(folder, "cache_dir")?;
    Ok(given.map(|folder| (!folder.is_empty()).then(|| folder.into())))
}

/// A handle to what `make` loads, now or in the background.
pub(crate) unsafe fn load<H: Handle>(
    desc: *const SastrugiLoadDesc,
    make: impl FnOnce(&Loader, &CookOptions) -> Result<H::Object> + Send + 'static,
) -> Result<H> {
    let desc = read_or_default(desc)?;
    let (loader, options) = (desc.loader()?, desc.cook_options()?);
    match desc.in_background {
        0 => make(&loader, &options).map(H::new),
        _ => Ok(H::loading(loader.in_background(move |loader| make(loader, &options)))),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_load_desc_init(
    desc: *mut SastrugiLoadDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}
