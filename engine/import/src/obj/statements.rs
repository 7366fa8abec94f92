//! Hands an OBJ file to tobj one checked statement at a time.
//!
//! tobj names no line in its errors, overflows on some bad indices, fills polylines, misaligns
//! attributes when faces differ in form, and forgets material names that no library defines. So it
//! gets runs of faces with one form and one material, and the rest is noted here.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, BufRead};

use rustc_hash::FxHashMap;

use super::keyword;
use crate::{Read, files};

/// What a corner can refer to, in its order.
const KINDS: [&str; 3] = ["vertex", "texture coordinate", "normal"];

pub struct Statements<'a> {
    lines: Box<dyn Iterator<Item = (usize, &'a str)> + 'a>,
    line_number: usize,
    /// The statement that tobj is reading, and how much of it is read.
    pending: String,
    consumed: usize,
    fault: Option<String>,
    /// How many of each of [`KINDS`] there have been.
    counts: [i64; 3],
    has_colors: bool,
    has_faces: bool,
    material: String,
    material_indices: FxHashMap<String, u32>,
    /// The current run's material, and whether its corners have each of [`KINDS`].
    run: Option<(u32, [bool; 3])>,
    /// The arguments of `mtllib`.
    pub libraries: Vec<String>,
    /// The materials that faces use; empty stands for none.
    pub material_names: Vec<String>,
    /// For each of tobj's models, an index into `material_names`.
    pub run_materials: Vec<u32>,
    pub warnings: Vec<String>,
}

/// The words before a comment.
fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split_whitespace().take_while(|word| !word.starts_with('#'))
}

impl<'a> Statements<'a> {
    pub fn new(text: &'a str) -> Self {
        let any = |test: fn((&str, &str)) -> bool| files::lines(text).any(|l| test(keyword(l.1)));
        Self {
            lines: Box::new(files::lines(text)),
            line_number: 0,
            pending: String::new(),
            consumed: 0,
            fault: None,
            counts: [0; 3],
            has_colors: any(|(word, rest)| word == "v" && words(rest).count() >= 6),
            has_faces: any(|(word, _)| word == "f"),
            material: String::new(),
            material_indices: FxHashMap::default(),
            run: None,
            libraries: Vec::new(),
            material_names: Vec::new(),
            run_materials: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Where and why reading stopped.
    pub fn describe(&mut self, error: tobj::LoadError) -> String {
        let cause = self.fault.take().unwrap_or_else(|| error.to_string());
        format!("line {}: {cause}", self.line_number)
    }

    /// The next line, joined with those that a final backslash continues it on.
    fn next_line(&mut self) -> Option<Cow<'a, str>> {
        let (number, line) = self.lines.next()?;
        self.line_number = number;
        let mut line = Cow::Borrowed(line);
        while line.ends_with('\\') && !line.starts_with('#') {
            let joined = line.to_mut();
            joined.pop();
            joined.extend([" ", self.lines.next().unwrap_or_default().1]);
        }
        Some(line)
    }

    fn translate(&mut self, line: &str) -> Read<()> {
        match keyword(line) {
            ("v", rest) => self.position(rest)?,
            ("vt", rest) => self.attribute(1, "vt", words(rest).chain(["0"]).take(2)),
            ("vn", rest) => self.attribute(2, "vn", words(rest).chain(["0"; 3]).take(3)),
            ("f", rest) if words(rest).count() < 3 => return Err("a face needs 3 corners".into()),
            ("f", rest) => self.face(words(rest))?,
            ("l" | "p", rest) => words(rest).try_for_each(|one| self.face([one].into_iter()))?,
            ("usemtl", name) => name.clone_into(&mut self.material),
            ("mtllib", names) => self.libraries.push(names.into()),
            ("" | "o" | "g" | "s" | "vp" | "mg" | "\x1a", _) => {}
            (word, _) if word.starts_with('#') || self.warnings.len() >= 3 => {}
            (word, _) => {
                let word = files::quoted(word);
                self.warnings.push(format!("line {}: {word} is not read", self.line_number));
            }
        }
        Ok(())
    }

    fn position(&mut self, rest: &str) -> Read<()> {
        let count =
            words(rest).try_fold(0, |count, word| files::number(word).map(|_| count + 1))?;
        if count < 3 {
            return Err("a vertex needs 3 numbers".into());
        }
        // A fourth number is a weight for curves, and a seventh is alpha.
        let given = words(rest).take(if count < 6 { 3 } else { 6 });
        let wanted = if self.has_colors { 6 } else { 3 };
        self.attribute(0, "v", given.chain(["1"; 3]).take(wanted));
        // Without faces, tobj would keep nothing of a point cloud.
        if self.has_faces { Ok(()) } else { self.face(["-1"].into_iter()) }
    }

    fn attribute<'w>(&mut self, kind: usize, word: &str, values: impl Iterator<Item = &'w str>) {
        self.counts[kind] += 1;
        self.pending.push_str(word);
        // Programs built with Microsoft's C library print a NaN as -1.#IND00 or -nan(ind).
        let plain = |value: &'w str| if value.contains(['#', '(']) { "nan" } else { value };
        self.pending.extend(values.flat_map(|value| [" ", plain(value)]));
        self.pending.push('\n');
    }

