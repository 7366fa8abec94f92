//! Passes that move or set data without a program.

use ash::vk;
use sastrugi_gpu::{Format, ImageDesc, Queue, Swapchain};

use super::work::{Fit, Work};
use super::{Buffer, Graph, Image, Readback, Resource, Source};

/// A level's data must start at a multiple of its format's block, and none is larger than this.
const LEVEL_ALIGNMENT: usize = 16;

/// New texels for a box in one level of an image.
pub struct ImagePart<'a> {
    /// 0 for the finest.
    pub level: u32,
    /// Its first texel.
    pub origin: [u32; 3],
    /// Its width, height and depth.
    pub size: [u32; 3],
    /// With tightly packed rows.
    pub bytes: &'a [u8],
}

impl Graph {
    /// Writes `regions`, each a byte offset and its data, which must not overlap. No data, no pass.
    pub fn write_buffer(
        &mut self,
        name: &str,
        buffer: &mut Buffer,
        regions: impl IntoIterator<Item = (u64, impl AsRef<[u8]>)>,
    ) {
        let mut staged = Vec::new();
        let mut copies = Vec::<vk::BufferCopy>::new();
        for (offset, data) in regions {
            let data = data.as_ref();
            let size = data.len() as u64;
            if offset.checked_add(size).is_none_or(|end| end > buffer.size) {
                let problem =
                    format!("{size} bytes at {offset} lie beyond {}", self.describe(buffer));
                return self.refuse(name, problem);
            }
            match copies.last_mut() {
                _ if size == 0 => {}
                Some(last) if last.dst_offset + last.size == offset => last.size += size,
                _ => copies.push(vk::BufferCopy {
                    src_offset: staged.len() as u64,
                    dst_offset: offset,
                    size,
                }),
            }
            staged.extend_from_slice(data);
        }
        copies.sort_unstable_by_key(|copy| copy.dst_offset);
        if let Some([_, second]) =
            copies.array_windows().find(|[a, b]| a.dst_offset + a.size > b.dst_offset)
        {
            return self.refuse(
                name,
                format!(
                    "two regions overlap at {} in {}",
                    second.dst_offset,
                    self.describe(buffer)
                ),
            );
        }
        if !copies.is_empty() {
            let from = self.add(name, Source::Upload(staged)).index;
            self.push(name, Work::CopyBuffer { from, to: self.index(buffer), regions: copies });
        }
    }

    /// Replaces an image's contents, given every level with tightly packed rows.
    ///
    /// For an image in a texture table, this also comes before passes declared earlier that see it
    /// only through the table.
    pub fn write_image(&mut self, name: &str, image: &mut Image, levels: &[impl AsRef<[u8]>]) {
        let (to, desc) = (self.index(image), image.desc);
        let target = &self.resources[to].name;
        if levels.len() != desc.mip_levels as usize {
            return self.refuse(
                name,
                format!("{target} has {} levels, not {}", desc.mip_levels, levels.len()),
            );
        }
        let mut staged = Vec::with_capacity(
            levels.iter().map(|data| data.as_ref().len() + LEVEL_ALIGNMENT).sum(),
        );
        let mut offsets = Vec::new();
        for (level, data) in (0..).zip(levels) {
            let (data, expected) = (data.as_ref(), desc.level_bytes(level).unwrap_or(0));
            if data.len() as u64 != expected {
                return self.refuse(
                    name,
                    format!("level {level} of {target} takes {expected} bytes, not {}", data.len()),
                );
            }
            staged.resize(staged.len().next_multiple_of(LEVEL_ALIGNMENT), 0);
            offsets.push(staged.len() as u64);
            staged.extend_from_slice(data);
        }
        let from = self.add(name, Source::Upload(staged)).index;
        self.push(name, Work::WriteImage { from, to, offsets });
    }

