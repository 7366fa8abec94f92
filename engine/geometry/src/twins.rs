//! Recognises a model's meshes in another copy of it, without reading any page.

use std::hash::{DefaultHasher, Hash, Hasher};

use bytemuck::cast_slice;

use crate::{CookedMesh, CookedModel};

impl CookedMesh {
    /// A plain page has no checksum, so it is known by where it lies in memory.
    fn page_marks(&self) -> impl Iterator<Item = (usize, u32)> {
        let plain = self.pages.plain.iter().map(|words| (words.as_ptr().addr(), 0));
        plain.chain(self.pages.entries.iter().map(|entry| (entry.range.len(), entry.checksum)))
    }

    fn is_twin_of(&self, other: &Self) -> bool {
        let shape = |it: &Self| {
            (it.grid_origin, it.grid_step, it.center, it.extent, it.lod_sphere, it.root_pages)
        };
        shape(self) == shape(other)
            && self.page_marks().eq(other.page_marks())
            && self.page_bytes == other.page_bytes
            && cast_slice::<_, u8>(&self.nodes) == cast_slice::<_, u8>(&other.nodes)
            && cast_slice::<_, u8>(&self.levels) == cast_slice::<_, u8>(&other.levels)
            && self.wind == other.wind
            && self.deformation == other.deformation
    }
}

impl CookedModel {
    /// A quick hash that twins share.
    pub fn twin_key(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.meshes.iter().for_each(|mesh| mesh.page_marks().next().hash(&mut hasher));
        hasher.finish()
    }

    /// Whether both have the same meshes, seen from the same sides. They may place them differently.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|it| it.materials.iter().map(|it| it.two_sided));
        std::ptr::eq(self, other)
            || self.meshes.len() == other.meshes.len()
                && ours.eq(theirs)
                && self.meshes.iter().zip(&other.meshes).all(|(a, b)| a.is_twin_of(b))
    }
}
