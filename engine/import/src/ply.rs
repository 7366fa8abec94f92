//! PLY, text and binary of either byte order.

use glam::{DVec3, Vec2, Vec3, Vec4};
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{
    ElementDef, Encoding, Header, Property, PropertyAccess, PropertyAccessResult, PropertyType,
    ScalarType,
};
use rayon::prelude::*;
use sastrugi_geometry::{EncodedImage, Model, ModelMaterial, TextureRef};

use crate::files::{self, Files};
use crate::limits::{MAX_ELEMENTS, at_most};
use crate::surface::Surface;
use crate::{Read, images, vertices};

/// Records decoded at a time; they are much larger than what is kept of them.
const BATCH: usize = 1 << 14;

const POSITION: usize = 0;
const NORMAL: usize = 3;
const UV: usize = 6;
const COLOR: usize = 8;
const ALPHA: usize = 11;

/// Where in [`Record::scalars`] a property goes.
fn slot(name: &str) -> Option<usize> {
    Some(match name {
        "x" => POSITION,
        "y" => POSITION + 1,
        "z" => POSITION + 2,
        "nx" => NORMAL,
        "ny" => NORMAL + 1,
        "nz" => NORMAL + 2,
        "s" | "u" | "texture_u" | "texture_s" => UV,
        "t" | "v" | "texture_v" | "texture_t" => UV + 1,
        "red" | "r" | "diffuse_red" => COLOR,
        "green" | "g" | "diffuse_green" => COLOR + 1,
        "blue" | "b" | "diffuse_blue" => COLOR + 2,
        "alpha" | "a" | "diffuse_alpha" => ALPHA,
        _ => return None,
    })
}

fn is_index_list(name: &str) -> bool {
    matches!(name, "vertex_indices" | "vertex_index")
}

/// A vertex or a face.
#[derive(Default)]
struct Record {
    scalars: [f64; 12],
    /// Negative ones wrap, and so are out of range.
    indices: Vec<u32>,
    /// Two for each corner.
    corner_uvs: Vec<f32>,
}

impl PropertyAccess for Record {
    fn new() -> Self {
        Self::default()
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let scalar = match property {
            Property::Double(value) => Some(value),
            Property::Int(value) => Some(value.into()),
            Property::UInt(value) => Some(value.into()),
            _ => property.to_f32_lossy().map(f64::from),
        };
        match (property, scalar.zip(slot(name))) {
            (_, Some((value, slot))) => self.scalars[slot] = value,
            (Property::ListFloat(list), _) if name == "texcoord" => self.corner_uvs = list,
            (Property::ListDouble(list), _) if name == "texcoord" => {
                self.corner_uvs = list.into_iter().map(|value| value as f32).collect();
            }
            (Property::ListInt(list), _) if is_index_list(name) => {
                self.indices = list.into_iter().map(i32::cast_unsigned).collect();
            }
            (list, _) if is_index_list(name) => match list.to_u32_list() {
                Some(indices) => self.indices = indices,
                None => return PropertyAccessResult::UnsupportedType,
            },
            _ => return PropertyAccessResult::Ignored,
        }
        PropertyAccessResult::Set
    }
}

impl Record {
    /// The crate's text reader is several times slower, and refuses numbers such as `1.` and `.5`.
    fn from_line(line: &str, element: &ElementDef) -> Read<Self> {
        let mut record = Self::default();
        let mut words = line.split_ascii_whitespace();
        let mut next = || {
            let word = words.next().ok_or("it has fewer numbers than the header says")?;
            let whole = word.parse::<i32>().map(f64::from);
            whole.or_else(|_| word.parse()).map_err(|_| files::not_a_number(word))
        };
        let whole = |value: f64| match value.fract() == 0.0 && value.abs() < 4e9 {
            true => Ok(value as i64 as u32),
            false => Err(format!("{value} is no count or index")),
        };
        for (name, property) in &element.properties {
            let value = next()?;
            if let PropertyType::List(..) = property.data_type {
                for _ in 0..whole(value)? {
                    match next()? {
                        item if is_index_list(name) => record.indices.push(whole(item)?),
                        item if name == "texcoord" => record.corner_uvs.push(item as f32),
                        _ => {}
                    }
                }
            } else if let Some(slot) = slot(name) {
                record.scalars[slot] = value;
            }
        }
        match words.next() {
            Some(_) => Err("it has more numbers than the header says".into()),
            None => Ok(record),
        }
    }
}

