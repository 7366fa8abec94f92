//! Scatter in the public face of a scene.

use crate::{InstanceId, Result, Scatter, ScatterId, Scene};

impl Scene {
    /// Adds a scatter, and its copies as instances. Its prototypes' models and materials count as
    /// in use until it is removed.
    pub fn add_scatter(&mut self, scatter: Scatter) -> Result<ScatterId> {
        self.tables.add_scatter(scatter)
    }

    /// `None` when the handle is stale.
    pub fn scatter(&self, id: ScatterId) -> Option<&Scatter> {
        self.tables.scatter(id)
    }

    /// Every scatter, in the order in which they were added.
    pub fn scatters(&self) -> impl Iterator<Item = (ScatterId, &Scatter)> {
        self.tables.scatters()
    }

    /// Changes a scatter and places it anew. The change is kept only if the result is valid.
    pub fn edit_scatter(&mut self, id: ScatterId, edit: impl FnOnce(&mut Scatter)) -> Result<()> {
        self.tables.edit_scatter(id, edit)
    }

    /// Removes a scatter and its copies.
    pub fn remove_scatter(&mut self, id: ScatterId) -> Result<()> {
        self.tables.remove_scatter(id)
    }

    /// The copies that exist now. They are ordinary instances, and keep their handles when the
    /// terrain changes. One that the program removes stays away until the scatter is edited.
    pub fn scatter_instances(&self, id: ScatterId) -> impl Iterator<Item = InstanceId> {
        self.tables.scatter_instances(id)
    }
}
