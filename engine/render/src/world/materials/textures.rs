//! Puts each texture on the device once, for as long as a material uses it.

mod changing;
mod reading;
mod standby;
mod streaming;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use sastrugi_geometry::{CookedTexture, Filter, Sampler, Wrap};
use sastrugi_gpu::{
    self as gpu, Device, DeviceImage, Format, ImageDesc, SamplerDesc, TextureTable,
};
use sastrugi_graph::Graph;
use sastrugi_scene::{Material, StreamingSettings, TexelFormat, Texture, TextureData};

use self::changing::Followed;
use self::standby::Standby;
use self::streaming::{Streaming, is_in_memory};
use crate::Result;
use crate::core::input::FrameInput;
use crate::core::keepers::Keepers;
use crate::world::streaming::{TextureBudget, TextureForm};

/// One use of a texture, to be handed back to [`Textures::release`].
pub struct TextureUse {
    key: (TextureForm, Sampler),
    pub index: u32,
}

struct Shared {
    image: Arc<DeviceImage>,
    /// Each sampler's index in the table, and its number of uses.
    entries: HashMap<Sampler, (u32, usize)>,
    /// False if it was read from a damaged file, of which another scene may have a whole copy.
    is_whole: bool,
    keepers: Keepers,
    followed: Option<Followed>,
}

impl Shared {
    fn new(image: Arc<DeviceImage>, is_whole: bool) -> Self {
        Self {
            image,
            entries: HashMap::new(),
            is_whole,
            keepers: Keepers::default(),
            followed: None,
        }
    }
}

pub fn textures_of(material: &Material) -> impl Iterator<Item = &Texture> {
    let standard = material.standard_textures().into_iter().flatten();
    standard.map(|slot| &slot.texture).chain(material.textures.values())
}

pub struct Textures {
    pub table: TextureTable,
    pub budget: TextureBudget,
    shared: HashMap<TextureForm, Shared>,
    /// Those of `shared` that change in place.
    changing: HashSet<TextureForm>,
    standby: Standby,
    pub streaming: Streaming,
    /// A message for each one that was found damaged.
    pub damage: HashMap<TextureForm, String>,
    /// The settings that the budget was last shared out under; `None` once a texture has gone.
    fitted: Option<StreamingSettings>,
}

impl Textures {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            table: TextureTable::new(device)?,
            budget: TextureBudget::new(device.caps().bc_formats),
            shared: HashMap::new(),
            changing: HashSet::new(),
            standby: Standby::default(),
            streaming: Streaming::default(),
            damage: HashMap::new(),
            fitted: None,
        })
    }

    /// Shares out the budget among `all` if the settings or the set of textures may have changed.
    /// Returns whether every texture must be acquired again.
    pub fn fit<'a>(
        &mut self,
        input: &FrameInput,
        mut changed: impl Iterator<Item = &'a Texture>,
        all: impl Iterator<Item = &'a Texture>,
    ) -> bool {
        let settings = &input.settings.streaming;
        let is_current = self.fitted.replace(settings.clone()).is_some_and(|old| old == *settings)
            && changed.all(|texture| self.budget.follows(texture));
        let is_at_hand = |texture: &Texture, whole| {
            let is_there = self.shared.contains_key(&whole) || self.standby.has(whole);
            input.wait_for_streaming || is_in_memory(texture) || is_there
        };
        !is_current && self.budget.follow(settings, all, is_at_hand)
    }

    /// Has the budget look at the scene again, and so let go of textures that have left it.
    pub fn refit(&mut self) {
        self.fitted = None;
    }

    /// With the levels that streaming has given it.
    pub fn acquire(
        &mut self,
        device: &Arc<Device>,
        graph: &mut Graph,
        texture: &Texture,
    ) -> Result<TextureUse> {
        self.acquire_as(device, graph, texture, self.budget.form_of(texture))
    }

    /// With all its levels, for what writes no feedback.
    pub fn acquire_whole(
        &mut self,
        device: &Arc<Device>,
        graph: &mut Graph,
        texture: &Texture,
    ) -> Result<TextureUse> {
        self.acquire_as(device, graph, texture, self.budget.form_of(texture).at(0))
    }

    fn acquire_as(
        &mut self,
        device: &Arc<Device>,
        graph: &mut Graph,
        texture: &Texture,
        form: TextureForm,
    ) -> Result<TextureUse> {
        use std::collections::hash_map::Entry::{Occupied, Vacant};
        let sampler = texture.sampler();
        if !self.shared.contains_key(&form) {
            let shared = self.bring(device, graph, texture, form)?;
            self.shared.insert(form, shared);
        }
        let shared = self.shared.get_mut(&form).expect("it is there by now");
        self.changing.extend(texture.changes().then_some(form));
        let (index, uses) = match shared.entries.entry(sampler) {
            Occupied(entry) => entry.into_mut(),
            Vacant(entry) => {
                entry.insert((self.table.add(shared.image.clone(), sampler_desc(sampler))?, 0))
            }
        };
        *uses += 1;
        Ok(TextureUse { key: (form, sampler), index: *index })
    }

    fn bring(
        &mut self,
        device: &Arc<Device>,
        graph: &mut Graph,
        texture: &Texture,
        form: TextureForm,
    ) -> Result<Shared> {
        let ready = match self.streaming.readings.remove(&form) {
            Some(reading) => reading.upload(device, graph)?,
            None => self.standby.take(device, graph, form)?,
        };
        if let Some(mut ready) = ready {
            ready.catch_up(graph, form);
            return Ok(ready);
        }
        let followed = Followed::of(texture);
        let (image, flaw) = read_form(texture, form, |format, size, levels| {
            create(device, graph, ("materials", texture.name()), format, size, levels)
        });
        let shared = Shared { followed, ..Shared::new(image?, flaw.is_none()) };
        self.damage.extend(flaw.flatten().map(|message| (form, message)));
        Ok(shared)
    }

    /// `None` unless it has been acquired.
    pub fn index_of(&self, texture: &Texture) -> Option<u32> {
        let shared = self.shared.get(&self.budget.form_of(texture))?;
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
            self.shared.remove(&key).into_iter().for_each(|unused| self.standby.offer(key, unused));
            self.damage.remove(&key);
            self.changing.remove(&key);
            self.fitted = None;
        }
    }
}

