//! Finds the files that a zone is made of.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sastrugi_scene::Result;
use sastrugi_scene::files::real_path;
use sastrugi_scene::node::{self, Node, Source, Table};

use crate::grammar::{Operator, RuleContext};
use crate::piece::Piece;
use crate::zone::{self, Zone};

/// Loads zones whose grammars use operators written in Rust, or whose files are in memory.
#[derive(Clone, Default)]
pub struct ZoneLoader {
    pub(crate) operators: BTreeMap<String, Arc<Operator>>,
    texts: BTreeMap<String, String>,
}

impl std::fmt::Debug for ZoneLoader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut loader = f.debug_struct("ZoneLoader");
        loader.field("operators", &self.operators.keys()).field("files", &self.texts.keys());
        loader.finish()
    }
}

impl ZoneLoader {
    /// With the built-in operators, and all files read from disk.
    pub fn new() -> Self {
        Self::default()
    }

    /// With `text` for the grammar or tile set that any file refers to as `name`.
    #[must_use]
    pub fn with_file(mut self, name: &str, text: &str) -> Self {
        self.texts.insert(name.into(), text.into());
        self
    }

    /// With an operator for rules that say `op = "name"`. Such a rule must give each key in
    /// `branches` a rule and each key in `numbers` a number, which is checked on load. It takes
    /// the place of a built-in operator of that name.
    ///
    /// `run` must depend on its [`RuleContext`] alone, since boxes are rebuilt only when the voxels
    /// around them change.
    #[must_use]
    pub fn with_operator(
        mut self,
        name: &str,
        branches: &[&str],
        numbers: &[&str],
        run: impl Fn(&mut RuleContext) + Send + Sync + 'static,
    ) -> Self {
        let [branches, numbers] =
            [branches, numbers].map(|keys| keys.iter().map(|&key| key.into()).collect());
        let operator = Operator { branches, numbers, run: Box::new(run) };
        self.operators.insert(name.into(), Arc::new(operator));
        self
    }

    /// Loads a zone file, with the grammars and tile sets that it names, and builds it.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Zone> {
        self.load_text(&node::read_text(path.as_ref(), "zone")?, path)
    }

    /// Reads `text` as if it were the zone file at `path`, which need not exist.
    pub fn load_text(&self, text: &str, path: impl AsRef<Path>) -> Result<Zone> {
        let source = &Source::new(path.as_ref(), text);
        let kit = Kit { loader: self, pieces: Vec::new(), files: vec![source.path.into()] };
        read_root(source, "zone", &zone::KEYS, |root| zone::read(root, kit))
    }
}

/// Where a grammar or a tile set came from, for a saved zone to name.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Memory(String),
    /// An absolute path.
    Disk(PathBuf),
}

/// What a zone's files add up to while they are read.
pub(crate) struct Kit<'a> {
    pub loader: &'a ZoneLoader,
    pub pieces: Vec<Piece>,
    pub files: Vec<PathBuf>,
}

impl Kit<'_> {
    /// Reads the file that `reference` names, which is a `what` with no keys but `keys`.
    pub fn open<T>(
        &mut self,
        reference: Node,
        what: &str,
        keys: &[&str],
        read: impl FnOnce(&Table, &mut Self) -> Result<T>,
    ) -> Result<(T, Origin)> {
        let (name, path) = (reference.text()?, reference.path()?);
        let (text, origin) = match self.loader.texts.get(name) {
            Some(text) => (text.clone(), Origin::Memory(name.into())),
            None => {
                let text = node::read_text(&path, what).map_err(|error| reference.place(error))?;
                self.files.push(path.clone());
                (text, Origin::Disk(real_path(&path)))
            }
        };
        Ok((read_root(&Source::new(&path, &text), what, keys, |root| read(root, self))?, origin))
    }

    pub fn add(&mut self, piece: Piece) -> usize {
        self.pieces.push(piece);
        self.pieces.len() - 1
    }
}

/// The newest version of the zone, grammar and tile set formats.
pub(crate) const VERSION: i64 = 1;

pub(crate) fn read_root<T>(
    source: &Source,
    what: &str,
    keys: &[&str],
    read: impl FnOnce(&Table) -> Result<T>,
) -> Result<T> {
    let value = source.parse()?;
    let root = Node { source, key: what, value: &value, offset: 0 };
    root.check_version(VERSION)?;
    read(&root.table(keys)?)
}

/// The elements of the array of tables under `key`; none if it is missing.
pub(crate) fn tables<'a>(parent: &Table<'a>, key: &str, keys: &[&str]) -> Result<Vec<Table<'a>>> {
    let items = parent.read(key, |node| node.items(&format!("a list, written as [[{key}]]")))?;
    items.unwrap_or_default().into_iter().map(|item| item.table(keys)).collect()
}
