//! Lamps' IES profiles on the device.

use std::sync::Arc;

use glam::{Quat, Vec3, Vec4};
use sastrugi_graph::Buffer;
use sastrugi_scene::{IesProfile, Light, LightKind};

use crate::Result;
use crate::context::Context;
use crate::table::Table;

/// Keeps each profile's table for as long as anything else holds the profile.
pub struct Profiles {
    known: Vec<IesProfile>,
    shares: Table<f32>,
}

impl Default for Profiles {
    fn default() -> Self {
        Self { known: Vec::new(), shares: Table::new("lighting/profiles") }
    }
}

impl Profiles {
    /// Where the profile's table starts.
    pub fn address(&mut self, profile: &IesProfile) -> u32 {
        let length = profile.shares().len();
        let index = self.known.iter().position(|known| known == profile).unwrap_or_else(|| {
            let unused = self.known.iter().position(|known| Arc::strong_count(known.shares()) == 1);
            let index = unused.unwrap_or(self.known.len());
            self.known.splice(index..unused.map_or(index, |index| index + 1), [profile.clone()]);
            self.shares.write((index * length) as u32, profile.shares());
            index
        });
        (index * length) as u32
    }

    pub fn flush(&mut self, context: &mut Context) -> Result<Buffer> {
        self.shares.flush(context.device, context.graph)
    }
}

/// The quaternion from the world to a profile's axes, in which the nadir is -Y.
pub fn profile_from_world(light: &Light) -> Vec4 {
    let aim = match light.kind {
        LightKind::Spot { direction, .. } => {
            Quat::from_rotation_arc((light.ies_rotation * Vec3::NEG_Y).normalize(), direction)
        }
        _ => Quat::IDENTITY,
    };
    (aim * light.ies_rotation).inverse().into()
}
