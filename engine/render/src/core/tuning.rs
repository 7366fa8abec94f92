//! The one table of choices that depend on the kind of device.

use sastrugi_gpu::{Caps, DeviceClass};
use sastrugi_scene::GpuTuning;

use super::layout::{PATH_COMPUTE, PATH_MESH, PATH_VERTEX};

/// How a raster target is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TargetKind {
    Image,
    Buffer,
    Pages,
}

impl TargetKind {
    pub fn macro_name(self) -> &'static str {
        match self {
            Self::Image => "TARGET_IMAGE",
            Self::Buffer => "TARGET_BUFFER",
            Self::Pages => "TARGET_PAGES",
        }
    }
}

/// What draws the clusters that the small-triangle rasterizer does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum LargePath {
    Compute = PATH_COMPUTE,
    Mesh = PATH_MESH,
    Vertex = PATH_VERTEX,
}

/// No row for real hardware has been measured yet; they follow published figures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    pub name: &'static str,
    /// Clusters with no edge longer than this go to the small-triangle compute rasterizer.
    pub small_edge_px: f32,
    /// What draws the others.
    pub large_path: LargePath,
    /// A power of two, and a multiple of the subgroup size.
    pub raster_group_size: u32,
    /// Whether that workgroup is one subgroup whose lanes never part, so that it needs no barrier.
    pub lockstep: bool,
    /// Whether shaders take the forms that are faster on a software driver and slower on a GPU.
    pub software_idioms: bool,
    pub mesh_group_size: u32,
    /// How the camera's visibility buffer is stored.
    pub target: TargetKind,
    /// Whether rays are traced by ray queries, unless a setting says otherwise.
    pub ray_queries: bool,
}

impl Tuning {
    /// Every row runs on every device.
    pub fn of(caps: &Caps, row: GpuTuning) -> Self {
        let desktop = Self {
            name: "desktop",
            small_edge_px: 32.0,
            large_path: if caps.mesh_shaders { LargePath::Mesh } else { LargePath::Vertex },
            raster_group_size: caps.subgroup_size.max(64),
            lockstep: false,
            software_idioms: false,
            mesh_group_size: 64,
            target: if caps.image_atomics_64 { TargetKind::Image } else { TargetKind::Buffer },
            ray_queries: caps.ray_queries,
        };
        let class = match row {
            GpuTuning::Desktop => DeviceClass::Discrete,
            GpuTuning::DataCentre => DeviceClass::DataCentre,
            GpuTuning::Software => DeviceClass::Cpu,
            _ => caps.class,
        };
        match class {
            DeviceClass::Discrete | DeviceClass::Integrated => desktop,
            // These cards have many compute units and very few for graphics.
            DeviceClass::DataCentre => Self {
                name: "data-centre",
                small_edge_px: 64.0,
                large_path: LargePath::Compute,
                ..desktop
            },
            // lavapipe turns a shader with a barrier into a coroutine, and makes a function call
            // for every image access. Its draws are dear even when empty, and after one every
            // timestamp visits each tile of the framebuffer.
            DeviceClass::Cpu => Self {
                name: "software",
                small_edge_px: 100.0,
                large_path: LargePath::Compute,
                raster_group_size: caps.subgroup_size,
                lockstep: caps.class == DeviceClass::Cpu,
                software_idioms: true,
                target: TargetKind::Buffer,
                ray_queries: false,
                ..desktop
            },
        }
    }
}

/// The choices that a device gets, as `doctor` shows them.
pub fn paths(caps: &Caps) -> Vec<(&'static str, String)> {
    let tuning = Tuning::of(caps, GpuTuning::Auto);
    let target =
        if tuning.target == TargetKind::Image { "64-bit image" } else { "tiled 64-bit buffer" };
    let large = match tuning.large_path {
        LargePath::Compute => "compute",
        LargePath::Mesh => "mesh shader",
        LargePath::Vertex => "vertex shader",
    };
    let subgroups = match caps.subgroups {
        true => format!("{} lanes", caps.subgroup_size),
        false => "not used: they need computeFullSubgroups and shaderMaximalReconvergence".into(),
    };
    vec![
        ("tuning", tuning.name.into()),
        ("subgroups", subgroups),
        ("visibility buffer", target.into()),
        ("small triangles", format!("compute, with edges up to {} px", tuning.small_edge_px)),
        ("large triangles", large.into()),
        ("rays", if tuning.ray_queries { "ray queries" } else { "compute" }.into()),
    ]
}
