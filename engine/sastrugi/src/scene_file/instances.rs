//! `[[instances]]`.

use std::collections::BTreeSet;

use glam::{DQuat, DVec3, DVec4, UVec3};
use sastrugi_scene::{MAX_MESH_INSTANCES, MAX_POSITION, names};

use super::SceneFile;
use super::materials::MaterialReader;
use super::models::ModelEntry;
use super::node::{Node, Table};
use super::tracks::{self, Keys};
use crate::animation::{InstanceTracks, Rotation};
use crate::{Error, ErrorKind, Instance, InstanceId, Result, Scene};

/// An instance has these in common with scatter and grass.
pub(super) const SWITCH_KEYS: [&str; 8] = [
    "evaluate_offset",
    "offset_distance",
    "mask_distance",
    "depth_offset_distance",
    "cull_distance",
    "visible",
    "casts_shadow",
    "in_distance_field",
];
const KEYS: [&str; 14] = [
    "name",
    "host_id",
    "parent",
    "model",
    "material",
    "position",
    "rotation",
    "scale",
    "deforms_snow",
    "wind_strength",
    "wind_phase",
    "data",
    "grid",
    "keys",
];

pub(super) struct InstanceEntry<'a> {
    table: Table<'a>,
    model: &'a str,
    material: Option<&'a str>,
    tracks: InstanceTracks,
    has_keys: bool,
    count: UVec3,
    spacing: DVec3,
}

impl InstanceEntry<'_> {
    /// Its model's name, and where its first copy stands at time 0.
    #[cfg(feature = "import")]
    pub fn first_copy(&self) -> (&str, glam::DAffine3) {
        (self.model, self.tracks.transform_at(0.0, DVec3::ZERO).world_from_model())
    }

    fn copies(&self) -> usize {
        self.count.to_array().iter().fold(1, |all, &count| all.saturating_mul(count as usize))
    }
}

pub(super) fn read<'a>(
    root: &Table<'a>,
    models: &[ModelEntry],
    materials: &MaterialReader<'a>,
) -> Result<Vec<InstanceEntry<'a>>> {
    let nodes = root.read("instances", |node| node.items("written as [[instances]]"))?;
    let models = BTreeSet::from_iter(models.iter().map(|model| model.name));
    let mut entries = Vec::new();
    let mut total = 0usize;
    for node in nodes.unwrap_or_default() {
        let entry = read_one(node, &models, materials)?;
        total = total.saturating_add(entry.copies());
        if total > MAX_MESH_INSTANCES {
            let message =
                format!("a scene holds at most {MAX_MESH_INSTANCES} instances; this makes {total}");
            let culprit = entry.table.get("grid").unwrap_or(node);
            return Err(culprit.place(Error::new(ErrorKind::Limit, message)));
        }
        entries.push(entry);
    }
    Ok(entries)
}

fn read_one<'a>(
    node: Node<'a>,
    models: &BTreeSet<&str>,
    materials: &MaterialReader<'a>,
) -> Result<InstanceEntry<'a>> {
    let table = node.table(&[&KEYS[..], &SWITCH_KEYS].concat())?;
    let reference = table.require("model")?;
    let model = reference.text()?;
    if !models.contains(model) {
        return Err(reference.place(names::unknown("model", model, models.iter().copied())));
    }
    let material = table.read("material", |node| materials.find(node))?.map(|found| found.key);

    let keys = Keys::read(&table, &["time", "position", "rotation", "scale", "data"])?;
    let tracks = InstanceTracks {
        position: keys.track("position", DVec3::ZERO, tracks::position)?,
        rotation: keys.track("rotation", Rotation::Angles(DVec3::ZERO), rotation)?,
        scale: keys.track("scale", DVec3::ONE, scale)?,
        data: keys.track("data", DVec4::ZERO, |node| node.array(Node::number).map(DVec4::from))?,
        copies: Vec::new(),
        data_copies: Vec::new(),
        applied_time: 0.0,
    };
    let has_keys = !keys.keys.is_empty();

    let (mut count, mut spacing) = (UVec3::ONE, DVec3::ONE);
    if let Some(grid) = table.read("grid", |node| node.table(&["count", "spacing"]))? {
        let side = |node: Node| node.whole(1, MAX_MESH_INSTANCES as i64).map(|side| side as u32);
        count = grid.read("count", |node| node.array(side))?.map_or(count, UVec3::from);
        spacing = grid.read("spacing", scale)?.unwrap_or(spacing);
    }
    let last = tracks.position.at(0.0) + (count - 1).as_dvec3() * spacing;
    if last.abs().max_element() > MAX_POSITION {
        let message = format!("`grid` reaches {last}, past the limit of 2e9 m from the origin");
        return Err(table.place(Error::invalid(message)));
    }
    Ok(InstanceEntry { table, model, material, tracks, has_keys, count, spacing })
}

pub(super) fn rotation(node: Node) -> Result<Rotation> {
    match node.array_len() {
        Some(3) => node.dvec3().map(Rotation::Angles),
        Some(4) => match DVec4::from(node.array(Node::number)?).try_normalize() {
            Some(unit) => Ok(Rotation::Quaternion(DQuat::from_vec4(unit))),
            None => Err(node.invalid("`rotation` is a quaternion of zeros; none is [0, 0, 0, 1]")),
        },
        _ => Err(node.must_be("3 angles in degrees, or a quaternion's x, y, z and w")),
    }
}

