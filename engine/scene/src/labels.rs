//! What a host knows an instance by: its kind, its name and the host's own ID.
//!
//! Names and IDs lie beside the table of instances, so those without any take no room.

use std::borrow::Borrow;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::sync::Arc;

use crate::{InstanceId, Result, Scene};

/// Where an instance came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstanceKind {
    /// A program, a scene file's `[[instances]]` or a zone added it.
    Placed,
    /// It shows a tile of the terrain.
    Terrain,
    /// It is a copy of a scatter, or of grass.
    Scatter,
    /// It shows a patch of snow. Only a pick names one.
    Snow,
}

impl InstanceKind {
    /// A slot's tag is its kind's number.
    pub(crate) fn of_tag(tag: u8) -> Self {
        [Self::Placed, Self::Terrain, Self::Scatter, Self::Snow][usize::from(tag)]
    }
}

/// A key for some instances, which several may share.
#[derive(Debug, Default)]
struct Index<Key> {
    keys: HashMap<InstanceId, Key>,
    holders: HashMap<Key, BTreeSet<InstanceId>>,
}

impl<Key: Clone + Eq + Hash> Index<Key> {
    fn set(&mut self, id: InstanceId, key: Option<Key>) {
        if let Some(old) = self.keys.remove(&id)
            && let Some(holders) = self.holders.get_mut(&old)
        {
            holders.remove(&id);
            if holders.is_empty() {
                self.holders.remove(&old);
            }
        }
        if let Some(key) = key {
            let holders = self.holders.entry(key);
            self.keys.insert(id, holders.key().clone());
            holders.or_default().insert(id);
        }
    }

    fn find<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Vec<InstanceId>
    where
        Key: Borrow<Q>,
    {
        self.holders.get(key).into_iter().flatten().copied().collect()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Labels {
    names: Index<Arc<str>>,
    host_ids: Index<u64>,
}

impl Labels {
    pub fn forget(&mut self, id: InstanceId) {
        if !(self.names.keys.is_empty() && self.host_ids.keys.is_empty()) {
            self.names.set(id, None);
            self.host_ids.set(id, None);
        }
    }
}

impl Scene {
    /// `None` when the handle is stale.
    pub fn instance_kind(&self, id: InstanceId) -> Option<InstanceKind> {
        Some(match self.is_snow_patch(self.instance(id)?) {
            true => InstanceKind::Snow,
            false => InstanceKind::of_tag(self.instances.tag(id)),
        })
    }

    /// Empty for an instance without one; `None` when the handle is stale.
    pub fn instance_name(&self, id: InstanceId) -> Option<&str> {
        self.instance(id).map(|_| self.labels.names.keys.get(&id).map_or("", |name| name))
    }

    /// An empty name is none.
    pub fn set_instance_name(&mut self, id: InstanceId, name: &str) -> Result<()> {
        self.instances.live(id)?;
        self.labels.names.set(id, (!name.is_empty()).then(|| name.into()));
        Ok(())
    }

    /// By index.
    pub fn instances_named(&self, name: &str) -> Vec<InstanceId> {
        self.labels.names.find(name)
    }

    /// Every name that an instance has, in no order.
    pub fn instance_names(&self) -> impl Iterator<Item = &str> {
        self.labels.names.holders.keys().map(|name| &**name)
    }

    /// Keeps indices for [`Self::use_index_next`], in a scene that has had no instance yet.
    pub fn set_indices_aside(&mut self, indices: &BTreeSet<u32>) -> Result<()> {
        self.instances.set_aside(indices)
    }

    /// To be called once for each of those, before the instance that is to have it is added.
    pub fn use_index_next(&mut self, index: u32) {
        self.instances.hand_back(index);
    }

    /// 0 for an instance without one; `None` when the handle is stale.
    pub fn host_id(&self, id: InstanceId) -> Option<u64> {
        self.instance(id).map(|_| self.labels.host_ids.keys.get(&id).copied().unwrap_or(0))
    }

    /// 0 is none.
    pub fn set_host_id(&mut self, id: InstanceId, host_id: u64) -> Result<()> {
        self.instances.live(id)?;
        self.labels.host_ids.set(id, (host_id != 0).then_some(host_id));
        Ok(())
    }

    /// By index.
    pub fn instances_with_host_id(&self, host_id: u64) -> Vec<InstanceId> {
        self.labels.host_ids.find(&host_id)
    }
}
