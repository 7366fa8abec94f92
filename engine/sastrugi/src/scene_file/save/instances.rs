//! `[[instances]]`, and what other tables say of their instances.

use std::collections::{HashMap, HashSet};

use glam::DVec3;

use super::Saver;
use super::cameras::Keys;
use super::models::slot_keys;
use super::text::{Fields, Raw, Value, put_changed};
use crate::animation::{InstanceTracks, Track};
use crate::{Animation, Instance, InstanceId, Result, Scene};

struct Entry {
    id: InstanceId,
    /// For a node, the instance that it belongs to and its number there.
    node: Option<(InstanceId, usize)>,
    fields: Fields,
}

/// The entries that others can refer to.
pub(super) struct Entries<'a> {
    scene: &'a Scene,
    numbers: HashMap<InstanceId, usize>,
    /// While a file loads, nodes that it removes or renames still have these.
    node_names: HashSet<&'a str>,
    /// How many instances have each name.
    name_counts: HashMap<&'a str, usize>,
}

impl Entries<'_> {
    /// Its name if that is its own, or else its entry's number.
    pub fn reference(&self, id: InstanceId) -> Raw {
        let name = self.scene.instance_name(id).unwrap_or_default();
        let is_own =
            !name.is_empty() && self.name_counts[name] == 1 && !self.node_names.contains(name);
        Raw(if is_own { name.text() } else { self.numbers[&id].text() })
    }
}

/// The tracks that instances still follow: with an offset for their transform, and for their data.
#[derive(Default)]
struct Followed<'a> {
    poses: HashMap<InstanceId, (&'a InstanceTracks, DVec3)>,
    data: HashMap<InstanceId, &'a InstanceTracks>,
}

impl<'a> Followed<'a> {
    fn of(scene: &'a Scene) -> Self {
        let mut followed = Self::default();
        for (all, are_children) in
            [(&scene.animation.instances, false), (&scene.animation.children, true)]
        {
            for tracks in all {
                let copies = tracks.followers(&scene.tables, are_children);
                followed.poses.extend(copies.map(|(id, offset)| (id, (tracks, offset))));
                followed.data.extend(tracks.data_followers(&scene.tables).map(|id| (id, tracks)));
            }
        }
        followed
    }

    /// Gives what has keys the value of `base`, so that the file does not depend on the time.
    fn leave_out_keyed(&self, id: InstanceId, instance: &mut Instance, base: &Instance) {
        fn reset<T, V>(track: &Track<T>, value: &mut V, usual: V) {
            if track.keys.len() > 1 {
                *value = usual;
            }
        }
        if let Some((tracks, _)) = self.poses.get(&id) {
            let (own, usual) = (&mut instance.transform, base.transform);
            reset(&tracks.position, &mut own.position, usual.position);
            reset(&tracks.rotation, &mut own.rotation, usual.rotation);
            reset(&tracks.scale, &mut own.scale, usual.scale);
        }
        if let Some(tracks) = self.data.get(&id) {
            reset(&tracks.data, &mut instance.data, base.data);
        }
    }

    fn put_keys(&self, id: InstanceId, fields: &mut Fields) {
        let mut keys = Keys::default();
        if let Some(&(tracks, offset)) = self.poses.get(&id) {
            keys.is_smooth = tracks.position.is_smooth;
            keys.add(
                "position",
                tracks.position.keys.iter().map(|&(time, at)| (time, at + offset)),
            );
            keys.add("rotation", tracks.rotation.keys.iter().copied());
            keys.add("scale", tracks.scale.keys.iter().copied());
        }
        if let Some(tracks) = self.data.get(&id) {
            keys.is_smooth = tracks.data.is_smooth;
            keys.add("data", tracks.data.keys.iter().copied());
        }
        keys.put(fields);
    }
}

