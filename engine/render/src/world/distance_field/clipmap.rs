//! Where each level stands, and which of its tiles must be seeded again.

use std::hash::{DefaultHasher, Hash, Hasher};

use glam::{DVec3, I64Vec3, IVec3};
use sastrugi_geometry::Bounds;
use sastrugi_scene::{Changes, Instance, Scene};

use super::layout::*;
use crate::core::table::entry;

pub const VOXELS: IVec3 = IVec3::new(FIELD_SIDE as i32, FIELD_HEIGHT as i32, FIELD_SIDE as i32);
const TILE: i32 = TILE_VOXELS as i32;
const TILES: IVec3 = IVec3::new(VOXELS.x / TILE, VOXELS.y / TILE, VOXELS.z / TILE);
const TILE_COUNT: i32 = TILES.x * TILES.y * TILES.z;
/// A level scrolls when the eye is this many tiles from its centre, so hovering scrolls nothing.
const SLACK_TILES: f64 = 0.6;

fn tile_at(index: i32) -> IVec3 {
    IVec3::new(index, index / TILES.x, index / TILES.x / TILES.y) % TILES
}

/// A bit for each tile of a level, with X running fastest.
pub type Tiles = [u32; TILE_WORDS as usize];

/// The first and last voxel of the box around some tiles.
pub fn box_around(tiles: &Tiles) -> Option<[IVec3; 2]> {
    let is_set = |index: &i32| tiles[*index as usize / 32] >> (index % 32) & 1 != 0;
    let set = (0..TILE_COUNT).filter(is_set).map(|index| [tile_at(index); 2]);
    let [first, last] = set.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
    Some([first * TILE, last * TILE + TILE - 1])
}

pub struct Level {
    pub voxel_size: f64,
    /// Among all tiles of this size in the world.
    first_tile: Option<I64Vec3>,
    pub dirty: Tiles,
}

impl Level {
    pub fn new(voxel_size: f64) -> Self {
        Self { voxel_size, first_tile: None, dirty: Default::default() }
    }

    fn tile_size(&self) -> f64 {
        self.voxel_size * f64::from(TILE)
    }

    fn mark_tile(&mut self, tile: IVec3) {
        let index = (tile.z * TILES.y + tile.y) * TILES.x + tile.x;
        self.dirty[index as usize / 32] |= 1 << (index % 32);
    }

    /// Returns whether it moved. No tile may be dirty.
    pub fn follow(&mut self, eye: DVec3) -> bool {
        let ideal = eye / self.tile_size() - TILES.as_dvec3() / 2.0;
        let nearest = ideal.round().as_i64vec3();
        let Some(old) = self.first_tile else {
            self.first_tile = Some(nearest);
            self.dirty.fill(!0);
            return true;
        };
        let stays = (ideal - old.as_dvec3()).abs().cmplt(DVec3::splat(SLACK_TILES));
        let new = I64Vec3::select(stays, old, nearest);
        self.first_tile = Some(new);
        for tile in (0..TILE_COUNT).take_while(|_| new != old).map(tile_at) {
            let before = tile.as_i64vec3() + new - old;
            if before.min_element() < 0 || before.cmpge(TILES.as_i64vec3()).any() {
                self.mark_tile(tile);
            }
        }
        new != old
    }

    /// Marks the tiles that geometry within `bounds` can seed.
    fn mark(&mut self, bounds: &Bounds) {
        let (margin, origin) = (1.1 * self.voxel_size, self.first_tile.unwrap_or_default());
        let tile =
            |place: DVec3| ((place / self.tile_size()).floor() - origin.as_dvec3()).as_ivec3();
        let first = tile(bounds.min - margin).max(IVec3::ZERO);
        let last = tile(bounds.max + margin).min(TILES - 1);
        for z in first.z..=last.z {
            for y in first.y..=last.y {
                (first.x..=last.x).for_each(|x| self.mark_tile(IVec3::new(x, y, z)));
            }
        }
    }

    pub fn on_device(&self, eye: DVec3) -> FieldLevel {
        let first_tile = self.first_tile.unwrap_or_default();
        FieldLevel {
            corner: (first_tile.as_dvec3() * self.tile_size() - eye).as_vec3(),
            voxel_size: self.voxel_size as f32,
            wrap: first_tile.rem_euclid(TILES.as_i64vec3()).as_ivec3() * TILE,
            ..FieldLevel::default()
        }
    }
}

/// What an instance has put into the field.
#[derive(Clone, Copy, PartialEq)]
struct Imprint {
    bounds: Bounds,
    /// A hash of all else that decides it.
    shape: u64,
    /// The revision of its pose, and the box around what that moves.
    pose: Option<(u64, Bounds)>,
}

