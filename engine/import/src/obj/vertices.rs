//! The lists that an OBJ file's faces refer to.

use glam::{DVec3, Vec2, Vec3, Vec4};

use super::statements;
use crate::Read;
use crate::faults::Faults;
use crate::limits::{MAX_ELEMENTS, at_most};
use crate::text::{self, Words};

#[derive(Default)]
pub struct Vertices {
    /// Not finite where the line is bad.
    pub positions: Vec<DVec3>,
    /// sRGB. Empty, or one for each position.
    pub colors: Vec<Vec4>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
}

impl Vertices {
    pub fn read(text: &[u8], faults: &mut Faults) -> Read<Self> {
        let mut all = Self::default();
        let mut polypaint = Vec::new();
        for (number, line) in statements(text) {
            let mut words = Words(&line);
            let keyword = words.next().unwrap_or_default();
            let mut values = [0.0; 7];
            let read = match keyword {
                b"v" | b"V" => all.position(numbers(words.clone(), &mut values), &values),
                b"vt" | b"VT" => {
                    let read = numbers(words.clone(), &mut values[..2]);
                    all.uvs.push(Vec2::new(values[0] as f32, values[1] as f32));
                    read.map(drop)
                }
                b"vn" | b"VN" => {
                    let read = numbers(words.clone(), &mut values[..3]);
                    let normal = DVec3::from_slice(&values).as_vec3();
                    all.normals.push(if read.is_ok() { normal } else { Vec3::ZERO });
                    read.map(drop)
                }
                b"#MRGB" => {
                    polypaint.extend(words.rest().as_chunks().0.iter().map(polypaint_color));
                    continue;
                }
                _ => continue,
            };
            if let Err(cause) = read {
                let cause = format!("line {number}: {cause}");
                if words.uncommented().any(text::has_decimal_comma) {
                    return Err(cause);
                }
                faults.note(|| cause);
            }
        }
        let counts = [all.positions.len(), all.uvs.len(), all.normals.len()];
        counts.into_iter().try_for_each(|count| at_most(count, MAX_ELEMENTS, "vertices"))?;
        all.settle_colors(polypaint);
        Ok(all)
    }

    #[inline]
    fn position(&mut self, count: Read<usize>, values: &[f64; 7]) -> Read<()> {
        let position = DVec3::from_slice(values);
        let count = count.and_then(|count| match count {
            ..3 => Err("a vertex needs 3 numbers".into()),
            _ if !position.is_finite() => Err("a position is not a finite number".into()),
            _ => Ok(count),
        });
        // A fourth number is a weight for curves, and a seventh is alpha.
        if let Ok(6..) = count {
            self.colors.resize(self.positions.len(), Vec4::NAN);
            self.colors.push(DVec3::from_slice(&values[3..]).as_vec3().extend(1.0));
        }
        self.positions.push(if count.is_ok() { position } else { DVec3::NAN });
        count.map(drop)
    }

    /// A colour that is missing stays NaN, which becomes white.
    fn settle_colors(&mut self, polypaint: Vec<Vec4>) {
        if self.colors.iter().any(|color| color.truncate().max_element() > 2.0) {
            self.colors.iter_mut().for_each(|it| *it = (it.truncate() / 255.0).extend(1.0));
        }
        if self.colors.is_empty() {
            self.colors = polypaint;
        }
        if !self.colors.is_empty() {
            self.colors.resize(self.positions.len(), Vec4::NAN);
        }
    }
}

/// Fills the start of `values`, and says how far.
#[inline]
fn numbers(words: Words, values: &mut [f64]) -> Read<usize> {
    let mut count = 0;
    for (value, word) in values.iter_mut().zip(words.uncommented()) {
        *value = text::number(word)?;
        count += 1;
    }
    Ok(count)
}

/// ZBrush writes a mask, red, green and blue for each vertex, in hexadecimal.
fn polypaint_color(digits: &[u8; 8]) -> Vec4 {
    let code = str::from_utf8(digits).ok().and_then(|it| u32::from_str_radix(it, 16).ok());
    let [_, rgb @ ..] = code.unwrap_or(u32::MAX).to_be_bytes().map(f32::from);
    (Vec3::from(rgb) / 255.0).extend(1.0)
}
