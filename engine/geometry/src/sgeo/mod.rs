//! The `.sgeo` file, which `docs/geometry.md` specifies. Version 1 must open forever: put new data
//! in a new section, and never change a record.

mod cameras;
mod container;
mod fields;
mod images;
mod lights;
mod materials;
mod meshes;
mod nodes;
mod rig;
mod summary;
#[cfg(test)]
mod tests;
mod wind;

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use glam::DAffine3;

use self::container::{Container, NewSection, REQUIRED, Tag};
use self::fields::{Read, Reader, Writer, check};
pub use self::summary::Summary;
use self::summary::{read_bounds, write_bounds};
use crate::source::Source;
use crate::{CookedModel, Placement, replace_file};

/// The newest version of the format, which is the one written.
pub const SGEO_VERSION: u32 = 1;

const MODEL: Tag = *b"MODL";
const MATERIALS: Tag = *b"MATL";
const IMAGES: Tag = *b"IMGS";
const LIGHTS: Tag = *b"LITE";
const MESHES: Tag = *b"MESH";
const PAGES: Tag = *b"PAGE";
// A file need not have these.
const SUMMARY: Tag = *b"INFO";
const PARENTS: Tag = *b"DEPS";
const IMAGE_INDEX: Tag = *b"IMGX";
const TEXTURES: Tag = *b"TEXB";
const KEYED_FIELDS: Tag = *b"MATX";
const VARIANTS: Tag = *b"VARS";
const CAMERAS: Tag = *b"CAMS";
const NODES: Tag = *b"NODE";
const WIND: Tag = *b"WIND";
const RIG: Tag = *b"RIGS";
const DEFORMATIONS: Tag = *b"DEFO";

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

/// An open file, of which only the header has been read.
pub struct Sgeo(Container);

impl Sgeo {
    /// While anything that is read from it lives, the file may be replaced, as
    /// [`CookedModel::save`] does, or deleted. If it is rewritten in place, reading its parts fails.
    pub fn open(path: impl AsRef<Path>) -> Read<Self> {
        Self::new(&Source::open(path.as_ref())?)
    }

    fn new(source: &Source) -> Read<Self> {
        let known = [MODEL, MATERIALS, IMAGES, LIGHTS, MESHES, PAGES, DEFORMATIONS];
        Container::read(source, &known).map(Self)
    }

    /// Its totals, if it has them.
    pub fn summary(&self) -> Read<Option<Summary>> {
        self.0.optional(SUMMARY)?.map(|bytes| Summary::read(&mut Reader(&bytes))).transpose()
    }

    /// The model with no meshes, placements or bounds.
    pub fn without_meshes(&self) -> Read<CookedModel> {
        let file = &self.0;
        let images = images::read(file)?;
        let mut materials =
            Reader(&file.section(MATERIALS)?).list(|input| materials::read(input, images.len()))?;
        if let Some(bytes) = file.optional(KEYED_FIELDS)? {
            let mut input = Reader(&bytes);
            for material in &mut materials {
                materials::read_keyed(&mut input, material, images.len())?;
            }
        }
        let read_variant = |input: &mut Reader| materials::read_variant(input, materials.len());
        let variants = file.optional(VARIANTS)?.map(|bytes| Reader(&bytes).list(read_variant));
        let variants = variants.transpose()?.unwrap_or_default();
        let lights = Reader(&file.section(LIGHTS)?).list(lights::read)?;
        let cameras = file.optional(CAMERAS)?.map(|bytes| Reader(&bytes).list(cameras::read));
        let cameras = cameras.transpose()?.unwrap_or_default();
        let nodes = file.optional(NODES)?.map(|it| nodes::read(&mut Reader(&it), lights.len()));
        let nodes = nodes.transpose()?.unwrap_or_default();
        let counts = [materials.len(), lights.len(), cameras.len()];
        let rig = file.optional(RIG)?.map(|it| rig::read(&mut Reader(&it), counts)).transpose()?;
        Ok(CookedModel {
            rig: rig.map(Arc::new),
            nodes,
            materials: materials.into(),
            variants,
            images,
            lights,
            cameras,
            ..CookedModel::default()
        })
    }

