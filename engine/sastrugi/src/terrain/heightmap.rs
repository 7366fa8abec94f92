//! Heights before they are terrain.

use sastrugi_scene::Heights;
use sastrugi_scene::files::SourceFile;

use crate::Result;

/// All that it takes to load a heightmap again.
#[derive(Clone, Debug)]
pub(crate) struct HeightmapFile {
    pub source: SourceFile,
    /// As a scene file spells it.
    pub encoding: Option<&'static str>,
    pub no_data: Option<f64>,
    /// Whether the spacing is the file's own.
    pub has_spacing: bool,
}

/// A grid of heights, with columns along X and rows along Z. Clones share their values.
///
/// It has up to 16,385 samples along a side.
#[derive(Clone, Debug)]
pub struct Heightmap {
    pub(super) name: String,
    pub(super) values: Heights,
    pub(super) file: Option<HeightmapFile>,
    spacing: Option<f64>,
    warnings: Vec<String>,
}

impl Heightmap {
    /// From finite values, row after row.
    pub fn new(size: [u32; 2], values: Vec<f32>) -> Result<Self> {
        let values = Heights::new(size, &values)?;
        Ok(Self { name: "terrain".into(), values, file: None, spacing: None, warnings: Vec::new() })
    }

    /// From an image in any format that [`Texture::load`](crate::Texture::load) takes, GeoTIFF
    /// among them, from raw samples (`.r16`, `.raw`, `.r32`, `.hgt`) or from an ASCII grid (`.asc`).
    ///
    /// A grey image's values are its samples, and a colour image is Terrain-RGB or Terrarium, in
    /// metres. A `.r16` or `.raw` is a square of little-endian 16-bit integers, and is refused if it
    /// looks otherwise. Samples that stand for no height are filled from those around them.
    #[cfg(feature = "import")]
    pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self> {
        Self::load_with(path, &Default::default())
    }

    /// The same, for a file whose encoding or no-data value is known.
    #[cfg(feature = "import")]
    pub fn load_with(
        path: impl AsRef<std::path::Path>,
        options: &crate::HeightmapOptions,
    ) -> Result<Self> {
        use crate::Error;
        let path = path.as_ref();
        sastrugi_geometry::files::check(path).map_err(|cause| Error::io(path, cause))?;
        let read = sastrugi_import::import_heightmap(path, options).map_err(Error::invalid)?;
        let name = path.display().to_string();
        let values = Heights::new(read.size, &read.values).map_err(|error| error.at(&name))?;
        let named = crate::HeightEncoding::NAMED.iter().find(|it| Some(it.1) == options.encoding);
        let file = SourceFile::of(path).map(|source| HeightmapFile {
            source,
            encoding: named.map(|it| it.0),
            no_data: options.no_data,
            has_spacing: read.spacing.is_some(),
        });
        Ok(Self { name, values, file, spacing: read.spacing, warnings: read.warnings })
    }

    /// Metres from one sample to the next, if its file states that. It takes the place of a
    /// [`TerrainOptions::spacing`](crate::TerrainOptions::spacing) that is left at 1.
    pub fn spacing(&self) -> Option<f64> {
        self.spacing
    }

    /// What was repaired or guessed when its file was read.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Columns and rows.
    pub fn size(&self) -> [u32; 2] {
        self.values.size().into()
    }
}
