//! An instance's position, rotation and scale, as its scene file states them.

use sastrugi::glam::{DQuat, DVec3, EulerRot};
use sastrugi::{InstanceId, InstanceKind, SceneFile, Transform};

/// A placed instance as its scene file knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InstanceName {
    /// The only copy of this `[[instances]]` entry.
    Entry(usize),
    /// No entry is its alone: this is its handle's index.
    Index(u32),
}

impl InstanceName {
    /// `None` for one that cannot be moved, such as a terrain's tile.
    pub fn of(file: &SceneFile, id: InstanceId) -> Option<Self> {
        let entry = file.instances.iter().position(|copies| *copies == [id]);
        (file.scene.instance_kind(id)? == InstanceKind::Placed)
            .then(|| entry.map_or(Self::Index(id.index()), Self::Entry))
    }

    pub fn find(self, file: &SceneFile) -> Option<InstanceId> {
        match self {
            Self::Entry(entry) => {
                file.instances.get(entry).filter(|it| it.len() == 1).map(|it| it[0])
            }
            Self::Index(index) => {
                file.scene.placed_instances().map(|it| it.0).find(|id| id.index() == index)
            }
        }
    }
}

/// A part of a transform, which is relative to the instance's parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Position,
    /// In degrees about X, then Y, then Z.
    Rotation,
    Scale,
}

impl Part {
    pub fn key(self) -> &'static str {
        match self {
            Self::Position => "position",
            Self::Rotation => "rotation",
            Self::Scale => "scale",
        }
    }

    pub fn get(self, transform: &Transform) -> DVec3 {
        match self {
            Self::Position => transform.position,
            Self::Rotation => {
                let (z, y, x) = transform.rotation.as_dquat().normalize().to_euler(EulerRot::ZYX);
                // Adding 0 turns -0 into 0.
                DVec3::new(x, y, z).map(|radians| (radians.to_degrees() * 1e4).round() / 1e4 + 0.0)
            }
            // By way of text, so that 0.1 is not 0.10000000149.
            Self::Scale => {
                transform.scale.to_array().map(|it| it.to_string().parse().unwrap_or(1.0)).into()
            }
        }
    }

    pub fn set(self, transform: &mut Transform, value: DVec3) {
        let DVec3 { x, y, z } = value.map(f64::to_radians);
        match self {
            Self::Position => transform.position = value,
            Self::Rotation => {
                transform.rotation = DQuat::from_euler(EulerRot::ZYX, z, y, x).as_quat()
            }
            Self::Scale => transform.scale = value.as_vec3(),
        }
    }
}
