//! What fog is made of: baked noise, voxel grids and lamps' profiles.

use std::path::Path;

use glam::{DVec3, IVec3, Quat, Vec3};

use crate::{Error, IesProfile, Loader, Result, Texture};

/// The box around the active voxels of a grid in an OpenVDB file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VoxelGrid {
    /// Its name in the file.
    pub name: String,
    /// A texel for each voxel, with the highest Y in the top row. A scalar is in all of RGB. Alpha
    /// is 1, and an inactive voxel is all 0.
    pub texture: Texture,
    /// Where the file puts the box's centre.
    pub position: DVec3,
    /// How it turns the box.
    pub rotation: Quat,
    /// The box's length along each of its axes.
    pub size: Vec3,
    /// The lowest and highest index of an active voxel.
    pub index_bounds: [IVec3; 2],
    /// How many voxels are active.
    pub active_voxels: u64,
    /// The largest component of any of them.
    pub max_value: f32,
}

#[cfg(not(all(feature = "import", feature = "procgen")))]
fn left_out(path: &Path, feature: &str) -> Error {
    let message = format!("this build of Sastrugi lacks the cargo feature `{feature}`");
    Error::new(crate::ErrorKind::Unavailable, message).at(path.display())
}

impl Loader {
    /// Bakes the tileable 3D noise that a recipe file describes.
    pub fn noise(&self, recipe: impl AsRef<Path>) -> Result<Texture> {
        let path = recipe.as_ref();
        self.noise_from_text(&sastrugi_scene::node::read_text(path, "recipe")?, path)
    }

    /// Bakes `text` as if it were the recipe at `path`, which need not exist.
    pub fn noise_from_text(&self, text: &str, path: impl AsRef<Path>) -> Result<Texture> {
        cfg_select! {
            feature = "procgen" => { sastrugi_procgen::noise::bake(text, path.as_ref()) }
            _ => {
                let _ = text;
                Err(left_out(path.as_ref(), "procgen"))
            }
        }
    }

    /// Reads the grid called `name` from a `.vdb` file. Without one: `density` in any case, or else
    /// the likeliest grid of scalars.
    pub fn voxel_grid(&self, path: impl AsRef<Path>, name: Option<&str>) -> Result<VoxelGrid> {
        voxel_grid(path.as_ref(), name)
    }

    /// Reads a lamp's profile from an `.ies` file.
    pub fn ies_profile(&self, path: impl AsRef<Path>) -> Result<IesProfile> {
        let path = path.as_ref();
        sastrugi_geometry::files::check(path).map_err(|cause| Error::io(path, cause))?;
        cfg_select! {
            feature = "import" => {
                let lamp = sastrugi_import::import_ies(path).map_err(Error::invalid)?;
                lamp.warnings.iter().for_each(|warning| log::warn!("{warning}"));
                let bytes = sastrugi_geometry::files::read(path).map_err(|cause| Error::io(path, cause))?;
                let file = (path.to_owned(), bytes);
                Ok(IesProfile::new(file, lamp.peak_candela(), |rise, turn| lamp.candela(rise, turn)))
            }
            _ => { Err(left_out(path, "import")) }
        }
    }
}

#[cfg(not(feature = "import"))]
pub(crate) fn voxel_grid(path: &Path, _: Option<&str>) -> Result<VoxelGrid> {
    Err(left_out(path, "import"))
}

#[cfg(feature = "import")]
pub(crate) fn voxel_grid(path: &Path, name: Option<&str>) -> Result<VoxelGrid> {
    sastrugi_geometry::files::check(path).map_err(|cause| Error::io(path, cause))?;
    let mut grid = sastrugi_import::import_vdb(path, name).map_err(Error::invalid)?;
    grid.warnings.iter().for_each(|warning| log::warn!("{warning}"));
    let [min, max] = grid.bounds;
    let mut texels = (max - min + 1).as_uvec3();
    let (scale, rotation, _) = grid.world_from_index.to_scale_rotation_translation();
    let size = (scale * texels.as_dvec3()).as_vec3();
    // A single slice would make a 2D texture.
    if texels.z == 1 {
        texels.z = 2;
        grid.texels.extend_from_within(..);
    }
    let texture = Texture::from_rgba16f(&path.display().to_string(), texels.into(), &grid.texels)?;
    Ok(VoxelGrid {
        texture: texture.with_wrap(crate::Wrap::Clamp).with_file(
            path,
            crate::ColorSpace::Linear,
            Some(grid.name.clone()),
        ),
        name: grid.name,
        position: grid.world_from_index.transform_point3(min.as_dvec3().midpoint(max.as_dvec3())),
        rotation: rotation.as_quat(),
        size,
        index_bounds: grid.bounds,
        active_voxels: grid.active_voxels,
        max_value: grid.max_value,
    })
}