pub fn read(bytes: &[u8], files: &mut Files) -> Read<Model> {
    let utf16 = encoding_rs::Encoding::for_bom(bytes).map(|_| files::text(bytes));
    let (header, header_lines, body) = split(utf16.as_deref().map_or(bytes, str::as_bytes))?;
    let is_text = header.encoding == Encoding::Ascii;
    let text = files::text(if is_text { body } else { &[] });
    let mut lines = files::lines(&text).filter(|(_, line)| !line.is_empty());
    let mut binary = Reader::new(body);
    let mut content = Content::default();
    for element in header.elements.values() {
        let (name, count) = (&element.name, element.count);
        let cut_off = || format!("the file is cut off before the header's {count} {name} records");
        at_most(count, MAX_ELEMENTS, &format!("{name} records"))?;
        if count * element.properties.len().max(1) > body.len() {
            return Err(cut_off());
        }
        let layout = Layout::of(element)?;
        for first in (0..count).step_by(BATCH) {
            let batch = ElementDef { count: BATCH.min(count - first), ..element.clone() };
            let texts: Vec<(usize, &str)> = lines.by_ref().take(batch.count).collect();
            let place = |i: usize| match texts.get(i) {
                Some((line, _)) => format!("line {}", header_lines + line),
                None => format!("{name} {}", first + i),
            };
            let records: Vec<Read<Record>> = if !is_text {
                let records = Parser::new().read_payload_for_element(&mut binary, &batch, &header);
                let describe = |error: ply_rs_bw::parser::ParseError| match error.kind() {
                    std::io::ErrorKind::UnexpectedEof => cut_off(),
                    _ => format!("{name} records: {}", one_line(&error)),
                };
                records.map_err(describe)?.into_iter().map(Ok).collect()
            } else if texts.len() == batch.count {
                texts.par_iter().map(|(_, line)| Record::from_line(line, element)).collect()
            } else {
                return Err(cut_off());
            };
            for (i, record) in records.into_iter().enumerate() {
                let added = record.and_then(|record| content.add(name, &layout, &record));
                added.map_err(|cause| format!("{}: {cause}", place(i)))?;
            }
        }
    }
    if let Some((line, _)) = lines.next() {
        files.warn(format!("from line {} on, the header describes nothing", header_lines + line));
    }
    let surface = content.finish()?;
    let (material, images) = material(&header, &surface, files);
    surface.finish(vec![material], images, files)
}

/// The header, its number of lines and what follows it.
fn split(bytes: &[u8]) -> Read<(Header, usize, &[u8])> {
    const END: &[u8] = b"end_header";
    if !bytes.trim_ascii_start().get(..3).is_some_and(|start| start.eq_ignore_ascii_case(b"ply")) {
        return Err("this is no PLY file: it does not start with \"ply\"".into());
    }
    let starts_line = |at: usize| bytes[..at].iter().rev().find(|&&b| b != b' ' && b != b'\t');
    let is_end = |at: &usize| {
        bytes[*at..].starts_with(END) && matches!(starts_line(*at), Some(b'\n' | b'\r'))
    };
    let end = (0..bytes.len()).find(is_end).ok_or("the file is cut off before \"end_header\"")?;
    let (head, rest) = bytes.split_at(end + END.len());
    // Binary data may start with a line feed, which is no part of a lone CR before it.
    let line_end = if head.contains(&b'\n') { b'\n' } else { b'\r' };
    let body = rest.splitn(2, |&byte| byte == line_end).nth(1).unwrap_or_default();
    let head = files::text(head);
    // Blank lines become comments, so that the crate's line numbers stay true.
    let lines: Vec<&str> = files::lines(&head).map(|(_, line)| line).collect();
    let filled = lines.iter().skip_while(|line| line.is_empty()).skip(1);
    let filled = filled.map(|&line| if line.is_empty() { "comment" } else { line });
    let tidy = ["ply"].into_iter().chain(filled).collect::<Vec<_>>().join("\n");
    let header = Parser::<Record>::new().read_ply_header(&mut tidy.as_bytes());
    let header =
        header.map_err(|error| match error.line().and_then(|n| tidy.lines().nth(n - 1)) {
            Some(line) => {
                let number = error.line().unwrap_or_default();
                format!("line {number}: {} is not valid in a PLY header", files::quoted(line))
            }
            None => format!("the header: {}", one_line(&error)),
        })?;
    Ok((header, lines.len(), body))
}