impl Saver<'_> {
    /// The variant that accounts for most of an instance's `slot_materials`, and fills no other slot.
    fn variant_of(&self, instance: &Instance) -> Option<(String, crate::SlotMaterials)> {
        let own = &instance.slot_materials;
        let candidates = self.scene.variants_of(instance.model)?.iter().filter_map(|variant| {
            let given = self.scene.variant_materials(instance.model, &variant.name).ok()?;
            let matches = given.iter().filter(|&(slot, id)| own.get(slot) == Some(id)).count();
            let fits = matches > 0 && given.iter().all(|(slot, _)| own.get(slot).is_some());
            fits.then_some((matches, &variant.name, given))
        });
        candidates.max_by_key(|it| it.0).map(|(_, name, given)| (name.clone(), given))
    }

    /// The keys that turn `base` into `instance`.
    pub(super) fn instance_over(&mut self, instance: &Instance, base: &Instance) -> Fields {
        let mut fields = Fields::default();
        fields
            .put_some("model", (instance.model != base.model).then(|| self.model(instance.model)));
        if instance.material != base.material {
            fields.put("material", instance.material.map(|id| self.material(id)));
        }
        if instance.slot_materials != base.slot_materials {
            let own = self.scene.model_materials(instance.model).unwrap_or_default().iter();
            let keys = slot_keys(&Vec::from_iter(
                own.filter_map(|&id| Some(&*self.scene.material(id)?.name)),
            ));
            let mut slots = Fields::default();
            let (variant, given) = self.variant_of(instance).unzip();
            for (slot, id) in instance.slot_materials.iter() {
                if given.as_ref().is_none_or(|given| given.get(slot) != Some(id)) {
                    slots.put(&keys[slot as usize], self.material(id));
                }
            }
            let is_needed = variant.is_none() || !slots.is_empty();
            fields.put_some("variant", variant);
            fields.put_some("materials", is_needed.then_some(slots));
        }
        put_changed!(fields, instance.transform, base.transform, [position, rotation, scale]);
        put_changed!(
            fields,
            instance,
            base,
            [visible, casts_shadow, in_distance_field, deforms_snow]
        );
        put_changed!(fields, instance, base, [evaluate_offset, offset_distance, mask_distance]);
        put_changed!(
            fields,
            instance,
            base,
            [depth_offset_distance, cull_distance, data, tint, mask]
        );
        put_changed!(fields, instance, base, [wind_strength, wind_phase]);
        fields
    }

    /// All keys that differ from the defaults.
    pub(super) fn instance(&mut self, instance: &Instance) -> Fields {
        let mut fields = Fields::of("model", self.model(instance.model));
        fields.append(self.instance_over(instance, &Instance::new(instance.model)));
        fields
    }

    /// Its name unless that is `usual_name`, its host ID, and its lights unless they are its model's.
    pub(super) fn extras(&mut self, id: InstanceId, usual_name: &str) -> Result<Fields> {
        let (scene, mut fields) = (self.scene, Fields::default());
        fields.put_unless("name", scene.instance_name(id).unwrap_or_default(), usual_name);
        fields.put_unless("host_id", scene.host_id(id).unwrap_or(0), 0);
        let own =
            scene.instance_lights(id).iter().filter_map(|&light| scene.tables.local_light(light));
        let (own, model) =
            (Vec::from_iter(own), scene.instance(id).and_then(|it| scene.tables.model(it.model)));
        let rig = model
            .and_then(|model| model.cooked.rig.as_ref())
            .filter(|_| scene.animation(id).is_some());
        if !rig.is_some_and(|rig| rig.changes_lights()) && model.is_some_and(|it| it.lights != own)
        {
            let lights = own.iter().map(|light| self.light(light)).collect::<Result<Vec<_>>>()?;
            fields.put("lights", &lights[..]);
        }
        Ok(fields)
    }

    /// Adds entries for those of an instance's nodes that differ from its model's, or are referred to.
    fn list_nodes(
        &mut self,
        owner: InstanceId,
        followed: &Followed,
        entries: &mut Vec<Entry>,
    ) -> Result<()> {
        let (scene, ids) = (self.scene, self.scene.instance_nodes(owner));
        let nodes = scene.tables.split_nodes(owner);
        let usual_parent = |index: usize| nodes[index].parent.map_or(owner, |parent| ids[parent]);
        let is_in_place = |index: usize| scene.parent(ids[index]) == Some(usual_parent(index));
        let in_place =
            HashSet::<_>::from_iter((0..ids.len()).filter(|&it| is_in_place(it)).map(|it| ids[it]));
        for (index, &id) in ids.iter().enumerate() {
            let node = Some((owner, index));
            let Some(mut instance) = self.local_instance(id) else {
                entries.push(Entry { id, node, fields: Fields::of("removed", true) });
                continue;
            };
            let at_rest = scene.tables.node_at_rest(owner, index).expect("it is split");
            followed.leave_out_keyed(id, &mut instance, &at_rest);
            let mut fields = self.extras(id, &nodes[index].name)?;
            fields.append(self.instance_over(&instance, &at_rest));
            followed.put_keys(id, &mut fields);
            let is_named = scene.children(id).any(|child| !in_place.contains(&child))
                || !scene.child_lights(id).is_empty()
                || scene.tables.has_decals(id)
                || !scene.instance_nodes(id).is_empty();
            if is_named || !fields.is_empty() || !in_place.contains(&id) {
                entries.push(Entry { id, node, fields });
                self.list_nodes(id, followed, entries)?;
            }
        }
        Ok(())
    }

    fn animation(&mut self, id: InstanceId) -> Option<Fields> {
        if self.scene.tables.is_posed_by_hand(id) {
            self.note("joints and weights that the program has set are not saved");
        }
        let (own, model) = (self.scene.animation(id)?, self.scene.instance(id)?.model);
        let names = self.scene.model_clips(model)?.into_iter().map(|clip| clip.name);
        let mut fields = Fields::of("clip", name_or_number(names.collect(), own.clip));
        put_changed!(fields, own, Animation::new(0), [speed, offset]);
        fields.put_unless("loop", own.looping, true);
        Some(fields)
    }

    fn local_instance(&self, id: InstanceId) -> Option<Instance> {
        let local = self.scene.local_transform(id)?;
        Some(self.scene.instance(id)?.clone().with_transform(local))
    }
}

