//! Images and their views.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU32, Ordering};

use ash::vk;
use gpu_allocator::MemoryLocation;
use parking_lot::Mutex;

use crate::{Device, Error, Format, HostImage, ImageDesc, Memory, Result};

/// An image. Its contents start undefined.
pub struct DeviceImage {
    device: Arc<Device>,
    raw: vk::Image,
    name: String,
    desc: ImageDesc,
    usage: vk::ImageUsageFlags,
    filterable: bool,
    /// Made on demand: the view of all levels, then one for each level.
    views: Mutex<Vec<vk::ImageView>>,
    layout: AtomicI32,
    pub(crate) table_slots: AtomicU32,
    memory: Option<Arc<Memory>>,
    host_layout: Option<vk::ImageLayout>,
}

/// How a transient image is used, which is all that it is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageUse {
    /// Its usage flags.
    pub usage: vk::ImageUsageFlags,
    /// Whether both queues use it without ownership transfers.
    pub concurrent: bool,
}

impl DeviceImage {
    /// Its format and size.
    pub fn desc(&self) -> ImageDesc {
        self.desc
    }

    /// Its debug name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The Vulkan handle.
    pub fn raw(&self) -> vk::Image {
        self.raw
    }

    /// What it can be used for.
    pub fn usage(&self) -> vk::ImageUsageFlags {
        self.usage
    }

    /// Whether its format can be sampled with linear filters.
    pub fn is_filterable(&self) -> bool {
        self.filterable
    }

    /// Whether a [`TextureTable`](crate::TextureTable) holds it.
    pub fn is_in_table(&self) -> bool {
        self.table_slots.load(Ordering::Relaxed) > 0
    }

    /// For a host's image, the layout in which the host expects it.
    pub fn host_layout(&self) -> Option<vk::ImageLayout> {
        self.host_layout
    }

    /// The layout in which the last submitted frame leaves it.
    pub fn layout(&self) -> vk::ImageLayout {
        vk::ImageLayout::from_raw(self.layout.load(Ordering::Relaxed))
    }

    /// Notes the layout in which a frame leaves it. For the executor.
    pub fn set_layout(&self, layout: vk::ImageLayout) {
        self.layout.store(layout.as_raw(), Ordering::Relaxed);
    }

    /// The view of one level (the last, for any beyond it), or of all of them.
    pub fn view(&self, level: Option<u32>) -> Result<vk::ImageView> {
        let level = level
            .filter(|_| self.desc.mip_levels > 1)
            .map(|level| level.min(self.desc.mip_levels - 1));
        let mut views = self.views.lock();
        let view = &mut views[level.map_or(0, |level| level as usize + 1)];
        if *view == vk::ImageView::null() {
            let whole = self.desc.whole_range();
            let info = vk::ImageViewCreateInfo::default()
                .image(self.raw)
                .view_type(if self.desc.is_3d() {
                    vk::ImageViewType::TYPE_3D
                } else {
                    vk::ImageViewType::TYPE_2D
                })
                .format(self.desc.format)
                .subresource_range(
                    level.map_or(whole, |level| whole.base_mip_level(level).level_count(1)),
                );
            // SAFETY: the image is bound, and the range lies within it.
            *view = unsafe { self.device.vk().core.create_image_view(&info, None) }?;
            self.device.set_name(*view, &self.name);
        }
        Ok(*view)
    }

    fn unbound(device: &Arc<Device>, name: &str, desc: ImageDesc, how: ImageUse) -> Result<Self> {
        let refuse =
            |why: String| Error::Unsupported(format!("image {name} ({:?}): {why}", desc.format));
        let [width, height, depth] = desc.size;
        let bytes = desc
            .level_bytes(0)
            .ok_or_else(|| refuse("Sastrugi does not use this format".into()))?;
        let image_type = if desc.is_3d() { vk::ImageType::TYPE_3D } else { vk::ImageType::TYPE_2D };
        let unsupported = || refuse(format!("the device lacks this format for {:?}", how.usage));
        if how.usage.is_empty() || !device.usage_of(desc).contains(how.usage) {
            return Err(unsupported());
        }
        let (tiling, flags) = (vk::ImageTiling::OPTIMAL, vk::ImageCreateFlags::empty());
        let instance = &device.instance.raw;
        // SAFETY: a query on the device's own physical device.
        let limits = unsafe {
            instance.get_physical_device_image_format_properties(
                device.physical,
                desc.format,
                image_type,
                tiling,
                how.usage,
                flags,
            )
        };
        let most = limits.map_err(|_| unsupported())?.max_extent;
        if desc.size.contains(&0)
            || width > most.width
            || height > most.height
            || depth > most.depth
        {
            let most = format!("{}x{}x{}", most.width, most.height, most.depth);
            return Err(refuse(format!(
                "its size {width}x{height}x{depth} must be from 1x1x1 to {most}"
            )));
        }
        let most_levels = width.max(height).max(depth).ilog2() + 1;
        if !(1..=most_levels).contains(&desc.mip_levels) {
            return Err(refuse(format!(
                "it can have 1 to {most_levels} levels, not {}",
                desc.mip_levels
            )));
        }
        device.check_fits(name, bytes)?;

        let (mode, families) = device.sharing(how.concurrent);
        let info = vk::ImageCreateInfo::default()
            .image_type(image_type)
            .format(desc.format)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(desc.mip_levels)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(how.usage)
            .sharing_mode(mode)
            .queue_family_indices(&families);
        // SAFETY: format, usage, size and levels were checked against the device above.
        let raw = unsafe { device.vk().core.create_image(&info, None) }?;
        Ok(Self {
            device: device.clone(),
            raw,
            name: name.into(),
            desc,
            usage: how.usage,
            filterable: device
                .features_of(desc.format)
                .contains(vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR),
            views: Mutex::new(vec![vk::ImageView::null(); desc.mip_levels as usize + 1]),
            layout: vk::ImageLayout::UNDEFINED.as_raw().into(),
            table_slots: 0.into(),
            memory: None,
            host_layout: None,
        })
    }

