//! The rows of the material table as data, for code that treats all fields alike.

use glam::{Vec3, Vec4};

use super::{AlphaMode, ModelMaterial, TextureRef};

/// The values that a factor takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FactorKind {
    /// A number from the first to the second, both included.
    Number(f32, f32),
    /// A linear colour that is a share of the incoming light. A fourth component is alpha.
    Reflectance,
    /// A linear colour of any brightness.
    Radiance,
    /// On or off.
    Flag,
    /// One of these words, by its index.
    Choice(&'static [&'static str]),
}

/// A property of a glTF material extension.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GltfProperty {
    /// The extension's name.
    pub extension: &'static str,
    /// The property's name. A slash leads into an object, as in `clearcoatNormalTexture/scale`.
    /// A flag has none: it is set where the extension is present.
    pub path: &'static str,
}

/// Describes a field that holds numbers. Any factor's value fits a [`Vec4`]: see [`FactorValue`].
#[derive(Clone, Copy, Debug)]
pub struct Factor {
    /// Its name in Rust, C, GLSL and scene files.
    pub key: &'static str,
    /// The values that it takes.
    pub kind: FactorKind,
    /// How many components of a [`Vec4`] it uses.
    pub width: usize,
    /// The ends of its slider in the viewer.
    pub slider: [f32; 2],
    /// The field that must differ from its default before this one has any effect.
    pub needs: Option<&'static str>,
    /// Where glTF keeps it, unless that is in the core of the format.
    pub gltf: Option<GltfProperty>,
    /// Its value where glTF's is 1.
    pub gltf_unit: f32,
}

impl Factor {
    const fn of(kind: FactorKind) -> Self {
        Self {
            key: "",
            kind,
            width: 1,
            slider: [0.0, 1.0],
            needs: None,
            gltf: None,
            gltf_unit: 1.0,
        }
    }

    const fn slider(self, min: f32, max: f32) -> Self {
        Self { slider: [min, max], ..self }
    }

    const fn needs(self, key: &'static str) -> Self {
        Self { needs: Some(key), ..self }
    }

    const fn gltf(self, extension: &'static str, path: &'static str) -> Self {
        Self { gltf: Some(GltfProperty { extension, path }), ..self }
    }

    const fn radians_in_gltf(self) -> Self {
        Self { gltf_unit: 1f32.to_degrees(), ..self }
    }

    /// The lowest and the highest value of each component.
    pub fn range(&self) -> [f32; 2] {
        match self.kind {
            FactorKind::Number(min, max) => [min, max],
            FactorKind::Reflectance | FactorKind::Radiance => [0.0, f32::MAX],
            FactorKind::Flag => [0.0, 1.0],
            FactorKind::Choice(words) => [0.0, (words.len() - 1) as f32],
        }
    }

    /// The nearest value that is in range.
    pub fn clamp(&self, value: Vec4) -> Vec4 {
        let [min, max] = self.range();
        value.map(|component| component.clamp(min, max))
    }
}

/// Describes a field that holds a texture.
#[derive(Clone, Copy, Debug)]
pub struct TextureSlot {
    /// Its name in Rust and in scene files.
    pub key: &'static str,
    /// Whether it holds sRGB colours, and not linear data.
    pub is_color: bool,
    /// The factors that become 1 when a scene file gives this texture without them.
    pub multiplies: &'static [&'static str],
    /// Where glTF keeps it, unless that is in the core of the format.
    pub gltf: Option<GltfProperty>,
}

impl TextureSlot {
    const fn data() -> Self {
        Self { key: "", is_color: false, multiplies: &[], gltf: None }
    }

    const fn color() -> Self {
        Self { is_color: true, ..Self::data() }
    }

    const fn multiplies(self, multiplies: &'static [&'static str]) -> Self {
        Self { multiplies, ..self }
    }

    const fn gltf(self, extension: &'static str, path: &'static str) -> Self {
        Self { gltf: Some(GltfProperty { extension, path }), ..self }
    }
}

/// A type that a factor can have. As a [`Vec4`] it is padded with zeros, a flag is 0 or 1, and a
/// choice is its index.
pub trait FactorValue: Copy {
    /// How many components it uses.
    const WIDTH: usize;
    /// Its components.
    fn to_vec4(self) -> Vec4;
    /// The reverse.
    fn from_vec4(value: Vec4) -> Self;
}

