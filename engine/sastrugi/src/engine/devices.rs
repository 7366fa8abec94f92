//! What the machine's devices can do.

use sastrugi_gpu::{Caps, DeviceClass, DeviceReport};

use crate::{DeviceInfo, DeviceKind, Result};

/// One Vulkan device of this machine: what `sastrugi doctor` prints.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceSurvey {
    /// Which device it is.
    pub info: DeviceInfo,
    /// What Sastrugi needs and the device lacks. Empty when it is fit.
    pub lacks: Vec<String>,
    /// Its traits and the paths that it would get, as labels and values for people to read.
    pub details: Vec<(String, String)>,
}

/// Every Vulkan device of this machine, best first.
pub fn devices() -> Result<Vec<DeviceSurvey>> {
    Ok(sastrugi_gpu::survey().map_err(super::device_error)?.into_iter().map(survey).collect())
}

fn survey(DeviceReport { caps, lacks }: DeviceReport) -> DeviceSurvey {
    let info = info(&caps);
    let [major, minor] = caps.api_version;
    let kind = match info.kind {
        DeviceKind::Discrete => "discrete GPU",
        DeviceKind::Integrated => "integrated GPU",
        DeviceKind::Cpu => "software driver; its times do not predict a GPU's",
    };
    let queues = if caps.async_queue { "graphics and async compute" } else { "graphics only" };
    let mut details = vec![
        ("type", kind.into()),
        ("driver", format!("{}, Vulkan {major}.{minor}", caps.driver)),
        ("memory", format!("{} MiB", caps.memory_bytes >> 20)),
    ];
    if lacks.is_empty() {
        details.push(("queues", queues.into()));
        details.push(("mesh shaders", if caps.mesh_shaders { "yes" } else { "no" }.into()));
        details.extend(sastrugi_render::paths(&caps));
    }
    let details = details.into_iter().map(|(label, value)| (label.into(), value)).collect();
    DeviceSurvey { info, lacks, details }
}

pub(super) fn info(caps: &Caps) -> DeviceInfo {
    let kind = match caps.class {
        DeviceClass::Discrete | DeviceClass::DataCentre => DeviceKind::Discrete,
        DeviceClass::Integrated => DeviceKind::Integrated,
        DeviceClass::Cpu => DeviceKind::Cpu,
    };
    DeviceInfo { name: caps.name.clone(), kind, driver: caps.driver.clone() }
}
