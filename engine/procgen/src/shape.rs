//! Boxes of whole cells that face one of four ways.

use std::ops::Neg;

use glam::IVec3;

/// Turns a vector clockwise, seen from above, by quarter turns: −Z becomes +X.
pub(crate) fn turn<T: Copy + Neg<Output = T>, V: From<[T; 3]> + Into<[T; 3]>>(
    v: V,
    turns: u8,
) -> V {
    let [x, y, z] = v.into();
    V::from(match turns % 4 {
        0 => [x, y, z],
        1 => [-z, y, x],
        2 => [-x, y, -z],
        _ => [z, y, -x],
    })
}

/// The same for a size, which has no signs.
pub(crate) fn turn_size<T, V: From<[T; 3]> + Into<[T; 3]>>(size: V, turns: u8) -> V {
    let [x, y, z] = size.into();
    V::from(if turns.is_multiple_of(2) { [x, y, z] } else { [z, y, x] })
}

/// Every cell from `min` to `max`, both included: X fastest, then Z, then Y from the bottom.
pub(crate) fn cells(min: IVec3, max: IVec3) -> impl Iterator<Item = IVec3> {
    (min.y..=max.y).flat_map(move |y| {
        (min.z..=max.z).flat_map(move |z| (min.x..=max.x).map(move |x| IVec3::new(x, y, z)))
    })
}

/// Sorts cells as [`cells`] gives them.
pub(crate) fn order(cell: IVec3) -> [i32; 3] {
    [cell.y, cell.z, cell.x]
}

/// What a rule works on. In its own frame X runs to the right, Y up and Z from front to back,
/// which are the zone's axes when `turns` is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    /// The lowest cell, in the zone.
    pub min: IVec3,
    /// Along the zone's axes.
    pub extent: IVec3,
    pub turns: u8,
}

impl Shape {
    /// The highest cell, in the zone.
    pub fn max(self) -> IVec3 {
        self.min + self.extent - 1
    }

    /// Width, height and depth.
    pub fn size(self) -> IVec3 {
        turn_size(self.extent, self.turns)
    }

    /// A part of it, given in its own frame. The part faces the same way.
    pub fn part(self, start: IVec3, size: IVec3) -> Self {
        let origin = self.min - turn(self.size(), self.turns).min(IVec3::ZERO);
        let lowest = turn(start, self.turns).min(turn(start + size, self.turns));
        Self { min: origin + lowest, extent: turn_size(size, self.turns), ..self }
    }

    /// A slice across one of its own axes.
    pub fn slice(self, axis: usize, start: i32, length: i32) -> Self {
        let (mut from, mut size) = (IVec3::ZERO, self.size());
        (from[axis], size[axis]) = (start, length);
        self.part(from, size)
    }

    /// The same cells, facing another way.
    pub fn turned(self, turns: u8) -> Self {
        Self { turns: (self.turns + turns % 4) % 4, ..self }
    }

    /// The lowest and highest of the cells just outside a face, an edge or a corner. `toward` is in
    /// its own frame.
    pub fn beyond(self, toward: IVec3) -> [IVec3; 2] {
        let toward = turn(toward, self.turns);
        let outside = IVec3::select(toward.cmplt(IVec3::ZERO), self.min - 1, self.max() + 1);
        let along = toward.cmpeq(IVec3::ZERO);
        [self.min, self.max()].map(|end| IVec3::select(along, end, outside))
    }
}
