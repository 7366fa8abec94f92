//! The descriptor of a material, whose fields come from the material table.
//!
//! cbindgen expands no macros, so `tools/setup/material_desc.py` spells the struct out for it.

use std::ffi::c_char;
use std::mem::offset_of;

use sastrugi::glam::{Vec3, Vec4};
use sastrugi::{AlphaMode, Material, Result};
use sastrugi_geometry::with_material_fields;

use crate::material::SastrugiAlphaMode;
use crate::pointers::{Growable, choose, optional_text};
use crate::status::SastrugiBool;

/// A factor's type, with its form in C.
pub trait InC: Sized {
    type Form: Copy;
    fn to_c(self) -> Self::Form;
    fn from_c(value: Self::Form, key: &str) -> Result<Self>;
}

macro_rules! in_c {
    ($($type:ty: $form:ty, $to:expr, $from:expr;)*) => {$(
        impl InC for $type {
            type Form = $form;
            fn to_c(self) -> $form {
                let convert: fn(Self) -> $form = $to;
                convert(self)
            }
            fn from_c(value: $form, key: &str) -> Result<Self> {
                let convert: fn($form, &str) -> Result<Self> = $from;
                convert(value, key)
            }
        }
    )*};
}

in_c! {
    f32: f32, |number| number, |number, _| Ok(number);
    Vec3: [f32; 3], Into::into, |array, _| Ok(array.into());
    Vec4: [f32; 4], Into::into, |array, _| Ok(array.into());
    bool: SastrugiBool, Into::into, |flag, _| Ok(flag != 0);
    AlphaMode: SastrugiAlphaMode, |mode| mode as u32, |at, key| choose(at, key, &AlphaMode::ALL);
}

/// The size that the struct has in a header whose last field ends at `end`.
const fn size_up_to(end: usize) -> usize {
    let first_release = offset_of!(SastrugiMaterialDesc, max_offset) + size_of::<f32>();
    (if end < first_release { first_release } else { end }).next_multiple_of(size_of::<usize>())
}

macro_rules! descriptor {
    (
        factors { $($(#[$a:meta])* $factor:ident: $type:ident = $default:expr, $about:expr;)* }
        textures $textures:tt
    ) => {
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub struct SastrugiMaterialDesc {
            pub struct_size: usize,
            pub name: *const c_char,
            $(pub $factor: <$type as InC>::Form,)*
        }

        // SAFETY: it is `repr(C)`, starts with its size, and holds only numbers and a pointer.
        unsafe impl Growable for SastrugiMaterialDesc {
            const NAME: &str = "SastrugiMaterialDesc";
            const EARLIER_SIZES: &[usize] = &[$(size_up_to(offset_of!(Self, $factor))),*];
        }

        impl SastrugiMaterialDesc {
            pub(crate) fn of(material: &Material, name: *const c_char) -> Self {
                Self { struct_size: 0, name, $($factor: material.$factor.to_c(),)* }
            }

            /// A factor that the caller's header lacks keeps the value that `material` has.
            pub(crate) unsafe fn laid_over(self, mut material: Material) -> Result<Material> {
                material.name = optional_text(self.name, "name")?.map_or(material.name, Into::into);
                $(if offset_of!(Self, $factor) + size_of_val(&self.$factor) <= self.struct_size {
                    material.$factor = InC::from_c(self.$factor, stringify!($factor))?;
                })*
                Ok(material)
            }
        }
    };
}
with_material_fields!(descriptor);

impl Default for SastrugiMaterialDesc {
    fn default() -> Self {
        Self::of(&Material::default(), std::ptr::null())
    }
}
