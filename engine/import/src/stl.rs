//! STL, binary and text. Stated normals are ignored: the winding says the same, more reliably.

use glam::{DVec3, Vec3, Vec4};
use sastrugi_geometry::Model;

use crate::Read;
use crate::faults::Faults;
use crate::files::Files;
use crate::limits::{MAX_MESH_TRIANGLES, at_most};
use crate::surface::{PLAIN_SRGB, Surface};
use crate::text::{self, Words};

const COMMENT_BYTES: usize = 80;
const HEADER_BYTES: usize = COMMENT_BYTES + 4;
const TRIANGLE_BYTES: usize = 50;

pub fn read(bytes: Vec<u8>, files: &mut Files) -> Read<Model> {
    // A binary file may start with "solid" too, but its count, read from text, would promise
    // gigabytes, and its numbers are full of zero bytes.
    let count = bytes.get(COMMENT_BYTES..).and_then(<[u8]>::first_chunk);
    let count = count.map(|&count| u32::from_le_bytes(count) as usize);
    let exact = count.is_some_and(|count| bytes.len() == HEADER_BYTES + count * TRIANGLE_BYTES);
    let start = text::unmarked(bytes[..bytes.len().min(512)].to_ascii_lowercase());
    let has_keyword = Words(&start).any(|word| word.starts_with(b"solid") || word == b"facet");
    let is_text = !exact && has_keyword && !start.contains(&0);
    let (mut surface, mut faults) = Default::default();
    match count {
        _ if is_text => read_text(&text::unmarked(bytes), &mut surface, &mut faults, files)?,
        Some(count) => read_binary(&bytes, count, &mut surface, &mut faults, files)?,
        None => return Err("neither text that starts with \"solid\" nor a binary STL".into()),
    }
    faults.settle(files)?;
    let materials = vec![surface.plain_material()];
    surface.finish(materials, Vec::new(), files)
}

fn read_binary(
    bytes: &[u8],
    count: usize,
    surface: &mut Surface,
    faults: &mut Faults,
    files: &mut Files,
) -> Read<()> {
    let (records, rest) = bytes[HEADER_BYTES..].as_chunks::<TRIANGLE_BYTES>();
    let held = records.len();
    if count > held {
        return Err(format!(
            "the header promises {count} triangles and the file holds {held}: \
             it is cut off, or is no STL file"
        ));
    }
    // Streaming exporters may never fill in the triangle count, and others pad the file with zeros.
    let filled = records.iter().rposition(|record| *record != [0; _]).map_or(0, |last| last + 1);
    let count = match count {
        _ if count >= filled => count,
        _ if count == 0 || rest.is_empty() => {
            files.warn(format!("the header counts {count} triangles, but all {filled} are read"));
            filled
        }
        _ => {
            files.warn(format!("what follows the header's {count} triangles is ignored"));
            count
        }
    };
    at_most(count, MAX_MESH_TRIANGLES, "triangles")?;
    let records = &records[..count];
    surface.positions.reserve(3 * count);
    for (first, record) in (0..).step_by(3).zip(records) {
        let numbers: [[u32; 3]; 4] = bytemuck::pod_read_unaligned(&record[..48]);
        let point = |bits: &[u32; 3]| Vec3::from(bits.map(|it| f32::from_bits(u32::from_le(it))));
        surface.positions.extend(numbers[1..].iter().map(|bits| point(bits).as_dvec3()));
        let added = surface.add_polygon(&[first, first + 1, first + 2]);
        faults.face(added, || format!("triangle {}", first / 3));
    }
    surface.colors = colors(&bytes[..COMMENT_BYTES], records);
    Ok(())
}

