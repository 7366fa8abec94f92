//! Puts each texture on the device once, for as long as a material uses it.

use std::collections::HashMap;
use std::sync::Arc;

use sastrugi_geometry::{Filter, Sampler, Wrap};
use sastrugi_gpu::{
    self as gpu, Device, DeviceImage, Format, ImageDesc, SamplerDesc, TextureTable,
};
use sastrugi_graph::Graph;
use sastrugi_scene::{TexelFormat, Texture, TextureData};

use crate::Result;

/// The address of a texture's data, which `Shared::data` keeps alive.
type DataKey = usize;

/// One use of a texture, to be handed back to [`Textures::release`].
pub struct TextureUse {
    key: (DataKey, Sampler),
    pub index: u32,
}

struct Shared {
    /// Keeps the key from being reused.
    _data: Arc<TextureData>,
    image: Arc<DeviceImage>,
    /// Each sampler's index in the table, and its number of uses.
    entries: HashMap<Sampler, (u32, usize)>,
}

pub struct Textures {
    pub table: TextureTable,
    shared: HashMap<DataKey, Shared>,
}

impl Textures {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self { table: TextureTable::new(device)?, shared: HashMap::new() })
    }

    pub fn acquire(
        &mut self,
        device: &Arc<Device>,
        graph: &mut Graph,
        texture: &Texture,
    ) -> Result<TextureUse> {
        use std::collections::hash_map::Entry::{Occupied, Vacant};
        let (data, sampler) = (texture.data(), texture.sampler());
        let key = Arc::as_ptr(data).addr();
        let shared = match self.shared.entry(key) {
            Occupied(entry) => entry.into_mut(),
            Vacant(entry) => entry.insert(Shared {
                _data: data.clone(),
                image: upload(device, graph, "materials", data)?,
                entries: HashMap::new(),
            }),
        };
        let (index, uses) = match shared.entries.entry(sampler) {
            Occupied(entry) => entry.into_mut(),
            Vacant(entry) => {
                entry.insert((self.table.add(shared.image.clone(), sampler_desc(sampler))?, 0))
            }
        };
        *uses += 1;
        Ok(TextureUse { key: (key, sampler), index: *index })
    }

    /// `None` unless it has been acquired.
    pub fn index_of(&self, texture: &Texture) -> Option<u32> {
        let shared = self.shared.get(&Arc::as_ptr(texture.data()).addr())?;
        shared.entries.get(&texture.sampler()).map(|&(index, _)| index)
    }

    pub fn release(&mut self, texture: TextureUse) {
        let (key, sampler) = texture.key;
        let Some(shared) = self.shared.get_mut(&key) else { return };
        if let Some((_, uses)) = shared.entries.get_mut(&sampler) {
            *uses -= 1;
            if *uses == 0 {
                shared.entries.remove(&sampler);
                self.table.remove(texture.index);
            }
        }
        if shared.entries.is_empty() {
            self.shared.remove(&key);
        }
    }
}

/// `owner` is the folder of the feature whose memory it counts as.
pub fn upload(
    device: &Arc<Device>,
    graph: &mut Graph,
    owner: &str,
    data: &TextureData,
) -> Result<Arc<DeviceImage>> {
    let format = match data.format {
        TexelFormat::Rgba8Srgb => Format::R8G8B8A8_SRGB,
        TexelFormat::Rgba8 => Format::R8G8B8A8_UNORM,
        TexelFormat::Rgba16Float => Format::R16G16B16A16_SFLOAT,
        TexelFormat::Rgba32Float => Format::R32G32B32A32_SFLOAT,
    };
    let desc = ImageDesc { format, size: data.size, mip_levels: data.levels.len() as u32 };
    let image = device.create_image(&format!("{owner}/texture {}", data.name), desc)?;
    let mut imported = graph.import_image(&image);
    graph.write_image(&format!("{owner}/upload-texture"), &mut imported, &data.levels);
    Ok(image)
}

fn sampler_desc(sampler: Sampler) -> SamplerDesc {
    let filter =
        |filter| if filter == Filter::Nearest { gpu::Filter::Nearest } else { gpu::Filter::Linear };
    let [u, v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Clamp => gpu::Wrap::Clamp,
        Wrap::Mirror => gpu::Wrap::Mirror,
        _ => gpu::Wrap::Repeat,
    });
    SamplerDesc {
        wrap: [u, v, u],
        mag: filter(sampler.mag),
        min: filter(sampler.min),
        mip: sampler.mip.map(filter),
    }
}
