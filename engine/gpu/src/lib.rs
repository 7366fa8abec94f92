//! Sastrugi's Vulkan layer: the device, memory, shaders, pipelines, the swapchain and RenderDoc.
//!
//! This crate is internal to Sastrugi, and its API may change in any release. It records no commands:
//! the frame graph does, and holds an `Arc` to all that a frame uses, so anything here may be dropped
//! at any time.

mod buffer;
mod capture;
mod device;
mod error;
mod faults;
mod features;
mod host;
mod image;
mod image_desc;
mod instance;
mod layout;
mod memory;
mod program;
mod sampler;
mod shader;
mod statistics;
mod structure;
mod surface;
mod survey;
mod swapchain;
mod textures;

pub use ash::vk::Format;

pub use buffer::{DeviceBuffer, HostFlow};
pub use device::{Device, DeviceOptions, Functions, Queue, c_string};
pub use error::{Error, Result};
pub use faults::Fault;
pub use host::{HostDevice, HostImage, HostQueue, PhysicalDevice, Requirements, TimelinePoint};
pub use image::{DeviceImage, ImageUse};
pub use image_desc::ImageDesc;
pub use instance::ValidationLog;
pub use layout::Layout;
pub use memory::{Memory, owner_of};
pub use program::{Program, ProgramKind, RasterState, VertexBuffer};
pub use sampler::{Filter, MAX_ANISOTROPY, SamplerDesc, Wrap};
pub use shader::{
    BOUNDS_FAULTS, Binding, BindingKind, Compiled, Compiler, Effect, Interface, MAX_CONSTANT_BYTES,
    Pack, ProgramDesc, Sources, bounds_fault_code,
};
pub use statistics::Statistics;
pub use structure::{AccelerationStructure, SCRATCH_ALIGNMENT, StructureContents};
pub use surface::Window;
pub use survey::{Caps, DeviceClass, DeviceReport, survey};
pub use swapchain::{Swapchain, WindowImage};
pub use textures::{TextureLease, TextureTable};
