//! PLY, text and binary of either byte order.

mod content;
mod header;
mod records;

use rayon::prelude::*;
use sastrugi_geometry::{EncodedImage, Model, ModelMaterial, TextureRef};

use self::content::{Content, Kind, Shape};
use self::header::{Element, Encoding};
use self::records::{Binary, Layout, POSITION, Record};
use crate::Read;
use crate::faults::Faults;
use crate::files::{self, Files};
use crate::limits::{MAX_ELEMENTS, MAX_MESH_TRIANGLES, at_most};
use crate::maps::{Maps, Slots, or_warn};
use crate::surface::Surface;
use crate::text::{self, Words};

/// Lines of text that are split off at a time, and that one thread parses.
const BATCH: usize = 1 << 16;
const TASK: usize = 1 << 11;

pub fn read(bytes: Vec<u8>, files: &mut Files) -> Read<Model> {
    let bytes = text::unmarked(bytes);
    let (header, body) = header::read(&bytes, files)?;
    let lines = text::lines(if header.encoding == Encoding::Text { body } else { &[] });
    let mut lines = lines.filter(|it| !it.1.is_empty()).map(|(at, it)| (header.lines + at, it));
    let is_big_endian = header.encoding == Encoding::BigEndian;
    let mut binary = Binary { rest: body, is_big_endian, is_cut_off: false };
    let mut reader = Reader::default();

    // Reading stops after the last element that we use, so damage beyond it does not matter.
    let mut elements = Vec::new();
    for element in header.elements.iter().filter(|element| element.count > 0) {
        let limit = if element.name == "face" { MAX_MESH_TRIANGLES } else { MAX_ELEMENTS };
        at_most(element.count, limit, &format!("{} records", element.name))?;
        let layout = Layout::of(element);
        let shape = Shape::of(&element.name, &layout)?;
        match (shape.kind, element.name.as_str()) {
            (Kind::Other, "edge") => files.warn("points and lines are not drawn"),
            (Kind::Other, "camera") => {}
            (Kind::Other, name) => {
                files.warn(format!("the element {} is not read", files::quoted(name)))
            }
            _ => {}
        }
        elements.push(Records { element, layout, shape });
    }
    let used = elements.iter().rposition(|it| it.shape.kind != Kind::Other).map_or(0, |at| at + 1);
    for records in elements[..used].iter().filter(|it| !it.element.properties.is_empty()) {
        if records.element.count * records.element.properties.len() > body.len() {
            return Err(records.cut_off());
        }
        match header.encoding {
            Encoding::Text => reader.text(records, &mut lines, files)?,
            _ => reader.binary(records, &mut binary)?,
        }
    }
    if let Some((line, _)) = lines.next().filter(|_| used == elements.len()) {
        files.warn(format!("from line {line} on, the header describes nothing"));
    }
    let Reader { content, mut faults } = reader;
    let surface = content.finish(header.textures.len() as u32, &mut faults, files);
    surface.settle(faults, files)?;
    let (materials, images) = materials(&header.textures, &surface, files);
    surface.finish(materials, images, files)
}

/// An element, and how its records are read.
struct Records<'a> {
    element: &'a Element,
    layout: Layout,
    shape: Shape,
}

impl Records<'_> {
    fn cut_off(&self) -> String {
        let Element { name, count, .. } = self.element;
        format!("the file is cut off before the header's {count} {name} records")
    }

    #[inline]
    fn check(&self, record: &Record) -> Read<()> {
        let position = &record.scalars[POSITION..POSITION + 3];
        match self.shape.kind != Kind::Vertex || position.iter().all(|it| it.is_finite()) {
            true => Ok(()),
            false => Err("a position is not a finite number".into()),
        }
    }

    /// A bad line still counts, as a vertex that is nowhere or as a face that has none.
    fn parse(&self, lines: &[(usize, &[u8])]) -> Read<Parsed> {
        let (mut parsed, mut record) = (Parsed::default(), Record::default());
        for &(number, line) in lines {
            let mut words = Words(line);
            let read = self.layout.read(&mut words, &mut record).and_then(|()| self.check(&record));
            if let Err(cause) = read {
                let cause = format!("line {number}: {cause}");
                if text::has_decimal_comma(line) {
                    return Err(cause);
                }
                parsed.fault.get_or_insert(cause);
                record = Record { indices: vec![u32::MAX; 3], ..Record::default() };
                record.scalars[POSITION] = f64::NAN;
            } else if Iterator::next(&mut words).is_some() {
                parsed.long_line.get_or_insert(number);
            }
            parsed.content.add(&self.shape, &record);
        }
        Ok(parsed)
    }
}

#[derive(Default)]
struct Parsed {
    content: Content,
    fault: Option<String>,
    /// The first that has more than the header says.
    long_line: Option<usize>,
}

#[derive(Default)]
struct Reader {
    content: Content,
    faults: Faults,
}

impl Reader {
    fn text<'a>(
        &mut self,
        records: &Records,
        lines: &mut impl Iterator<Item = (usize, &'a [u8])>,
        files: &mut Files,
    ) -> Read<()> {
        let (count, mut long_line) = (records.element.count, None);
        for first in (0..count).step_by(BATCH) {
            let wanted = BATCH.min(count - first);
            let batch: Vec<_> = lines.take(wanted).collect();
            if batch.len() < wanted {
                return Err(records.cut_off());
            }
            let tasks: Vec<_> = batch.par_chunks(TASK).map(|task| records.parse(task)).collect();
            for parsed in tasks {
                let parsed = parsed?;
                self.content.append(parsed.content);
                parsed.fault.into_iter().for_each(|cause| self.faults.note(|| cause));
                long_line = long_line.or(parsed.long_line);
            }
        }
        if let Some(line) = long_line {
            files.warn(format!("line {line}: what the header does not describe is ignored"));
        }
        Ok(())
    }

    fn binary(&mut self, records: &Records, binary: &mut Binary) -> Read<()> {
        let mut record = Record::default();
        for index in 0..records.element.count {
            let place = |cause| format!("{} {index}: {cause}", records.element.name);
            if let Err(cause) = records.layout.read(binary, &mut record) {
                return Err(if binary.is_cut_off { records.cut_off() } else { place(cause) });
            }
            if let Err(cause) = records.check(&record) {
                self.faults.note(|| place(cause));
            }
            self.content.add(&records.shape, &record);
        }
        Ok(())
    }
}

/// One for each texture, and a plain one if a face needs it.
fn materials(
    textures: &[Vec<u8>],
    surface: &Surface,
    files: &mut Files,
) -> (Vec<ModelMaterial>, Vec<EncodedImage>) {
    let mut maps = Maps::default();
    let count = surface.triangle_materials.iter().max().map_or(1, |&last| last as usize + 1);
    let material = |index: usize| {
        let color = textures.get(index).filter(|_| !surface.uvs.is_empty()).and_then(|name| {
            // MeshLab's stand-in for the model's own name.
            let own = name
                .strip_prefix(b"<this>")
                .map(|end| [files.model_name().as_bytes(), end].concat());
            let image = maps.load(&files.folder(), own.as_ref().unwrap_or(name), files);
            Some(TextureRef { image: or_warn(image, files)?, ..TextureRef::default() })
        });
        (surface.plain_material(), Slots { color, ..Slots::default() })
    };
    let materials = (0..count).map(material).collect();
    maps.finish(materials, files)
}
