//! IES LM-63 photometric files of every edition, with type C angles.

use std::path::Path;

use crate::files::{self, Files, quoted};
use crate::limits::{MAX_IES_ANGLES, at_most};
use crate::{ImportError, Read};

/// How bright a lamp is in each direction.
#[derive(Clone, Debug, PartialEq)]
pub struct Photometry {
    /// Rising degrees from the nadir.
    vertical: Vec<f64>,
    /// Rising degrees about the lamp's axis. Symmetry gives the rest of the circle.
    horizontal: Vec<f64>,
    /// A run of vertical angles for each horizontal one.
    candela: Vec<f64>,
}

/// Reads an `.ies` file.
pub fn import_ies(path: &Path) -> Result<Photometry, ImportError> {
    let bytes = Files::new(path).read(path).map_err(|error| format!("cannot be read: {error}"));
    let photometry = bytes.and_then(|bytes| read(&files::text(&bytes)));
    photometry.map_err(|cause| ImportError { file: path.into(), cause })
}

/// The words after the `TILT` line, each with its line.
struct Numbers<I>(I);

impl<'a, I: Iterator<Item = (usize, &'a str)>> Numbers<I> {
    fn one(&mut self, what: &str) -> Read<f64> {
        let (line, word) = self.0.next().ok_or_else(|| format!("it ends within {what}"))?;
        files::number(word).map_err(|cause| format!("line {line}: {cause}"))
    }

    fn many(&mut self, count: usize, what: &str) -> Read<Vec<f64>> {
        (0..count).map(|_| self.one(what)).collect()
    }

    fn count(&mut self, what: &str) -> Read<usize> {
        let count = self.one("the header")?;
        if count < 1.0 || count.fract() != 0.0 {
            return Err(format!("the number of {what} must be whole and above 0, not {count}"));
        }
        at_most(count as usize, MAX_IES_ANGLES, what).map(|()| count as usize)
    }

    fn angles(&mut self, count: usize, what: &str, most: f64) -> Read<Vec<f64>> {
        let angles = self.many(count, what)?;
        if !angles.is_sorted() || angles[0] < 0.0 || angles[count - 1] > most {
            return Err(format!("{what} must rise, within 0 to {most} degrees"));
        }
        Ok(angles)
    }
}

fn read(text: &str) -> Read<Photometry> {
    let mut lines = files::lines(text);
    let tilt = lines.by_ref().find_map(|(_, line)| {
        let (key, value) = line.split_once('=')?;
        key.trim().eq_ignore_ascii_case("TILT").then(|| value.trim())
    });
    let tilt = tilt.ok_or("it has no TILT= line, so it is not an IES file")?;
    // Files from DOS end in a control character.
    let is_gap = |c: char| c.is_whitespace() || c == ',' || c.is_control();
    let words = lines.flat_map(|(line, text)| text.split(is_gap).map(move |word| (line, word)));
    let mut numbers = Numbers(words.filter(|(_, word)| !word.is_empty()));

    // The table tells how output changes when the lamp is not mounted as it was measured.
    if tilt.eq_ignore_ascii_case("INCLUDE") {
        numbers.one("the tilt table")?;
        let pairs = numbers.count("tilt angles")?;
        numbers.many(2 * pairs, "the tilt table")?;
    }
    let multiplier = numbers.many(3, "the header")?[2];
    let counts = [numbers.count("vertical angles")?, numbers.count("horizontal angles")?];
    let [kind, _units, _, _, _, ballast_factor, _, _watts] = numbers.many(8, "the header")?[..]
    else {
        unreachable!("eight numbers were read")
    };
    if kind != 1.0 {
        return Err(format!("its photometric type is {kind}; only type C, which is 1, is read"));
    }
    let vertical = numbers.angles(counts[0], "the vertical angles", 180.0)?;
    let horizontal = numbers.angles(counts[1], "the horizontal angles", 360.0)?;
    let mut candela = numbers.many(counts[0] * counts[1], "the candela values")?;
    candela.iter_mut().for_each(|value| *value = value.max(0.0) * multiplier * ballast_factor);
    // Decimal commas would split numbers in two, and leave some over.
    if let Some((line, word)) = numbers.0.next().filter(|(_, word)| files::number(word).is_ok()) {
        return Err(format!(
            "line {line}: {} is more than the header counts (write decimals with a point)",
            quoted(word)
        ));
    }
    let photometry = Photometry { vertical, horizontal, candela };
    if !(photometry.peak_candela() as f32).is_normal() || photometry.peak_candela() < 0.0 {
        return Err("the lamp gives no light, or more than can be held".into());
    }
    Ok(photometry)
}

impl Photometry {
    /// The intensity in the brightest direction.
    pub fn peak_candela(&self) -> f64 {
        self.candela.iter().copied().fold(0.0, f64::max)
    }

    /// The intensity at degrees from the nadir, and from 0 to 360 about the axis.
    pub fn candela(&self, vertical: f64, horizontal: f64) -> f64 {
        let (first, last) = (self.horizontal[0], self.horizontal[self.horizontal.len() - 1]);
        let mirror = |angle: f64, plane: f64| plane - (angle - plane).abs();
        let angle = match (first, last) {
            (0.0, 90.0) => mirror(mirror(horizontal, 180.0), 90.0),
            (0.0, 180.0) => mirror(horizontal, 180.0),
            (90.0, 270.0) => 90.0 + mirror((horizontal + 270.0) % 360.0, 180.0),
            _ => horizontal,
        };
        let (before, after, share) = between(&self.horizontal, angle).unwrap_or_else(|| {
            // A full circle that does not repeat its first angle.
            let share = (angle - last).rem_euclid(360.0) / (first + 360.0 - last);
            (self.horizontal.len() - 1, 0, share)
        });
        let Some((low, high, rise)) = between(&self.vertical, vertical) else { return 0.0 };
        let in_plane = |plane: usize| {
            let run = &self.candela[plane * self.vertical.len()..];
            run[low] + (run[high] - run[low]) * rise
        };
        in_plane(before) + (in_plane(after) - in_plane(before)) * share
    }
}

/// The neighbours of `angle`, and how far it lies from the first to the second.
fn between(angles: &[f64], angle: f64) -> Option<(usize, usize, f64)> {
    let after = angles.partition_point(|&other| other < angle);
    if *angles.get(after)? == angle {
        return Some((after, after, 0.0));
    }
    let before = after.checked_sub(1)?;
    Some((before, after, (angle - angles[before]) / (angles[after] - angles[before])))
}
