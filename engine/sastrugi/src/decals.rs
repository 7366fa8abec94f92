//! Decals in the public face of a scene.

use crate::{Decal, DecalId, InstanceId, Result, Scene};

impl Scene {
    /// Adds a decal. A scene holds up to 65,536, and a view draws the 4,096 that are largest in it.
    pub fn add_decal(&mut self, decal: Decal) -> Result<DecalId> {
        self.tables.add_decal(decal)
    }

    /// `None` when the handle is stale.
    pub fn decal(&self, id: DecalId) -> Option<&Decal> {
        self.tables.decal(id)
    }

    /// Every decal, from the bottom up.
    pub fn decals(&self) -> impl Iterator<Item = (DecalId, &Decal)> {
        self.tables.decals()
    }

    /// Changes a decal. The change is kept only if the result is valid.
    pub fn edit_decal(&mut self, id: DecalId, edit: impl FnOnce(&mut Decal)) -> Result<()> {
        self.tables.edit_decal(id, edit)
    }

    /// Removes a decal.
    pub fn remove_decal(&mut self, id: DecalId) -> Result<()> {
        self.tables.remove_decal(id)
    }

    /// Has a decal follow an instance, or nothing, from where it is now. Its position and rotation are
    /// still read and set in the world, and its size stays.
    pub fn set_decal_parent(&mut self, decal: DecalId, parent: Option<InstanceId>) -> Result<()> {
        self.tables.set_decal_parent(decal, parent)
    }

    /// The instance that a decal follows.
    pub fn decal_parent(&self, decal: DecalId) -> Option<InstanceId> {
        self.tables.decal_parent(decal)
    }
}
