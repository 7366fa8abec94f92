//! TOML values that know their place, so that every error names a line.

#![allow(missing_docs, reason = "the accessors' names say what they read")]

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use glam::{DVec3, Vec3};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Error, ErrorKind, Result, names};

const BACKSLASHES: &str = "write a path with / or in 'single quotes'";

/// A file's text.
pub struct Source<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    /// The offset of each line feed, found when a line is first asked for.
    line_ends: OnceLock<Vec<usize>>,
}

/// Reads the text of a `what`, such as "scene".
pub fn read_text(path: &Path, what: &str) -> Result<String> {
    sastrugi_geometry::files::read_to_string(path).map_err(|cause| match cause.kind() {
        std::io::ErrorKind::InvalidData => {
            Error::invalid(format!("a {what} file must be saved as UTF-8")).at(path.display())
        }
        _ => Error::io(path, cause),
    })
}

impl<'a> Source<'a> {
    pub fn new(path: &'a Path, text: &'a str) -> Self {
        Self {
            path,
            text: text.strip_prefix('\u{feff}').unwrap_or(text),
            line_ends: OnceLock::new(),
        }
    }

    pub fn parse(&self) -> Result<DeValue<'a>> {
        let table = DeTable::parse(self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let line = self.text.lines().nth(self.line(offset) - 1).unwrap_or_default();
            let shown: String = line.trim().chars().filter(|c| !c.is_control()).take(100).collect();
            let is_escape = line.contains('\\') && line.contains('"');
            let hint = look_alike(line).or(is_escape.then(|| BACKSLASHES.into()));
            let hint = hint.map_or(String::new(), |hint| format!("; {hint}"));
            self.place(offset, Error::invalid(format!("{}{hint}\n    {shown}", error.message())))
        })?;
        Ok(DeValue::Table(table.into_inner()))
    }

    fn line(&self, offset: usize) -> usize {
        let find = || self.text.match_indices('\n').map(|(at, _)| at).collect();
        1 + self.line_ends.get_or_init(find).partition_point(|&end| end < offset)
    }

    fn place(&self, offset: usize, error: Error) -> Error {
        error.at(self.location(offset))
    }

    fn location(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), self.line(offset))
    }
}

/// Names a character that web pages and word processors put in place of a plain one.
fn look_alike(line: &str) -> Option<String> {
    // Comments and strings may hold anything.
    let mut code = line.split('"').step_by(2).flat_map(str::chars).take_while(|&c| c != '#');
    code.find_map(|c| {
        let (name, plain) = match c {
            '\u{a0}' | '\u{202f}' => ("a no-break space", "a plain space"),
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {
                ("an invisible character", "nothing")
            }
            _ if c.is_whitespace() && !c.is_ascii() => ("a special space", "a plain space"),
            '\u{2018}'..='\u{201f}' | '\u{ab}' | '\u{bb}' => ("a curly quote", "a straight one"),
            '\u{2010}'..='\u{2015}' | '\u{2212}' => ("a dash", "a plain minus"),
            '\u{ff01}'..='\u{ff5e}' => ("a full-width character", "a plain one"),
            _ => return None,
        };
        Some(format!("the line holds {name} (U+{:04X}): write {plain} in its place", u32::from(c)))
    })
}

/// A value with its key. An array's elements have the array's key.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub source: &'a Source<'a>,
    pub key: &'a str,
    pub value: &'a DeValue<'a>,
    pub offset: usize,
}

impl<'a> Node<'a> {
    /// Puts this value's file and line in front of an error.
    pub fn place(self, error: Error) -> Error {
        self.source.place(self.offset, error)
    }

    /// Its file and line.
    pub fn location(self) -> String {
        self.source.location(self.offset)
    }

    pub fn invalid(self, message: impl Display) -> Error {
        self.place(Error::invalid(message))
    }

    /// Refuses a file whose `version` is above `newest`. Such a file may have any keys, so this
    /// is the first thing to tell.
    pub fn check_version(self, newest: i64) -> Result<()> {
        let Some(entry) = self.entries()?.into_iter().find(|entry| entry.key == "version") else {
            return Ok(());
        };
        let version = entry.whole(1, u16::MAX.into())?;
        if version > newest {
            let what = self.key;
            let text =
                format!("this {what} has version {version}; this Sastrugi reads up to {newest}");
            return Err(entry.place(Error::new(ErrorKind::Unavailable, text)));
        }
        Ok(())
    }

    /// For a key whose cargo feature this build lacks.
    pub fn unavailable(self) -> Error {
        let message = format!("`{}` is not available in this version", self.key);
        self.place(Error::new(ErrorKind::Unavailable, message))
    }

    pub fn must_be(self, expected: impl Display) -> Error {
        let found = match self.value {
            DeValue::Array(items) => format!("an array of {}", items.len()),
            DeValue::Table(_) => "a table".into(),
            DeValue::String(text) => format!("the text {text:?}"),
            _ => self.scalar_text().unwrap_or_else(|| "a date".into()),
        };
        self.invalid(format!("`{}` must be {expected}, not {found}", self.key.escape_debug()))
    }

    /// A string, number or boolean as plain text.
    pub fn scalar_text(self) -> Option<String> {
        match self.value {
            DeValue::String(text) => Some(text.to_string()),
            DeValue::Boolean(value) => Some(value.to_string()),
            _ => self.any_number().map(|number| number.to_string()),
        }
    }