    /// Reads and checks all but pages, images and textures, which are checked as they are used.
    pub fn model(&self) -> Read<CookedModel> {
        let (file, rest) = (&self.0, self.without_meshes()?);
        let (mut pages, materials) = (file.range(PAGES)?, rest.materials.len() as u32);
        let deformations = file.optional(DEFORMATIONS)?;
        let deformations = deformations.map(|it| Reader(&it).list(rig::read_deformation));
        let mut deformations = deformations.transpose()?.into_iter().flatten();
        let mut meshes = Reader(&file.section(MESHES)?).list(|input| {
            meshes::read(input, &file.source, &mut pages, materials, deformations.next().flatten())
        })?;
        check(meshes.is_empty() || materials > 0, "it has meshes but no material")?;
        if let Some(bytes) = file.optional(PARENTS)? {
            let mut input = Reader(&bytes);
            meshes.iter_mut().try_for_each(|mesh| meshes::read_parents(&mut input, mesh))?;
        }
        if let Some(bytes) = file.optional(WIND)? {
            check(rest.rig.is_none(), "it has both baked wind and a rig")?;
            wind::read(&mut Reader(&bytes), &mut meshes)?;
        }
        let bytes = file.section(MODEL)?;
        let mut input = Reader(&bytes);
        let bounds = read_bounds(&mut input)?;
        let placements = input.list(|input| {
            let mesh = input.u32()?;
            check((mesh as usize) < meshes.len(), "a placement's mesh does not exist")?;
            Ok(Placement { mesh, model_from_mesh: DAffine3::from_cols_array(&input.f64s()?) })
        })?;
        nodes::check_held(rest.nodes.iter().flat_map(|node| &node.placements), placements.len())?;
        let own = placements.iter().map(|it| meshes[it.mesh as usize].deformation.as_ref());
        let targets = own.map(|own| own.map_or(0, |own| own.target_reaches.len()));
        match &rest.rig {
            Some(rig) => rig.check_bindings(targets).map_err(SgeoError::Damaged)?,
            None => check(meshes.iter().all(|it| it.deformation.is_none()), "its rig is missing")?,
        }
        Ok(CookedModel { meshes, placements, bounds, ..rest })
    }
}

impl CookedModel {
    /// [`Sgeo::open`], and then [`Sgeo::model`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SgeoError> {
        Sgeo::open(path)?.model()
    }

    /// Like [`Self::open`], from a file's bytes.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, SgeoError> {
        Sgeo::new(&Source::Memory(Arc::new(bytes.into())))?.model()
    }

    /// Writes a file, which appears whole or not at all; after a failure an older one is intact.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SgeoError> {
        Ok(replace_file(path.as_ref(), |out| self.write(out))?)
    }

    /// The bytes that [`Self::save`] writes, for a model that does not depend on a file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes).expect("copying within memory cannot fail");
        bytes
    }

    /// Writes those bytes, a page at a time.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let [mut summary, mut model, mut materials, mut lights, mut meshes, mut parents] =
            <[Writer; 6]>::default();
        Summary::of(self).write(&mut summary);
        write_bounds(&mut model, &self.bounds);
        model.list(&self.placements, |out, placement| {
            out.u32(placement.mesh);
            out.f64s(&placement.model_from_mesh.to_cols_array());
        });
        materials.list(&*self.materials, materials::write);
        lights.list(&self.lights, lights::write);
        meshes.list(&self.meshes, meshes::write);
        self.meshes.iter().for_each(|mesh| meshes::write_parents(&mut parents, mesh));

        let mut sections = vec![
            NewSection::records(SUMMARY, 0, summary),
            NewSection::records(MODEL, REQUIRED, model),
            NewSection::records(MATERIALS, REQUIRED, materials),
            NewSection::records(LIGHTS, REQUIRED, lights),
            NewSection::records(MESHES, REQUIRED, meshes),
            NewSection::records(PARENTS, 0, parents),
        ];
        if !self.cameras.is_empty() {
            let mut cameras = Writer::default();
            cameras.list(&self.cameras, cameras::write);
            sections.push(NewSection::records(CAMERAS, 0, cameras));
        }
        if !self.nodes.is_empty() {
            let mut nodes = Writer::default();
            nodes.list(&self.nodes, nodes::write);
            sections.push(NewSection::records(NODES, 0, nodes));
        }
        if !self.variants.is_empty() {
            let mut variants = Writer::default();
            variants.list(&self.variants, materials::write_variant);
            sections.push(NewSection::records(VARIANTS, 0, variants));
        }
        let keyed = materials::write_keyed(&self.materials);
        sections.extend(keyed.map(|fields| NewSection::records(KEYED_FIELDS, 0, fields)));
        sections.extend(wind::write(&self.meshes).map(|wind| NewSection::records(WIND, 0, wind)));
        sections.extend(self.rig.iter().map(|it| NewSection::records(RIG, 0, rig::write(it))));
        let deformations = rig::write_deformations(&self.meshes);
        sections.extend(deformations.map(|it| NewSection::records(DEFORMATIONS, REQUIRED, it)));
        sections.extend(images::write(&self.images));
        let pages = self.meshes.iter().flat_map(|mesh| mesh.pages.stored());
        sections.push(NewSection::checked_in_parts(PAGES, REQUIRED, pages.collect()));
        container::write(out, &sections)
    }
}
