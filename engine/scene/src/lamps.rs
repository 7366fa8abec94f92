//! The table of point and spot lights, among them those that models bring to their instances.

use std::collections::HashMap;

use crate::slots::Slots;
use crate::{Error, ErrorKind, InstanceId, Light, LightId, Result, Transform};

/// The most point and spot lights in a scene.
pub const MAX_LIGHTS: usize = 1 << 20;

#[derive(Debug, Default)]
pub(crate) struct Lamps {
    pub all: Slots<LightId, Light>,
    /// One for each light of the instance's model. A program may have removed some.
    carried: HashMap<InstanceId, Vec<LightId>>,
}

impl Lamps {
    pub fn check_room(&self, more: usize) -> Result<()> {
        if self.all.len().saturating_add(more) > MAX_LIGHTS {
            let message =
                format!("a scene holds at most {MAX_LIGHTS} lights, counting each instance's");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(())
    }

    /// Whether any instance carries any.
    pub fn are_carried(&self) -> bool {
        !self.carried.is_empty()
    }

    pub fn of_instance(&self, instance: InstanceId) -> &[LightId] {
        self.carried.get(&instance).map_or(&[], Vec::as_slice)
    }

    /// Gives an instance copies of its model's lights, `own`.
    pub fn attach(&mut self, instance: InstanceId, own: &[Light], transform: &Transform) {
        if !own.is_empty() {
            let copies = own.iter().map(|light| self.all.insert(light.clone())).collect();
            self.carried.insert(instance, copies);
            self.follow(instance, own, transform);
        }
    }

    pub fn follow(&mut self, instance: InstanceId, own: &[Light], transform: &Transform) {
        for (own, &id) in own.iter().zip(self.carried.get(&instance).into_iter().flatten()) {
            if let Ok(light) = self.all.get_mut_quietly(id) {
                light.follow(own, transform);
            }
        }
    }

    pub fn detach(&mut self, instance: InstanceId) {
        for id in self.carried.remove(&instance).unwrap_or_default() {
            let _ = self.all.remove(id);
        }
    }
}
