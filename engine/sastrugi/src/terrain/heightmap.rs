//! Heights before they are terrain.

use sastrugi_scene::Heights;

use crate::Result;

/// A grid of heights, with columns along X and rows along Z. Clones share their values.
///
/// It has up to 16,385 samples along a side.
#[derive(Clone, Debug)]
pub struct Heightmap {
    pub(super) name: String,
    pub(super) values: Heights,
}

impl Heightmap {
    /// From finite values, row after row.
    pub fn new(size: [u32; 2], values: Vec<f32>) -> Result<Self> {
        Ok(Self { name: "terrain".into(), values: Heights::new(size, &values)? })
    }

    /// From a `.png`, `.r16`, `.raw` or `.exr` file.
    ///
    /// A grey PNG's values are its integers, and a colour PNG is Terrain-RGB, in metres. A raw file
    /// is a square of little-endian 16-bit integers. Of an OpenEXR file's channels, the only one is
    /// read, or else `height`, `Y`, `R` or `Z`.
    #[cfg(feature = "import")]
    pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self> {
        use crate::Error;
        let path = path.as_ref();
        sastrugi_geometry::files::check(path).map_err(|cause| Error::io(path, cause))?;
        let read = sastrugi_import::import_heightmap(path).map_err(Error::invalid)?;
        let name = path.display().to_string();
        let values = Heights::new(read.size, &read.values).map_err(|error| error.at(&name))?;
        Ok(Self { name, values })
    }

    /// Columns and rows.
    pub fn size(&self) -> [u32; 2] {
        self.values.size().into()
    }
}
