//! Wavefront OBJ. All of a file's objects and groups become one mesh.
//!
//! The file is read twice: for its vertices, and then for its faces, which may precede them.

mod faces;
mod mtl;
mod vertices;

use std::borrow::Cow;

use sastrugi_geometry::Model;

use self::faces::Faces;
use self::vertices::Vertices;
use crate::Read;
use crate::faults::Faults;
use crate::files::Files;
use crate::text;

pub fn read(bytes: Vec<u8>, files: &mut Files) -> Read<Model> {
    let text = text::unmarked(bytes);
    let model = read_text(&text, files);
    // Some exporters pad text with zero bytes, so those count as a sign of a binary file only once
    // parsing has failed.
    let is_binary = || text.iter().take(4096).any(|&byte| byte == 0);
    model.map_err(|cause| match is_binary() {
        true => "this is no OBJ file: it holds binary data, or UTF-16 without its mark".into(),
        false => cause,
    })
}

fn read_text(text: &[u8], files: &mut Files) -> Read<Model> {
    let mut faults = Faults::default();
    let vertices = Vertices::read(text, &mut faults)?;
    let faces = Faces::read(text, vertices, &mut faults, files)?;
    faces.surface.settle(faults, files)?;
    let Faces { surface, libraries, material_names, .. } = faces;
    let (materials, images) = mtl::read(&libraries, &material_names, &surface, files);
    surface.finish(materials, images, files)
}

/// Lines with their numbers, each joined with those that a final backslash continues it on.
fn statements(text: &[u8]) -> impl Iterator<Item = (usize, Cow<'_, [u8]>)> {
    let mut lines = text::lines(text);
    std::iter::from_fn(move || {
        let (number, line) = lines.next()?;
        let mut line = Cow::Borrowed(line);
        // In Shift JIS and GBK, a character's second byte may be a backslash's.
        while matches!(line[..], [.., 0..0x80, b'\\'] | [b'\\']) && line[0] != b'#' {
            let joined = line.to_mut();
            joined.pop();
            joined.push(b' ');
            joined.extend(lines.next().unwrap_or_default().1);
        }
        Some((number, line))
    })
}