/// A message about a damaged texture, unless decoding it has logged one.
type Flaw = Option<String>;

/// Gives `take` the format, the size and the levels of a form.
fn read_form<T>(
    texture: &Texture,
    form: TextureForm,
    take: impl FnOnce(Format, [u32; 3], &[&[u8]]) -> T,
) -> (T, Option<Flaw>) {
    let (first, mut damage) = (form.first_level as usize, None);
    let send = |format, levels: &[&[u8]], level_count: usize| {
        take(
            format,
            texture.size().map(|side| (side >> (level_count - levels.len())).max(1)),
            levels,
        )
    };
    if let Some(CookedTexture { is_srgb, levels, .. }) =
        texture.blocks().filter(|_| form.is_compressed)
    {
        let read: Result<Vec<_>, _> = levels[first..].iter().map(|level| level.read()).collect();
        match read {
            Ok(blocks) => {
                let format =
                    if *is_srgb { Format::BC7_SRGB_BLOCK } else { Format::BC7_UNORM_BLOCK };
                let blocks = Vec::from_iter(blocks.iter().map(|level| &level[..]));
                return (send(format, &blocks, levels.len()), None);
            }
            Err(cause) => damage = Some(cause),
        }
    }
    // In place of damaged blocks, the image one level coarser takes no more memory than they would.
    let TextureData { format, levels, content, .. } = &*texture.data();
    let first = (first + usize::from(damage.is_some())).min(levels.len() - 1);
    let texels = Vec::from_iter(levels[first..].iter().map(Vec::as_slice));
    let name = texture.name().escape_debug();
    let message = |cause| format!("texture `{name}` is damaged: {cause}; it is drawn coarser");
    let flaw = (damage.is_some() || *content == 0).then(|| damage.map(message));
    (send(device_format(*format), &texels, levels.len()), flaw)
}

/// `owner` is the folder of the feature whose memory it counts as.
pub fn upload(
    device: &Arc<Device>,
    graph: &mut Graph,
    owner: &str,
    data: &TextureData,
) -> Result<Arc<DeviceImage>> {
    create(device, graph, (owner, &data.name), device_format(data.format), data.size, &data.levels)
}

fn create(
    device: &Arc<Device>,
    graph: &mut Graph,
    (owner, name): (&str, &str),
    format: Format,
    size: [u32; 3],
    levels: &[impl AsRef<[u8]>],
) -> Result<Arc<DeviceImage>> {
    let desc = ImageDesc { format, size, mip_levels: levels.len() as u32 };
    let image = device.create_image(&format!("{owner}/texture {name}"), desc)?;
    let mut imported = graph.import_image(&image);
    graph.write_image(&format!("{owner}/upload-texture"), &mut imported, levels);
    Ok(image)
}

fn device_format(format: TexelFormat) -> Format {
    match format {
        TexelFormat::Rgba8Srgb => Format::R8G8B8A8_SRGB,
        TexelFormat::Rgba8 => Format::R8G8B8A8_UNORM,
        TexelFormat::Rgba16Float => Format::R16G16B16A16_SFLOAT,
        TexelFormat::Rgba32Float => Format::R32G32B32A32_SFLOAT,
    }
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