impl<'a> Saver<'a> {
    pub(super) fn write_instances(&mut self) -> Result<Entries<'a>> {
        let (scene, mut list) = (self.scene, Vec::new());
        let followed = Followed::of(scene);
        let mut hooks = scene.materials().filter_map(|(_, material)| material.shader.as_ref());
        let indices_show = hooks.any(|shader| shader.source.contains("instance_id"));
        for (id, _) in scene.placed_instances().filter(|&(id, _)| scene.node_owner(id).is_none()) {
            let mut instance = self.local_instance(id).expect("it is listed");
            let base = Instance::new(instance.model);
            followed.leave_out_keyed(id, &mut instance, &base);
            let mut fields = self.instance(&instance);
            fields.append(self.extras(id, "")?);
            fields.put_some("animation", self.animation(id));
            fields.put_some("index", indices_show.then(|| id.index()));
            followed.put_keys(id, &mut fields);
            list.push(Entry { id, node: None, fields });
            if !scene.instance_nodes(id).is_empty() {
                self.list_nodes(id, &followed, &mut list)?;
            }
        }
        let split = list.iter().filter(|entry| !scene.instance_nodes(entry.id).is_empty());
        let nodes = split.flat_map(|entry| scene.tables.split_nodes(entry.id));
        let name_counts =
            scene.tables.instance_names().map(|name| (name, scene.instances_named(name).len()));
        let entries = Entries {
            scene,
            numbers: list.iter().map(|entry| entry.id).zip(0..).collect(),
            node_names: nodes.map(|node| &*node.name).collect(),
            name_counts: name_counts.collect(),
        };
        for Entry { id, node, fields: own } in list {
            let (mut fields, mut usual_parent) = (Fields::default(), None);
            if let Some((owner, index)) = node {
                let nodes = scene.tables.split_nodes(owner);
                fields.put("of", entries.reference(owner));
                fields.put("node", node_reference(nodes, index));
                usual_parent =
                    Some(nodes[index].parent.map_or(owner, |it| scene.instance_nodes(owner)[it]));
            }
            fields.append(own);
            fields.put_unless("split", !scene.instance_nodes(id).is_empty(), false);
            let joint = scene.parent_joint(id);
            if scene.instance(id).is_some() && (scene.parent(id) != usual_parent || joint.is_some())
            {
                fields.put("parent", scene.parent(id).map(|parent| entries.reference(parent)));
            }
            if let Some((joint, parent)) =
                joint.zip(scene.parent(id).and_then(|it| scene.instance(it)))
            {
                let names = scene
                    .model_joints(parent.model)
                    .unwrap_or_default()
                    .into_iter()
                    .map(|it| it.name);
                fields.put("joint", name_or_number(names.collect(), joint));
            }
            fields.write("[[instances]]", &mut self.out);
        }
        Ok(entries)
    }
}

/// Its name if no earlier one has that, since a name outlasts a new export of the model.
fn name_or_number(names: Vec<String>, index: usize) -> Raw {
    let name = names.get(index).filter(|name| !name.is_empty() && !names[..index].contains(name));
    Raw(name.map_or_else(|| index.text(), |name| name.text()))
}

/// By names where they tell it from the others, since those outlast a new export of the model.
fn node_reference(nodes: &[crate::ModelNode], index: usize) -> Raw {
    let mut path = String::new();
    // Each try looks at every node.
    for at in std::iter::successors(Some(index), |&at| nodes[at].parent).take(4) {
        path =
            if at == index { nodes[at].name.clone() } else { format!("{}/{path}", nodes[at].name) };
        if !path.is_empty() && crate::ModelNode::find(nodes, &path).is_ok_and(|it| it == index) {
            return Raw(path.text());
        }
    }
    Raw(index.text())
}
