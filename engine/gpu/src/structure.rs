//! Acceleration structures, which ray queries go through. Shaders know one by its address.

use std::sync::Arc;

use ash::vk;

use crate::{Device, DeviceBuffer, Result};

/// No device asks more of the address of a build's scratch memory.
pub const SCRATCH_ALIGNMENT: u64 = 256;

/// What a structure is built from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StructureContents {
    /// So many opaque triangles. A corner takes 16 bytes, of which the first 12 are its position.
    Triangles(u32),
    /// So many `VkAccelerationStructureInstanceKHR`s.
    Instances(u32),
}

type Description =
    (vk::AccelerationStructureTypeKHR, vk::AccelerationStructureGeometryKHR<'static>);

impl StructureContents {
    fn count(self) -> u32 {
        let (Self::Triangles(count) | Self::Instances(count)) = self;
        count
    }

    /// With the contents at `device_address`.
    fn describe(self, device_address: u64) -> Description {
        let data = vk::DeviceOrHostAddressConstKHR { device_address };
        let geometry =
            vk::AccelerationStructureGeometryKHR::default().flags(vk::GeometryFlagsKHR::OPAQUE);
        match self {
            Self::Triangles(count) => {
                let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
                    .vertex_format(vk::Format::R32G32B32_SFLOAT)
                    .vertex_data(data)
                    .vertex_stride(16)
                    .max_vertex((3 * count).saturating_sub(1))
                    .index_type(vk::IndexType::NONE_KHR);
                let geometry = geometry
                    .geometry_type(vk::GeometryTypeKHR::TRIANGLES)
                    .geometry(vk::AccelerationStructureGeometryDataKHR { triangles });
                (vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL, geometry)
            }
            Self::Instances(_) => {
                let instances =
                    vk::AccelerationStructureGeometryInstancesDataKHR::default().data(data);
                let geometry = geometry
                    .geometry_type(vk::GeometryTypeKHR::INSTANCES)
                    .geometry(vk::AccelerationStructureGeometryDataKHR { instances });
                (vk::AccelerationStructureTypeKHR::TOP_LEVEL, geometry)
            }
        }
    }
}

fn build_info((ty, geometry): &Description) -> vk::AccelerationStructureBuildGeometryInfoKHR<'_> {
    vk::AccelerationStructureBuildGeometryInfoKHR::default()
        .ty(*ty)
        .flags(vk::BuildAccelerationStructureFlagsKHR::PREFER_FAST_TRACE)
        .geometries(std::slice::from_ref(geometry))
}

/// A structure with a buffer of its own. It holds nothing until a frame has built it.
pub struct AccelerationStructure {
    device: Arc<Device>,
    raw: vk::AccelerationStructureKHR,
    buffer: Arc<DeviceBuffer>,
    contents: StructureContents,
    scratch_bytes: u64,
}

impl AccelerationStructure {
    /// The buffer that holds it.
    pub fn buffer(&self) -> &Arc<DeviceBuffer> {
        &self.buffer
    }

    /// What it is built from.
    pub fn contents(&self) -> StructureContents {
        self.contents
    }

    /// The scratch memory that a build takes, as a multiple of [`SCRATCH_ALIGNMENT`].
    pub fn scratch_bytes(&self) -> u64 {
        self.scratch_bytes
    }

    /// What shaders and instances know it by.
    pub fn address(&self) -> u64 {
        let info = vk::AccelerationStructureDeviceAddressInfoKHR::default()
            .acceleration_structure(self.raw);
        // SAFETY: the structure is alive, and its buffer is bound.
        unsafe { self.device.vk().structures.get_acceleration_structure_device_address(&info) }
    }
}

impl Drop for AccelerationStructure {
    fn drop(&mut self) {
        // SAFETY: frames in flight hold an `Arc` to every structure that they use.
        unsafe { self.device.vk().structures.destroy_acceleration_structure(self.raw, None) };
    }
}

impl Device {
    /// Makes room for a structure, on a device that has [ray queries](crate::Caps::ray_queries).
    pub fn create_structure(
        self: &Arc<Self>,
        name: &str,
        contents: StructureContents,
    ) -> Result<Arc<AccelerationStructure>> {
        assert!(self.caps().ray_queries, "the device has no acceleration structures");
        let (functions, description) = (&self.vk().structures, contents.describe(0));
        let mut sizes = vk::AccelerationStructureBuildSizesInfoKHR::default();
        // SAFETY: the extension is enabled, and there is one count for the one geometry.
        unsafe {
            functions.get_acceleration_structure_build_sizes(
                vk::AccelerationStructureBuildTypeKHR::DEVICE,
                &build_info(&description),
                &[contents.count()],
                &mut sizes,
            );
        }
        let buffer = self.create_buffer(name, sizes.acceleration_structure_size)?;
        let info = vk::AccelerationStructureCreateInfoKHR::default()
            .buffer(buffer.raw())
            .size(buffer.size())
            .ty(description.0);
        // SAFETY: the buffer has the usage and the size, and lasts as long as the structure.
        let raw = unsafe { functions.create_acceleration_structure(&info, None) }?;
        self.set_name(raw, name);
        let scratch_bytes = sizes.build_scratch_size.next_multiple_of(SCRATCH_ALIGNMENT);
        let device = self.clone();
        Ok(Arc::new(AccelerationStructure { device, raw, buffer, contents, scratch_bytes }))
    }

    /// Records the builds of structures, each from its contents at an address.
    ///
    /// # Safety
    /// `commands` must be recording outside a rendering scope. The contents must be valid, and `scratch`
    /// an aligned address with room for all the structures' [`AccelerationStructure::scratch_bytes`].
    pub unsafe fn record_builds(
        &self,
        commands: vk::CommandBuffer,
        builds: &[(&AccelerationStructure, u64)],
        mut scratch: u64,
    ) {
        let descriptions = Vec::from_iter(builds.iter().map(|(it, at)| it.contents.describe(*at)));
        let (mut infos, mut ranges) = (Vec::new(), Vec::new());
        for ((structure, _), description) in builds.iter().zip(&descriptions) {
            let info = build_info(description).dst_acceleration_structure(structure.raw);
            infos.push(info.scratch_data(vk::DeviceOrHostAddressKHR { device_address: scratch }));
            let range = vk::AccelerationStructureBuildRangeInfoKHR::default();
            ranges.push(range.primitive_count(structure.contents.count()));
            scratch += structure.scratch_bytes;
        }
        let ranges = Vec::from_iter(ranges.iter().map(std::slice::from_ref));
        // SAFETY: by the caller's promise, and each structure was sized for this description.
        unsafe { self.vk().structures.cmd_build_acceleration_structures(commands, &infos, &ranges) }
    }
}
