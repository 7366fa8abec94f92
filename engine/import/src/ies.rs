//! IES LM-63 photometric files of every edition and every type of angles.

use std::path::Path;

use crate::files::Files;
use crate::limits::{MAX_IES_ANGLES, at_most};
use crate::text::{self, Words, quoted};
use crate::{ImportError, Read};

/// How a file's two angles name a direction.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Angles {
    /// From the nadir, and about the lamp's axis.
    C,
    /// Floodlights: a plane tilts up from the beam's axis, and the horizontal angle lies in it.
    B,
    /// Vehicles' lamps: a plane turns aside, and the vertical angle lies in it.
    A,
}

/// How bright a lamp is in each direction.
#[derive(Clone, Debug, PartialEq)]
pub struct Photometry {
    angles: Angles,
    /// Rising degrees.
    vertical: Vec<f64>,
    /// Rising degrees. Symmetry gives those that are left out.
    horizontal: Vec<f64>,
    /// A run of vertical angles for each horizontal one.
    candela: Vec<f64>,
    /// What was left out. Each starts with the file's name.
    pub warnings: Vec<String>,
}

/// Reads an `.ies` file.
pub fn import_ies(path: &Path) -> Result<Photometry, ImportError> {
    let mut files = Files::new(path);
    let bytes = files.read(path).map_err(|error| format!("cannot be read: {error}"));
    match bytes.and_then(|bytes| read(&text::unmarked(bytes), &mut files)) {
        Ok(photometry) => Ok(Photometry { warnings: files.into_warnings(), ..photometry }),
        Err(cause) => Err(ImportError { file: path.into(), cause }),
    }
}

/// The words after the `TILT` line, each with its line.
struct Numbers<I>(I);

