//! The froxel grid, and where volumes lie in it.

use glam::{DMat3, Mat3, UVec2, UVec3, Vec2, Vec3, Vec3Swizzles};
use sastrugi_gpu::{Format, ImageDesc};
use sastrugi_scene::{Camera, FogSettings, Volume};

use super::layout::*;
use crate::core::layout::Pose;
use crate::{Error, Result};

/// What every device allows a 3D image along a side.
pub const MAX_SIDE: u32 = 2048;
/// About 2.5 GiB.
const MAX_FROXELS: u64 = 1 << 26;
/// There are half as many far slices as near ones, within these limits.
const FAR_SLICES: [u32; 2] = [16, 64];
/// From the shortest view distance, this reaches across the world.
const MAX_FAR_OCTAVES: u32 = 32;
/// Boxes are cut off this many metres in front of a perspective eye before they are projected.
const NEAREST: f32 = 1e-4;

/// The shape of the froxel grid.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub struct Grid {
    pub size: UVec3,
    pub pixel_size: f32,
    pub view_distance: f32,
    /// The slices up to there. Any others span `far_octaves`, for the volumes that reach beyond it.
    near_slices: u32,
    far_octaves: u32,
}

#[allow(missing_docs)]
impl Grid {
    pub fn new(settings: &FogSettings, pixels: UVec2) -> Result<Self> {
        let columns = pixels.map(|side| side.div_ceil(settings.grid_pixel_size));
        // One slice would make a 2D image.
        let size = columns.extend(settings.grid_size_z.max(2));
        if size.max_element() > MAX_SIDE || size.as_u64vec3().element_product() > MAX_FROXELS {
            return Err(Error::Unsupported(format!(
                "a fog grid of {}x{}x{} is over the limit of {MAX_SIDE} froxels a side and \
                 {MAX_FROXELS} in all; raise `fog.grid_pixel_size` or lower `fog.grid_size_z`",
                size.x, size.y, size.z
            )));
        }
        let pixel_size = settings.grid_pixel_size as f32;
        let view_distance = settings.view_distance;
        Ok(Self { size, pixel_size, view_distance, near_slices: size.z, far_octaves: 0 })
    }

    /// With far slices for so many doublings of the view distance.
    pub(crate) fn extended(self, far_octaves: u32) -> Self {
        let [fewest, most] = FAR_SLICES;
        let far_slices =
            if far_octaves > 0 { (self.near_slices / 2).clamp(fewest, most) } else { 0 };
        Self { size: self.size.with_z(self.near_slices + far_slices), far_octaves, ..self }
    }

    /// Whether only the number of columns differs, as it does between render scales.
    pub(crate) fn has_slices_of(&self, other: &Self) -> bool {
        *self == Self { size: self.size.with_z(other.size.z), ..*other }
    }

    pub(crate) fn far_octaves(&self) -> u32 {
        self.far_octaves
    }

    /// The doublings of the view distance that it takes to hold all of a volume that is in view.
    pub(crate) fn octaves_to_hold(&self, volume: &Volume, camera: &Camera, pose: &Pose) -> u32 {
        let corners = corners_in_view(volume, camera, pose);
        let depth = corners.iter().fold(0.0, |deepest, corner| corner.z.max(deepest));
        let octaves = ((depth + SLICE_OFFSET) / (self.view_distance + SLICE_OFFSET)).log2().ceil();
        let in_view =
            octaves > 0.0 && self.extended(MAX_FAR_OCTAVES).around(pose, corners).is_some();
        if in_view { (octaves as u32).min(MAX_FAR_OCTAVES) } else { 0 }
    }

    /// The depth at which the last slice ends.
    pub(crate) fn reach(&self) -> f32 {
        (self.view_distance + SLICE_OFFSET) * (self.far_octaves as f32).exp2() - SLICE_OFFSET
    }

    /// The part of the frame's constants that describes it.
    pub(crate) fn constants(&self) -> FogFrame {
        FogFrame {
            size: self.size,
            pixel_size: self.pixel_size,
            near_slices: self.near_slices as f32,
            octaves_per_slice: Vec2::new(self.octaves_per_slice(), self.octaves_per_far_slice()),
            ..FogFrame::default()
        }
    }

    fn octaves_per_far_slice(&self) -> f32 {
        match self.size.z - self.near_slices {
            0 => self.octaves_per_slice(),
            far_slices => self.far_octaves as f32 / far_slices as f32,
        }
    }

    /// As `depth_slice` in `view/fog/grid.glsl`.
    fn slice_at(&self, depth: f32) -> f32 {
        let even = (depth / SLICE_OFFSET + 1.0).log2() / self.octaves_per_slice();
        let near = even.min(self.near_slices as f32);
        near + (even - near) * self.octaves_per_slice() / self.octaves_per_far_slice()
    }

    pub fn image(&self, format: Format) -> ImageDesc {
        ImageDesc { format, size: self.size.into(), mip_levels: 1 }
    }

