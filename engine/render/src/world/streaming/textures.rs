//! The form in which each texture is on the device, and the one that the views' needs call for.

use std::collections::HashMap;

use sastrugi_geometry::Filter;
use sastrugi_scene::{StreamingSettings, Texture};

use super::texture_levels::{Levels, Need, share_out};
use crate::world::layout::TEXTURE_IS_MASK;

/// A texture is never made smaller than this along its longer side.
const MIN_SIDE: u32 = 32;

/// One image on the device.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TextureForm {
    content: u128,
    pub is_compressed: bool,
    /// Volumes, views, and data that is read texel by texel keep every level.
    may_shrink: bool,
    pub first_level: u32,
}

impl TextureForm {
    pub fn at(self, first_level: u32) -> Self {
        Self { first_level, ..self }
    }
}

struct Stream {
    form: TextureForm,
    texture: Texture,
    levels: Levels,
    /// When a mask last read it.
    mask_tick: u64,
}

impl Stream {
    fn new(form: TextureForm, texture: &Texture) -> Self {
        let (bytes, base) = (level_bytes(texture, form), base_level(texture, form));
        let (need, ticks) = (Need::default(), vec![0; bytes.len()]);
        let levels = Levels { bytes, base, first: base, target: base, need, ticks };
        Self { form, texture: texture.clone(), levels, mask_tick: 0 }
    }
}

/// A texture that is to change its form.
pub struct Move<'a> {
    pub texture: &'a Texture,
    pub to: TextureForm,
    pub bytes: u64,
}

pub struct TextureBudget {
    device_has_blocks: bool,
    compresses: bool,
    /// In bytes.
    room: u64,
    streams: Vec<Stream>,
    /// Where each whole form is among them.
    places: HashMap<TextureForm, usize>,
    /// What is on the device, and what is left out.
    bytes: [u64; 2],
    /// Whether any texture is not at its target, and whether any target falls short of a need.
    is_moving: bool,
    falls_short: bool,
}

impl TextureBudget {
    /// A texture is whole unless it is followed.
    pub fn new(device_has_blocks: bool) -> Self {
        Self {
            device_has_blocks,
            compresses: device_has_blocks,
            room: 0,
            streams: Vec::new(),
            places: HashMap::new(),
            bytes: [0; 2],
            is_moving: false,
            falls_short: false,
        }
    }

    pub fn bytes(&self) -> [u64; 2] {
        self.bytes
    }

    /// What the drawn scene leaves.
    pub fn spare_bytes(&self) -> u64 {
        self.room.saturating_sub(self.bytes[0])
    }

    /// Whether the scene is over its budget, so that shaders must note what they sample.
    pub fn is_streaming(&self) -> bool {
        self.bytes[0] + self.bytes[1] > self.room && self.room > 0
    }

    pub fn is_moving(&self) -> bool {
        self.is_moving
    }

    pub fn falls_short(&self) -> bool {
        self.falls_short
    }

    pub fn follows(&self, texture: &Texture) -> bool {
        self.places.contains_key(&Self::whole_form_if(self.compresses, texture))
    }

    pub fn form_of(&self, texture: &Texture) -> TextureForm {
        let whole = Self::whole_form_if(self.compresses, texture);
        whole.at(self.places.get(&whole).map_or(0, |&place| self.streams[place].levels.first))
    }