    fn face<'w>(&mut self, corners: impl Iterator<Item = &'w str> + Clone) -> Read<()> {
        let mut form = [true; 3];
        for corner in corners.clone() {
            let mut parts = corner.splitn(3, '/');
            for (kind, present) in form.iter_mut().enumerate() {
                *present &= self.refers(kind, parts.next().unwrap_or_default())?;
            }
        }
        let material = match self.material_indices.get(&self.material) {
            Some(&index) => index,
            None => {
                let index = self.material_names.len() as u32;
                self.material_indices.insert(self.material.clone(), index);
                self.material_names.push(self.material.clone());
                index
            }
        };
        if self.run.replace((material, form)) != Some((material, form)) {
            self.run_materials.push(material);
            self.pending.push_str("g\n");
        }
        self.pending.push('f');
        for corner in corners {
            let mut parts = corner.split('/');
            let [v, vt, vn] = form.map(|kept| parts.next().filter(|_| kept).unwrap_or_default());
            let _ = write!(self.pending, " {v}/{vt}/{vn}");
        }
        self.pending.push('\n');
        Ok(())
    }

    /// Whether `index` refers to something; an error if it should and does not.
    fn refers(&self, kind: usize, index: &str) -> Read<bool> {
        let (name, count) = (KINDS[kind], self.counts[kind]);
        // Exporters write 0 for none, and leave indices behind when they strip an attribute.
        if kind > 0 && (count == 0 || matches!(index, "" | "0")) {
            return Ok(false);
        }
        match index.parse::<i64>() {
            Ok(0) => Err(format!("there is no {name} 0; OBJ counts from 1")),
            Ok(index) if (-count..=count).contains(&index) => Ok(true),
            Ok(_) => Err(format!("{name} {index} does not exist; {count} come before this line")),
            Err(_) => Err(format!("{} is no {name} index", files::quoted(index))),
        }
    }
}

impl BufRead for Statements<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.consumed == self.pending.len() {
            self.pending.clear();
            self.consumed = 0;
            let Some(line) = self.next_line() else { break };
            if let Err(fault) = self.translate(&line) {
                self.fault = Some(fault);
                return Err(io::ErrorKind::InvalidData.into());
            }
        }
        Ok(&self.pending.as_bytes()[self.consumed..])
    }

    fn consume(&mut self, amount: usize) {
        self.consumed += amount;
    }
}

impl io::Read for Statements<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(into)?;
        self.consume(amount);
        Ok(amount)
    }
}
