//! The `keys` of `[sun]`, `[sky]`, `[[lights]]`, `[height_fog]` and `[[volumes]]`.

use glam::{DVec3, DVec4};

use super::colors::{self, Role};
use super::node::{Node, Table};
use super::tracks::{self, Keys};
use super::{SceneFile, instances};
use crate::animation::{Direction, Owner, PropertyTrack, PropertyTracks};
use crate::{Light, LightKind, Result};

/// How a field is written.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Number,
    Vector,
    Position,
    Size,
    Color(Role),
    Cone,
    Direction,
    Rotation,
}

/// The fields that take keys.
pub(super) fn fields(owner: Owner) -> &'static [(&'static str, Form)] {
    use Form::*;
    const TINT: (&str, Form) = ("color", Color(Role::Tint));
    const ALBEDO: (&str, Form) = ("albedo", Color(Role::Reflectance));
    match owner {
        Owner::Sun => &[("direction", Direction), ("intensity", Number), TINT, ("angle", Number)],
        Owner::Sky => &[("intensity", Number), ("rotation", Number)],
        Owner::HeightFog => &[
            ("extinction", Number),
            ("height", Number),
            ("falloff", Number),
            ALBEDO,
            ("anisotropy", Number),
        ],
        Owner::Light(_) => &[
            ("position", Position),
            ("direction", Direction),
            ("intensity", Number),
            TINT,
            ("range", Number),
            ("radius", Number),
            ("cone", Cone),
        ],
        Owner::Volume(_) => &[
            ("position", Position),
            ("rotation", Rotation),
            ("size", Size),
            ("extinction", Number),
            ALBEDO,
            ("emissive", Vector),
            ("anisotropy", Number),
        ],
    }
}

fn cone(node: Node) -> Result<DVec4> {
    let usual =
        |outer: f64| match Light::spot(DVec3::ZERO, glam::Vec3::NEG_Y, outer as f32, 1.0).kind {
            LightKind::Spot { inner_cone, .. } => [inner_cone.into(), outer],
            _ => [outer; 2],
        };
    let [inner, outer] =
        if node.value.is_array() { node.array(Node::number)? } else { usual(node.number()?) };
    Ok(DVec4::new(inner, outer, 0.0, 0.0))
}

/// For an owner that has been added. It is left as it is at time 0.
pub(super) fn read(table: &Table, owner: Owner, file: &mut SceneFile) -> Result<()> {
    let known = Vec::from_iter(["time"].into_iter().chain(fields(owner).iter().map(|it| it.0)));
    let (keys, mut tracks) =
        (Keys::read(table, &known)?, PropertyTracks { owner, fields: Vec::new() });
    for &(key, form) in fields(owner) {
        let Some(stated) = keys.keys.iter().find_map(|(_, table)| table.get(key)) else { continue };
        let mut numbers = |node: Node| match form {
            Form::Position => Ok(tracks::position(node)?.extend(0.0)),
            Form::Size => Ok(instances::scale(node)?.extend(0.0)),
            Form::Color(role) => {
                Ok(colors::rgb(node, role, &mut file.warnings)?.as_dvec3().extend(0.0))
            }
            Form::Cone => cone(node),
            Form::Vector => Ok(node.dvec3()?.extend(0.0)),
            _ => Ok(DVec4::ZERO.with_x(node.number()?)),
        };
        let track = match form {
            Form::Direction => {
                PropertyTrack::Direction(keys.stated(key, |it| it.dvec3().map(Direction))?)
            }
            Form::Rotation => PropertyTrack::Rotation(keys.stated(key, instances::rotation)?),
            _ => PropertyTrack::Numbers(keys.stated(key, &mut numbers)?),
        };
        tracks.fields.push((key, track, None));
        if tracks.followed(&file.scene).len() < tracks.fields.len() {
            return Err(stated.invalid(format!("this kind of light has no `{key}`")));
        }
    }
    for (time, key) in keys.keys.iter().map(|(time, key)| (*time, key)).chain([(0.0, table)]) {
        tracks.apply(&mut file.scene, time).map_err(|error| key.place(error))?;
    }
    file.scene.animation.properties.extend((!tracks.fields.is_empty()).then_some(tracks));
    Ok(())
}