    /// The forms that the textures of another scene start with, their bytes, and whether it will stream.
    pub fn foresee<'a>(
        &self,
        settings: &StreamingSettings,
        textures: impl Iterator<Item = &'a Texture>,
    ) -> (Vec<(TextureForm, u64, Texture)>, bool) {
        let mut other = Self::new(self.device_has_blocks);
        other.follow(settings, textures, |_, _| true);
        let start = |it: Stream| {
            (it.form.at(it.levels.first), it.levels.bytes_from(it.levels.first), it.texture)
        };
        let is_streaming = other.is_streaming();
        (other.streams.into_iter().map(start).collect(), is_streaming)
    }

    fn whole_form_if(compresses: bool, texture: &Texture) -> TextureForm {
        let is_data = texture.sampler().mag == Filter::Nearest && texture.sampler().mip.is_none();
        TextureForm {
            content: texture.content(),
            is_compressed: compresses && texture.blocks().is_some() && !is_data,
            may_shrink: texture.size()[2] == 1 && !is_data && texture.view().is_none(),
            first_level: 0,
        }
    }

    /// Takes in the scene's textures. A new one starts whole if all fit and it `is_at_hand`, and else
    /// from its coarse levels. Returns whether all have changed their form.
    pub fn follow<'a>(
        &mut self,
        settings: &StreamingSettings,
        textures: impl Iterator<Item = &'a Texture>,
        is_at_hand: impl Fn(&Texture, TextureForm) -> bool,
    ) -> bool {
        let compresses = self.device_has_blocks && settings.compressed_textures;
        let has_switched = std::mem::replace(&mut self.compresses, compresses) != compresses;
        self.room = u64::from(settings.texture_budget_mb) << 20;
        let mut old: HashMap<_, _> = self.streams.drain(..).map(|it| (it.form, it)).collect();
        let mut new = Vec::new();
        self.places.clear();
        for texture in textures {
            let form = Self::whole_form_if(compresses, texture);
            self.places.entry(form).or_insert_with(|| {
                let known = old.remove(&form);
                new.extend(known.is_none().then_some(self.streams.len()));
                // Another scene's copy may have come from a file that is gone.
                let known = known.map(|it| Stream { texture: texture.clone(), ..it });
                self.streams.push(known.unwrap_or_else(|| Stream::new(form, texture)));
                self.streams.len() - 1
            });
        }
        self.count();
        if !self.is_streaming() {
            for place in new {
                let Stream { form, texture, levels, .. } = &mut self.streams[place];
                levels.first *= u32::from(!is_at_hand(texture, *form));
            }
        }
        self.plan();
        has_switched
    }

    /// Takes in a word of `world/streaming/texture_needs.glsl`.
    pub fn note(&mut self, form: TextureForm, word: u32, tick: u64) {
        let Some(&place) = self.places.get(&form.at(0)) else { return };
        let stream = &mut self.streams[place];
        stream
            .levels
            .ticks
            .iter_mut()
            .skip(word.trailing_zeros() as usize)
            .for_each(|it| *it = tick);
        if word & TEXTURE_IS_MASK != 0 {
            stream.mask_tick = tick;
        }
    }

    /// Sets the targets by what has been noted since the tick `live_from`.
    pub fn refresh(&mut self, live_from: u64) {
        let (is_live, mut differs) = (|tick: &u64| *tick >= live_from.max(1), false);
        for Stream { levels, mask_tick, .. } in &mut self.streams {
            let level = levels.ticks.iter().position(is_live).map(|level| level as u32);
            let need = Need { level, is_mask: is_live(mask_tick) };
            differs |= std::mem::replace(&mut levels.need, need) != need;
        }
        if differs {
            self.plan();
        }
    }

    fn plan(&mut self) {
        share_out(&mut Vec::from_iter(self.streams.iter_mut().map(|it| &mut it.levels)), self.room);
        self.count();
    }

    fn count(&mut self) {
        let all = || self.streams.iter().map(|it| &it.levels);
        let [resident, whole] =
            [1, 0].map(|share| all().map(|it| it.bytes_from(share * it.first)).sum::<u64>());
        self.bytes = [resident, whole - resident];
        self.is_moving = all().any(|it| it.first != it.target);
        self.falls_short = all().any(Levels::falls_short);
    }

    /// The textures that are to shrink, or those that are to grow, the smallest first.
    pub fn moves(&self, grows: bool) -> Vec<Move<'_>> {
        let is_due = |it: &&Stream| {
            it.levels.first != it.levels.target && (it.levels.target < it.levels.first) == grows
        };
        let mut moves = Vec::from_iter(self.streams.iter().filter(is_due).map(|it| Move {
            texture: &it.texture,
            to: it.form.at(it.levels.target),
            bytes: it.levels.bytes_from(it.levels.target),
        }));
        moves.sort_by_key(|it| it.bytes);
        moves
    }

    /// Makes these the textures' forms.
    pub fn arrive(&mut self, forms: &[TextureForm]) {
        for form in forms {
            self.streams[self.places[&form.at(0)]].levels.first = form.first_level;
        }
        self.count();
    }
}

fn base_level(texture: &Texture, form: TextureForm) -> u32 {
    let side = texture.size()[0].max(texture.size()[1]);
    (side / MIN_SIDE).max(1).ilog2() * u32::from(form.may_shrink)
}

fn level_bytes(texture: &Texture, form: TextureForm) -> Vec<u64> {
    let Some(blocks) = texture.blocks() else {
        return texture.data().levels.iter().map(|level| level.len() as u64).collect();
    };
    let bytes = |(level, stored): (usize, &sastrugi_geometry::Stored)| {
        let [width, height] = blocks.size.map(|side| u64::from(side >> level).max(1));
        if form.is_compressed { stored.size() as u64 } else { 4 * width * height }
    };
    blocks.levels.iter().enumerate().map(bytes).collect()
}