    fn child(self, key: &'a str, value: &'a Spanned<DeValue<'a>>, offset: usize) -> Self {
        Self { source: self.source, key, value: value.get_ref(), offset }
    }

    /// A table's entries, in the file's order.
    pub fn entries(self) -> Result<Vec<Self>> {
        let table = self.value.as_table().ok_or_else(|| self.must_be("a table"))?;
        let entries = table.iter().map(|(key, v)| self.child(key.get_ref(), v, key.span().start));
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|entry| entry.offset);
        Ok(entries)
    }

    /// A table that has no keys but `known`.
    pub fn table(self, known: &[&str]) -> Result<Table<'a>> {
        let entries = self.entries()?;
        match entries.iter().find(|entry| !known.contains(&entry.key)) {
            Some(odd) => Err(odd.place(names::unknown("key", odd.key, known.iter().copied()))),
            None => Ok(Table { node: self, entries }),
        }
    }

    pub fn items(self, expected: &str) -> Result<Vec<Self>> {
        let items = self.value.as_array().ok_or_else(|| self.must_be(expected))?;
        Ok(items.iter().map(|item| self.child(self.key, item, item.span().start)).collect())
    }

    /// The length of an array; `None` for other values.
    pub fn array_len(self) -> Option<usize> {
        self.value.as_array().map(|items| items.len())
    }

    pub fn text(self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.must_be("text in quotes"))
    }

    /// A path, relative to the file. Backslashes part its folders on every system.
    pub fn path(self) -> Result<PathBuf> {
        let text = self.text()?;
        if text.is_empty() {
            return Err(self.must_be("a file's path"));
        }
        // As in "models\tree.glb".
        if text.contains(char::is_control) {
            return Err(self.invalid(format!("the path {text:?} holds an escape; {BACKSLASHES}")));
        }
        let folder = self.source.path.parent().unwrap_or(Path::new(""));
        // On Unix a backslash can be part of a file's name. If such a file exists, it is the one meant.
        let stated = folder.join(text);
        let is_meant = !text.contains('\\') || cfg!(windows) || stated.exists();
        Ok(if is_meant { stated } else { folder.join(text.replace('\\', "/")) })
    }

    pub fn flag(self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.must_be("true or false"))
    }

    pub fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let text = self.value.as_str().unwrap_or_default();
        let found = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text));
        found.map(|&(_, value)| value).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(word, _)| format!("{word:?}")).collect();
            self.must_be(format!("one of {}", words.join(", ")))
        })
    }

    /// May be infinite or NaN.
    pub fn any_number(self) -> Option<f64> {
        match self.value {
            DeValue::Integer(digits) => {
                i64::from_str_radix(digits.as_str(), digits.radix()).ok().map(|whole| whole as f64)
            }
            DeValue::Float(digits) => digits.as_str().parse().ok(),
            _ => None,
        }
    }

    /// A number that stays finite as an `f32`.
    pub fn number(self) -> Result<f64> {
        let number = self.any_number().filter(|&number| (number as f32).is_finite());
        number.ok_or_else(|| self.must_be("a finite number"))
    }

    pub fn float(self) -> Result<f32> {
        self.number().map(|number| number as f32)
    }

    /// May be `inf`.
    pub fn distance(self) -> Result<f32> {
        self.any_number().map(|metres| metres as f32).ok_or_else(|| self.must_be("a number"))
    }

    pub fn whole(self, min: i64, max: i64) -> Result<i64> {
        let fits = |n: &f64| n.fract() == 0.0 && (min as f64..=max as f64).contains(n);
        let whole = self.any_number().filter(fits).map(|number| number as i64);
        whole.ok_or_else(|| self.must_be(format!("a whole number from {min} to {max}")))
    }

    /// An array of exactly `N` values.
    pub fn array<T, const N: usize>(self, read: impl Fn(Self) -> Result<T>) -> Result<[T; N]> {
        let expected = format!("an array of {N} numbers");
        let values = self.items(&expected)?.into_iter().map(read).collect::<Result<Vec<_>>>()?;
        values.try_into().map_err(|_| self.must_be(expected))
    }

    pub fn dvec3(self) -> Result<DVec3> {
        self.array(Self::number).map(DVec3::from_array)
    }

    pub fn vec3(self) -> Result<Vec3> {
        self.array(Self::float).map(Vec3::from_array)
    }
}

/// A table whose keys are all known.
pub struct Table<'a> {
    pub node: Node<'a>,
    pub entries: Vec<Node<'a>>,
}

impl<'a> Table<'a> {
    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.entries.iter().copied().find(|entry| entry.key == key)
    }

    pub fn require(&self, key: &str) -> Result<Node<'a>> {
        let owner = self.node.key.escape_debug();
        self.get(key).ok_or_else(|| self.node.invalid(format!("`{owner}` needs the key `{key}`")))
    }

    pub fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(Node<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// The entries of the table under `key`; none if it is missing.
    pub fn entries_of(&self, key: &str) -> Result<Vec<Node<'a>>> {
        Ok(self.read(key, Node::entries)?.unwrap_or_default())
    }

    /// Places an error that a check of the whole table gave, at the key that it names if any.
    pub fn place(&self, error: Error) -> Error {
        let message = error.to_string();
        let named = self.entries.iter().find(|entry| message.contains(&format!("`{}`", entry.key)));
        named.unwrap_or(&self.node).place(error)
    }
}
