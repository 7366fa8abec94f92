//! `[[instances]]`.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DQuat, DVec3, DVec4, UVec3};
use sastrugi_scene::{MAX_MESH_INSTANCES, MAX_POSITION, names};

use super::materials::MaterialReader;
use super::models::ModelEntry;
use super::node::{Node, Table};
use super::nodes::{self, EntryNames, NodeEntry};
use super::tracks::{self, Keys};
use super::{SceneFile, animation, lighting};
use crate::animation::{InstanceTracks, Rotation, Track};
use crate::{Error, ErrorKind, Instance, InstanceId, Result};

/// An instance has these in common with scatter and grass.
pub(super) const SWITCH_KEYS: [&str; 10] = [
    "tint",
    "mask",
    "evaluate_offset",
    "offset_distance",
    "mask_distance",
    "depth_offset_distance",
    "cull_distance",
    "visible",
    "casts_shadow",
    "in_distance_field",
];
const KEYS: &[&str] = &[
    "node",
    "of",
    "removed",
    "split",
    "index",
    "lights",
    "name",
    "host_id",
    "parent",
    "model",
    "material",
    "materials",
    "variant",
    "position",
    "rotation",
    "scale",
    "deforms_snow",
    "wind_strength",
    "wind_phase",
    "data",
    "grid",
    "keys",
    "interpolation",
    "animation",
    "joint",
];

pub(super) struct InstanceEntry<'a> {
    table: Table<'a>,
    /// Only a node need not have one.
    model: Option<&'a str>,
    node: Option<NodeEntry<'a>>,
    /// Whether it or its keys state the position, the rotation, the scale and the data.
    states: [bool; 4],
    tracks: InstanceTracks,
    has_keys: bool,
    count: UVec3,
    spacing: DVec3,
}

impl InstanceEntry<'_> {
    /// What a node's entry does not state stays as its model has it.
    fn take_unstated(&mut self, at_rest: &Instance) {
        fn fill<T>(track: &mut Track<T>, is_stated: bool, value: T) {
            if !is_stated {
                track.keys = vec![(0.0, value)];
            }
        }
        let (tracks, own) = (&mut self.tracks, at_rest.transform);
        fill(&mut tracks.position, self.states[0], own.position);
        fill(&mut tracks.rotation, self.states[1], Rotation::Quaternion(own.rotation.as_dquat()));
        fill(&mut tracks.scale, self.states[2], own.scale.as_dvec3());
        fill(&mut tracks.data, self.states[3], at_rest.data.as_dvec4());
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
    let (mut entries, mut named) = (Vec::new(), EntryNames::new());
    let mut total = 0usize;
    for node in nodes.unwrap_or_default() {
        let table = node.table(&[KEYS, &SWITCH_KEYS].concat())?;
        let own_node = NodeEntry::read(&table, entries.len(), &named)?;
        if let Some(name) = table.read("name", Node::text)? {
            named.entry(name).or_default().push(entries.len());
        }
        let entry = read_one(table, own_node, &models, materials)?;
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
    table: Table<'a>,
    node: Option<NodeEntry<'a>>,
    models: &BTreeSet<&str>,
    materials: &MaterialReader<'a>,
) -> Result<InstanceEntry<'a>> {
    if node.is_none() {
        table.require("model")?;
    }
    let model = table.read("model", |reference| match reference.text()? {
        model if models.contains(model) => Ok(model),
        odd => Err(reference.place(names::unknown("model", odd, models.iter().copied()))),
    })?;
    table.read("material", |node| unless_false(node, |node| materials.find(node)))?;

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
    let states = ["position", "rotation", "scale", "data"].map(|key| keys.find(key).is_some());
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
    Ok(InstanceEntry { table, model, node, states, tracks, has_keys, count, spacing })
}

pub(super) fn rotation(node: Node) -> Result<Rotation> {
    match node.array_len() {
        Some(3) => node.dvec3().map(Rotation::Angles),
        Some(4) => {
            let stated = DVec4::from(node.array(Node::number)?);
            // One that was saved from 32 bits keeps them.
            let is_unit = (stated.length_squared() - 1.0).abs() < 2e-6;
            match if is_unit { Some(stated) } else { stated.try_normalize() } {
                Some(unit) => Ok(Rotation::Quaternion(DQuat::from_vec4(unit))),
                None => {
                    Err(node.invalid("`rotation` is a quaternion of zeros; none is [0, 0, 0, 1]"))
                }
            }
        }
        _ => Err(node.must_be("3 angles in degrees, or a quaternion's x, y, z and w")),
    }
}

pub(super) fn mask(node: Node) -> Result<u8> {
    Ok(node.whole(0, u8::MAX.into())? as u8)
}

/// One number for all axes, or three.
pub(super) fn scale(node: Node) -> Result<DVec3> {
    if node.value.is_array() { node.dvec3() } else { node.number().map(DVec3::splat) }
}

