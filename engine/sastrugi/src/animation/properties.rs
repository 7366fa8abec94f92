//! The keys of the sun, the sky, lights and fog.

use glam::{DVec3, DVec4, Quat, Vec3};

use super::{Direction, Rotation, Track};
use crate::{HeightFog, Light, LightId, LightKind, Result, Scene, Sky, Sun, Volume, VolumeId};

/// What has keys.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Owner {
    Sun,
    Sky,
    HeightFog,
    Light(LightId),
    Volume(VolumeId),
}

/// One of its fields over time.
#[derive(Clone, Debug)]
pub(crate) enum PropertyTrack {
    /// With zeros after the numbers that it has.
    Numbers(Track<DVec4>),
    Direction(Track<Direction>),
    Rotation(Track<Rotation>),
}

impl PropertyTrack {
    fn at(&self, time: f64) -> DVec4 {
        match self {
            Self::Numbers(track) => track.at(time),
            Self::Direction(track) => track.at(time).0.normalize_or_zero().extend(0.0),
            Self::Rotation(track) => DVec4::from(track.at(time).quat().as_dquat()),
        }
    }
}

/// An owner's fields that follow keys.
#[derive(Clone, Debug)]
pub(crate) struct PropertyTracks {
    pub owner: Owner,
    /// Each with its key in a scene file, and the value that it was last left with.
    pub fields: Vec<(&'static str, PropertyTrack, Option<DVec4>)>,
}

enum Field<'a> {
    Number(&'a mut f32),
    Height(&'a mut f64),
    Vector(&'a mut Vec3),
    Position(&'a mut DVec3),
    Rotation(&'a mut Quat),
    Cone(&'a mut f32, &'a mut f32),
}

impl Field<'_> {
    fn get(&self) -> DVec4 {
        match self {
            Self::Number(number) => DVec4::ZERO.with_x((**number).into()),
            Self::Height(number) => DVec4::ZERO.with_x(**number),
            Self::Vector(vector) => vector.as_dvec3().extend(0.0),
            Self::Position(vector) => vector.extend(0.0),
            Self::Rotation(rotation) => rotation.as_dquat().into(),
            Self::Cone(inner, outer) => DVec4::new((**inner).into(), (**outer).into(), 0.0, 0.0),
        }
    }

    fn set(self, value: DVec4) {
        match self {
            Self::Number(number) => *number = value.x as f32,
            Self::Height(number) => *number = value.x,
            Self::Vector(vector) => *vector = value.truncate().as_vec3(),
            Self::Position(vector) => *vector = value.truncate(),
            Self::Rotation(rotation) => *rotation = Quat::from_vec4(value.as_vec4()),
            Self::Cone(inner, outer) => {
                (*inner, *outer) = (value.x.min(value.y) as f32, value.y as f32)
            }
        }
    }
}

/// A copy of an owner. A light is in the space of its parent.
enum OwnerCopy {
    Sun(Sun),
    Sky(Sky),
    HeightFog(HeightFog),
    Light(LightId, Light),
    Volume(VolumeId, Volume),
}

impl OwnerCopy {
    fn of(owner: Owner, scene: &Scene) -> Option<Self> {
        Some(match owner {
            Owner::Sun => Self::Sun(scene.sun()),
            Owner::Sky => Self::Sky(scene.sky()),
            Owner::HeightFog => Self::HeightFog(scene.height_fog()?),
            Owner::Light(id) => Self::Light(id, scene.tables.local_light(id)?),
            Owner::Volume(id) => Self::Volume(id, scene.volume(id)?.clone()),
        })
    }

    fn store(self, scene: &mut Scene) -> Result<()> {
        match self {
            Self::Sun(sun) => scene.set_sun(sun),
            Self::Sky(sky) => scene.set_sky(sky),
            Self::HeightFog(fog) => scene.set_height_fog(Some(fog)),
            Self::Light(id, light) => scene.tables.set_local_light(id, light),
            Self::Volume(id, volume) => scene.edit_volume(id, |old| *old = volume),
        }
    }

    fn field(&mut self, key: &str) -> Option<Field<'_>> {
        use Field::*;
        Some(match (self, key) {
            (Self::Sun(Sun { direction, .. }), "direction") => Vector(direction),
            (Self::Sun(Sun { color, .. }) | Self::Light(_, Light { color, .. }), "color") => {
                Vector(color)
            }
            (
                Self::Sun(Sun { intensity, .. })
                | Self::Sky(Sky { intensity, .. })
                | Self::Light(_, Light { intensity, .. }),
                "intensity",
            ) => Number(intensity),
            (Self::Sun(sun), "angle") => Number(&mut sun.angle),
            (Self::Sky(sky), "rotation") => Number(&mut sky.rotation),
            (
                Self::Light(_, Light { position, .. }) | Self::Volume(_, Volume { position, .. }),
                "position",
            ) => Position(position),
            (Self::Light(_, light), "range") => Number(&mut light.range),
            (Self::Light(_, light), "radius") => Number(&mut light.radius),
            (Self::Light(_, light), _) => match (&mut light.kind, key) {
                (
                    LightKind::Spot { direction, .. } | LightKind::Directional { direction },
                    "direction",
                ) => Vector(direction),
                (LightKind::Spot { inner_cone, outer_cone, .. }, "cone") => {
                    Cone(inner_cone, outer_cone)
                }
                _ => return None,
            },
            (
                Self::HeightFog(HeightFog { extinction, .. })
                | Self::Volume(_, Volume { extinction, .. }),
                "extinction",
            ) => Number(extinction),
            (
                Self::HeightFog(HeightFog { albedo, .. }) | Self::Volume(_, Volume { albedo, .. }),
                "albedo",
            ) => Vector(albedo),
            (
                Self::HeightFog(HeightFog { anisotropy, .. })
                | Self::Volume(_, Volume { anisotropy, .. }),
                "anisotropy",
            ) => Number(anisotropy),
            (Self::HeightFog(fog), "height") => Height(&mut fog.height),
            (Self::HeightFog(fog), "falloff") => Number(&mut fog.falloff),
            (Self::Volume(_, volume), "rotation") => Rotation(&mut volume.rotation),
            (Self::Volume(_, volume), "size") => Vector(&mut volume.size),
            (Self::Volume(_, volume), "emissive") => Vector(&mut volume.emissive),
            _ => return None,
        })
    }
}

impl PropertyTracks {
    /// The fields that are as the keys left them. The program has taken over any other.
    pub fn followed(&self, scene: &Scene) -> Vec<(&'static str, &PropertyTrack)> {
        let Some(mut copy) = OwnerCopy::of(self.owner, scene) else { return Vec::new() };
        let is_as_left = |(key, _, left): &&(&str, _, Option<DVec4>)| {
            copy.field(key).is_some_and(|field| left.is_none_or(|left| left == field.get()))
        };
        self.fields.iter().filter(is_as_left).map(|(key, track, _)| (*key, track)).collect()
    }

    pub fn apply(&mut self, scene: &mut Scene, time: f64) -> Result<()> {
        let followed = Vec::from_iter(self.followed(scene).into_iter().map(|(key, _)| key));
        self.fields.retain(|(key, ..)| followed.contains(key));
        let Some(mut copy) = OwnerCopy::of(self.owner, scene) else { return Ok(()) };
        let mut differs = false;
        for (key, track, left) in &self.fields {
            copy.field(key).into_iter().for_each(|field| field.set(track.at(time)));
            differs |= copy.field(key).map(|field| field.get()) != *left;
        }
        if differs {
            copy.store(scene)?;
        }
        let mut stored = OwnerCopy::of(self.owner, scene);
        for (key, _, left) in &mut self.fields {
            *left = stored.as_mut().and_then(|stored| Some(stored.field(key)?.get()));
        }
        Ok(())
    }
}