    pub fn chunks(&self) -> UVec3 {
        self.size.with_z(self.size.z.div_ceil(CHUNK_SLICES))
    }

    pub fn octaves_per_slice(&self) -> f32 {
        (self.view_distance / SLICE_OFFSET + 1.0).log2() / self.near_slices as f32
    }

    /// The volume's record without its material and shadow grid, if it reaches into the grid.
    pub(crate) fn place(
        &self,
        volume: &Volume,
        camera: &Camera,
        pose: &Pose,
    ) -> Option<VolumeInfo> {
        let axes = DMat3::from_quat(volume.rotation.as_dquat().normalize());
        let center = volume.position - camera.position;
        let [first_froxel, last_froxel] =
            self.around(pose, corners_in_view(volume, camera, pose))?;
        let texels = volume.texture.as_ref().map_or([1; 3], |texture| texture.size());
        let row = |axis: usize| axes.col(axis).extend(-axes.col(axis).dot(center)).as_vec4();
        Some(VolumeInfo {
            rows: [0, 1, 2].map(row),
            half_size: volume.size / 2.0,
            extinction: volume.extinction,
            albedo: volume.albedo,
            anisotropy: volume.anisotropy,
            emissive: volume.emissive,
            multiple_scattering: volume.multiple_scattering,
            first_froxel,
            last_froxel,
            texel_size: (volume.size / UVec3::from(texels).as_vec3()).max_element(),
            ..VolumeInfo::default()
        })
    }

    /// The first and last froxel around a box, given its corners in view space.
    fn around(&self, pose: &Pose, corners: [Vec3; 8]) -> Option<[UVec3; 2]> {
        let edges =
            (0..8).flat_map(|from| [1, 2, 4].map(|bit| (corners[from], corners[from ^ bit])));
        let cut = |(from, to): (Vec3, Vec3)| match (from.z >= NEAREST, to.z >= NEAREST) {
            (true, _) => Some(from),
            (false, true) => {
                Some(from.lerp(to, (NEAREST - from.z) / (to.z - from.z)).with_z(NEAREST))
            }
            (false, false) => None,
        };
        let froxel = |point: Vec3| {
            let divisor = if pose.perspective != 0 { point.z } else { 1.0 };
            let pixel = point.xy() * pose.focal_px / divisor + pose.center_px;
            [(pixel / self.pixel_size).extend(self.slice_at(point.z)); 2]
        };
        let [low, high] =
            edges.filter_map(cut).map(froxel).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
        // A column's share of a box is blurred by its own width.
        let margin = Vec2::ONE.extend(0.5);
        let (low, high) =
            ((low - margin).max(Vec3::ZERO), (high + margin).min(self.size.as_vec3() - 0.5));
        low.cmple(high).all().then(|| [low.as_uvec3(), high.as_uvec3()])
    }
}

fn corners_in_view(volume: &Volume, camera: &Camera, pose: &Pose) -> [Vec3; 8] {
    let (turn, center) =
        (volume.rotation.as_dquat().normalize(), volume.position - camera.position);
    std::array::from_fn(|corner| {
        let bits = corner as u32;
        let side = (UVec3::new(bits, bits >> 1, bits >> 2) & 1).as_vec3() - 0.5;
        let from_eye = center + turn * (side * volume.size).as_dvec3();
        Mat3::from_mat4(pose.view_from_world) * from_eye.as_vec3()
    })
}

/// The first and last chunk of the columns that a volume writes.
pub fn chunks_of(volume: &VolumeInfo) -> [UVec3; 2] {
    [volume.first_froxel, volume.last_froxel].map(|froxel| froxel.with_z(froxel.z / CHUNK_SLICES))
}

/// The first froxel and the size of a box around all volumes. It has few sizes, so that its image
/// seldom changes as the camera moves.
pub fn box_around(volumes: &[VolumeInfo]) -> [UVec3; 2] {
    let first = volumes.iter().map(|it| it.first_froxel).reduce(UVec3::min).unwrap_or_default();
    let last = volumes.iter().map(|it| it.last_froxel).reduce(UVec3::max).unwrap_or_default();
    [first, (last - first + 1).map(|side| side.next_multiple_of(16))]
}

/// Sorts volumes' indices into rounds, within which no two write the same chunk.
pub fn rounds(volumes: &[VolumeInfo]) -> Vec<Vec<u32>> {
    let mut rounds: Vec<Vec<u32>> = Vec::new();
    for (volume, index) in volumes.iter().zip(0..) {
        let [first, last] = chunks_of(volume);
        let is_apart = |&other: &u32| {
            let [other_first, other_last] = chunks_of(&volumes[other as usize]);
            first.cmpgt(other_last).any() || last.cmplt(other_first).any()
        };
        match rounds.iter_mut().find(|round| round.iter().all(is_apart)) {
            Some(round) => round.push(index),
            None => rounds.push(vec![index]),
        }
    }
    rounds
}
