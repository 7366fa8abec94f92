//! Chooses the form in which each texture is on the device, so that all fit their budget.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use sastrugi_geometry::Filter;
use sastrugi_scene::{StreamingSettings, Texture};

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

pub struct TextureBudget {
    device_has_blocks: bool,
    compresses: bool,
    /// For each whole form that does not fit, the level that it starts from.
    first_levels: HashMap<TextureForm, u32>,
    /// What is on the device, and what is left out.
    bytes: [u64; 2],
}

impl TextureBudget {
    /// Every texture is whole until the budget is shared out.
    pub fn new(device_has_blocks: bool) -> Self {
        let (compresses, first_levels) = (device_has_blocks, HashMap::new());
        Self { device_has_blocks, compresses, first_levels, bytes: [0; 2] }
    }

    pub fn bytes(&self) -> [u64; 2] {
        self.bytes
    }

    pub fn form_of(&self, texture: &Texture) -> TextureForm {
        let whole = self.whole_form(texture);
        TextureForm { first_level: self.first_levels.get(&whole).copied().unwrap_or(0), ..whole }
    }

    fn whole_form(&self, texture: &Texture) -> TextureForm {
        Self::whole_form_if(self.compresses, texture)
    }

    /// The form that a texture of another scene will have if that fits, and its bytes.
    pub fn foresee(&self, settings: &StreamingSettings, texture: &Texture) -> (TextureForm, u64) {
        let compresses = self.device_has_blocks && settings.compressed_textures;
        let form = Self::whole_form_if(compresses, texture);
        (form, level_bytes(texture, form).into_iter().sum())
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

    /// Takes the finest level from whichever texture has the largest, until the rest fit. Returns
    /// whether any texture's form has changed.
    pub fn share_out<'a>(
        &mut self,
        settings: &StreamingSettings,
        textures: impl Iterator<Item = &'a Texture>,
    ) -> bool {
        let compresses = self.device_has_blocks && settings.compressed_textures;
        let has_switched = std::mem::replace(&mut self.compresses, compresses) != compresses;
        let mut visibility = HashSet::new();
        let forms = textures.map(|texture| (self.whole_form(texture), texture));
        let forms = Vec::from_iter(forms.filter(|(form, _)| visibility.insert(*form)));

        let (mut whole, mut spare_levels) = (0, BinaryHeap::new());
        for (order, &(form, texture)) in forms.iter().enumerate() {
            let side = texture.size()[0].max(texture.size()[1]);
            for (level, bytes) in level_bytes(texture, form).into_iter().enumerate() {
                whole += bytes;
                if form.may_shrink && side >> level >= 2 * MIN_SIDE {
                    spare_levels.push((bytes, Reverse(order)));
                }
            }
        }
        let (mut kept, mut first_levels) = (whole, HashMap::new());
        while kept > u64::from(settings.texture_budget_mb) << 20 {
            let Some((bytes, Reverse(order))) = spare_levels.pop() else { break };
            *first_levels.entry(forms[order].0).or_default() += 1;
            kept -= bytes;
        }
        self.bytes = [kept, whole - kept];
        let has_changed = has_switched || first_levels != self.first_levels;
        self.first_levels = first_levels;
        has_changed
    }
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