impl<'a, I: Iterator<Item = (usize, &'a [u8])>> Numbers<I> {
    fn one(&mut self, what: &str) -> Read<f64> {
        let (line, word) = self.0.next().ok_or_else(|| format!("it ends within {what}"))?;
        text::finite(word).map_err(|cause| format!("line {line}: {cause}"))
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

    fn angles(&mut self, count: usize, what: &str, [least, most]: [f64; 2]) -> Read<Vec<f64>> {
        let angles = self.many(count, what)?;
        if !angles.is_sorted() || angles[0] < least || angles[count - 1] > most {
            return Err(format!("{what} must rise, within {least} to {most} degrees"));
        }
        Ok(angles)
    }
}

fn read(text: &[u8], files: &mut Files) -> Read<Photometry> {
    let mut lines = text::lines(text);
    // Editions from 1995 on state their year, and use the ballast-lamp factor's field for something
    // else.
    let mut has_lamp_factor = true;
    let tilt = lines.by_ref().find_map(|(_, line)| {
        let line = String::from_utf8_lossy(line).to_ascii_uppercase();
        has_lamp_factor &=
            !(line.starts_with("IES") && ["-1995", "-20"].iter().any(|it| line.contains(it)));
        let (key, value) = line.split_once('=')?;
        (key.trim() == "TILT").then(|| value.trim().to_owned())
    });
    let tilt = tilt.ok_or("it has no TILT= line, so it is not an IES file")?;
    let lines: Vec<_> = lines.collect();
    let words = lines.iter().flat_map(|&(line, text)| {
        text.split(|&byte| byte == b',').flat_map(Words).map(move |word| (line, word))
    });
    let mut numbers = Numbers(words);

    // The table tells how output changes when the lamp is not mounted as it was measured.
    let mut is_tilt_felt = !matches!(&*tilt, "NONE" | "");
    if tilt == "INCLUDE" {
        numbers.one("the tilt table")?;
        let pairs = numbers.count("tilt angles")?;
        is_tilt_felt =
            numbers.many(2 * pairs, "the tilt table")?[pairs..].iter().any(|&it| it != 1.0);
    }
    if is_tilt_felt {
        files.warn("its TILT table is not applied: the lamp shines as it was measured");
    }
    let multiplier = numbers.many(3, "the header")?[2];
    let counts = [numbers.count("vertical angles")?, numbers.count("horizontal angles")?];
    let [kind, _units, _, _, _, ballast, lamp, _watts] = numbers.many(8, "the header")?[..] else {
        unreachable!("eight numbers were read")
    };
    // Some programs write 0 for an unknown factor.
    let factor = |value: f64| if value > 0.0 { value } else { 1.0 };
    let multiplier =
        multiplier * factor(ballast) * if has_lamp_factor { factor(lamp) } else { 1.0 };
    let (angles, vertical, horizontal) = match kind {
        1.0 => (Angles::C, [0.0, 180.0], [-180.0, 360.0]),
        2.0 => (Angles::B, [-180.0, 180.0], [-90.0, 90.0]),
        3.0 => (Angles::A, [-90.0, 90.0], [-180.0, 180.0]),
        _ => return Err(format!("its photometric type is {kind}, and must be 1, 2 or 3")),
    };
    let vertical = numbers.angles(counts[0], "the vertical angles", vertical)?;
    let horizontal = numbers.angles(counts[1], "the horizontal angles", horizontal)?;
    let mut candela = numbers.many(counts[0] * counts[1], "the candela values")?;
    candela.iter_mut().for_each(|value| *value = value.max(0.0) * multiplier);
    if let Some((line, word)) = numbers.0.next().filter(|(_, word)| text::finite(word).is_ok()) {
        let surplus = format!("line {line}: {} is more than the header counts", quoted(word));
        // Decimal commas would split numbers in two, and leave some over.
        if lines.iter().any(|(_, text)| text::has_decimal_comma(text)) {
            return Err(format!("{surplus} (write decimals with a point)"));
        }
        files.warn(format!("{surplus}, and is ignored with what follows"));
    }
    let photometry = Photometry { angles, vertical, horizontal, candela, warnings: Vec::new() };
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
    ///
    /// A floodlight's beam points at the nadir, with its top towards 0 degrees.
    pub fn candela(&self, from_nadir: f64, about: f64) -> f64 {
        let (aside, ahead) = from_nadir.to_radians().sin_cos();
        let (left, up) = about.to_radians().sin_cos();
        let (right, up) = (-left * aside, up * aside);
        let (vertical, horizontal) = match self.angles {
            Angles::C => return self.at(self.planes_about(about), from_nadir),
            Angles::B => (up.atan2(ahead), right.asin()),
            Angles::A => (up.asin(), right.atan2(ahead)),
        };
        // A list that starts at 0 gives one half of a symmetric beam.
        let fold = |radians: f64, list: &[f64]| {
            let degrees = (radians.to_degrees() * 1e6).round() / 1e6;
            if list[0] == 0.0 { degrees.abs() } else { degrees }
        };
        let planes = between(&self.horizontal, fold(horizontal, &self.horizontal));
        planes.map_or(0.0, |planes| self.at(planes, fold(vertical, &self.vertical)))
    }

    /// The planes of type C on either side of an angle.
    fn planes_about(&self, horizontal: f64) -> Between {
        let (first, last) = (self.horizontal[0], self.horizontal[self.horizontal.len() - 1]);
        let mirror = |angle: f64, plane: f64| plane - (angle - plane).abs();
        let angle = match (first, last) {
            (0.0, 90.0) => mirror(mirror(horizontal, 180.0), 90.0),
            (0.0, 180.0) => mirror(horizontal, 180.0),
            (90.0, 270.0) => 90.0 + mirror((horizontal + 270.0) % 360.0, 180.0),
            (-90.0, 90.0) => mirror((horizontal + 90.0) % 360.0, 180.0) - 90.0,
            (..0.0, _) if horizontal > 180.0 => horizontal - 360.0,
            _ => horizontal,
        };
        between(&self.horizontal, angle).unwrap_or_else(|| {
            // A full circle that does not repeat its first angle.
            let share = (angle - last).rem_euclid(360.0) / (first + 360.0 - last);
            (self.horizontal.len() - 1, 0, share)
        })
    }

    fn at(&self, (before, after, share): Between, vertical: f64) -> f64 {
        let Some((low, high, rise)) = between(&self.vertical, vertical) else { return 0.0 };
        let in_plane = |plane: usize| {
            let run = &self.candela[plane * self.vertical.len()..];
            run[low] + (run[high] - run[low]) * rise
        };
        in_plane(before) + (in_plane(after) - in_plane(before)) * share
    }
}

/// The neighbours of an angle in a list, and how far it lies from the first to the second.
type Between = (usize, usize, f64);

fn between(angles: &[f64], angle: f64) -> Option<Between> {
    let after = angles.partition_point(|&other| other < angle);
    if *angles.get(after)? == angle {
        return Some((after, after, 0.0));
    }
    let before = after.checked_sub(1)?;
    Some((before, after, (angle - angles[before]) / (angles[after] - angles[before])))
}