    /// Replaces parts of an uncompressed colour image, which must not overlap. No parts, no pass.
    pub fn write_image_parts(&mut self, name: &str, image: &mut Image, parts: &[ImagePart]) {
        let (desc, mut staged, mut copies) = (image.desc, Vec::new(), Vec::new());
        for &ImagePart { level, origin, size, bytes } in parts {
            let fits = |axis: usize| {
                let end = origin[axis].checked_add(size[axis]);
                size[axis] > 0 && end.is_some_and(|end| end <= desc.level_size(level)[axis])
            };
            let is_sound = !desc.is_compressed()
                && !desc.is_depth()
                && level < desc.mip_levels
                && (0..3).all(fits)
                && ImageDesc { size, ..desc }.level_bytes(0) == Some(bytes.len() as u64);
            if !is_sound {
                let problem =
                    format!("{size:?} at {origin:?} of level {level} does not fit {desc:?}");
                return self.refuse(name, problem);
            }
            staged.resize(staged.len().next_multiple_of(LEVEL_ALIGNMENT), 0);
            let ([x, y, z], [width, height, depth]) = (origin.map(|at| at as i32), size);
            let layers =
                vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
            copies.push(
                (vk::BufferImageCopy::default().buffer_offset(staged.len() as u64))
                    .image_subresource(layers.mip_level(level).layer_count(1))
                    .image_offset(vk::Offset3D { x, y, z })
                    .image_extent(vk::Extent3D { width, height, depth }),
            );
            staged.extend_from_slice(bytes);
        }
        if !copies.is_empty() {
            let from = self.add(name, Source::Upload(staged)).index;
            self.push(name, Work::WriteImageParts { from, to: self.index(image), parts: copies });
        }
    }

    /// Sets every word of a buffer to `value`. An image gets it in every channel: as an integer, or
    /// else as the bits of an `f32`. Both halves of a 64-bit texel get it.
    pub fn fill(&mut self, name: &str, resource: &mut impl Resource, value: u32) {
        self.fill_on(Queue::Graphics, name, resource, value);
    }

    /// The same on a chosen queue.
    pub fn fill_on(&mut self, queue: Queue, name: &str, resource: &mut impl Resource, value: u32) {
        let target = self.index(resource);
        let entry = &self.resources[target];
        if entry.image_desc().is_some_and(|desc| desc.is_compressed()) {
            return self
                .refuse(name, format!("{} is compressed, and cannot be filled", entry.name));
        }
        self.push_on(queue, name.into(), Work::Fill { target, value });
    }

    /// Sets a buffer or an image to zero.
    pub fn clear(&mut self, name: &str, resource: &mut impl Resource) {
        self.fill(name, resource, 0);
    }

    /// Copies the first `bytes` of one buffer to the start of another.
    pub fn copy_buffer(&mut self, name: &str, from: &Buffer, to: &mut Buffer, bytes: u64) {
        if let Some(short) = [from, to].into_iter().find(|buffer| bytes > buffer.size) {
            return self.refuse(name, format!("{bytes} bytes lie beyond {}", self.describe(short)));
        }
        if from.handle == to.handle {
            return self.refuse(name, format!("{} is copied onto itself", self.describe(from)));
        }
        if bytes > 0 {
            let regions = vec![vk::BufferCopy::default().size(bytes)];
            self.push(
                name,
                Work::CopyBuffer { from: self.index(from), to: self.index(to), regions },
            );
        }
    }

    /// Replaces an image of one level with a buffer's tightly packed texels.
    pub fn copy_texels(&mut self, name: &str, from: &Buffer, to: &mut Image) {
        if to.desc.mip_levels != 1 || to.desc.level_bytes(0) != Some(from.size) {
            return self
                .refuse(name, format!("{} does not fill {:?}", self.describe(from), to.desc));
        }
        let (from, to) = (self.index(from), self.index(to));
        self.push(name, Work::WriteImage { from, to, offsets: vec![0] });
    }

    /// Replaces an image of one level with the bits of another, whose texels are as many and as large.
    pub fn copy_image(&mut self, name: &str, from: &Image, to: &mut Image) {
        let shape = |image: &Image| (image.desc.size, image.desc.level_bytes(0));
        if shape(from) != shape(to) {
            return self.refuse(name, format!("{:?} does not fit {:?}", from.desc, to.desc));
        }
        self.add_image_copy(name, from, to, Fit::Whole);
    }

