//! A zone's grid.

use glam::IVec3;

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
    values: Vec<u8>,
    /// By a voxel's value.
    solid: [bool; 256],
}

impl Voxels {
    /// `solid` has a flag for each category.
    pub fn new(size: IVec3, solid: impl Iterator<Item = bool>) -> Self {
        let values = vec![EMPTY; size.element_product() as usize];
        let mut voxels = Self { size, values, solid: [false; 256] };
        voxels.solid[1..].iter_mut().zip(solid).for_each(|(flag, solid)| *flag = solid);
        voxels
    }

    pub fn contains(&self, cell: IVec3) -> bool {
        cell.as_uvec3().cmplt(self.size.as_uvec3()).all()
    }

    fn index(&self, cell: IVec3) -> usize {
        ((cell.y * self.size.z + cell.z) * self.size.x + cell.x) as usize
    }

    pub fn get(&self, cell: IVec3) -> u8 {
        if self.contains(cell) { self.values[self.index(cell)] } else { EMPTY }
    }

    /// Up to `length` voxels along X from a cell inside.
    pub fn row(&self, cell: IVec3, length: i32) -> &[u8] {
        &self.values[self.index(cell)..][..length.min(self.size.x - cell.x) as usize]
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
