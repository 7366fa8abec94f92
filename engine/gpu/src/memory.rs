//! Device memory, counted by owner.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk;
use gpu_allocator::vulkan::{
    self, Allocation, AllocationCreateDesc, AllocationScheme, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};

use crate::{Device, Error, Fault, Result};

const MIB: u64 = 1 << 20;

/// Who owns a resource: the part of its name before the first `/`.
pub fn owner_of(name: &str) -> &str {
    name.split_once('/').map_or(name, |(owner, _)| owner)
}

pub(crate) struct Allocator {
    inner: vulkan::Allocator,
    bytes_by_owner: BTreeMap<String, u64>,
    pub fault: Option<Fault>,
}

impl Allocator {
    pub fn new(
        instance: &ash::Instance,
        device: &ash::Device,
        physical_device: vk::PhysicalDevice,
        buffer_device_address: bool,
    ) -> Result<Self> {
        let inner = vulkan::Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: device.clone(),
            physical_device,
            debug_settings: Default::default(),
            buffer_device_address,
            // Anything larger gets memory of its own, so the driver holds little more than is in use.
            allocation_sizes: AllocationSizes::new(16 * MIB, 4 * MIB),
        })
        .map_err(|error| Error::Unsupported(format!("no memory allocator: {error}")))?;
        Ok(Self { inner, bytes_by_owner: BTreeMap::new(), fault: None })
    }
}

/// A range of device memory. Buffers and images placed in it keep it alive.
pub struct Memory {
    device: Arc<Device>,
    pub(crate) allocation: Allocation,
    owner: String,
}

impl Memory {
    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.allocation.size()
    }

    /// The Vulkan memory and offset at which to bind something placed at `offset`.
    pub(crate) fn binding(
        &self,
        offset: u64,
        needs: vk::MemoryRequirements,
    ) -> (vk::DeviceMemory, u64) {
        assert!(offset + needs.size <= self.size(), "a resource was placed beyond its memory");
        // SAFETY: the handle is only bound to; the allocator alone frees it.
        (unsafe { self.allocation.memory() }, self.allocation.offset() + offset)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let mut allocator = self.device.allocator.lock();
        if let Some(bytes) = allocator.bytes_by_owner.get_mut(&self.owner) {
            *bytes -= self.allocation.size();
        }
        if let Err(error) = allocator.inner.free(std::mem::take(&mut self.allocation)) {
            log::error!("freeing memory of {}: {error}", self.owner);
        }
    }
}

impl Device {
    /// What a buffer or an image needs of a device-local heap in which the other kind may be its neighbour.
    pub fn needs_in_heap(&self, own: vk::MemoryRequirements) -> vk::MemoryRequirements {
        // SAFETY: the physical device is the instance's.
        let memory =
            unsafe { self.instance.raw.get_physical_device_memory_properties(self.physical) };
        let types = (0..).zip(memory.memory_types_as_slice());
        let local = types
            .filter(|(_, it)| it.property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL));
        let granularity = self.limits.buffer_image_granularity;
        vk::MemoryRequirements {
            size: own.size.next_multiple_of(granularity),
            alignment: own.alignment.max(granularity),
            memory_type_bits: own.memory_type_bits
                & local.fold(0, |bits, (index, _)| bits | 1 << index),
        }
    }

    /// Allocates memory in which to place buffers and images, each as [`Self::needs_in_heap`] says.
    pub fn create_heap(
        self: &Arc<Self>,
        name: &str,
        needs: vk::MemoryRequirements,
    ) -> Result<Arc<Memory>> {
        self.allocate(name, needs, MemoryLocation::GpuOnly, false)
    }

    /// The bytes allocated now, by [`owner_of`] each name.
    pub fn memory_by_owner(&self) -> Vec<(String, u64)> {
        let allocator = self.allocator.lock();
        let owners = allocator.bytes_by_owner.iter().filter(|(_, bytes)| **bytes > 0);
        owners.map(|(owner, &bytes)| (owner.clone(), bytes)).collect()
    }

    pub(crate) fn allocate(
        self: &Arc<Self>,
        name: &str,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Arc<Memory>> {
        self.check_fits(name, requirements.size)?;
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let desc = AllocationCreateDesc { name, requirements, location, linear, allocation_scheme };
        let mut allocator = self.allocator.lock();
        if let Some(Fault::OutOfMemory(left)) = &mut allocator.fault {
            *left = left.checked_sub(1).ok_or_else(|| out_of_memory(name, requirements.size))?;
        }
        let allocation = allocator.inner.allocate(&desc).map_err(|error| match error {
            AllocationError::OutOfMemory => out_of_memory(name, requirements.size),
            other => Error::Unsupported(format!("no memory for {name}: {other}")),
        })?;
        let owner = owner_of(name).to_owned();
        *allocator.bytes_by_owner.entry(owner.clone()).or_default() += allocation.size();
        Ok(Arc::new(Memory { device: self.clone(), allocation, owner }))
    }

    /// Refuses a size that Vulkan forbids even to ask for.
    pub(crate) fn check_fits(&self, name: &str, bytes: u64) -> Result<()> {
        let most = self.caps().memory_bytes.min(self.caps().max_allocation_bytes);
        if bytes <= most {
            return Ok(());
        }
        let (bytes, most) = (bytes.div_ceil(MIB), most / MIB);
        Err(Error::OutOfMemory(format!("{name} ({bytes} MiB, of at most {most} in one piece)")))
    }

    /// The sharing mode and families of a resource that both queues use without ownership transfers.
    pub(crate) fn sharing(&self, concurrent: bool) -> (vk::SharingMode, Vec<u32>) {
        if concurrent && self.families.len() > 1 {
            (vk::SharingMode::CONCURRENT, self.families.iter().map(|family| family.index).collect())
        } else {
            (vk::SharingMode::EXCLUSIVE, Vec::new())
        }
    }
}

fn out_of_memory(name: &str, bytes: u64) -> Error {
    Error::OutOfMemory(format!("{name} ({} MiB)", bytes.div_ceil(MIB)))
}
