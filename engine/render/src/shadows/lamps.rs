//! Chooses the lamps that cast shadows, and keeps each in its slot for as long as it does.

use std::collections::HashSet;

use glam::{DVec3, Vec3};
use sastrugi_scene::{Light, LightId, LightKind, Scene, Sun};

use crate::core::layout::FAR_AWAY;

/// A lamp that has a slot counts this many times brighter, so that two do not take turns.
const HOLDER_ADVANTAGE: f64 = 2.0;

/// What shadows need to know of a light.
pub struct Lamp {
    pub position: DVec3,
    /// A spot light's axis, and the degrees from it at which it ends.
    pub cone: Option<(Vec3, f32)>,
    pub radius: f32,
    /// How far it shines, in metres.
    pub reach: f32,
    pub mask: u8,
    /// A directional light has levels like the sun's, and nothing else counts for it.
    pub as_sun: Option<Sun>,
}

impl Lamp {
    pub fn of(light: &Light) -> Self {
        let cone = match light.kind {
            LightKind::Spot { direction, outer_cone, .. } => Some((direction, outer_cone)),
            _ => None,
        };
        let as_sun = match light.kind {
            LightKind::Directional { direction } => {
                let mut sun = Sun::default();
                (sun.direction, sun.mask) = (direction, light.mask);
                Some(sun)
            }
            _ => None,
        };
        Self {
            as_sun,
            position: light.position,
            cone,
            radius: light.radius,
            mask: light.mask,
            reach: light.range.min(FAR_AWAY),
        }
    }
}

#[derive(Default)]
pub struct LampSlots {
    pub slots: Vec<Option<LightId>>,
}

impl LampSlots {
    /// The `limit` lamps that are brightest at a camera, and how many more would cast shadows.
    pub fn brightest(&self, scene: &Scene, camera: DVec3, limit: usize) -> (Vec<LightId>, u32) {
        let weigh = |(id, light): (LightId, &Light)| {
            let power = f64::from(light.intensity * light.color.max_element());
            let at_camera = match light.kind {
                LightKind::Directional { .. } => power,
                _ => power / light.position.distance_squared(camera).max(1.0),
            };
            let advantage = if self.slot_of(id).is_some() { HOLDER_ADVANTAGE } else { 1.0 };
            (light.casts_shadow && power > 0.0).then_some((at_camera * advantage, id))
        };
        let mut chosen: Vec<(f64, LightId)> = scene.lights().filter_map(weigh).collect();
        let left_out = chosen.len().saturating_sub(limit) as u32;
        if chosen.len() > limit {
            chosen.select_nth_unstable_by(limit, |a, b| b.0.total_cmp(&a.0));
            chosen.truncate(limit);
        }
        (chosen.into_iter().map(|(_, id)| id).collect(), left_out)
    }

    /// Gives a slot to each lamp that any view has chosen, as far as `room` slots go.
    pub fn assign(&mut self, mut chosen: Vec<LightId>, room: usize) {
        let mut listed = HashSet::new();
        chosen.retain(|&id| listed.insert(id));
        self.slots.resize(room, None);
        for slot in &mut self.slots {
            slot.take_if(|held| !listed.contains(held));
        }
        chosen.retain(|&id| self.slot_of(id).is_none());
        let empty = self.slots.iter_mut().filter(|slot| slot.is_none());
        empty.zip(chosen).for_each(|(slot, id)| *slot = Some(id));
        while self.slots.pop_if(|slot| slot.is_none()).is_some() {}
    }

    fn slot_of(&self, id: LightId) -> Option<u32> {
        self.slots.iter().position(|&slot| slot == Some(id)).map(|slot| slot as u32)
    }
}
