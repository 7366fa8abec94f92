//! A zone's grid.

use glam::{IVec3, UVec3};

use super::MAX_BOX;
use crate::shape::cells;

/// A voxel is this, or 1 + its category's index.
pub(crate) const EMPTY: u8 = 0;

#[derive(Clone, Copy, Debug)]
pub(super) struct VoxelChange {
    pub cell: IVec3,
    pub before: u8,
    pub after: u8,
}

/// All is empty outside the grid.
#[derive(Clone)]
pub(crate) struct Voxels {
    pub size: IVec3,
    /// Chunk after chunk, so that an edit reads the same few pages in a grid of any size.
    values: Vec<u8>,
    /// A chunk's sides in `values`, which are shorter in a thin grid.
    chunk_size: IVec3,
    chunk_counts: IVec3,
    /// By a voxel's value.
    solid: [bool; 256],
}

impl Voxels {
    /// `solid` has a flag for each category.
    pub fn new(size: IVec3, solid: impl Iterator<Item = bool>) -> Self {
        let chunk_size = size.min(IVec3::splat(MAX_BOX));
        let chunk_counts = (size + MAX_BOX - 1) / MAX_BOX;
        let values = vec![EMPTY; (chunk_counts * chunk_size).element_product() as usize];
        let mut voxels = Self { size, values, chunk_size, chunk_counts, solid: [false; 256] };
        voxels.solid[1..].iter_mut().zip(solid).for_each(|(flag, solid)| *flag = solid);
        voxels
    }

    pub fn contains(&self, cell: IVec3) -> bool {
        cell.as_uvec3().cmplt(self.size.as_uvec3()).all()
    }

    fn index(&self, cell: IVec3) -> usize {
        let number = |at: UVec3, size: IVec3| (at.y * size.z as u32 + at.z) * size.x as u32 + at.x;
        let chunk = number(cell.as_uvec3() / MAX_BOX as u32, self.chunk_counts);
        let within = number(cell.as_uvec3() % MAX_BOX as u32, self.chunk_size);
        (chunk * self.chunk_size.element_product() as u32 + within) as usize
    }

    pub fn get(&self, cell: IVec3) -> u8 {
        if self.contains(cell) { self.values[self.index(cell)] } else { EMPTY }
    }

    /// A chunk's voxels along X, from the first cell of that row.
    pub fn row(&self, first: IVec3) -> &[u8] {
        &self.values[self.index(first)..][..self.chunk_size.x as usize]
    }

    pub fn is_solid(&self, cell: IVec3) -> bool {
        self.solid[usize::from(self.get(cell))]
    }

    pub fn is_surface(&self, cell: IVec3) -> bool {
        self.get(cell) != EMPTY && !self.is_solid(cell)
    }

    /// Whether a cell inside has what `voxel` needs beneath it.
    pub fn supports(&self, cell: IVec3, voxel: u8) -> bool {
        let needs_none = voxel == EMPTY || self.solid[usize::from(voxel)];
        needs_none || cell.y == 0 || self.is_solid(cell - IVec3::Y)
    }

    /// Sets a cell inside, and asks no questions.
    pub fn put(&mut self, cell: IVec3, voxel: u8) {
        let index = self.index(cell);
        self.values[index] = voxel;
    }

    /// Sets the cells of a region that lie inside and support `voxel`, from the bottom up, and
    /// clears what loses its support.
    pub(super) fn fill(
        &mut self,
        min: IVec3,
        max: IVec3,
        voxel: u8,
        mut note: impl FnMut(VoxelChange),
    ) {
        let mut set = |voxels: &mut Self, cell: IVec3, after: u8| {
            note(VoxelChange { cell, before: voxels.get(cell), after });
            voxels.put(cell, after);
        };
        for cell in cells(min.max(IVec3::ZERO), max.min(self.size - 1)) {
            if self.get(cell) != voxel && self.supports(cell, voxel) {
                set(self, cell, voxel);
                let above = cell + IVec3::Y;
                if !self.supports(above, self.get(above)) {
                    set(self, above, EMPTY);
                }
            }
        }
    }
}
