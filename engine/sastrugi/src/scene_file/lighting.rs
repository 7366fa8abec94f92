//! `[sun]`, `[sky]` and `[[lights]]`.

use std::collections::HashMap;
use std::path::PathBuf;

use glam::{Quat, Vec3};

use super::colors::{self, Role};
use super::materials::MaterialReader;
use super::models::ModelEntry;
use super::node::{Node, Table};
use super::{SceneFile, instances, properties, tracks};
use crate::animation::Owner;
use crate::{IesProfile, InstanceId, Light, LightKind, Loader, Result, Sky, Sun};

/// The first three are not for an instance's own lights.
const LIGHT_KEYS: [&str; 16] = [
    "parent",
    "keys",
    "interpolation",
    "type",
    "position",
    "intensity",
    "color",
    "range",
    "radius",
    "casts_shadow",
    "direction",
    "cone",
    "ies",
    "ies_rotation",
    "fog_self_shadow",
    "mask",
];

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Point,
    Spot,
    Directional,
}

const TYPES: [(&str, Type); 3] =
    [("point", Type::Point), ("spot", Type::Spot), ("directional", Type::Directional)];

pub(super) fn read_sun(node: Node, file: &mut SceneFile) -> Result<()> {
    let table =
        node.table(&["direction", "intensity", "color", "angle", "mask", "keys", "interpolation"])?;
    let mut sun = Sun::default();
    sun.direction = table.read("direction", Node::vec3)?.unwrap_or(sun.direction);
    sun.intensity = table.read("intensity", Node::float)?.unwrap_or(sun.intensity);
    sun.color = table
        .read("color", |node| colors::rgb(node, Role::Tint, &mut file.warnings))?
        .unwrap_or(sun.color);
    sun.angle = table.read("angle", Node::float)?.unwrap_or(sun.angle);
    sun.mask = table.read("mask", instances::mask)?.unwrap_or(sun.mask);
    file.scene.set_sun(sun).map_err(|error| table.place(error))?;
    properties::read(&table, Owner::Sun, file)
}

pub(super) fn read_sky(
    node: Node,
    materials: &mut MaterialReader,
    file: &mut SceneFile,
) -> Result<()> {
    let table = node.table(&[
        "intensity",
        "environment",
        "rotation",
        "lowest_sun",
        "keys",
        "interpolation",
    ])?;
    let mut sky = Sky::default();
    sky.intensity = table.read("intensity", Node::float)?.unwrap_or(sky.intensity);
    sky.rotation = table.read("rotation", Node::float)?.unwrap_or(sky.rotation);
    sky.lowest_sun = table.read("lowest_sun", Node::float)?.unwrap_or(sky.lowest_sun);
    sky.environment =
        table.read("environment", |node| materials.environment(node, &mut file.files))?;
    file.scene.set_sky(sky).map_err(|error| table.place(error))?;
    properties::read(&table, Owner::Sky, file)
}

/// For a scene that states no sun. A model's directional lights count once, however many copies it has.
pub(super) fn light_by_models(
    root: &Table,
    models: &[ModelEntry],
    file: &mut SceneFile,
) -> Result<()> {
    let lit = models.iter().filter(|model| model.light_scale > 0.0);
    let mut scales: HashMap<_, _> = lit.map(|it| (file.models[it.name], it.light_scale)).collect();
    let first_copies = file.instances.iter().filter_map(|copies| {
        let id = *copies.first()?;
        Some((id, scales.remove(&file.scene.instance(id)?.model)?))
    });
    let (first_copies, sky) = (Vec::from_iter(first_copies), file.scene.sky());
    file.scene.light_by_models(&first_copies).map_err(|error| root.node.place(error))?;
    if root.entries_of("sky")?.iter().any(|entry| entry.key == "lowest_sun") {
        file.scene.set_sky(sky)?;
    }
    Ok(())
}

pub(super) fn read_lights(node: Node, file: &mut SceneFile) -> Result<()> {
    for (table, light) in read_list(node, &LIGHT_KEYS, file)? {
        let id = file.scene.add_light(light).map_err(|error| table.place(error))?;
        file.lights.push(id);
        properties::read(&table, Owner::Light(id), file)?;
    }
    Ok(())
}

/// An instance's `lights`, which take the place of its model's.
pub(super) fn read_own_lights(node: Node, ids: &[InstanceId], file: &mut SceneFile) -> Result<()> {
    let lights =
        Vec::from_iter(read_list(node, &LIGHT_KEYS[3..], file)?.into_iter().map(|it| it.1));
    let mut set = |&id| file.scene.tables.set_instance_lights(id, lights.clone());
    ids.iter().try_for_each(|id| set(id).map_err(|error| node.place(error)))
}

