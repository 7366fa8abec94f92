//! The parts of materials, lights and cameras that clips change.

use std::ops::Range;

use glam::{Affine2, DVec3, Vec2, Vec3, Vec4};

use super::{Pose, Rig};
use crate::{CookedModel, FACTORS, FactorKind, ModelCamera, ModelLight, ModelLightKind};

/// What some of a rig's values stand for. They are in glTF's units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PropertyKind {
    /// A material and a row of [`FACTORS`]: four numbers, of which the last scales a radiance.
    Factor(u32, u32),
    /// A material and a row of [`TEXTURE_SLOTS`](crate::TEXTURE_SLOTS): offset, rotation and scale.
    TextureTransform(u32, u32),
    /// A light: its colour, intensity, range or 0, and inner and outer cone.
    Light(u32),
    /// A camera: its field of view or half its height, and its near plane.
    Camera(u32),
}

impl PropertyKind {
    /// How many values it has.
    pub fn width(self) -> usize {
        match self {
            Self::Factor(..) => 4,
            Self::TextureTransform(..) => 5,
            Self::Light(_) => 7,
            Self::Camera(_) => 2,
        }
    }
}

/// One of those, and where its values start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Property {
    /// What it is.
    pub kind: PropertyKind,
    /// Among the rig's values.
    pub first: u32,
}

impl Property {
    /// Where its values lie.
    pub fn range(&self) -> Range<usize> {
        self.first as usize..self.first as usize + self.kind.width()
    }

    /// A factor from its values, within its range.
    pub fn factor(row: u32, values: &[f32]) -> Vec4 {
        let (factor, value) = (&FACTORS[row as usize], Vec4::from_slice(values));
        let is_radiance = factor.kind == FactorKind::Radiance;
        factor.clamp(value * if is_radiance { value.w } else { factor.gltf_unit })
    }

    /// A texture's transform from its values. The angle is counter-clockwise on the image, where V
    /// points down.
    pub fn texture_from_uv(values: &[f32]) -> Affine2 {
        let (offset, scale) = (Vec2::from_slice(values), Vec2::from_slice(&values[3..]));
        Affine2::from_scale_angle_translation(scale, -values[2], offset)
    }
}

impl Rig {
    /// Whether a pose can move or change any light.
    pub fn changes_lights(&self) -> bool {
        self.light_mounts.iter().any(Option::is_some)
            || self.properties.iter().any(|it| matches!(it.kind, PropertyKind::Light(_)))
    }
}

impl Pose {
    fn values_of(&self, rig: &Rig, kind: PropertyKind) -> Option<&[f32]> {
        Some(&self.values[rig.properties.iter().find(|it| it.kind == kind)?.range()])
    }

    /// One of the model's lights in this pose.
    pub fn light(&self, model: &CookedModel, index: usize) -> ModelLight {
        let (rest, mut light) = (model.lights[index], model.lights[index]);
        let Some(rig) = &model.rig else { return light };
        if let Some(mount) = &rig.light_mounts[index] {
            let placed = rig.model_from_mounted(&self.joints, mount);
            light.position = placed.translation;
            light.direction = (-placed.z_axis).normalize_or(DVec3::NEG_Z).as_vec3();
        }
        if let Some(values) = self.values_of(rig, PropertyKind::Light(index as u32)) {
            light.color = Vec3::from_slice(values).max(Vec3::ZERO);
            light.intensity = values[3].max(0.0);
            light.range = Some(values[4]).filter(|&range| range > 0.0);
            if let ModelLightKind::Spot { inner_cone, outer_cone } = &mut light.kind {
                *outer_cone = values[6].to_degrees().clamp(1e-3, 90.0);
                *inner_cone = values[5].to_degrees().max(0.0).min(*outer_cone);
            }
        }
        if light.is_sound() { light } else { rest }
    }

    /// One of its cameras likewise.
    pub fn camera(&self, model: &CookedModel, index: usize) -> ModelCamera {
        let (rest, mut camera) = (model.cameras[index], model.cameras[index]);
        let Some(rig) = &model.rig else { return camera };
        if let Some(&[zoom, near]) = self.values_of(rig, PropertyKind::Camera(index as u32)) {
            let height = if camera.is_orthographic { 2.0 * zoom.abs() } else { zoom.to_degrees() };
            (camera.height, camera.near) = (height, near.max(ModelCamera::MIN_NEAR));
        }
        if let Some(mount) = &rig.camera_mounts[index] {
            camera = camera.on_node(&rig.model_from_mounted(&self.joints, mount));
        }
        if camera.is_sound() { camera } else { rest }
    }
}
