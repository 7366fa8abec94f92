//! `keys = [{ time = .., .. }, ..]`.

use super::node::{Node, Table};
use crate::Result;
use crate::animation::Track;

const INTERPOLATIONS: [(&str, bool); 2] = [("linear", false), ("smooth", true)];

/// A table's keys, in rising order of time.
pub(super) struct Keys<'t, 'a> {
    owner: &'t Table<'a>,
    pub keys: Vec<(f64, Table<'a>)>,
    is_smooth: bool,
}

impl<'t, 'a> Keys<'t, 'a> {
    pub fn read(owner: &'t Table<'a>, known: &[&str]) -> Result<Self> {
        let items = owner.read("keys", |node| node.items("an array of tables"))?;
        let mut keys: Vec<(f64, Table)> = Vec::new();
        for item in items.unwrap_or_default() {
            let key = item.table(known)?;
            let node = key.require("time")?;
            let time = node.number()?;
            if let Some((before, _)) = keys.last().filter(|(before, _)| *before > time) {
                return Err(node.must_be(format!("at least the previous key's {before}")));
            }
            keys.push((time, key));
        }
        let is_smooth = owner.read("interpolation", |node| node.choice(&INTERPOLATIONS))?;
        Ok(Self { owner, keys, is_smooth: is_smooth.unwrap_or(false) })
    }

    /// Where the owner or one of its keys states `name`.
    pub fn find(&self, name: &str) -> Option<Node<'a>> {
        self.owner.get(name).or_else(|| self.keys.iter().find_map(|(_, key)| key.get(name)))
    }

    /// The values of the keys that state `name`; if none does, the owner's value or `default`.
    pub fn track<T>(
        &self,
        name: &str,
        default: T,
        read: impl Fn(Node<'a>) -> Result<T>,
    ) -> Result<Track<T>> {
        let fixed = self.owner.read(name, &read)?.unwrap_or(default);
        let mut track = self.stated(name, read)?;
        if track.keys.is_empty() {
            track.keys.push((0.0, fixed));
        }
        Ok(track)
    }

    /// Only the values of the keys that state `name`, of which there may be none.
    pub fn stated<T>(
        &self,
        name: &str,
        mut read: impl FnMut(Node<'a>) -> Result<T>,
    ) -> Result<Track<T>> {
        let mut keys = Vec::new();
        for (time, key) in &self.keys {
            keys.extend(key.read(name, &mut read)?.map(|value| (*time, value)));
        }
        Ok(Track { keys, is_smooth: self.is_smooth })
    }
}

/// A position within the world's limits.
pub(super) fn position(node: Node) -> Result<glam::DVec3> {
    let position = node.dvec3()?;
    if position.abs().max_element() > sastrugi_scene::MAX_POSITION {
        return Err(node.invalid(format!("`{}` must be within 2e9 m of the origin", node.key)));
    }
    Ok(position)
}
