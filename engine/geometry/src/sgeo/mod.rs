//! The `.sgeo` file, which `docs/geometry.md` specifies. Version 1 must open forever: put new data
//! in a new section, and never change a record.

mod container;
mod fields;
mod lights;
mod materials;
mod meshes;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use glam::DAffine3;

use self::container::{Container, NewSection, REQUIRED, Tag};
use self::fields::{Writer, check};
use crate::page::Storage;
use crate::{Bounds, CookedModel, EncodedImage, Placement};

/// The newest version of the format, which is the one written.
pub const SGEO_VERSION: u32 = 1;

const MODEL: Tag = *b"MODL";
const MATERIALS: Tag = *b"MATL";
const IMAGES: Tag = *b"IMGS";
const LIGHTS: Tag = *b"LITE";
const MESHES: Tag = *b"MESH";
const PAGES: Tag = *b"PAGE";

/// A `.sgeo` file cannot be read or written. The text does not name the file.
#[derive(Debug, thiserror::Error)]
pub enum SgeoError {
    /// The system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is some other kind of file.
    #[error("this is not a .sgeo file: it does not start with that format's signature")]
    NotSgeo,
    /// It comes from a later release.
    #[error("this file needs a newer Sastrugi: {0}")]
    Newer(String),
    /// Its end is missing.
    #[error("the file is cut off: it has {length} bytes and needs at least {needed}")]
    CutOff {
        /// The bytes that it has.
        length: u64,
        /// The bytes that its header calls for.
        needed: u64,
    },
    /// A checksum or a value is wrong.
    #[error("the file is damaged: {0}")]
    Damaged(&'static str),
}

impl CookedModel {
    /// Maps a file and checks all of it but the pages, which are checked as they are decoded.
    ///
    /// While the model or a clone of a mesh lives, the file may be replaced, as [`Self::save`]
    /// does, or deleted, but must not be rewritten in place.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SgeoError> {
        if let Some(source) = crate::files::mounted(path.as_ref()) {
            return Self::from_bytes(crate::files::read_all(&*source?)?);
        }
        let file = File::open(path)?;
        if file.metadata()?.is_dir() {
            return Err(io::Error::from(io::ErrorKind::IsADirectory).into());
        }
        #[allow(unsafe_code)]
        // SAFETY: The map is only read, as plain bytes. It changes only if another program
        // rewrites the file in place, which the documentation above rules out.
        let map = unsafe { memmap2::Mmap::map(&file) }?;
        Self::read(&(Arc::new(map) as Storage))
    }

    /// Like [`Self::open`], from a file's bytes.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, SgeoError> {
        Self::read(&(Arc::new(bytes.into()) as Storage))
    }

    /// Writes a file, which appears whole or not at all; after a failure an older one is intact.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SgeoError> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        // Making the file here gives it the usual permissions, not a temporary file's private ones.
        let mut temporary = tempfile::Builder::new()
            .prefix(".sgeo-")
            .make_in(folder, |path| File::create_new(path))?;
        let mut out = BufWriter::new(temporary.as_file_mut());
        self.write(&mut out)?;
        out.into_inner().map_err(io::IntoInnerError::into_error)?.sync_all()?;
        temporary.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    }

    /// The bytes that [`Self::save`] writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes).expect("writing to memory cannot fail");
        bytes
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let [mut model, mut materials, mut images, mut lights, mut meshes] =
            <[Writer; 5]>::default();
        model.f64s(&self.bounds.min.to_array());
        model.f64s(&self.bounds.max.to_array());
        model.list(&self.placements, |out, placement| {
            out.u32(placement.mesh);
            out.f64s(&placement.model_from_mesh.to_cols_array());
        });
        materials.list(&self.materials, materials::write);
        images.list(&self.images, |out, image| {
            out.blob(image.name.as_bytes());
            out.blob(&image.bytes);
        });
        lights.list(&self.lights, lights::write);
        meshes.list(&self.meshes, meshes::write);

        let records = [
            (MODEL, &model),
            (MATERIALS, &materials),
            (LIGHTS, &lights),
            (MESHES, &meshes),
            (IMAGES, &images),
        ];
        let mut sections = Vec::from(records.map(|(tag, Writer(bytes))| NewSection {
            tag,
            flags: REQUIRED,
            checksum: crc32fast::hash(bytes),
            parts: vec![bytes],
        }));
        let pages = self.meshes.iter().map(|mesh| &mesh.pages);
        let parts = pages.flat_map(|pages| pages.entries.iter().map(|entry| pages.bytes(entry)));
        // Each page has its own checksum.
        sections.push(NewSection {
            tag: PAGES,
            flags: REQUIRED,
            checksum: 0,
            parts: parts.collect(),
        });
        out.write_all(&container::header(&sections))?;
        sections.iter().flat_map(|section| &section.parts).try_for_each(|part| out.write_all(part))
    }

    fn read(storage: &Storage) -> Result<Self, SgeoError> {
        let known = [MODEL, MATERIALS, IMAGES, LIGHTS, MESHES, PAGES];
        let file = Container::read((**storage).as_ref(), &known)?;
        let images = file
            .section(IMAGES)?
            .list(|input| Ok(EncodedImage { name: input.text()?, bytes: input.blob()?.into() }))?;
        let materials =
            file.section(MATERIALS)?.list(|input| materials::read(input, images.len()))?;
        let mut pages = file.range(PAGES)?;
        let meshes = file
            .section(MESHES)?
            .list(|input| meshes::read(input, storage, &mut pages, materials.len() as u32))?;
        check(meshes.is_empty() || !materials.is_empty(), "it has meshes but no material")?;
        let mut input = file.section(MODEL)?;
        let bounds = Bounds { min: input.f64s::<3>()?.into(), max: input.f64s::<3>()?.into() };
        let placements = input.list(|input| {
            let mesh = input.u32()?;
            check((mesh as usize) < meshes.len(), "a placement's mesh does not exist")?;
            Ok(Placement { mesh, model_from_mesh: DAffine3::from_cols_array(&input.f64s()?) })
        })?;
        let lights = file.section(LIGHTS)?.list(lights::read)?;
        Ok(Self { meshes, placements, materials, images, lights, bounds })
    }
}
