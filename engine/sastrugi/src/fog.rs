//! Fog in the public face of a scene.

use glam::{DMat3, DVec3};

use crate::{HeightFog, Result, Scene, Volume, VolumeId};

impl Scene {
    /// The fog that fills the world, if there is any.
    pub fn height_fog(&self) -> Option<HeightFog> {
        self.tables.height_fog()
    }

    /// Sets or removes the fog that fills the world.
    pub fn set_height_fog(&mut self, fog: Option<HeightFog>) -> Result<()> {
        self.tables.set_height_fog(fog)
    }

    /// Adds a box of fog. A scene holds up to 4,096.
    pub fn add_volume(&mut self, volume: Volume) -> Result<VolumeId> {
        self.tables.add_volume(volume)
    }

    /// `None` when the handle is stale.
    pub fn volume(&self, id: VolumeId) -> Option<&Volume> {
        self.tables.volume(id)
    }

    /// Every box of fog.
    pub fn volumes(&self) -> impl Iterator<Item = (VolumeId, &Volume)> {
        self.tables.volumes()
    }

    /// Changes a volume. The change is kept only if the result is valid.
    pub fn edit_volume(&mut self, id: VolumeId, edit: impl FnOnce(&mut Volume)) -> Result<()> {
        self.tables.edit_volume(id, edit)
    }

    pub(crate) fn bounds_of_volumes(&self) -> Option<[DVec3; 2]> {
        let boxes = self.volumes().map(|(_, volume)| {
            let extent =
                DMat3::from_quat(volume.rotation.as_dquat()).abs() * volume.size.as_dvec3();
            [volume.position - extent / 2.0, volume.position + extent / 2.0]
        });
        boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    /// Removes a volume.
    pub fn remove_volume(&mut self, id: VolumeId) -> Result<()> {
        self.tables.remove_volume(id)
    }
}
