//! Random towns.

use glam::{IVec2, IVec3, Vec3Swizzles};

use super::edit::Fill;
use super::voxels::EMPTY;
use super::{Design, EditError, PropChanges, Zone};
use crate::random::Random;

/// A lot is split while it is longer than this.
const MAX_LOT: i32 = 9;
const MIN_LOT: i32 = 4;
const MAX_FLOORS: i32 = 6;

impl Zone {
    /// Replaces all between two opposite corners with a random town: lots with streets between
    /// them, each a building of a solid category or a park of a surface-only one.
    pub fn generate(&mut self, a: IVec3, b: IVec3, seed: u64) -> Result<PropChanges, EditError> {
        let (min, max) = (a.min(b).max(IVec3::ZERO), a.max(b).min(self.size() - 1));
        self.edit(town(&self.design, min, max, seed), &[])
    }
}

/// The fills that make a town in a region of the grid.
pub(super) fn town(design: &Design, min: IVec3, max: IVec3, seed: u64) -> Vec<Fill> {
    if min.cmpgt(max).any() {
        return Vec::new();
    }
    let voxels = |surface_only: bool| -> Vec<u8> {
        let all = (1..=u8::MAX).zip(&design.categories);
        all.filter(|(_, category)| category.surface_only == surface_only).map(|v| v.0).collect()
    };
    let mut town = Town {
        random: Random::new(seed),
        solids: voxels(false),
        parks: voxels(true),
        ground: min.y,
        floors: max.y - min.y + 1,
        fills: vec![(min, max, EMPTY)],
    };
    town.divide(min.xz(), max.xz());
    town.fills
}

struct Town {
    random: Random,
    solids: Vec<u8>,
    parks: Vec<u8>,
    ground: i32,
    floors: i32,
    fills: Vec<Fill>,
}

impl Town {
    fn divide(&mut self, min: IVec2, max: IVec2) {
        let size = max - min + 1;
        let axis = size.max_position();
        if size[axis] <= MAX_LOT {
            return self.lot(min, max);
        }
        let margin = MIN_LOT.max(size[axis] / 3);
        let street = self.random.between(min[axis] + margin, max[axis] - margin);
        let (mut first_max, mut second_min) = (max, min);
        (first_max[axis], second_min[axis]) = (street - 1, street + 1);
        self.divide(min, first_max);
        self.divide(second_min, max);
    }

    /// A park, or a house with a lower wing that stands in one.
    fn lot(&mut self, min: IVec2, max: IVec2) {
        let park = self.any(false);
        self.add(min, max, 0, 1, park);
        if park.is_some() && self.random.unit() < 0.25 {
            return;
        }
        let solid = self.any(true);
        let floors = self.random.between(2, MAX_FLOORS).min(self.floors);
        let [house_min, house_max] = self.part_of(min, max);
        self.add(house_min, house_max, 0, floors, solid);

        let [wing_min, wing_max] = self.part_of(min, max);
        let wing_floors = self.random.between(1, (floors - 1).max(1));
        self.add(wing_min, wing_max, 0, wing_floors, solid);
        if floors < self.floors && self.random.unit() < 0.3 {
            self.add(house_min, house_max, floors, 1, park);
        }
    }

    /// A rectangle within another, about half as long and wide.
    fn part_of(&mut self, min: IVec2, max: IVec2) -> [IVec2; 2] {
        let [x, z] = [0, 1].map(|axis| {
            let room = max[axis] - min[axis] + 1;
            let length = self.random.between((room / 2).max(2), (room - 2).max(2)).min(room);
            let start = min[axis] + self.random.between(0, room - length);
            [start, start + length - 1]
        });
        [0, 1].map(|end| IVec2::new(x[end], z[end]))
    }

    fn any(&mut self, solid: bool) -> Option<u8> {
        let voxels = if solid { &self.solids } else { &self.parks };
        voxels.get(self.random.below(voxels.len())).copied()
    }

    fn add(&mut self, min: IVec2, max: IVec2, floor: i32, floors: i32, voxel: Option<u8>) {
        let bottom = self.ground + floor;
        let [min, max] =
            [(min, bottom), (max, bottom + floors - 1)].map(|(v, y)| IVec3::new(v.x, y, v.y));
        self.fills.extend(voxel.map(|voxel| (min, max, voxel)));
    }
}
