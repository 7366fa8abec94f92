//! Writes materials' values, parameters and textures into the device's tables.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use glam::Vec4;
use sastrugi_geometry::SLOT_COUNT;
use sastrugi_gpu::{Device, TextureTable};
use sastrugi_graph::{Buffer, Graph};
use sastrugi_scene::{Material, Texture};

use super::build::Build;
use super::layout::*;
use super::params;
use super::textures::{TextureUse, Textures};
use crate::Result;
use crate::core::table::{Ranges, Table};

pub struct MaterialBuffers {
    pub materials: Buffer,
    pub count: u32,
    pub param_words: Buffer,
    /// There while textures stream. Any pass that runs a material writes it, in any order.
    pub texture_needs: Option<RefCell<Buffer>>,
}

/// Parameter words as they are now and as they were a frame ago, side by side.
#[derive(Default)]
struct ParamPair {
    range: Range<u32>,
    words: Vec<u32>,
    changed: bool,
}

/// What one material holds of the tables.
#[derive(Default)]
pub struct Record {
    params: ParamPair,
    /// The build that `params` are laid out for.
    build: Option<Arc<Build>>,
    textures: Vec<TextureUse>,
    /// As last filled in.
    info: MaterialInfo,
}

impl Record {
    pub fn params_changed(&self) -> bool {
        self.params.changed
    }

    /// Its standard textures and factors.
    pub fn values(&self) -> &[u8] {
        &bytemuck::bytes_of(&self.info)[..std::mem::offset_of!(MaterialInfo, max_offset)]
    }

    pub fn words(&self) -> &[u32] {
        &self.params.words
    }
}

pub struct Records {
    materials: Table<MaterialInfo>,
    words: Table<u32>,
    ranges: Ranges,
    /// Freed only after a flush, so that a frame's writes never overlap.
    retired: Vec<Range<u32>>,
    scene_params: ParamPair,
    pub textures: Textures,
}

impl Records {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            materials: Table::new("materials/records"),
            words: Table::new("materials/params"),
            ranges: Ranges::default(),
            retired: Vec::new(),
            scene_params: ParamPair::default(),
            textures: Textures::new(device)?,
        })
    }

    pub fn textures(&self) -> &TextureTable {
        &self.textures.table
    }

    pub fn release(&mut self, record: Record) {
        self.retired.push(record.params.range);
        if !record.textures.is_empty() {
            self.textures.refit();
        }
        record.textures.into_iter().for_each(|texture| self.textures.release(texture));
    }

    /// Returns where the words start, now and a frame ago. `is_continued` says that they mean the same.
    fn write_pair(
        &mut self,
        pair: &mut ParamPair,
        words: &[u32],
        is_continued: bool,
    ) -> Result<[u32; 2]> {
        let resized = pair.words.len() != words.len();
        if resized {
            self.retired
                .push(std::mem::replace(&mut pair.range, self.ranges.allocate(2 * words.len())?));
        }
        if resized || pair.changed || pair.words != words {
            let before = if is_continued && !resized { &pair.words } else { words };
            self.words.write(pair.range.start, &[words, before].concat());
            (pair.changed, pair.words) = (before != words, words.to_vec());
        }
        Ok([pair.range.start, pair.range.start + words.len() as u32])
    }

    pub fn write_scene_params(&mut self, words: &[u32]) -> Result<[u32; 2]> {
        let mut pair = std::mem::take(&mut self.scene_params);
        let addresses = self.write_pair(&mut pair, words, true);
        self.scene_params = pair;
        addresses
    }

    /// Uploads a material's parameters and textures, and completes `head` with them and its values.
    pub fn fill(
        &mut self,
        device: &Arc<Device>,
        graph: &mut Graph,
        record: &mut Record,
        material: &Material,
        build: &Arc<Build>,
        head: MaterialInfo,
    ) -> Result<MaterialInfo> {
        // The old textures go last, so that one that stays is not uploaded again.
        let old_textures = std::mem::take(&mut record.textures);
        let mut index_of = |texture: &Texture| -> Result<u32> {
            let acquired = self.textures.acquire(device, graph, texture)?;
            let index = acquired.index;
            record.textures.push(acquired);
            Ok(index)
        };

        let mut slots = [TextureSlot { index: NO_TEXTURE, ..TextureSlot::default() }; SLOT_COUNT];
        for (slot, texture) in slots.iter_mut().zip(material.standard_textures()) {
            let Some(texture) = texture else { continue };
            *slot = TextureSlot {
                linear: Vec4::from(texture.texture_from_uv.matrix2.to_cols_array()),
                translation: texture.texture_from_uv.translation,
                index: index_of(&texture.texture)?,
                uv_set: texture.uv_set,
            };
        }
        let mut words = params::words_of(material, (&build.members, build.words), index_of)?;
        words.extend(build.optional.words(material, &slots));

        // Last frame's words must not name a texture that has just been released.
        let same_textures = old_textures
            .iter()
            .map(|texture| texture.index)
            .eq(record.textures.iter().map(|texture| texture.index));
        let same_build =
            record.build.replace(build.clone()).is_some_and(|old| Arc::ptr_eq(&old, build));
        old_textures.into_iter().for_each(|texture| self.textures.release(texture));
        let [params, previous_params] =
            self.write_pair(&mut record.params, &words, same_build && same_textures)?;
        record.info = MaterialInfo {
            slots: std::array::from_fn(|slot| slots[slot]),
            base_color: material.base_color,
            emissive: material.emissive,
            metallic: material.metallic,
            roughness: material.roughness,
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            alpha_cutoff: material.alpha_cutoff,
            translucency: material.translucency,
            flags: build.flags,
            params,
            previous_params,
            ..head
        };
        Ok(record.info)
    }

    pub fn write(&mut self, index: u32, info: &MaterialInfo) {
        self.materials.write(index, &[*info]);
    }

    pub fn flush(&mut self, device: &Arc<Device>, graph: &mut Graph) -> Result<MaterialBuffers> {
        self.retired.drain(..).for_each(|range| self.ranges.free(range));
        Ok(MaterialBuffers {
            materials: self.materials.flush(device, graph)?,
            count: self.materials.len(),
            param_words: self.words.flush(device, graph)?,
            texture_needs: self.textures.needs(graph).map(RefCell::new),
        })
    }
}
