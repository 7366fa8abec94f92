//! Buffers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ash::vk;
use gpu_allocator::MemoryLocation;

use crate::{Device, Memory, Result};

/// A buffer that serves every purpose. Its contents start undefined.
pub struct DeviceBuffer {
    device: Arc<Device>,
    raw: vk::Buffer,
    name: String,
    size: u64,
    used: AtomicBool,
    memory: Option<Arc<Memory>>,
}

/// Which way the data of a host-visible buffer flows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostFlow {
    /// Written by the CPU. It may be write-combined, so never read it.
    Upload,
    /// Read by the CPU, and cached for that.
    Readback,
}

impl DeviceBuffer {
    /// The size in bytes that was asked for.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Its debug name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The Vulkan handle.
    pub fn raw(&self) -> vk::Buffer {
        self.raw
    }

    /// Where it lies on a device that has [ray queries](crate::Caps::ray_queries).
    pub fn address(&self) -> u64 {
        assert!(self.device.caps().ray_queries, "buffers have addresses only for ray queries");
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.raw);
        // SAFETY: on such a device every buffer has the usage, and its memory the flag.
        unsafe { self.device.vk().core.get_buffer_device_address(&info) }
    }

    /// The coherent mapping of a buffer from [`Device::create_host_buffer`].
    pub fn mapped(&self) -> Option<std::ptr::NonNull<u8>> {
        Some(self.memory.as_ref()?.allocation.mapped_ptr()?.cast())
    }

    /// Whether a frame has used it yet.
    pub fn is_used(&self) -> bool {
        self.used.load(Ordering::Relaxed)
    }

    /// Notes that a frame has used it. For the executor.
    pub fn set_used(&self) {
        self.used.store(true, Ordering::Relaxed);
    }

    fn unbound(device: &Arc<Device>, name: &str, size: u64, concurrent: bool) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        device.check_fits(name, size)?;
        let (mode, families) = device.sharing(concurrent);
        let usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::INDIRECT_BUFFER;
        let usage = usage
            | Usage::VERTEX_BUFFER
            | Usage::INDEX_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        let for_rays = Usage::SHADER_DEVICE_ADDRESS
            | Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR
            | Usage::ACCELERATION_STRUCTURE_STORAGE_KHR;
        let usage = if device.caps().ray_queries { usage | for_rays } else { usage };
        // Vulkan has no empty buffers, and fills whole words.
        let info = vk::BufferCreateInfo::default()
            .size(size.max(1).next_multiple_of(4))
            .usage(usage)
            .sharing_mode(mode)
            .queue_family_indices(&families);
        // SAFETY: the size is not zero, and the families are the device's.
        let raw = unsafe { device.vk().core.create_buffer(&info, None) }?;
        Ok(Self {
            device: device.clone(),
            raw,
            name: name.into(),
            size,
            used: false.into(),
            memory: None,
        })
    }

    fn needs(&self) -> vk::MemoryRequirements {
        // SAFETY: the buffer is alive.
        unsafe { self.device.vk().core.get_buffer_memory_requirements(self.raw) }
    }

    fn bind(mut self, memory: Arc<Memory>, offset: u64) -> Result<Arc<Self>> {
        let (raw_memory, offset) = memory.binding(offset, self.needs());
        // SAFETY: the buffer is unbound and fits, and it keeps the memory alive from here on.
        unsafe { self.device.vk().core.bind_buffer_memory(self.raw, raw_memory, offset) }?;
        self.memory = Some(memory);
        self.device.set_name(self.raw, &self.name);
        Ok(Arc::new(self))
    }
}

impl Drop for DeviceBuffer {
    fn drop(&mut self) {
        // SAFETY: frames in flight hold an `Arc` to every buffer that they use.
        unsafe { self.device.vk().core.destroy_buffer(self.raw, None) };
    }
}

impl Device {
    /// Makes a device-local buffer that lasts across frames and serves both queues.
    pub fn create_buffer(self: &Arc<Self>, name: &str, bytes: u64) -> Result<Arc<DeviceBuffer>> {
        self.create_buffer_in(name, bytes, MemoryLocation::GpuOnly)
    }

    /// Makes a mapped buffer.
    pub fn create_host_buffer(
        self: &Arc<Self>,
        name: &str,
        bytes: u64,
        flow: HostFlow,
    ) -> Result<Arc<DeviceBuffer>> {
        match flow {
            HostFlow::Upload => self.create_buffer_in(name, bytes, MemoryLocation::CpuToGpu),
            HostFlow::Readback => self.create_buffer_in(name, bytes, MemoryLocation::GpuToCpu),
        }
    }

    /// The memory that [`Self::place_buffer`] will need.
    pub fn buffer_needs(
        self: &Arc<Self>,
        name: &str,
        bytes: u64,
        concurrent: bool,
    ) -> Result<vk::MemoryRequirements> {
        Ok(DeviceBuffer::unbound(self, name, bytes, concurrent)?.needs())
    }

    /// Makes a buffer at an offset in a heap, where it may alias others.
    pub fn place_buffer(
        self: &Arc<Self>,
        name: &str,
        bytes: u64,
        concurrent: bool,
        (heap, offset): (&Arc<Memory>, u64),
    ) -> Result<Arc<DeviceBuffer>> {
        DeviceBuffer::unbound(self, name, bytes, concurrent)?.bind(heap.clone(), offset)
    }

    fn create_buffer_in(
        self: &Arc<Self>,
        name: &str,
        bytes: u64,
        at: MemoryLocation,
    ) -> Result<Arc<DeviceBuffer>> {
        let buffer = DeviceBuffer::unbound(self, name, bytes, true)?;
        let memory = self.allocate(name, buffer.needs(), at, true)?;
        buffer.bind(memory, 0)
    }
}