    /// The same into the first of any number of levels, from which the others are then filtered.
    pub fn copy_image_with_mips(&mut self, name: &str, from: &Image, to: &mut Image) {
        // Vulkan requires every device to filter these in a blit.
        let is_rgba8 = |it: &Image| {
            matches!(it.desc.format, Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB)
                && !it.desc.is_3d()
        };
        if from.desc.size != to.desc.size
            || !is_rgba8(from)
            || !is_rgba8(to)
            || from.handle == to.handle
        {
            return self.refuse(name, format!("{:?} cannot replace {:?}", from.desc, to.desc));
        }
        let (from, to) = (self.index(from), self.index(to));
        self.push(name, Work::CopyImage { from, to, fit: Fit::WithMips });
    }

    /// Copies an image into a part of another of the same format, and leaves the rest as it is.
    pub fn copy_image_at(&mut self, name: &str, from: &Image, to: &mut Image, corner: [u32; 2]) {
        let fits = |axis: usize| {
            corner[axis]
                .checked_add(from.desc.size[axis])
                .is_some_and(|end| end <= to.desc.size[axis])
        };
        if from.desc.format != to.desc.format || from.desc.is_3d() || !fits(0) || !fits(1) {
            let problem = format!("{:?} at {corner:?} does not fit {:?}", from.desc, to.desc);
            return self.refuse(name, problem);
        }
        self.add_image_copy(name, from, to, Fit::At(corner));
    }

    /// Replaces an image of one level with the nearest texels of another, in its own format.
    pub fn convert_image(&mut self, name: &str, from: &Image, to: &mut Image) {
        self.add_image_copy(name, from, to, Fit::Stretched);
    }

    fn add_image_copy(&mut self, name: &str, from: &Image, to: &Image, fit: Fit) {
        let is_plain = |image: &Image| !image.desc.is_compressed() && !image.desc.is_depth();
        if !is_plain(from) || !is_plain(to) || to.desc.mip_levels != 1 || from.handle == to.handle {
            return self.refuse(name, format!("{:?} cannot replace {:?}", from.desc, to.desc));
        }
        self.push(name, Work::CopyImage { from: self.index(from), to: self.index(to), fit });
    }

    /// Brings a buffer's contents at this point of the frame back to the host.
    pub fn read_buffer(&mut self, name: &str, buffer: &Buffer) -> Readback {
        let mut host =
            Buffer { handle: self.add(name, Source::Readback(buffer.size)), size: buffer.size };
        self.copy_buffer(name, buffer, &mut host, buffer.size);
        Readback(host.handle)
    }

    /// Brings an image's first level back to the host, with tightly packed rows, top row first.
    pub fn read_image(&mut self, name: &str, image: &Image) -> Readback {
        let host = self.add(name, Source::Readback(image.desc.level_bytes(0).unwrap_or(0)));
        self.push(name, Work::ReadImage { from: self.index(image), to: host.index });
        Readback(host)
    }

    /// Shows `image`, stretched to the window. Its values must already be sRGB-encoded, in a UNORM format.
    pub fn present(&mut self, image: &Image, swapchain: &mut Swapchain) {
        const NAME: &str = "window/present";
        let from = self.index(image);
        if !matches!(image.desc.format, Format::R8G8B8A8_UNORM | Format::B8G8R8A8_UNORM)
            || image.desc.is_3d()
        {
            return self.refuse(
                NAME,
                format!("{} must be a 2D RGBA8 UNORM image", self.resources[from].name),
            );
        }
        if self.resources.iter().any(|entry| matches!(entry.source, Source::Window(_))) {
            return self.refuse(NAME, "a frame presents only once".into());
        }
        let to = self.add("window/image", Source::Window(swapchain.clone())).index;
        self.push(NAME, Work::Present { from, to });
    }

    fn describe(&self, buffer: &Buffer) -> String {
        format!("{} ({} bytes)", self.resources[self.index(buffer)].name, buffer.size)
    }
}
