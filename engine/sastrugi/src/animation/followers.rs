//! A scene's sun and cameras, where they are those of a model whose clips move them.

use sastrugi_geometry::{ModelCamera, ModelLight};

use crate::{Camera, InstanceId, LightId, LightKind, Result, Scene, ViewId};

/// What follows one of an instance's directional lights or cameras, which is named by its index in the
/// model. Each has that as it last stood, and is written only when that changes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Follower {
    /// With the factor of its intensity. Without a light, it is the sun.
    Light {
        of: (InstanceId, usize),
        last: ModelLight,
        factor: f32,
        light: Option<LightId>,
    },
    Camera {
        of: (InstanceId, usize),
        last: ModelCamera,
        view: Option<ViewId>,
    },
}

impl Follower {
    /// Whether its instance plays a clip.
    pub fn can_move(&self, scene: &Scene) -> bool {
        let (Self::Light { of: (id, _), .. } | Self::Camera { of: (id, _), .. }) = *self;
        scene.animation(id).is_some()
    }

    pub(super) fn apply(&mut self, scene: &mut Scene) -> Result<()> {
        let (Self::Light { of: (id, index), .. } | Self::Camera { of: (id, index), .. }) = *self;
        let Some(instance) = scene.instance(id) else { return Ok(()) };
        let model = scene.tables.model(instance.model).expect("it has an instance");
        let Some((_, rest)) = &model.poses else { return Ok(()) };
        let pose = scene.tables.pose_of(instance).unwrap_or(rest);
        match self {
            Self::Light { last, factor, light, .. } if index < model.cooked.lights.len() => {
                let now = pose.light(&model.cooked, index);
                if std::mem::replace(last, now) == now {
                    return Ok(());
                }
                let turned = instance
                    .transform
                    .world_from_model()
                    .transform_vector3(now.direction.as_dvec3());
                let direction = turned.try_normalize().map_or(now.direction, |it| it.as_vec3());
                let (color, intensity) = (now.color, now.intensity * *factor);
                match light {
                    Some(id) if scene.light(*id).is_none() => Ok(()),
                    Some(id) => scene.edit_light(*id, |light| {
                        (light.kind, light.color, light.intensity) =
                            (LightKind::Directional { direction }, color, intensity);
                    }),
                    None => {
                        let mut sun = scene.sun();
                        (sun.direction, sun.color, sun.intensity) = (direction, color, intensity);
                        scene.set_sun(sun)
                    }
                }
            }
            Self::Camera { last, view, .. } if index < model.cooked.cameras.len() => {
                let now = pose.camera(&model.cooked, index);
                let is_gone = view.is_some_and(|view| scene.view(view).is_none());
                match std::mem::replace(last, now) == now || is_gone {
                    true => Ok(()),
                    false => scene.tables.set_camera(*view, Camera::of_model_camera(&now)),
                }
            }
            _ => Ok(()),
        }
    }
}