/// Two conventions put a colour of 15 bits into a triangle's last two bytes.
fn colors(comment: &[u8], records: &[[u8; TRIANGLE_BYTES]]) -> Vec<Vec4> {
    let codes = records.iter().map(|record| u16::from_le_bytes([record[48], record[49]]));
    let rgb = |code: u16, shifts: [u16; 3]| {
        Vec3::from(shifts.map(|at| f32::from(code >> at & 31))) / 31.0
    };
    let is_flagged = |code: u16| code >> 15 == 1;
    let stated = memchr::memmem::find(comment, b"COLOR=").map(|at| &comment[at + 6..]);
    let colors: Vec<Vec3> = match stated.and_then(<[u8]>::first_chunk::<3>) {
        // Materialise Magics: red is lowest, and the flag asks for the comment's colour.
        Some(whole) => {
            let whole = Vec3::from(whole.map(f32::from)) / 255.0;
            let is_unused = codes.clone().all(|code| code == 0);
            codes
                .map(|it| if is_unused || is_flagged(it) { whole } else { rgb(it, [0, 5, 10]) })
                .collect()
        }
        // VisCAM and SolidView: blue is lowest, and the flag says that there is a colour.
        None if codes.clone().any(is_flagged) => {
            codes.map(|it| if is_flagged(it) { rgb(it, [10, 5, 0]) } else { PLAIN_SRGB }).collect()
        }
        None => Vec::new(),
    };
    colors.into_iter().flat_map(|color| [color.extend(1.0); 3]).collect()
}

/// Line ends mean nothing, except that they end a solid's name.
fn read_text(
    text: &[u8],
    surface: &mut Surface,
    faults: &mut Faults,
    files: &mut Files,
) -> Read<()> {
    let all = text::lines(text).flat_map(|(number, line)| Words(line).map(move |it| (number, it)));
    let mut words = all.peekable();
    let (mut corners, mut color, mut in_solid) = (Vec::new(), None, false);
    // A name runs to the end of this line.
    let mut name_line = 0;
    while let Some((line, word)) = words.next() {
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
        let place = || format!("line {line}");
        let is_normal = |(_, next): &(usize, &[u8])| next.eq_ignore_ascii_case(b"normal");
        if line == name_line && !(is("facet") && words.peek().is_some_and(is_normal)) {
            continue;
        }
        name_line = 0;
        if is("vertex") || is("color") {
            let mut values = [f64::NAN; 3];
            for value in &mut values {
                let Some((_, word)) = words.next_if(|(_, word)| !is_keyword(word)) else { break };
                match text::number(word) {
                    Ok(number) => *value = number,
                    Err(cause) if text::has_decimal_comma(word) => {
                        return Err(format!("{}: {cause}", place()));
                    }
                    Err(cause) => faults.note(|| format!("{}: {cause}", place())),
                }
            }
            if is("color") {
                color = Some(DVec3::from(values).as_vec3().extend(1.0));
                continue;
            }
            corners.push(surface.positions.len() as u32);
            if let Some(color) = color {
                surface.colors.resize(surface.positions.len(), PLAIN_SRGB.extend(1.0));
                surface.colors.push(color);
            }
            surface.positions.push(values.into());
        } else if is("facet") {
            while words.next_if(|(_, word)| !is_keyword(word)).is_some() {}
        } else if is("endloop") || ((is("endfacet") || is("end")) && !corners.is_empty()) {
            let added = match corners.len() {
                ..3 => Err("a facet must have 3 vertices".into()),
                _ => surface.add_polygon(&corners),
            };
            faults.face(added, place);
            corners.clear();
        } else if is("end") && words.next_if(|it| it.1.eq_ignore_ascii_case(b"facet")).is_some() {
            // Some programs write "end loop" and "end facet".
        } else if is("solid") || is("endsolid") || is("end") {
            (in_solid, name_line) = (is("solid"), line);
        } else if !(is("outer") || is("loop") || is("endfacet")) {
            // A comment, or a name that a program wrote on a line of its own.
            faults.note(|| format!("{}: {} is no STL statement", place(), text::quoted(word)));
            name_line = line;
        }
    }
    if !corners.is_empty() {
        return Err("the file is cut off within a facet".into());
    }
    if in_solid {
        files.warn("it does not end with \"endsolid\", and may be cut off");
    }
    Ok(())
}

/// Whether a word starts a statement that follows numbers.
fn is_keyword(word: &[u8]) -> bool {
    let starts =
        |start: &str| word.get(..3).is_some_and(|it| it.eq_ignore_ascii_case(start.as_bytes()));
    word[0].is_ascii_alphabetic() && ["ver", "out", "end", "fac", "col"].into_iter().any(starts)
}