/// One number for all axes, or three.
pub(super) fn scale(node: Node) -> Result<DVec3> {
    if node.value.is_array() { node.dvec3() } else { node.number().map(DVec3::splat) }
}

/// The keys that say where and how far an instance is drawn, and how it sways.
pub(super) fn read_switches(table: &Table, instance: &mut Instance) -> Result<()> {
    for &node in &table.entries {
        match node.key {
            "evaluate_offset" => instance.evaluate_offset = node.flag()?,
            "offset_distance" => instance.offset_distance = node.distance()?,
            "mask_distance" => instance.mask_distance = node.distance()?,
            "depth_offset_distance" => instance.depth_offset_distance = node.distance()?,
            "cull_distance" => instance.cull_distance = node.distance()?,
            "visible" => instance.visible = node.flag()?,
            "casts_shadow" => instance.casts_shadow = node.flag()?,
            "in_distance_field" => instance.in_distance_field = node.flag()?,
            "deforms_snow" => instance.deforms_snow = node.flag()?,
            "wind_strength" => instance.wind_strength = node.float()?,
            "wind_phase" => instance.wind_phase = Some(node.float()?),
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn add(entries: Vec<InstanceEntry>, file: &mut SceneFile) -> Result<()> {
    // Check the limit before creating any instance, and report it at the largest entry.
    let wanted = Vec::from_iter(entries.iter().map(|it| (file.models[it.model], it.copies())));
    if let Some(InstanceEntry { table, .. }) = entries.iter().max_by_key(|it| it.copies()) {
        let culprit = table.get("grid").unwrap_or(table.node);
        file.scene.tables.reserve_instances(&wanted).map_err(|error| culprit.place(error))?;
    }
    let mut children = Vec::new();
    for mut entry in entries {
        let mut instance = Instance::new(file.models[entry.model]);
        instance.material = entry.material.map(|name| file.materials[name][0]);
        instance.data = entry.tracks.data.at(0.0).as_vec4();
        read_switches(&entry.table, &mut instance)?;

        let name = entry.table.read("name", Node::text)?.unwrap_or_default();
        let host_id = entry.table.read("host_id", host_id)?.unwrap_or(0);
        let parent = entry.table.get("parent");

        let place = |error| entry.table.place(error);
        let first = entry.tracks.transform_at(0.0, DVec3::ZERO);
        let UVec3 { x: columns, y: layers, .. } = entry.count;
        let mut ids = Vec::with_capacity(entry.copies());
        for copy in 0..entry.copies() as u32 {
            let cell = UVec3::new(copy % columns, copy / columns % layers, copy / columns / layers);
            let offset = cell.as_dvec3() * entry.spacing;
            instance.transform = crate::Transform { position: first.position + offset, ..first };
            let id = file.scene.add_instance(instance.clone()).map_err(place)?;
            file.scene.set_instance_name(id, name)?;
            file.scene.set_host_id(id, host_id)?;
            ids.push(id);
            if entry.tracks.data.keys.len() > 1 {
                entry.tracks.data_copies.push(id);
            }
            if entry.has_keys {
                entry.tracks.copies.push((id, offset));
            } else if instance.deforms_snow && parent.is_none() {
                file.scene.snow_history.unkeyed.push(id);
            }
        }
        children.extend(parent.map(|node| (node, ids.clone())));
        file.instances.push(ids);
        match (entry.has_keys, parent) {
            (true, None) => file.scene.animation.instances.push(entry.tracks),
            (true, Some(_)) => file.scene.animation.children.push(entry.tracks),
            (false, _) => {}
        }
    }
    attach(&children, &mut file.scene)
}

/// All its 64 bits count, so it is not read by way of a float.
fn host_id(node: Node) -> Result<u64> {
    let digits = node.value.as_integer();
    let id = digits.and_then(|digits| u64::from_str_radix(digits.as_str(), digits.radix()).ok());
    id.ok_or_else(|| node.must_be("a whole number from 0 to 2^64 - 1"))
}

/// The one instance that a `parent` names.
pub(super) fn parent(node: Node, scene: &Scene) -> Result<InstanceId> {
    let name = node.text()?;
    match scene.instances_named(name)[..] {
        [id] => Ok(id),
        [] => Err(node.place(names::unknown("instance", name, scene.tables.instance_names()))),
        ref all => Err(node.invalid(format!(
            "`parent` must name one instance, and {} are called `{}`",
            all.len(),
            name.escape_debug()
        ))),
    }
}

/// Gives instances their `parent`, to which the transforms that they were added with are relative.
fn attach(children: &[(Node, Vec<InstanceId>)], scene: &mut Scene) -> Result<()> {
    let Some(&(first, _)) = children.first() else { return Ok(()) };
    let mut locals = Vec::new();
    for (node, ids) in children {
        let parent = parent(*node, scene)?;
        for &id in ids {
            locals.extend(scene.local_transform(id).map(|local| (id, local)));
            scene.set_parent(id, Some(parent)).map_err(|error| node.place(error))?;
        }
    }
    scene.set_local_transforms(&locals).map_err(|error| error.at(first.source.path.display()))
}
