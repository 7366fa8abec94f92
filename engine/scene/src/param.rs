//! Values that hooks read as `params.NAME` and `scene_params.NAME`.

use glam::{Vec2, Vec3, Vec4};

use crate::names::check_identifier;
use crate::{Error, Result};

/// The most keys in a [`Param::Curve`].
pub const MAX_CURVE_KEYS: usize = 8;

/// One point of a colour curve.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CurveKey {
    /// Where on the curve it lies.
    pub at: f32,
    /// Linear RGBA.
    pub color: Vec4,
}

/// A typed value for hooks. Changing the value is cheap; changing the type compiles them again.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Param {
    /// A `float`.
    Float(f32),
    /// An `int`.
    Int(i32),
    /// A `bool`.
    Bool(bool),
    /// A `vec2`.
    Vec2(Vec2),
    /// A `vec3`.
    Vec3(Vec3),
    /// A `vec4`.
    Vec4(Vec4),
    /// A `vec3` that the viewer shows as a linear colour.
    Color(Vec3),
    /// A colour curve of 1 to 8 keys in rising order.
    Curve(Vec<CurveKey>),
}

macro_rules! param_from {
    ($($variant:ident($type:ty)),*) => {$(
        impl From<$type> for Param {
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        }
    )*};
}

param_from!(Float(f32), Int(i32), Bool(bool), Vec2(Vec2), Vec3(Vec3), Vec4(Vec4));

impl Param {
    #[doc(hidden)]
    pub fn check(&self, name: &str) -> Result<()> {
        check_identifier("parameter", name)?;
        let fail = |rule: &str| Err(Error::invalid(format!("parameter `{name}` must {rule}")));
        let finite = match self {
            Self::Int(_) | Self::Bool(_) => true,
            Self::Float(value) => value.is_finite(),
            Self::Vec2(value) => value.is_finite(),
            Self::Vec3(value) | Self::Color(value) => value.is_finite(),
            Self::Vec4(value) => value.is_finite(),
            Self::Curve(keys) => keys.iter().all(|key| key.at.is_finite() && key.color.is_finite()),
        };
        match self {
            _ if !finite => fail("be finite"),
            Self::Curve(keys) if !(1..=MAX_CURVE_KEYS).contains(&keys.len()) => {
                fail(&format!("have 1 to {MAX_CURVE_KEYS} keys, not {}", keys.len()))
            }
            Self::Curve(keys) if !keys.is_sorted_by_key(|key| key.at) => {
                fail("have its keys in rising order")
            }
            _ => Ok(()),
        }
    }
}