impl Imprint {
    fn of(instance: &Instance, scene: &Scene) -> Option<Self> {
        let model = scene.model(instance.model).filter(|_| instance.in_distance_field)?;
        let placed = instance.transform.world_from_model();
        let in_world = |Bounds { min, max }| {
            let center = placed.transform_point3(min.midpoint(max));
            let extent = placed.matrix3.abs() * ((max - min) / 2.0);
            Bounds { min: center - extent, max: center + extent }
        };
        let pose = scene.pose_of(instance);
        let mut shape = DefaultHasher::new();
        instance.slot_materials.hash(&mut shape);
        (instance.model, instance.material, placed.to_cols_array().map(f64::to_bits))
            .hash(&mut shape);
        // A dynamic model's last form is alive while its next is made.
        std::ptr::hash(&*model.cooked, &mut shape);
        Some(Self {
            bounds: in_world(pose.map_or(model.cooked.bounds, |pose| pose.bounds)),
            shape: shape.finish(),
            pose: pose.and_then(|pose| Some((pose.revision, in_world(pose.moving_bounds?)))),
        })
    }

    /// The boxes in which the field differs between two.
    fn differences(both: [Option<Self>; 2]) -> [Option<Bounds>; 2] {
        match both {
            [old, new] if old == new => [None; 2],
            [
                Some(Self { shape, pose: Some(old), .. }),
                Some(Self { shape: same, pose: Some(new), .. }),
            ] if shape == same => [Some(old.1), Some(new.1)],
            _ => both.map(|imprint| Some(imprint?.bounds)),
        }
    }
}

/// What the field holds of the scene, by the scene's indices.
#[derive(Default)]
pub struct Contents {
    imprints: Vec<Option<Imprint>>,
    two_sided: Vec<Option<bool>>,
}

impl Contents {
    pub fn of(scene: &Scene) -> Self {
        let everything = Changes {
            instances: scene.instances().map(|(id, _)| id).collect(),
            materials: scene.materials().map(|(id, _)| id).collect(),
            ..Changes::default()
        };
        let mut contents = Self::default();
        contents.absorb(scene, &everything, &mut []);
        contents
    }

    /// Marks where instances have come, gone, moved or changed their pose.
    pub fn absorb(&mut self, scene: &Scene, changes: &Changes, levels: &mut [Level]) {
        let moved = changes.moved.iter().map(|(id, _)| id);
        for &id in changes.instances.iter().chain(moved).chain(&changes.posed) {
            let new = scene.drawn_instance(id).and_then(|instance| Imprint::of(&instance, scene));
            let old = std::mem::replace(entry(&mut self.imprints, id.index()), new);
            for bounds in Imprint::differences([old, new]).into_iter().flatten() {
                // Coarser levels leave out meshes smaller than a voxel, whose own boxes are looser.
                let size = bounds.min.distance(bounds.max);
                let holders = levels.iter_mut().enumerate();
                holders
                    .filter(|(index, level)| *index == 0 || 4.0 * size > level.voxel_size)
                    .for_each(|(_, level)| level.mark(&bounds));
            }
        }
        for &id in &changes.materials {
            let new = scene.material(id).map(|material| material.two_sided);
            let old = std::mem::replace(entry(&mut self.two_sided, id.index()), new);
            if old.zip(new).is_some_and(|(old, new)| old != new) {
                levels.iter_mut().for_each(|level| level.dirty.fill(!0));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_scrolls_in_or_is_touched_is_dirty() {
        let mut level = Level::new(0.125);
        assert!(
            level.follow(DVec3::ZERO)
                && box_around(&level.dirty) == Some([IVec3::ZERO, VOXELS - 1])
        );
        level.dirty.fill(0);
        assert!(!level.follow(DVec3::splat(1.1)) && box_around(&level.dirty).is_none());
        assert!(level.follow(DVec3::new(1.3, 0.0, 0.0)));
        assert_eq!(box_around(&level.dirty), Some([IVec3::new(112, 0, 0), VOXELS - 1]));

        level.dirty.fill(0);
        level.mark(&Bounds { min: DVec3::splat(0.5), max: DVec3::splat(1.5) });
        level.mark(&Bounds { min: DVec3::splat(-2e9), max: DVec3::splat(-50.0) });
        assert_eq!(
            box_around(&level.dirty),
            Some([IVec3::new(48, 32, 64), IVec3::new(63, 47, 79)])
        );
    }
}
