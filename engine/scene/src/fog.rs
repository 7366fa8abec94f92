//! Height fog and boxes of fog.

use glam::{DVec3, Quat, Vec3};

use crate::error::{require, require_amount, require_color};
use crate::instance::{check_pose, unit};
use crate::scene::next_revision;
use crate::slots::Slots;
use crate::{Error, ErrorKind, MaterialId, Result, Scene, Texture, VolumeId};

/// The most volumes in a scene.
const MAX_VOLUMES: usize = 4096;

/// Fog that fills the world and thins out with height.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HeightFog {
    /// Per metre, at `height`; 0.02 by default.
    pub extinction: f32,
    /// A world Y in metres.
    pub height: f64,
    /// Extinction is multiplied by `exp(-falloff)` with each metre up; 0.1 by default.
    pub falloff: f32,
    /// The share of the stopped light that is scattered, 0 to 1.
    pub albedo: Vec3,
    /// Henyey and Greenstein's `g`, from -0.95 (scatters back) to 0.95 (onward).
    pub anisotropy: f32,
}

impl Default for HeightFog {
    fn default() -> Self {
        Self { extinction: 0.02, height: 0.0, falloff: 0.1, albedo: Vec3::ONE, anisotropy: 0.0 }
    }
}

/// A box of fog. Where media overlap, they add up.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Volume {
    /// Its centre.
    pub position: DVec3,
    /// About its centre. Normalized when it enters a scene.
    pub rotation: Quat,
    /// Its whole length along each of its axes, in metres.
    pub size: Vec3,
    /// Per metre; 0.5 by default.
    pub extinction: f32,
    /// The share of the stopped light that is scattered, 0 to 1.
    pub albedo: Vec3,
    /// Nits for each metre that a ray travels in it.
    pub emissive: Vec3,
    /// Henyey and Greenstein's `g`, from -0.95 (scatters back) to 0.95 (onward).
    pub anisotropy: f32,
    /// A 3D texture that fills the box, with its top row up. Red multiplies `extinction`.
    pub texture: Option<Texture>,
    /// The material whose `medium` hook then changes albedo, extinction and emissive.
    pub material: Option<MaterialId>,
    /// Whether it shadows itself and other such volumes.
    pub self_shadow: bool,
    /// With `self_shadow`, how much light that has scattered many times is added, 0 (the default)
    /// to 1. It turns dense fog from grey smoke into white cloud.
    pub multiple_scattering: f32,
}

impl Volume {
    /// Even, white fog.
    pub fn new(position: DVec3, size: Vec3) -> Self {
        Self {
            position,
            rotation: Quat::IDENTITY,
            size,
            extinction: 0.5,
            albedo: Vec3::ONE,
            emissive: Vec3::ZERO,
            anisotropy: 0.0,
            texture: None,
            material: None,
            self_shadow: true,
            multiple_scattering: 0.0,
        }
    }

    fn checked(self) -> Result<Self> {
        check_pose(self.position, self.rotation)?;
        let sized = self.size.to_array().iter().all(|side| (1e-4..=1e6).contains(side));
        require(sized, "size", "from 0.1 mm to 1,000 km", self.size)?;
        check_medium(self.extinction, self.albedo, self.anisotropy)?;
        require_color("emissive", self.emissive)?;
        let multiple = self.multiple_scattering;
        require((0.0..=1.0).contains(&multiple), "multiple_scattering", "0 to 1", multiple)?;
        let is_3d = self.texture.as_ref().is_none_or(|texture| texture.size()[2] > 1);
        require(is_3d, "texture", "3D (a sheet needs its `slices`)", "2D")?;
        Ok(Self { rotation: unit(self.rotation), ..self })
    }
}

fn check_medium(extinction: f32, albedo: Vec3, anisotropy: f32) -> Result<()> {
    require_amount("extinction", extinction)?;
    let is_share = albedo.to_array().iter().all(|part| (0.0..=1.0).contains(part));
    require(is_share, "albedo", "0 to 1", albedo)?;
    require(anisotropy.abs() <= 0.95, "anisotropy", "-0.95 to 0.95", anisotropy)
}

/// A scene's fog.
#[derive(Debug, Default)]
pub(crate) struct Fog {
    height: Option<HeightFog>,
    volumes: Slots<VolumeId, Volume>,
    revision: u64,
}

impl Scene {
    /// Differs after any edit of the fog.
    pub fn fog_revision(&self) -> u64 {
        self.fog.revision
    }

    /// `None` until it is set.
    pub fn height_fog(&self) -> Option<HeightFog> {
        self.fog.height
    }

    /// Sets or removes the height fog.
    pub fn set_height_fog(&mut self, fog: Option<HeightFog>) -> Result<()> {
        if let Some(fog) = &fog {
            check_medium(fog.extinction, fog.albedo, fog.anisotropy)?;
            require_amount("falloff", fog.falloff)?;
            let is_near = fog.height.abs() <= crate::MAX_POSITION;
            require(is_near, "height", "within 2e9 m of the origin", fog.height)?;
        }
        if std::mem::replace(&mut self.fog.height, fog) != fog {
            self.fog.revision = next_revision();
        }
        Ok(())
    }

    /// `None` when the handle is stale.
    pub fn volume(&self, id: VolumeId) -> Option<&Volume> {
        self.fog.volumes.get(id)
    }

    /// Every volume, by index.
    pub fn volumes(&self) -> impl Iterator<Item = (VolumeId, &Volume)> {
        self.fog.volumes.iter()
    }

    /// Adds a volume.
    pub fn add_volume(&mut self, volume: Volume) -> Result<VolumeId> {
        if self.fog.volumes.len() == MAX_VOLUMES {
            let message = format!("a scene holds at most {MAX_VOLUMES} volumes");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let volume = volume.checked()?;
        self.count_material_use(volume.material, 1)?;
        self.fog.revision = next_revision();
        Ok(self.fog.volumes.insert(volume))
    }

    /// Changes a copy of a volume, and keeps it if it is valid.
    pub fn edit_volume(&mut self, id: VolumeId, edit: impl FnOnce(&mut Volume)) -> Result<()> {
        let old = self.fog.volumes.live(id)?.clone();
        let mut new = old.clone();
        edit(&mut new);
        let new = new.checked()?;
        self.count_material_use(new.material, 1)?;
        self.count_material_use(old.material, -1)?;
        if new != old {
            *self.fog.volumes.get_mut_quietly(id)? = new;
            self.fog.revision = next_revision();
        }
        Ok(())
    }

    /// Removes a volume.
    pub fn remove_volume(&mut self, id: VolumeId) -> Result<()> {
        let volume = self.fog.volumes.remove(id)?;
        self.fog.revision = next_revision();
        self.count_material_use(volume.material, -1)
    }
}
