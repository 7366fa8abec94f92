//! The fields of the material table that `MaterialInfo` does not hold. They cost nothing where unused.
//!
//! A material stores only those that differ from their defaults, after its parameter words. Its
//! shading program gets a function `material_KEY(uint material)` for every one, which loads the value
//! or returns the default as a constant, and the macro `HAS_KEY` for each that is stored. A texture
//! also has `sample_KEY(material, fragment)`, which is white where there is none.

use std::fmt::Write;

use glam::Vec4;
use sastrugi_geometry::{FACTORS, TEXTURE_SLOTS};
use sastrugi_scene::Material;

use super::layout::{SLOTS_IN_RECORD, TextureSlot};

/// Every material has the table's first so many factors, in `MaterialInfo` or as its flags.
const FACTORS_IN_RECORD: usize = 11;
const FACTOR_WORDS: usize = size_of::<Vec4>() / 4;
const SLOT_WORDS: usize = size_of::<TextureSlot>() / 4;

/// The optional fields that a material uses, by their rows in the table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OptionalFields {
    factors: Vec<usize>,
    slots: Vec<usize>,
}

impl OptionalFields {
    pub fn of(material: &Material) -> Self {
        let (values, defaults) = (material.factors(), Material::default().factors());
        let textures = material.standard_textures();
        let factors = (FACTORS_IN_RECORD..FACTORS.len()).filter(|&at| values[at] != defaults[at]);
        let slots = (SLOTS_IN_RECORD..TEXTURE_SLOTS.len()).filter(|&at| textures[at].is_some());
        Self { factors: factors.collect(), slots: slots.collect() }
    }

    pub fn keys(&self) -> impl Iterator<Item = &'static str> {
        let factors = self.factors.iter().map(|&at| FACTORS[at].key);
        factors.chain(self.slots.iter().map(|&at| TEXTURE_SLOTS[at].key))
    }

    /// Their values. `slots` has one for each row of the table.
    pub fn words(&self, material: &Material, slots: &[TextureSlot]) -> Vec<u32> {
        let values = material.factors();
        let factors = self.factors.iter().map(|&at| bytemuck::bytes_of(&values[at]));
        let slots = self.slots.iter().map(|&at| bytemuck::bytes_of(&slots[at]));
        factors.chain(slots).flat_map(bytemuck::cast_slice).copied().collect()
    }

    /// The GLSL that reads those words, which start `first_word` into the material's own.
    pub fn declare(&self, first_word: usize) -> String {
        let (mut text, defaults) = (String::new(), Material::default().factors());
        let mut declare =
            |glsl_type, key: &str, word: Option<usize>, [load, default]: [&str; 2]| {
                let body = word.map_or(format!("return {default};"), |word| {
                    let _ = writeln!(text, "#define HAS_{}", key.to_uppercase());
                    format!("uint at = materials[material].params + {word}u; return {load};")
                });
                let _ = writeln!(text, "{glsl_type} material_{key}(uint material) {{ {body} }}");
            };
        for (row, factor) in FACTORS.iter().enumerate().skip(FACTORS_IN_RECORD) {
            let place = self.factors.iter().position(|&used| used == row);
            let glsl_type = ["float", "vec2", "vec3", "vec4"][factor.width - 1];
            let [x, y, z, w] = defaults[row].to_array();
            let load = format!("{glsl_type}(param_vector(at))");
            let default = format!("{glsl_type}(vec4({x:?}, {y:?}, {z:?}, {w:?}))");
            let word = place.map(|place| first_word + place * FACTOR_WORDS);
            declare(glsl_type, factor.key, word, [&load, &default]);
        }
        let first_slot = first_word + self.factors.len() * FACTOR_WORDS;
        for (row, slot) in TEXTURE_SLOTS.iter().enumerate().skip(SLOTS_IN_RECORD) {
            let place = self.slots.iter().position(|&used| used == row);
            let load = "TextureSlot(param_vector(at), param_vector(at + 4).xy, \
                param_words[at + 6], param_words[at + 7])";
            let none = "TextureSlot(vec4(0), vec2(0), NO_TEXTURE, 0)";
            let word = place.map(|place| first_slot + place * SLOT_WORDS);
            declare("TextureSlot", slot.key, word, [load, none]);
        }
        for (row, slot) in TEXTURE_SLOTS.iter().enumerate().skip(SLOTS_IN_RECORD) {
            let texel = match self.slots.contains(&row) {
                true => &format!("sample_slot(material_{}(material), fragment)", slot.key),
                false => "vec4(1)",
            };
            let _ = writeln!(text, "#define sample_{}(material, fragment) {texel}", slot.key);
        }
        text
    }
}
