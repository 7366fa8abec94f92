//! Refuses a rig that would lead outside its model.

use super::{Channel, MAX_JOINTS, Mount, PropertyKind, Rig, Target};
use crate::{FACTORS, SLOT_COUNT};

fn check(condition: bool, cause: &'static str) -> Result<(), &'static str> {
    if condition { Ok(()) } else { Err(cause) }
}

impl Rig {
    /// For a model with so many materials, lights and cameras.
    pub fn check(&self, [materials, lights, cameras]: [usize; 3]) -> Result<(), &'static str> {
        let exists = |joint: u32| (joint as usize) < self.joints.len();
        check(self.joints.len() <= MAX_JOINTS, "its rig has too many joints")?;
        let is_in_order = (0..).zip(&self.joints).all(|(index, joint)| joint.parent < Some(index));
        check(is_in_order, "a joint's parent does not come before it")?;
        let is_mounted = |mount: &Option<Mount>| mount.is_none_or(|(joint, _)| exists(joint));
        let mut mounts = (self.light_mounts.iter().chain(&self.camera_mounts))
            .chain(self.bindings.iter().map(|binding| &binding.mount));
        let mut bound = self.skins.iter().flatten();
        check(mounts.all(is_mounted) && bound.all(|it| exists(it.0)), "a joint does not exist")?;
        let mut skins = self.bindings.iter().filter_map(|binding| binding.skin);
        check(skins.all(|skin| (skin as usize) < self.skins.len()), "a skin does not exist")?;
        let fits = [self.light_mounts.len(), self.camera_mounts.len()] == [lights, cameras];
        check(fits && self.weight_names.len() <= self.values.len(), "its rig is another model's")?;

        for property in &self.properties {
            let is_among = |index: u32, count: usize| (index as usize) < count;
            let exists = match property.kind {
                PropertyKind::Factor(of, row) => {
                    is_among(of, materials) && is_among(row, FACTORS.len())
                }
                PropertyKind::TextureTransform(of, row) => {
                    is_among(of, materials) && is_among(row, SLOT_COUNT)
                }
                PropertyKind::Light(light) => is_among(light, lights),
                PropertyKind::Camera(camera) => is_among(camera, cameras),
            };
            let fits = exists && property.range().end <= self.values.len();
            check(fits, "an animated property does not exist")?;
        }
        for Channel { target, keys } in self.clips.iter().flat_map(|clip| &clip.channels) {
            let exists = match *target {
                Target::Translation(at) | Target::Rotation(at) | Target::Scale(at) => exists(at),
                Target::Values(first, count) => {
                    first as usize + count as usize <= self.values.len()
                }
            };
            check(exists, "a clip changes what does not exist")?;
            let rise = !keys.times.is_empty() && keys.times.is_sorted();
            check(
                rise && keys.values.len() == keys.sets() * target.width(),
                "a clip's keys are wrong",
            )?;
        }
        Ok(())
    }

    /// For placements whose meshes have so many morph targets.
    pub fn check_bindings(
        &self,
        targets: impl ExactSizeIterator<Item = usize>,
    ) -> Result<(), &'static str> {
        let count = targets.len();
        let mut ends =
            self.bindings.iter().zip(targets).map(|(it, own)| it.first_weight as usize + own);
        let fits = count == self.bindings.len() && ends.all(|end| end <= self.weight_names.len());
        check(fits, "its rig does not fit its meshes")
    }
}