fn one_line(error: &impl ToString) -> String {
    error.to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Which scalars an element has, each with the value that stands for full colour.
struct Layout([Option<f64>; 12]);

impl Layout {
    fn of(element: &ElementDef) -> Read<Self> {
        let mut layout = Self([None; 12]);
        for (name, property) in &element.properties {
            if let (Some(slot), PropertyType::Scalar(kind)) = (slot(name), &property.data_type) {
                layout.0[slot] = Some(match kind {
                    ScalarType::Float | ScalarType::Double => 1.0,
                    ScalarType::UShort => 65535.0,
                    _ => 255.0,
                });
            }
        }
        let has_indices = element.properties.keys().any(|name| is_index_list(name));
        match element.name.as_str() {
            _ if element.count == 0 => Ok(layout),
            "vertex" if !layout.has(POSITION, 3) => Err("vertices lack x, y or z".into()),
            "face" if !has_indices => Err("faces lack the list vertex_indices".into()),
            _ => Ok(layout),
        }
    }

    fn has(&self, first: usize, count: usize) -> bool {
        self.0[first..first + count].iter().all(Option::is_some)
    }

    fn color(&self, record: &Record) -> Option<Vec4> {
        let channel = |i: usize| self.0[i].map_or(1.0, |full| (record.scalars[i] / full) as f32);
        self.has(COLOR, 3).then(|| Vec4::from([COLOR, COLOR + 1, COLOR + 2, ALPHA].map(channel)))
    }
}

/// Faces wait here, because they may come before their vertices.
#[derive(Default)]
struct Content {
    surface: Surface,
    corners: Vec<u32>,
    face_sizes: Vec<u32>,
    face_colors: Vec<Vec4>,
    corner_uvs: Vec<Vec2>,
}

impl Content {
    fn add(&mut self, element: &str, layout: &Layout, record: &Record) -> Read<()> {
        let vector = |first: usize| DVec3::from_slice(&record.scalars[first..]);
        match element {
            "vertex" if !vector(POSITION).is_finite() => {
                return Err("a position is not a finite number".into());
            }
            "vertex" => {
                let surface = &mut self.surface;
                surface.positions.push(vector(POSITION));
                surface.normals.extend(layout.has(NORMAL, 3).then(|| vector(NORMAL).as_vec3()));
                surface.uvs.extend(layout.has(UV, 2).then(|| vector(UV).truncate().as_vec2()));
                surface.colors.extend(layout.color(record));
            }
            "face" => {
                if record.corner_uvs.len() == record.indices.len() * 2 {
                    self.corner_uvs.resize(self.corners.len(), Vec2::ZERO);
                    self.corner_uvs.extend(record.corner_uvs.chunks(2).map(Vec2::from_slice));
                }
                self.corners.extend(&record.indices);
                self.face_sizes.push(record.indices.len() as u32);
                self.face_colors.extend(layout.color(record));
            }
            "tristrips" => {
                for triangle in record.indices.split(|&i| i == u32::MAX).flat_map(vertices::strip) {
                    self.corners.extend(triangle);
                    self.face_sizes.push(3);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(mut self) -> Read<Surface> {
        let mut surface = std::mem::take(&mut self.surface);
        if surface.colors.iter().any(|color| color.truncate().cmpgt(Vec3::splat(2.0)).any()) {
            surface.colors.iter_mut().for_each(|color| *color /= 255.0);
        }
        let in_range = self.corners.iter().all(|&v| (v as usize) < surface.positions.len());
        let by_face = surface.colors.is_empty() && self.face_colors.len() == self.face_sizes.len();
        if in_range && !self.corners.is_empty() && (by_face || !self.corner_uvs.is_empty()) {
            surface = self.vertex_per_corner(&surface, by_face);
        }
        let mut rest = &self.corners[..];
        for (index, &size) in self.face_sizes.iter().enumerate() {
            let face = rest.split_off(..size as usize).unwrap_or_default();
            surface.add_polygon(face).map_err(|cause| format!("face {index}: {cause}"))?;
        }
        Ok(surface)
    }

    /// Moves what faces say about their corners into vertices of their own.
    fn vertex_per_corner(&mut self, shared: &Surface, colors_by_face: bool) -> Surface {
        fn spread<T: Copy>(values: &[T], corners: &[u32]) -> Vec<T> {
            corners.iter().filter_map(|&vertex| values.get(vertex as usize).copied()).collect()
        }
        let mut surface = Surface {
            positions: spread(&shared.positions, &self.corners),
            normals: spread(&shared.normals, &self.corners),
            colors: spread(&shared.colors, &self.corners),
            uvs: spread(&shared.uvs, &self.corners),
            ..Surface::default()
        };
        if !self.corner_uvs.is_empty() {
            surface.uvs = std::mem::take(&mut self.corner_uvs);
            surface.uvs.resize(self.corners.len(), Vec2::ZERO);
        }
        if colors_by_face {
            let faces = self.face_colors.iter().zip(&self.face_sizes);
            surface.colors =
                faces.flat_map(|(&c, &n)| std::iter::repeat_n(c, n as usize)).collect();
        }
        self.corners = (0..self.corners.len() as u32).collect();
        surface
    }
}

/// Scanning software names a texture in a comment.
fn material(
    header: &Header,
    surface: &Surface,
    files: &mut Files,
) -> (ModelMaterial, Vec<EncodedImage>) {
    let mut material = surface.plain_material();
    let names = header.comments.iter().filter_map(|line| line.strip_prefix("TextureFile"));
    let image = match names.map(str::trim).collect::<Vec<_>>()[..] {
        [name] if !surface.uvs.is_empty() => {
            let found = files.read_named(&files.folder(), name);
            found.and_then(|(_, bytes)| images::checked(name, bytes, files))
        }
        [] | [_] => return (material, Vec::new()),
        _ => Err("a PLY file with several textures is not supported".into()),
    };
    match &image {
        Ok(_) => {
            material.base_color = Vec4::ONE;
            material.base_color_texture = Some(TextureRef::default());
        }
        Err(cause) => files.warn(format!("the texture is left out: {cause}")),
    }
    (material, image.into_iter().collect())
}
