//! Internal to Sastrugi: structs and constants that Rust and GLSL share.
//!
//! They are written once, in Rust, and their GLSL is generated. A struct spells out its own
//! padding; the render crate's shader test holds every offset against SPIR-V reflection.

#![forbid(unsafe_code)]

use std::fmt::Write;

/// A Rust type with a GLSL twin.
pub trait GlslType {
    /// The twin's name as GLSL writes it before a variable, such as `vec4[3]`.
    fn glsl_name() -> String;
}

macro_rules! glsl_types {
    ($($rust:ty => $glsl:literal),* $(,)?) => {$(
        impl GlslType for $rust {
            fn glsl_name() -> String {
                $glsl.to_owned()
            }
        }
    )*};
}

glsl_types! {
    f32 => "float", u32 => "uint", i32 => "int",
    glam::Vec2 => "vec2", glam::Vec3 => "vec3", glam::Vec4 => "vec4",
    glam::UVec2 => "uvec2", glam::UVec3 => "uvec3", glam::UVec4 => "uvec4",
    glam::IVec2 => "ivec2", glam::IVec3 => "ivec3", glam::IVec4 => "ivec4",
    glam::Mat4 => "mat4",
}

impl<T: GlslType, const N: usize> GlslType for [T; N] {
    fn glsl_name() -> String {
        format!("{}[{N}]", T::glsl_name())
    }
}

/// One member of a shared struct.
#[derive(Clone, Debug)]
pub struct Field {
    /// Its name in both languages.
    pub name: &'static str,
    /// Its GLSL type.
    pub glsl_type: String,
    /// Where Rust puts it, in bytes.
    pub offset: usize,
}

/// How Rust lays out a shared struct.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The struct's name in both languages.
    pub name: &'static str,
    /// Its size in bytes.
    pub size: usize,
    /// Its members in order.
    pub fields: Vec<Field>,
}

impl Layout {
    /// The struct's declaration in GLSL.
    pub fn glsl(&self) -> String {
        let mut text = format!("struct {} {{\n", self.name);
        for field in &self.fields {
            let _ = writeln!(text, "    {} {};", field.glsl_type, field.name);
        }
        text + "};\n"
    }
}

/// Declares `repr(C)` plain-data structs, and a function `layouts()` from which their GLSL is made.
#[macro_export]
macro_rules! shared_structs {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident { $($(#[$field_meta:meta])* pub $field:ident: $type:ty),* $(,)? }
    )*) => {
        $($(#[$meta])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name { $($(#[$field_meta])* pub $field: $type),* }

        impl $crate::GlslType for $name {
            fn glsl_name() -> String {
                stringify!($name).to_owned()
            }
        })*

        /// The layouts of this module's structs, which shaders must agree with.
        pub fn layouts() -> Vec<$crate::Layout> {
            vec![$($crate::Layout {
                name: stringify!($name),
                size: size_of::<$name>(),
                fields: vec![$($crate::Field {
                    name: stringify!($field),
                    glsl_type: <$type as $crate::GlslType>::glsl_name(),
                    offset: std::mem::offset_of!($name, $field),
                }),*],
            }),*]
        }
    };
}

/// Declares scalar constants, and a function `glsl_constants()` that declares them in GLSL.
#[macro_export]
macro_rules! shared_constants {
    ($($(#[$meta:meta])* pub const $name:ident: $type:ty = $value:expr;)*) => {
        $($(#[$meta])* pub const $name: $type = $value;)*

        /// This module's constants in GLSL.
        pub fn glsl_constants() -> String {
            [$(format!(
                "const {0} {1} = {0}({2:?});\n",
                <$type as $crate::GlslType>::glsl_name(),
                stringify!($name),
                $name,
            )),*]
            .concat()
        }
    };
}
