//! How many instances a scene may hold.

use std::sync::OnceLock;

use crate::{Error, ErrorKind, Result};

/// The most mesh instances in a scene. An instance counts once for each mesh that its model places.
pub const MAX_MESH_INSTANCES: usize = 1 << 24;
/// Every device draws so many, so none is asked.
const ON_ANY_DEVICE: usize = 1 << 20;

/// The most mesh instances that a device draws.
#[derive(Clone, Debug)]
pub struct DeviceRoom {
    /// Its name.
    pub device: String,
    /// How many.
    pub instances: usize,
}

impl DeviceRoom {
    /// The limit in words, if `total` is past it.
    fn passed_by(&self, total: usize) -> Option<String> {
        let Self { device, instances } = self;
        (total > *instances).then(|| format!("the limit of {instances} on {device}"))
    }

    /// Fails unless so many fit.
    pub fn check(&self, total: usize) -> Result<()> {
        refuse(total, self.passed_by(total))
    }
}

static FIND_DEVICE: OnceLock<fn() -> Option<DeviceRoom>> = OnceLock::new();

/// Has all scenes refuse what a device could not draw, before they spend memory on it. This is for
/// a program that knows its device only after loading. `find` is called once, if a scene gets large.
pub fn limit_scenes_to_device(find: fn() -> Option<DeviceRoom>) {
    FIND_DEVICE.get_or_init(|| find);
}

/// The limit in words, if `total` is past it.
pub(crate) fn passed_limit(total: usize) -> Option<String> {
    static ROOM: OnceLock<Option<DeviceRoom>> = OnceLock::new();
    let find = FIND_DEVICE.get().filter(|_| total > ON_ANY_DEVICE);
    let of_device = find.and_then(|find| ROOM.get_or_init(find).as_ref()?.passed_by(total));
    match total > MAX_MESH_INSTANCES {
        true => Some(format!("the limit of {MAX_MESH_INSTANCES}")),
        false => of_device,
    }
}

pub(crate) fn check_mesh_instances(total: usize) -> Result<()> {
    refuse(total, passed_limit(total))
}

fn refuse(total: usize, passed: Option<String>) -> Result<()> {
    let Some(limit) = passed else { return Ok(()) };
    let message = format!("{total} instances, counting each mesh of a model, are past {limit}");
    Err(Error::new(ErrorKind::Limit, message))
}
