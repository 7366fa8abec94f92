//! An OBJ file's faces, and the statements that say how they look.

use rustc_hash::FxHashMap;

use super::statements;
use super::vertices::Vertices;
use crate::Read;
use crate::faults::Faults;
use crate::files::Files;
use crate::normals::{FLAT, UNGROUPED};
use crate::surface::Surface;
use crate::text::{self, Words};

/// What a corner can refer to, in its order.
const KINDS: [&str; 3] = ["vertex", "texture coordinate", "normal"];
/// An index for each of [`KINDS`].
type Corner = [u32; 3];
const NONE: u32 = u32::MAX;
/// The most unknown statements that warnings name.
const MAX_NAMED: usize = 8;

#[derive(Default)]
pub struct Faces {
    pub surface: Surface,
    /// The arguments of `mtllib`.
    pub libraries: Vec<Vec<u8>>,
    /// The materials that faces use; empty stands for none.
    pub material_names: Vec<Vec<u8>>,
    lists: Vertices,
    /// How many of each of [`KINDS`] precede the current line.
    seen: [usize; 3],
    /// For each position, the first corner at it with its vertex in `surface`. Most have no other.
    first_corners: Vec<(Corner, u32)>,
    other_corners: FxHashMap<Corner, u32>,
    material_indices: FxHashMap<Vec<u8>, u32>,
}

impl Faces {
    pub fn read(
        text: &[u8],
        lists: Vertices,
        faults: &mut Faults,
        files: &mut Files,
    ) -> Read<Self> {
        let first_corners = vec![([NONE; 3], NONE); lists.positions.len()];
        let mut faces = Self { lists, first_corners, ..Self::default() };
        let (mut material_name, mut material, mut group) = (Vec::new(), None, UNGROUPED);
        let (mut corners, mut unread) = (Vec::new(), Vec::new());
        for (number, line) in statements(text) {
            let mut words = Words(&line);
            let place = || format!("line {number}");
            match words.next().unwrap_or(b"#") {
                b"v" | b"V" => faces.seen[0] += 1,
                b"vt" | b"VT" => faces.seen[1] += 1,
                b"vn" | b"VN" => faces.seen[2] += 1,
                b"f" | b"F" | b"fo" => {
                    let mut note = |cause: String| faults.note(|| format!("{}: {cause}", place()));
                    let added = faces.face(words, &mut corners, &mut note).map(|()| {
                        let index = *material.get_or_insert_with(|| faces.material(&material_name));
                        faces.surface.style_new_triangles(index, group);
                    });
                    faults.face(added, place);
                }
                b"l" | b"p" => faces.surface.has_undrawn = true,
                b"s" => group = smoothing_group(words.next().unwrap_or_default()),
                b"usemtl" => (material_name, material) = (words.rest().into(), None),
                b"mtllib" => faces.libraries.push(words.rest().into()),
                // Names, and what only ray tracers and editors use.
                b"o" | b"g" | b"vp" | b"mg" | b"lod" | b"shadow_obj" | b"trace_obj" => {}
                word if word[0] == b'#' || unread.len() == MAX_NAMED => {}
                word if unread.iter().any(|known| known == word) => {}
                word => {
                    unread.push(word.to_vec());
                    let is_free_form = matches!(word, b"cstype" | b"surf" | b"curv");
                    let hint =
                        if is_free_form { "; export curved surfaces as polygons" } else { "" };
                    files.warn(format!("{}: {} is not read{hint}", place(), text::quoted(word)));
                }
            }
        }
        let lists = std::mem::take(&mut faces.lists);
        if faces.surface.triangles.is_empty() {
            faces.surface = Surface { positions: lists.positions, ..Surface::default() };
        }
        (faces.first_corners, faces.other_corners) = Default::default();
        Ok(faces)
    }

    fn material(&mut self, name: &[u8]) -> u32 {
        *self.material_indices.entry(name.into()).or_insert_with(|| {
            self.material_names.push(name.into());
            self.material_names.len() as u32 - 1
        })
    }

    /// A bad texture coordinate or normal is only noted, and the face goes without.
    fn face(
        &mut self,
        words: Words,
        corners: &mut Vec<u32>,
        note: &mut impl FnMut(String),
    ) -> Read<()> {
        corners.clear();
        for word in words.uncommented() {
            let mut corner = [NONE; 3];
            for (kind, part) in (0..3).zip(word.split(|&byte| byte == b'/')) {
                match self.index(kind, part) {
                    Ok(index) => corner[kind] = index,
                    Err(cause) if kind == 0 => return Err(cause),
                    Err(cause) => note(cause),
                }
            }
            corners.push(self.vertex(corner));
        }
        if corners.len() < 3 {
            return Err("a face needs 3 corners".into());
        }
        self.surface.add_polygon(corners)
    }

    #[inline]
    fn index(&self, kind: usize, word: &[u8]) -> Read<u32> {
        let lists = &self.lists;
        let count = [lists.positions.len(), lists.uvs.len(), lists.normals.len()][kind] as i64;
        let (name, seen) = (KINDS[kind], self.seen[kind] as i64);
        match text::integer(word) {
            Some(index) if (1..=count).contains(&index) => Ok(index as u32 - 1),
            Some(index) if (-seen..0).contains(&index) => Ok((seen + index) as u32),
            // Exporters write 0 for none, and leave indices behind when they strip an attribute.
            _ if kind > 0 && (count == 0 || matches!(word, b"" | b"0")) => Ok(NONE),
            Some(0) => Err(format!("there is no {name} 0; OBJ counts from 1")),
            Some(index) => Err(format!("{name} {index} does not exist; there are {count}")),
            None => Err(format!("{} is no {name} index", text::quoted(word))),
        }
    }

    /// The surface's vertex for a corner.
    #[inline]
    fn vertex(&mut self, corner: Corner) -> u32 {
        let new = self.surface.positions.len() as u32;
        let first = &mut self.first_corners[corner[0] as usize];
        if first.1 == NONE {
            *first = (corner, new);
        }
        let vertex = if first.0 == corner {
            first.1
        } else {
            *self.other_corners.entry(corner).or_insert(new)
        };
        if vertex == new {
            let (surface, lists) = (&mut self.surface, &self.lists);
            let [position, uv, normal] = corner.map(|index| index as usize);
            surface.positions.push(lists.positions[position]);
            surface.colors.extend(lists.colors.get(position));
            push_optional(&mut surface.uvs, lists.uvs.get(uv), new);
            push_optional(&mut surface.normals, lists.normals.get(normal), new);
        }
        vertex
    }
}

/// Keeps an attribute empty until a vertex has it.
#[inline]
fn push_optional<T: Copy + Default>(values: &mut Vec<T>, value: Option<&T>, vertex: u32) {
    if value.is_some() || !values.is_empty() {
        values.resize(vertex as usize, T::default());
        values.push(value.copied().unwrap_or_default());
    }
}

fn smoothing_group(word: &[u8]) -> u32 {
    match text::integer(word) {
        Some(number) => (number as u32).min(UNGROUPED - 1),
        None if word.eq_ignore_ascii_case(b"on") => 1,
        None => FLAT,
    }
}
