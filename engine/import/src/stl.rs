//! STL, binary and text. Stated normals are ignored: the winding says the same, more reliably.

use std::io::Cursor;

use glam::{DVec3, Vec3};
use sastrugi_geometry::Model;

use crate::Read;
use crate::files::{self, Files};
use crate::limits::{MAX_ELEMENTS, at_most};
use crate::surface::Surface;

const COMMENT_BYTES: usize = 80;
const HEADER_BYTES: usize = COMMENT_BYTES + 4;
const TRIANGLE_BYTES: usize = 50;

pub fn read(bytes: &[u8], files: &mut Files) -> Read<Model> {
    // A binary file may start with "solid" too, but its count, read from text, would promise
    // gigabytes, and its numbers are full of zero bytes.
    let count = bytes.get(COMMENT_BYTES..).and_then(<[u8]>::first_chunk);
    let count = count.map(|&count| u32::from_le_bytes(count) as usize);
    let exact = count.is_some_and(|count| bytes.len() == HEADER_BYTES + count * TRIANGLE_BYTES);
    let start = files::text(&bytes[..bytes.len().min(512)]).to_ascii_lowercase();
    let is_text = !exact && start.trim_start().starts_with("solid") && !start.contains('\0');
    let positions = match count {
        _ if is_text => read_text(&files::text(bytes))?,
        Some(count) => read_binary(bytes, count, files)?,
        None => return Err("neither text that starts with \"solid\" nor a binary STL".into()),
    };
    at_most(positions.len() / 3, MAX_ELEMENTS, "triangles")?;
    let triangles = (0..positions.len() as u32).step_by(3).map(|i| [i, i + 1, i + 2]).collect();
    let surface = Surface { positions, triangles, ..Surface::default() };
    let materials = vec![surface.plain_material()];
    surface.finish(materials, Vec::new(), files)
}

fn read_binary(bytes: &[u8], count: usize, files: &mut Files) -> Read<Vec<DVec3>> {
    let held = (bytes.len() - HEADER_BYTES) / TRIANGLE_BYTES;
    if count > held {
        return Err(format!(
            "the header promises {count} triangles and the file holds {held}: \
             it is cut off, or is no STL file"
        ));
    }
    if count < held {
        files.warn(format!("what follows the header's {count} triangles is ignored"));
    }
    // A blank comment keeps stl_io from taking the file for text.
    let mut blanked = Cursor::new(bytes.to_vec());
    blanked.get_mut()[..COMMENT_BYTES].fill(0xff);
    let triangles = stl_io::create_stl_reader(&mut blanked).map_err(|error| error.to_string())?;
    let mut positions = Vec::with_capacity(count * 3);
    for (index, triangle) in triangles.enumerate() {
        let corners = triangle.map_err(|error| format!("triangle {index}: {error}"))?.vertices;
        let corners = corners.map(|corner| Vec3::from(corner.0).as_dvec3());
        if !corners.iter().all(|corner| corner.is_finite()) {
            return Err(format!("triangle {index}: a position is not a finite number"));
        }
        positions.extend(corners);
    }
    Ok(positions)
}

/// stl_io's text reader stops after the first solid, rounds to `f32` and names no line.
fn read_text(text: &str) -> Read<Vec<DVec3>> {
    let mut positions = Vec::new();
    let (mut facet_start, mut in_solid) = (0, false);
    for (number, line) in files::lines(text) {
        let at_line = |cause: String| format!("line {number}: {cause}");
        let mut words = line.split_whitespace();
        match words.next().unwrap_or_default().to_ascii_lowercase().as_str() {
            "vertex" => {
                let mut next = || files::number(words.next().ok_or("a vertex needs 3 numbers")?);
                let [x, y, z] = [next(), next(), next()].map(|value| value.map_err(at_line));
                positions.push(DVec3::new(x?, y?, z?));
            }
            "endloop" if positions.len() == facet_start + 3 => facet_start += 3,
            "endloop" => return Err(at_line("a facet must have 3 vertices".into())),
            "solid" => in_solid = true,
            "endsolid" | "end" => in_solid = false,
            "" | "facet" | "outer" | "endfacet" | "color" | "\x1a" => {}
            _ => return Err(at_line(format!("{} is no STL statement", files::quoted(line)))),
        }
    }
    if in_solid || positions.len() != facet_start {
        return Err("the file is cut off: it does not end with \"endsolid\"".into());
    }
    Ok(positions)
}