macro_rules! factor_values {
    ($($type:ty: $width:literal, $to:expr, $from:expr;)*) => {$(
        impl FactorValue for $type {
            const WIDTH: usize = $width;
            fn to_vec4(self) -> Vec4 {
                let convert: fn(Self) -> Vec4 = $to;
                convert(self)
            }
            fn from_vec4(value: Vec4) -> Self {
                let convert: fn(Vec4) -> Self = $from;
                convert(value)
            }
        }
    )*};
}

factor_values! {
    f32: 1, |number| Vec4::ZERO.with_x(number), |value| value.x;
    Vec3: 3, |vector| vector.extend(0.0), Vec4::truncate;
    Vec4: 4, |vector| vector, |value| value;
    bool: 1, |flag| f32::from(flag).to_vec4(), |value| value.x != 0.0;
    AlphaMode: 1, |mode| f32::from(mode as u8).to_vec4(),
        |value| AlphaMode::ALL.get(value.x as usize).copied().unwrap_or_default();
}

/// Declares the methods through which a struct with the table's fields is read and written as a whole.
#[macro_export]
macro_rules! material_accessors {
    ($texture_type:ty, [$($factor:ident)*], [$($texture:ident)*]) => {
        /// Each factor's value, in the order of the table.
        #[doc(hidden)]
        pub fn factors(&self) -> $crate::FactorValues {
            [$($crate::FactorValue::to_vec4(self.$factor)),*]
        }

        /// The reverse of `factors`.
        #[doc(hidden)]
        pub fn set_factors(&mut self, [$($factor),*]: $crate::FactorValues) {
            $(self.$factor = $crate::FactorValue::from_vec4($factor);)*
        }

        /// Each slot's texture, in the order of the table.
        #[doc(hidden)]
        pub fn standard_textures(&self) -> [Option<&$texture_type>; $crate::SLOT_COUNT] {
            [$(self.$texture.as_ref()),*]
        }

        /// The same slots, to be changed.
        #[doc(hidden)]
        pub fn standard_textures_mut(&mut self) -> [&mut Option<$texture_type>; $crate::SLOT_COUNT] {
            [$(&mut self.$texture),*]
        }
    };
}

macro_rules! describe {
    (
        factors { $($(#[$a:meta])* $factor:ident: $type:ident = $default:expr, $about:expr;)* }
        textures { $($(#[$b:meta])* $texture:ident: $slot:expr;)* }
    ) => {
        /// Every factor of a material.
        pub const FACTORS: &[Factor] = {
            use FactorKind::*;
            const SHARE: FactorKind = Number(0.0, 1.0);
            const AMOUNT: FactorKind = Number(0.0, f32::MAX);
            const FINITE: FactorKind = Number(f32::MIN, f32::MAX);
            &[$(Factor { key: stringify!($factor), width: <$type>::WIDTH, ..$about }),*]
        };

        /// Every standard texture of a material.
        pub const TEXTURE_SLOTS: &[TextureSlot] =
            &[$(TextureSlot { key: stringify!($texture), ..$slot }),*];

        impl ModelMaterial {
            material_accessors!(TextureRef, [$($factor)*], [$($texture)*]);
        }
    };
}
with_material_fields!(describe);

/// How many standard textures a material can have.
pub const SLOT_COUNT: usize = TEXTURE_SLOTS.len();

/// A value for each of [`FACTORS`].
pub type FactorValues = [Vec4; FACTORS.len()];

/// The index in [`FACTORS`] of the factor with this key.
pub fn factor_index(key: &str) -> Option<usize> {
    FACTORS.iter().position(|factor| factor.key == key)
}

/// The index in [`TEXTURE_SLOTS`] of the slot with this key.
pub fn slot_index(key: &str) -> Option<usize> {
    TEXTURE_SLOTS.iter().position(|slot| slot.key == key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_name_fields_that_exist_and_have_defaults_in_range() {
        for (factor, value) in FACTORS.iter().zip(ModelMaterial::default().factors()) {
            assert_eq!(factor.clamp(value)[0], value[0], "{}", factor.key);
            assert!(factor.needs.is_none_or(|key| factor_index(key).or(slot_index(key)).is_some()));
        }
        let mut multiplied = TEXTURE_SLOTS.iter().flat_map(|slot| slot.multiplies);
        assert!(multiplied.all(|key| factor_index(key).is_some()));
        for (index, mode) in AlphaMode::ALL.into_iter().enumerate() {
            assert_eq!(mode as usize, index);
            assert_eq!(format!("{mode:?}").to_lowercase(), AlphaMode::WORDS[index]);
        }
    }
}