fn read_list<'a>(
    node: Node<'a>,
    keys: &[&str],
    file: &mut SceneFile,
) -> Result<Vec<(Table<'a>, Light)>> {
    let (mut profiles, mut lights) = (HashMap::new(), Vec::new());
    for node in node.items("written as [[lights]]")? {
        let table = node.table(keys)?;
        let profile = table.read("ies", |node| {
            let path = node.path()?;
            file.files.push(path.clone());
            let read = |path: &PathBuf| Loader::new().ies_profile(path);
            profiles.entry(path).or_insert_with_key(read).clone().map_err(|error| node.place(error))
        })?;
        let light = light(&table, profile, &mut file.warnings)?;
        lights.push((table, light));
    }
    Ok(lights)
}

/// Gives the lights their `parent`, once the instances exist.
pub(super) fn attach_lights(node: Node, file: &mut SceneFile) -> Result<()> {
    for (node, &light) in node.items("written as [[lights]]")?.into_iter().zip(&file.lights) {
        if let Some(node) = node.table(&LIGHT_KEYS)?.get("parent") {
            let Some(parent) = instances::parent(node, file)? else { continue };
            file.scene.tables.move_light_into(light, parent).map_err(|error| node.place(error))?;
        }
    }
    Ok(())
}

fn directional(table: &Table) -> Result<Light> {
    let known = [
        "type",
        "direction",
        "intensity",
        "color",
        "casts_shadow",
        "mask",
        "parent",
        "keys",
        "interpolation",
    ];
    if let Some(odd) = table.entries.iter().find(|entry| !known.contains(&entry.key)) {
        return Err(odd.invalid(format!("a directional light has no `{}`", odd.key)));
    }
    Ok(Light::directional(
        table.read("direction", Node::vec3)?.unwrap_or(Vec3::NEG_Y),
        table.read("intensity", Node::float)?.unwrap_or(Sun::default().intensity),
    ))
}

fn light(table: &Table, ies: Option<IesProfile>, warnings: &mut Vec<String>) -> Result<Light> {
    let position = table.read("position", tracks::position)?.unwrap_or_default();
    let measured = ies.as_ref().map(IesProfile::peak_candela);
    let intensity = table.read("intensity", Node::float)?.or(measured).unwrap_or(50.0);
    // An IES profile has its own beam shape, so `direction` only aims it and does not make a spot.
    let spot_key = table.get("direction").filter(|_| ies.is_none()).or(table.get("cone"));
    let keys = table.read("keys", |node| node.items("an array of tables"))?.unwrap_or_default();
    let mut keyed = keys.into_iter().flat_map(|key| key.entries().unwrap_or_default());
    let spot_key = spot_key.or(keyed.find(|entry| ["direction", "cone"].contains(&entry.key)));
    let kind = table.read("type", |node| node.choice(&TYPES))?;
    let mut light = if kind == Some(Type::Directional) {
        directional(table)?
    } else if kind.map_or(spot_key.is_some(), |kind| kind == Type::Spot) {
        let direction = table.read("direction", Node::vec3)?.unwrap_or(Vec3::NEG_Y);
        let with_cones = |[inner_cone, outer_cone]: [f32; 2]| {
            let mut light = Light::point(position, intensity);
            light.kind = LightKind::Spot { direction, inner_cone, outer_cone };
            light
        };
        match table.get("cone") {
            Some(cone) if cone.value.is_array() => with_cones(cone.array(Node::float)?),
            None if ies.is_some() => with_cones([90.0; 2]),
            cone => {
                Light::spot(position, direction, cone.map_or(Ok(45.0), Node::float)?, intensity)
            }
        }
    } else if let Some(node) = spot_key {
        return Err(
            node.invalid(format!("`{}` is for spot lights, and this is a point light", node.key))
        );
    } else {
        Light::point(position, intensity)
    };
    light.color =
        table.read("color", |node| colors::rgb(node, Role::Tint, warnings))?.unwrap_or(light.color);
    light.range = table.read("range", Node::distance)?.unwrap_or(light.range);
    light.radius = table.read("radius", Node::float)?.unwrap_or(light.radius);
    light.casts_shadow = table.read("casts_shadow", Node::flag)?.unwrap_or(light.casts_shadow);
    light.mask = table.read("mask", instances::mask)?.unwrap_or(light.mask);
    light.fog_self_shadow = table.read("fog_self_shadow", Node::flag)?.unwrap_or(false);
    let rotation = table.read("ies_rotation", instances::rotation)?;
    light.ies_rotation = rotation.map_or(light.ies_rotation, |rotation| rotation.quat());
    if let (Some(node), LightKind::Point) = (table.get("direction"), light.kind) {
        let direction =
            node.vec3()?.try_normalize().ok_or_else(|| node.must_be("a vector with a length"))?;
        let nadir = (light.ies_rotation * Vec3::NEG_Y).normalize();
        light.ies_rotation = Quat::from_rotation_arc(nadir, direction) * light.ies_rotation;
    }
    light.ies = ies;
    Ok(light)
}
