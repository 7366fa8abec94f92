//! Splits voxels into large boxes.
//!
//! The grid is cut into fixed chunks, and each is split on its own. So the boxes depend on the voxels
//! and not on how they came about, and an edit reaches no further than its chunk.

use std::collections::BinaryHeap;

use glam::IVec3;

use super::voxels::{EMPTY, Voxels};
use crate::shape::{self, Shape, cells};

/// The side of a chunk, and so the longest side of a box.
pub(crate) const MAX_BOX: i32 = 16;
const SIDE: usize = MAX_BOX as usize;

/// Voxels of one value that fill a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct VoxelBox {
    pub shape: Shape,
    pub voxel: u8,
}

/// Every chunk of a grid.
pub(super) fn chunks(voxels: &Voxels) -> impl Iterator<Item = IVec3> + use<> {
    cells(IVec3::ZERO, (voxels.size - 1) / MAX_BOX)
}

/// A chunk's boxes, in the order of their lowest cells.
pub(super) fn split(voxels: &Voxels, chunk: IVec3) -> Vec<VoxelBox> {
    let origin = chunk * MAX_BOX;
    let last_row = (voxels.size - origin).min(IVec3::splat(MAX_BOX)).with_x(1) - 1;
    let mut sets: Vec<(u8, Bits)> = Vec::new();
    for row in cells(IVec3::ZERO, last_row) {
        let mut x = 0;
        for run in voxels.row(origin + row).chunk_by(u8::eq) {
            if run[0] != EMPTY {
                let index = sets.iter().position(|set| set.0 == run[0]).unwrap_or_else(|| {
                    sets.push((run[0], Bits::default()));
                    sets.len() - 1
                });
                sets[index].1.0[row.y as usize][row.z as usize] |= span(x, run.len());
            }
            x += run.len();
        }
    }

    let mut boxes = Vec::new();
    for (voxel, bits) in sets {
        bits.take_boxes(|min, size| {
            let [min, extent] = [min, size].map(|v| IVec3::from(v.map(|part| part as i32)));
            boxes.push(VoxelBox { shape: Shape { min: origin + min, extent, turns: 0 }, voxel });
        });
    }
    boxes.sort_unstable_by_key(|found| shape::order(found.shape.min));
    boxes
}

fn span(start: usize, length: usize) -> u16 {
    (((1u32 << length) - 1) << start) as u16
}

/// A bit along X for each cell of a chunk, by Y and Z.
#[derive(Default)]
struct Bits([[u16; SIDE]; SIDE]);

impl Bits {
    /// Takes the largest box that starts at a corner, again and again. Taking the largest first
    /// leaves a house whole when a porch is added, on whichever side.
    fn take_boxes(mut self, mut found: impl FnMut([usize; 3], [usize; 3])) {
        let mut corners = BinaryHeap::new();
        for (y, z) in (0..SIDE).flat_map(|y| (0..SIDE).map(move |z| (y, z))) {
            self.offer_corners(y, z, u16::MAX, &mut corners);
        }
        while let Some(offered) = corners.pop() {
            let place = usize::from(!offered as u16);
            let [x, y, z] = [place % SIDE, place / SIDE / SIDE % SIDE, place / SIDE % SIDE];
            let size @ [width, height, depth] = self.largest_box([x, y, z]);
            // Boxes only shrink, so one that is still as large as it was offered is the largest.
            if rank([x, y, z], size) < offered {
                corners.extend((width > 0).then(|| rank([x, y, z], size)));
                continue;
            }
            found([x, y, z], size);
            let columns = span(x, width);
            for layer in &mut self.0[y..y + height] {
                layer[z..z + depth].iter_mut().for_each(|row| *row &= !columns);
            }
            for row_y in y..SIDE.min(y + height + 1) {
                for row_z in z..SIDE.min(z + depth + 1) {
                    let touching = match (row_y < y + height, row_z < z + depth) {
                        (true, true) => columns << 1,
                        (false, false) => 0,
                        _ => columns,
                    };
                    self.offer_corners(row_y, row_z, touching, &mut corners);
                }
            }
        }
    }

    /// Offers those of a row's cells `among` that have no neighbour on any of their lower sides.
    fn offer_corners(&self, y: usize, z: usize, among: u16, heap: &mut BinaryHeap<u32>) {
        let below = y.checked_sub(1).map_or(0, |y| self.0[y][z]);
        let in_front = z.checked_sub(1).map_or(0, |z| self.0[y][z]);
        let row = self.0[y][z];
        let mut corners = row & among & !(row << 1 | below | in_front);
        while corners != 0 {
            let corner = [corners.trailing_zeros() as usize, y, z];
            heap.push(rank(corner, self.largest_box(corner)));
            corners &= corners - 1;
        }
    }

    /// The size of the largest box with this lowest cell; of equal ones, the flattest.
    fn largest_box(&self, [x, y, z]: [usize; 3]) -> [usize; 3] {
        // For each depth, the greatest width that all layers so far allow.
        let mut widths = [SIDE; SIDE];
        let (mut best, mut volume, mut max_depth) = ([0; 3], 0, SIDE - z);
        for (height, layer) in (1..).zip(&self.0[y..]) {
            let mut width = SIDE;
            for (depth, row) in (1..).zip(&layer[z..z + max_depth]) {
                width = width.min(widths[depth - 1]).min((row >> x).trailing_ones() as usize);
                if width == 0 {
                    max_depth = depth - 1;
                    break;
                }
                widths[depth - 1] = width;
                if width * height * depth > volume {
                    (best, volume) = ([width, height, depth], width * height * depth);
                }
            }
            if max_depth == 0 {
                break;
            }
        }
        best
    }
}

/// Orders boxes by volume, and then the lowest first.
fn rank([x, y, z]: [usize; 3], size: [usize; 3]) -> u32 {
    let place = ((y * SIDE + z) * SIDE + x) as u16;
    (size.iter().product::<usize>() as u32) << 16 | u32::from(!place)
}
