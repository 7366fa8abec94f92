//! Chooses the lamps that cast shadows, and keeps each in its slot for as long as it does.

use glam::{DVec3, Vec3};
use sastrugi_scene::{Light, LightId, LightKind, Scene, Sun};

use crate::scene::layout::FAR_AWAY;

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
                sun.direction = direction;
                Some(sun)
            }
            _ => None,
        };
        Self {
            as_sun,
            position: light.position,
            cone,
            radius: light.radius,
            reach: light.range.min(FAR_AWAY),
        }
    }
}

#[derive(Default)]
pub struct LampSlots {
    pub slots: Vec<Option<LightId>>,
    /// Lamps that should cast shadows and got no slot.
    pub left_out: u32,
}

impl LampSlots {
    /// Gives at most `limit` slots to the lamps that are brightest at the camera.
    pub fn choose(&mut self, scene: &Scene, limit: usize) {
        let weigh = |(id, light): (LightId, &Light)| {
            let power = f64::from(light.intensity * light.color.max_element());
            let at_camera = match light.kind {
                LightKind::Directional { .. } => power,
                _ => power / light.position.distance_squared(scene.camera.position).max(1.0),
            };
            let advantage = if self.slot_of(id).is_some() { HOLDER_ADVANTAGE } else { 1.0 };
            (light.casts_shadow && power > 0.0).then_some((at_camera * advantage, id))
        };
        let mut chosen: Vec<(f64, LightId)> = scene.lights().filter_map(weigh).collect();
        self.left_out = chosen.len().saturating_sub(limit) as u32;
        if chosen.len() > limit {
            chosen.select_nth_unstable_by(limit, |a, b| b.0.total_cmp(&a.0));
            chosen.truncate(limit);
        }

        self.slots.resize(limit, None);
        for slot in &mut self.slots {
            slot.take_if(|held| !chosen.iter().any(|(_, id)| id == held));
        }
        chosen.retain(|&(_, id)| self.slot_of(id).is_none());
        let empty = self.slots.iter_mut().filter(|slot| slot.is_none());
        empty.zip(chosen).for_each(|(slot, (_, id))| *slot = Some(id));
        while self.slots.pop_if(|slot| slot.is_none()).is_some() {}
    }

    pub fn slot_of(&self, id: LightId) -> Option<u32> {
        self.slots.iter().position(|&slot| slot == Some(id)).map(|slot| slot as u32)
    }
}
