//! Decodes a PLY element's records, from text or from bytes, into the columns that are used.

use half::f16;

use super::header::{Element, Number};
use crate::Read;
use crate::text::{self, Words};

/// The first of each quantity's places in a [`Record`].
pub const POSITION: usize = 0;
pub const NORMAL: usize = 3;
pub const UV: usize = 6;
pub const COLOR: usize = 8;
pub const ALPHA: usize = 11;
pub const TEXTURE: usize = 12;
pub const MATERIAL: usize = 13;
const SCALARS: usize = 14;

/// What becomes of a property.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Scalar(usize),
    Indices,
    CornerUvs,
    Unused,
}

fn role(name: &str, is_list: bool) -> Role {
    Role::Scalar(match (name, is_list) {
        ("vertex_indices" | "vertex_index", true) => return Role::Indices,
        ("texcoord", true) => return Role::CornerUvs,
        (_, true) => return Role::Unused,
        ("x", _) => POSITION,
        ("y", _) => POSITION + 1,
        ("z", _) => POSITION + 2,
        ("nx" | "normal_x", _) => NORMAL,
        ("ny" | "normal_y", _) => NORMAL + 1,
        ("nz" | "normal_z", _) => NORMAL + 2,
        ("s" | "u" | "texture_u" | "texture_s", _) => UV,
        ("t" | "v" | "texture_v" | "texture_t", _) => UV + 1,
        ("red" | "r" | "diffuse_red", _) => COLOR,
        ("green" | "g" | "diffuse_green", _) => COLOR + 1,
        ("blue" | "b" | "diffuse_blue", _) => COLOR + 2,
        ("alpha" | "a" | "diffuse_alpha", _) => ALPHA,
        ("texnumber", _) => TEXTURE,
        ("material_index", _) => MATERIAL,
        _ => return Role::Unused,
    })
}

/// An element's properties: for each its role, the type of a list's length, and its own type.
pub struct Layout(Vec<(Role, Option<Number>, Number)>);

/// One record's numbers.
#[derive(Default)]
pub struct Record {
    pub scalars: [f64; SCALARS],
    /// Negative ones wrap, and so are out of range.
    pub indices: Vec<u32>,
    /// Two for each corner.
    pub corner_uvs: Vec<f32>,
}

impl Layout {
    pub fn of(element: &Element) -> Self {
        let properties = element.properties.iter();
        Self(
            properties
                .map(|it| (role(&it.name, it.length.is_some()), it.length, it.number))
                .collect(),
        )
    }

    /// The type of a scalar, if the element has it.
    pub fn number(&self, place: usize) -> Option<Number> {
        self.0.iter().find(|it| it.0 == Role::Scalar(place)).map(|it| it.2)
    }

    pub fn has(&self, first: usize, count: usize) -> bool {
        (first..first + count).all(|place| self.number(place).is_some())
    }

    pub fn has_indices(&self) -> bool {
        self.0.iter().any(|it| it.0 == Role::Indices)
    }

    /// Overwrites `record` with the next one.
    #[inline]
    pub fn read(&self, values: &mut impl Values, record: &mut Record) -> Read<()> {
        record.indices.clear();
        record.corner_uvs.clear();
        for &(role, length, number) in &self.0 {
            // Some exporters list properties in the header that they leave out of the records.
            if role == Role::Unused && values.is_at_line_end() {
                continue;
            }
            let count = match length {
                Some(length) => whole(values.next(length)?)?,
                None => 1,
            };
            for _ in 0..count {
                match role {
                    Role::Scalar(place) => record.scalars[place] = values.next(number)?,
                    Role::Indices => record.indices.push(whole(values.next(number)?)?),
                    Role::CornerUvs => record.corner_uvs.push(values.next(number)? as f32),
                    Role::Unused => values.skip(number)?,
                }
            }
        }
        Ok(())
    }
}

#[inline]
fn whole(value: f64) -> Read<u32> {
    match value as i64 {
        whole @ -0x8000_0000..=0xffff_ffff if whole as f64 == value => Ok(whole as u32),
        _ => Err(format!("{value} is no count or index")),
    }
}

/// A source of numbers.
pub trait Values {
    fn next(&mut self, number: Number) -> Read<f64>;
    /// Passes over a value, whatever it holds.
    fn skip(&mut self, number: Number) -> Read<()>;

    fn is_at_line_end(&self) -> bool {
        false
    }
}

const TOO_FEW: &str = "it has fewer numbers than the header says";

impl Values for Words<'_> {
    #[inline]
    fn next(&mut self, number: Number) -> Read<f64> {
        let word = Iterator::next(self).ok_or(TOO_FEW)?;
        let whole = if matches!(number, Number::Float(_)) { None } else { text::integer(word) };
        whole.map_or_else(|| text::number(word), |whole| Ok(whole as f64))
    }

    #[inline]
    fn skip(&mut self, _: Number) -> Read<()> {
        Iterator::next(self).map(drop).ok_or_else(|| TOO_FEW.into())
    }

    #[inline]
    fn is_at_line_end(&self) -> bool {
        self.0.is_empty()
    }
}

pub struct Binary<'a> {
    pub rest: &'a [u8],
    pub is_big_endian: bool,
    pub is_cut_off: bool,
}

impl Binary<'_> {
    #[inline]
    fn take<const N: usize>(&mut self) -> Read<[u8; N]> {
        let Some((&(mut bytes), rest)) = self.rest.split_first_chunk::<N>() else {
            self.is_cut_off = true;
            return Err(TOO_FEW.into());
        };
        self.rest = rest;
        if self.is_big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }
}

impl Values for Binary<'_> {
    #[inline]
    fn next(&mut self, number: Number) -> Read<f64> {
        Ok(match number {
            Number::Float(4) => f32::from_le_bytes(self.take()?).into(),
            Number::Float(2) => f16::from_le_bytes(self.take()?).into(),
            Number::Float(_) => f64::from_le_bytes(self.take()?),
            Number::Unsigned(1) => u8::from_le_bytes(self.take()?).into(),
            Number::Unsigned(2) => u16::from_le_bytes(self.take()?).into(),
            Number::Unsigned(4) => u32::from_le_bytes(self.take()?).into(),
            Number::Unsigned(_) => u64::from_le_bytes(self.take()?) as f64,
            Number::Signed(1) => i8::from_le_bytes(self.take()?).into(),
            Number::Signed(2) => i16::from_le_bytes(self.take()?).into(),
            Number::Signed(4) => i32::from_le_bytes(self.take()?).into(),
            Number::Signed(_) => i64::from_le_bytes(self.take()?) as f64,
        })
    }

    #[inline]
    fn skip(&mut self, number: Number) -> Read<()> {
        self.is_cut_off = self.rest.split_off(..number.bytes()).is_none();
        if self.is_cut_off { Err(TOO_FEW.into()) } else { Ok(()) }
    }
}