/// `false` takes away what an instance would otherwise have from another.
pub(super) fn unless_false<'a, T>(
    node: Node<'a>,
    read: impl FnOnce(Node<'a>) -> Result<T>,
) -> Result<Option<T>> {
    (node.value.as_bool() != Some(false)).then(|| read(node)).transpose()
}

/// The keys that say what an instance is drawn with.
pub(super) fn read_looks(table: &Table, instance: &mut Instance, file: &SceneFile) -> Result<()> {
    if let Some(model) = table.read("model", |node| find(node, "model", &file.models))? {
        instance.model = *model;
    }
    let material = |node| Ok(find(node, "material", &file.materials)?[0]);
    let material = table.read("material", |node| unless_false(node, material))?;
    instance.material = material.unwrap_or(instance.material);
    super::slot_materials::read(table, instance, file)?;
    read_switches(table, instance)
}

pub(super) fn find<'f, T>(
    reference: Node,
    what: &str,
    all: &'f BTreeMap<String, T>,
) -> Result<&'f T> {
    let (name, known) = (reference.text()?, all.keys().map(String::as_str));
    all.get(name).ok_or_else(|| reference.place(names::unknown(what, name, known)))
}

/// What an entry says of its copies beside their descriptor.
pub(super) fn read_extras(table: &Table, ids: &[InstanceId], file: &mut SceneFile) -> Result<()> {
    if let Some(name) = table.read("name", Node::text)? {
        ids.iter().try_for_each(|&id| file.scene.set_instance_name(id, name))?;
    }
    if let Some(host_id) = table.read("host_id", host_id)? {
        ids.iter().try_for_each(|&id| file.scene.set_host_id(id, host_id))?;
    }
    table.read("lights", |node| lighting::read_own_lights(node, ids, file)).map(drop)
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
            "mask" => instance.mask = mask(node)?,
            "tint" => instance.tint = node.vec3()?,
            "visible" => instance.visible = node.flag()?,
            "casts_shadow" => instance.casts_shadow = node.flag()?,
            "in_distance_field" => instance.in_distance_field = node.flag()?,
            "deforms_snow" => instance.deforms_snow = node.flag()?,
            "wind_strength" => instance.wind_strength = node.float()?,
            "wind_phase" => instance.wind_phase = unless_false(node, Node::float)?,
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn add(entries: Vec<InstanceEntry>, file: &mut SceneFile) -> Result<()> {
    // Check the limit before creating any instance, and report it at the largest entry.
    let wanted = entries.iter().filter_map(|it| Some((file.models[it.model?], it.copies())));
    let wanted = Vec::from_iter(wanted);
    if let Some(InstanceEntry { table, .. }) = entries.iter().max_by_key(|it| it.copies()) {
        let culprit = table.get("grid").unwrap_or(table.node);
        file.scene.tables.reserve_instances(&wanted).map_err(|error| culprit.place(error))?;
    }
    let mut indices = BTreeSet::new();
    for InstanceEntry { table, node: own_node, .. } in &entries {
        let Some(node) = table.get("index") else { continue };
        if own_node.is_some() || table.get("grid").is_some() || !indices.insert(index(node)?) {
            return Err(
                node.invalid("an `index` is for one instance alone, and for no grid or node")
            );
        }
    }
    file.scene.tables.set_indices_aside(&indices)?;
    let (mut children, mut removed) = (Vec::new(), Vec::new());
    for mut entry in entries {
        let copies = match entry.node {
            Some(node) => edit_nodes(&mut entry, node, file)?,
            None => add_copies(&entry, file)?,
        };
        let (table, ids) = (&entry.table, Vec::from_iter(copies.iter().map(|copy| copy.0)));
        read_extras(table, &ids, file)?;
        animation::play(table, &ids, file)?;
        if table.read("split", Node::flag)? == Some(true) {
            ids.iter()
                .try_for_each(|&id| file.scene.split_instance(id).map_err(|e| table.place(e)))?;
        }
        if table.read("removed", Node::flag)? == Some(true) {
            removed.extend_from_slice(&ids);
        }
        let parent = table.get("parent");
        let is_child = parent.map_or(entry.node.is_some(), |node| !node.value.is_bool());
        if let Some(joint) = table.get("joint").filter(|_| parent.is_none()) {
            animation::joint(joint, None, &file.scene)?;
        }
        children.extend(parent.map(|node| (node, table.get("joint"), ids.clone())));
        if entry.has_keys {
            entry.tracks.copies = copies;
            if entry.tracks.data.keys.len() > 1 {
                entry.tracks.data_copies.clone_from(&ids);
            }
            let keyed = &mut file.scene.animation;
            if is_child { &mut keyed.children } else { &mut keyed.instances }.push(entry.tracks);
        } else if !is_child && file.scene.instance(ids[0]).is_some_and(|it| it.deforms_snow) {
            file.scene.snow_history.unkeyed.extend_from_slice(&ids);
        }
        file.instances.push(ids);
    }
    attach(&children, file)?;
    // One may have gone with its parent.
    removed.into_iter().for_each(|id| drop(file.scene.remove_instance(id)));
    Ok(())
}

/// Returns each with its offset in the grid.
fn add_copies(entry: &InstanceEntry, file: &mut SceneFile) -> Result<Vec<(InstanceId, DVec3)>> {
    let mut instance = Instance::new(file.models[entry.model.expect("it is no node")]);
    instance.data = entry.tracks.data.at(0.0).as_vec4();
    read_looks(&entry.table, &mut instance, file)?;
    if let Some(index) = entry.table.read("index", index)? {
        file.scene.tables.use_index_next(index);
    }
    let first = entry.tracks.transform_at(0.0, DVec3::ZERO);
    let UVec3 { x: columns, y: layers, .. } = entry.count;
    let add = |copy: u32| {
        let cell = UVec3::new(copy % columns, copy / columns % layers, copy / columns / layers);
        let offset = cell.as_dvec3() * entry.spacing;
        instance.transform = crate::Transform { position: first.position + offset, ..first };
        Ok((file.scene.add_instance(instance.clone()).map_err(|e| entry.table.place(e))?, offset))
    };
    (0..entry.copies() as u32).map(add).collect()
}

/// The same for an entry that names a node.
fn edit_nodes(
    entry: &mut InstanceEntry,
    node: NodeEntry,
    file: &mut SceneFile,
) -> Result<Vec<(InstanceId, DVec3)>> {
    let ids = node.find(&file.instances[node.of], &mut file.scene)?;
    for &id in &ids {
        let found = file.scene.instance(id).cloned().zip(file.scene.local_transform(id));
        let gone = || entry.table.node.invalid("its instance has been given another model");
        let (mut instance, local) = found.ok_or_else(gone)?;
        entry.take_unstated(&instance.clone().with_transform(local));
        instance.data = entry.tracks.data.at(0.0).as_vec4();
        read_looks(&entry.table, &mut instance, file)?;
        let local = entry.tracks.transform_at(0.0, DVec3::ZERO);
        let edited = file.scene.edit_instance(id, |old| *old = instance);
        let moved = edited.and_then(|()| file.scene.set_local_transforms(&[(id, local)]));
        moved.map_err(|error| entry.table.place(error))?;
    }
    Ok(ids.into_iter().map(|id| (id, DVec3::ZERO)).collect())
}

fn index(node: Node) -> Result<u32> {
    node.whole(0, MAX_MESH_INSTANCES as i64 - 1).map(|index| index as u32)
}

/// All its 64 bits count, so it is not read by way of a float.
fn host_id(node: Node) -> Result<u64> {
    let digits = node.value.as_integer();
    let id = digits.and_then(|digits| u64::from_str_radix(digits.as_str(), digits.radix()).ok());
    id.ok_or_else(|| node.must_be("a whole number from 0 to 2^64 - 1"))
}

/// The one instance that a `parent` names, or whose entry has that number.
pub(super) fn parent(node: Node, file: &SceneFile) -> Result<Option<InstanceId>> {
    unless_false(node, |node| {
        let Some(name) = node.value.as_str() else {
            return match file.instances[nodes::number(node, file.instances.len(), "instances")?][..]
            {
                [id] => Ok(id),
                ref all => Err(node.must_be(format!("one instance; that entry has {}", all.len()))),
            };
        };
        match file.scene.instances_named(name)[..] {
            [id] => Ok(id),
            [] => Err(node.place(names::unknown(
                "instance",
                name,
                file.scene.tables.instance_names(),
            ))),
            ref all => Err(node.invalid(format!(
                "`parent` must name one instance, and {} are called `{}`",
                all.len(),
                name.escape_debug()
            ))),
        }
    })
}

/// Gives instances their `parent`, to which the transforms that they were added with are relative.
fn attach(children: &[(Node, Option<Node>, Vec<InstanceId>)], file: &mut SceneFile) -> Result<()> {
    let Some(&(first, ..)) = children.first() else { return Ok(()) };
    let all = children.iter().flat_map(|(.., ids)| ids);
    let locals = Vec::from_iter(all.filter_map(|&id| Some((id, file.scene.local_transform(id)?))));
    // Nodes leave their parents first, or two that trade places would make a loop on the way.
    locals.iter().try_for_each(|&(id, _)| file.scene.set_parent(id, None))?;
    for (node, joint, ids) in children {
        let parent = parent(*node, file)?;
        let joint = joint.map(|node| animation::joint(node, parent, &file.scene)).transpose()?;
        let link = |&id: &InstanceId| match parent.zip(joint) {
            Some((parent, joint)) => {
                file.scene.attach_to_joint(id, parent, joint, Default::default())
            }
            None => file.scene.set_parent(id, parent),
        };
        ids.iter().try_for_each(link).map_err(|error| node.place(error))?;
    }
    file.scene.set_local_transforms(&locals).map_err(|error| error.at(first.source.path.display()))
}
