//! A PLY file's header.

use crate::Read;
use crate::files::Files;
use crate::text::{self, Words};

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

/// A type of number, with its size in bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

impl Number {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "char" | "int8" => Self::Signed(1),
            "uchar" | "uint8" | "byte" | "bool" => Self::Unsigned(1),
            "short" | "int16" => Self::Signed(2),
            "ushort" | "uint16" => Self::Unsigned(2),
            "int" | "int32" => Self::Signed(4),
            "uint" | "uint32" => Self::Unsigned(4),
            "int64" => Self::Signed(8),
            "uint64" => Self::Unsigned(8),
            "half" | "float16" => Self::Float(2),
            "float" | "float32" => Self::Float(4),
            "double" | "float64" => Self::Float(8),
            _ => return None,
        })
    }

    #[inline]
    pub fn bytes(self) -> usize {
        let (Self::Signed(bytes) | Self::Unsigned(bytes) | Self::Float(bytes)) = self;
        bytes
    }
}

pub struct Property {
    /// In lower case.
    pub name: String,
    /// The type of a list's length.
    pub length: Option<Number>,
    pub number: Number,
}

pub struct Element {
    /// In lower case.
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

pub struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// The files that scanning software names in comments.
    pub textures: Vec<Vec<u8>>,
    pub lines: usize,
}

/// The header, and what follows it.
pub fn read<'a>(bytes: &'a [u8], files: &mut Files) -> Read<(Header, &'a [u8])> {
    if !bytes.trim_ascii_start().get(..3).is_some_and(|start| start.eq_ignore_ascii_case(b"ply")) {
        return Err("this is no PLY file: it does not start with \"ply\"".into());
    }
    let (mut encoding, mut elements, mut textures) = (None, Vec::<Element>::new(), Vec::new());
    let (mut rest, mut lines, mut ends_in_lone_cr) = (bytes, 0, false);
    let body = loop {
        let from_line = rest;
        let line = text::next_line(&mut rest).ok_or("the file is cut off before \"end_header\"")?;
        lines += 1;
        let lower = |word| String::from_utf8_lossy(word).to_ascii_lowercase();
        let words: Vec<String> = Words(line).take(5).map(lower).collect();
        let invalid =
            || format!("line {lines}: {} is not valid in a PLY header", text::quoted(line));
        let mut add = |name: &str, length: Option<&str>, number: &str| {
            let length = length.map(|it| Number::named(it).ok_or_else(invalid)).transpose()?;
            let number = Number::named(number).ok_or_else(invalid)?;
            let element = elements.last_mut().ok_or_else(invalid)?;
            element.properties.push(Property { name: name.into(), length, number });
            Read::Ok(())
        };
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            // Binary data may start with a line feed, which is no part of a lone CR before it.
            ["end_header", ..] if ends_in_lone_cr => {
                break from_line.splitn(2, |&byte| byte == b'\r').nth(1).unwrap_or_default();
            }
            ["end_header", ..] => break rest,
            ["format", "ascii", ..] => encoding = Some(Encoding::Text),
            ["format", "binary_little_endian", ..] => encoding = Some(Encoding::LittleEndian),
            ["format", "binary_big_endian", ..] => encoding = Some(Encoding::BigEndian),
            ["element", name, count, ..] => {
                let count = count.parse().map_err(|_| invalid())?;
                elements.push(Element { name: name.into(), count, properties: Vec::new() });
            }
            ["property", "list", length, number, name] => add(name, Some(length), number)?,
            ["property", number, name, ..] => add(name, None, number)?,
            ["format" | "element" | "property", ..] => return Err(invalid()),
            ["comment", "texturefile", _, ..] => {
                let mut words = Words(line);
                words.nth(1);
                textures.push(words.rest().to_vec());
            }
            [] | ["ply" | "comment" | "obj_info", ..] => {}
            _ if encoding.is_some()
                && !elements.is_empty()
                && text::number(words[0].as_bytes()).is_ok() =>
            {
                return Err(format!("line {lines}: the data starts before \"end_header\""));
            }
            _ => files.warn(format!("line {lines}: {} is taken for a comment", text::quoted(line))),
        }
        ends_in_lone_cr = from_line[from_line.len() - rest.len() - 1] == b'\r';
    };
    let encoding = encoding.ok_or("the header has no \"format\" line")?;
    Ok((Header { encoding, elements, textures, lines }, body))
}