    fn needs(&self) -> vk::MemoryRequirements {
        // SAFETY: the image is alive.
        unsafe { self.device.vk().core.get_image_memory_requirements(self.raw) }
    }

    fn bind(mut self, memory: Arc<Memory>, offset: u64) -> Result<Arc<Self>> {
        let (raw_memory, offset) = memory.binding(offset, self.needs());
        // SAFETY: the image is unbound and fits, and it keeps the memory alive from here on.
        unsafe { self.device.vk().core.bind_image_memory(self.raw, raw_memory, offset) }?;
        self.memory = Some(memory);
        self.device.set_name(self.raw, &self.name);
        Ok(Arc::new(self))
    }
}

impl Drop for DeviceImage {
    fn drop(&mut self) {
        if self.device.is_hung() {
            return;
        }
        let core = &self.device.vk().core;
        // SAFETY: frames in flight hold an `Arc` to every image that they use. Null views are ignored.
        unsafe {
            self.views.get_mut().iter().for_each(|&view| core.destroy_image_view(view, None));
            if self.host_layout.is_none() {
                core.destroy_image(self.raw, None);
            }
        }
    }
}

impl Device {
    /// Makes an image that lasts across frames, serves both queues, and has every usage that its format allows.
    pub fn create_image(self: &Arc<Self>, name: &str, desc: ImageDesc) -> Result<Arc<DeviceImage>> {
        let image = DeviceImage::unbound(
            self,
            name,
            desc,
            ImageUse { usage: self.usage_of(desc), concurrent: true },
        )?;
        let memory = self.allocate(name, image.needs(), MemoryLocation::GpuOnly, false)?;
        image.bind(memory, 0)
    }

    /// A host's image, for transfers of one frame to replace.
    pub fn borrow_image(
        self: &Arc<Self>,
        name: &str,
        image: HostImage,
    ) -> Result<Arc<DeviceImage>> {
        let HostImage { raw, desc, layout } = image;
        let refuse = |why| Err(Error::Unsupported(format!("`{name}` {why}")));
        if raw == vk::Image::null() {
            return refuse("is a null image");
        }
        if matches!(layout, vk::ImageLayout::UNDEFINED | vk::ImageLayout::PREINITIALIZED) {
            return refuse("needs a layout to be left in");
        }
        if !desc.is_depth()
            && !self.features_of(desc.format).contains(vk::FormatFeatureFlags::BLIT_DST)
        {
            return refuse("has a format that this device cannot convert to");
        }
        Ok(Arc::new(DeviceImage {
            device: self.clone(),
            raw,
            name: name.into(),
            desc,
            usage: vk::ImageUsageFlags::TRANSFER_DST,
            filterable: false,
            views: Mutex::default(),
            layout: vk::ImageLayout::UNDEFINED.as_raw().into(),
            table_slots: 0.into(),
            memory: None,
            host_layout: Some(layout),
        }))
    }

    /// The memory that [`Self::place_image`] will need.
    pub fn image_needs(
        self: &Arc<Self>,
        name: &str,
        desc: ImageDesc,
        how: ImageUse,
    ) -> Result<vk::MemoryRequirements> {
        Ok(DeviceImage::unbound(self, name, desc, how)?.needs())
    }

    /// Makes an image at an offset in a heap, where it may alias others.
    pub fn place_image(
        self: &Arc<Self>,
        name: &str,
        desc: ImageDesc,
        how: ImageUse,
        (heap, offset): (&Arc<Memory>, u64),
    ) -> Result<Arc<DeviceImage>> {
        DeviceImage::unbound(self, name, desc, how)?.bind(heap.clone(), offset)
    }

    pub(crate) fn features_of(&self, format: Format) -> vk::FormatFeatureFlags {
        // SAFETY: a query on the device's own physical device.
        unsafe { self.instance.raw.get_physical_device_format_properties(self.physical, format) }
            .optimal_tiling_features
    }

    fn usage_of(&self, desc: ImageDesc) -> vk::ImageUsageFlags {
        use vk::{FormatFeatureFlags as Feature, ImageUsageFlags as Usage};
        let mut features = self.features_of(desc.format);
        if desc.is_3d() {
            features &= !(Feature::COLOR_ATTACHMENT | Feature::DEPTH_STENCIL_ATTACHMENT);
        }
        [
            (Feature::TRANSFER_SRC, Usage::TRANSFER_SRC),
            (Feature::TRANSFER_DST, Usage::TRANSFER_DST),
            (Feature::SAMPLED_IMAGE, Usage::SAMPLED),
            (Feature::STORAGE_IMAGE, Usage::STORAGE),
            (Feature::COLOR_ATTACHMENT, Usage::COLOR_ATTACHMENT),
            (Feature::DEPTH_STENCIL_ATTACHMENT, Usage::DEPTH_STENCIL_ATTACHMENT),
        ]
        .into_iter()
        .filter(|(feature, _)| features.contains(*feature))
        .fold(Usage::empty(), |all, (_, usage)| all | usage)
    }
}
