//! Works out which instances press into the snow in a frame, and in which texels they can.
//!
//! An instance that has not changed is not captured again. One that has moved far gets copies along
//! its way, which last for one frame, as stamps do.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use glam::{DVec3, I64Vec2, Vec3Swizzles};

use super::cover::Cover;
use super::tile::{REACH_TEXELS, Span};
use super::{MAX_EXTENT_TEXELS, Snow};
use crate::scene::next_revision;
use crate::{Error, ErrorKind, Instance, InstanceId, MaterialId, ModelId, Param, Result};
use crate::{Scene, Transform};

/// The farthest that a point moves from one copy to the next. Anything as wide leaves no gap.
pub const STEP_TEXELS: f64 = 2.0;
const MAX_COPIES_OF_ONE: f64 = 1024.0;
/// In one frame. More copies are spread out, and more stamps wait.
const MAX_COPIES: usize = 8192;
/// For deformers, and as many again for stamps. The rest wait.
const MAX_TILES: usize = 8192;
const MAX_WAITING_STAMPS: usize = 1 << 20;

/// What a frame is to capture.
#[derive(Debug, Default)]
pub struct Pressing {
    /// Tiles, and the texels of each that take prints.
    pub prints: HashMap<I64Vec2, Span>,
    /// The tiles that those prints can shape.
    pub reached: HashSet<I64Vec2>,
    /// The models that press.
    pub models: HashSet<ModelId>,
    /// Whether hooks change the shape of anything in it.
    pub has_hooks: bool,
    /// Whether anything is left for later frames.
    has_backlog: bool,
}

impl Pressing {
    fn add(&mut self, texels: Span) {
        for tile in texels.tiles().iter() {
            if let Some(part) = texels.intersection(Span::of_tile(tile)) {
                self.prints.entry(tile).and_modify(|old| *old = old.union(part)).or_insert(part);
            }
        }
    }
}

/// A pose that is pressed once.
#[derive(Debug)]
struct Stamp {
    instance: Instance,
    /// Whether it counts only around the foci, if the scene has any.
    heeds_foci: bool,
}

/// An instance with `deforms_snow`.
#[derive(Debug, Default)]
struct Deformer {
    /// Where it stood when it was last captured.
    last: Option<Transform>,
    is_due: bool,
    /// The frames in a row that had no room for it.
    waited: u32,
    has_hooks: bool,
    /// Whether any of it that could touch lay beyond the captured squares.
    was_cut_off: bool,
}

/// What hooks may read, apart from their instance and material.
type Moment = (f64, DVec3, BTreeMap<String, Param>);

#[derive(Debug, Default)]
pub(super) struct Presser {
    /// `None` until the instances have been searched.
    deformers: Option<BTreeMap<InstanceId, Deformer>>,
    stamps: VecDeque<Stamp>,
    /// What the last frame was planned for.
    squares: Vec<Span>,
    moment: Moment,
    ground_revision: u64,
    must_repeat: bool,
    /// This frame's plan, the instances that it added, and how many stamps it takes.
    pressing: Pressing,
    copies: Vec<InstanceId>,
    stamps_taken: usize,
}

impl Presser {
    /// Has instances at rest captured again.
    pub fn repeat(&mut self) {
        self.must_repeat = true;
    }

    pub fn forget_instances(&mut self) {
        (self.deformers, self.pressing, self.stamps_taken) = Default::default();
    }

    pub fn forget_paths(&mut self) {
        self.forget_instances();
        self.stamps.clear();
    }
}

/// What one frame's plan is made with.
struct Planner<'a> {
    scene: &'a Scene,
    cover: Cover<'a>,
    /// For each material, whether it has raster hooks and how far they move vertices.
    hooks: HashMap<MaterialId, (bool, f32)>,
    /// Around the foci, or else around the camera.
    squares: &'a [Span],
    /// Whether only those are captured.
    has_foci: bool,
    pressing: Pressing,
    copies: Vec<Instance>,
}

impl<'a> Planner<'a> {
    /// Whether hooks or the wind change an instance's shape, and how far they move it.
    fn hooks_of(&mut self, instance: &Instance) -> (bool, f64) {
        let used = self.scene.materials_of(instance);
        let (has_hooks, offset) = used.fold((false, 0f64), |(any, farthest), id| {
            let (has_hooks, offset) = *self.hooks.entry(id).or_insert_with(|| {
                let Some(material) = self.scene.material(id) else { return (false, 0.0) };
                let names =
                    |hook| material.shader.as_ref().is_some_and(|it| it.source.contains(hook));
                let moves = names("world_position_offset");
                let has_hooks = moves || names("opacity_mask") || names("pixel_depth_offset");
                (has_hooks, if moves { material.max_offset } else { 0.0 })
            });
            let offset = if instance.evaluate_offset { offset.into() } else { 0.0 };
            (any || has_hooks, farthest.max(offset))
        });
        let sway = self.scene.sway_reach(instance);
        (has_hooks || sway > 0.0, offset + sway)
    }

    fn bounds(&self, instance: &Instance, margin: f64) -> Option<[DVec3; 2]> {
        let bounds = self.scene.local_bounds(instance)?;
        let world_from_model = instance.transform.world_from_model();
        let center = world_from_model.transform_point3(bounds.min.midpoint(bounds.max));
        let extent = world_from_model.matrix3.abs() * ((bounds.max - bounds.min) / 2.0) + margin;
        Some([center - extent, center + extent])
    }

    /// The texels under an instance, if it may be between the ground and the contact height.
    fn footprint(&self, instance: &Instance, margin: f64) -> Option<Span> {
        let [min, max] = self.bounds(instance, margin)?;
        let [low, high] = self.cover.ground_range([min.xz(), max.xz()]);
        let touches = min.y < high + f64::from(self.cover.snow.ceiling()) / 1000.0 && max.y >= low;
        touches.then(|| Span::covering([min.xz(), max.xz()], self.cover.texel_size))
    }

    /// The parts of a footprint that are captured. Of one that is too large to take whole, those are
    /// its middle and the squares.
    fn parts(&self, footprint: Span, heeds_foci: bool) -> impl Iterator<Item = Span> + use<'a> {
        let own = square_around((footprint.min + footprint.max) >> 1, MAX_EXTENT_TEXELS);
        let own = (!(heeds_foci && self.has_foci)).then_some(own);
        let squares = self.squares.iter().copied().chain(own);
        squares.filter_map(move |square| square.intersection(footprint))
    }

    /// Adds those, and returns whether there are any.
    fn add(&mut self, footprint: Span, heeds_foci: bool) -> bool {
        self.parts(footprint, heeds_foci).map(|part| self.pressing.add(part)).count() > 0
    }

    /// Into how many steps the way from a transform to an instance's own is cut.
    fn steps(&self, from: Option<Transform>, instance: &Instance) -> f64 {
        let (Some(from), Some(bounds)) = (from, self.scene.local_bounds(instance)) else {
            return 1.0;
        };
        let to = instance.transform;
        let moved = from.position.distance(to.position);
        if moved > self.cover.snow.teleport_distance.into() {
            return 1.0;
        }
        let corner = bounds.min.abs().max(bounds.max.abs());
        let radius = (corner * to.scale.as_dvec3()).length();
        let turned =
            from.rotation.as_dquat().normalize().angle_between(to.rotation.as_dquat().normalize())
                * radius;
        let grown = (corner * (to.scale.as_dvec3() - from.scale.as_dvec3())).length();
        let steps = moved.max(turned).max(grown) / (STEP_TEXELS * self.cover.texel_size);
        steps.ceil().clamp(1.0, MAX_COPIES_OF_ONE)
    }

    fn sweep(&mut self, deformer: &mut Deformer, instance: &Instance, steps: u32) {
        let margin;
        (deformer.has_hooks, margin) = self.hooks_of(instance);
        let footprint = self.footprint(instance, margin);
        let holds = |it: Span| self.parts(it, true).any(|part| part == it);
        deformer.was_cut_off = footprint.is_some_and(|footprint| !holds(footprint));
        let mut presses = footprint.is_some_and(|footprint| self.add(footprint, true));
        let (from, to) = (deformer.last.unwrap_or(instance.transform), instance.transform);
        for step in 1..steps {
            let share = f64::from(step) / f64::from(steps);
            let copy = instance.clone().with_transform(Transform {
                position: from.position.lerp(to.position, share),
                rotation: from.rotation.slerp(to.rotation, share as f32),
                scale: from.scale * (1.0 - share as f32) + to.scale * share as f32,
            });
            if self.footprint(&copy, margin).is_some_and(|it| self.add(it, true)) {
                self.copies.push(copy);
                presses = true;
            }
        }
        self.pressing.has_hooks |= presses && deformer.has_hooks;
        self.pressing.models.extend(presses.then_some(instance.model));
    }

    /// Returns how many it took. One whose model or material has gone is dropped.
    fn take_stamps(&mut self, stamps: &VecDeque<Stamp>) -> usize {
        let most_tiles = self.pressing.prints.len() + MAX_TILES;
        for (taken, Stamp { instance: stamp, heeds_foci }) in stamps.iter().enumerate() {
            if taken == MAX_COPIES || self.pressing.prints.len() >= most_tiles {
                self.pressing.has_backlog = true;
                return taken;
            }
            let (has_hooks, margin) = self.hooks_of(stamp);
            let is_live = stamp.named_materials().all(|id| self.scene.material(id).is_some());
            let footprint = self.footprint(stamp, margin).filter(|_| is_live);
            if footprint.is_some_and(|footprint| self.add(footprint, *heeds_foci)) {
                self.pressing.has_hooks |= has_hooks;
                self.pressing.models.insert(stamp.model);
                self.copies.push(stamp.clone());
            }
        }
        stamps.len()
    }
}

fn square_around(center: I64Vec2, side_texels: f32) -> Span {
    let side = side_texels.round() as i64;
    Span { min: center - side / 2, max: center - side / 2 + (side - 1) }
}

impl Scene {
    /// Presses each of these once, wherever it is, in the next frames.
    pub fn stamp_trails(&mut self, stamps: &[Instance]) -> Result<()> {
        if self.snow.layer.is_none() {
            return Err(Error::invalid("the scene has no snow to leave trails in"));
        }
        if self.snow.presser.stamps.len() + stamps.len() > MAX_WAITING_STAMPS {
            let message = format!("at most {MAX_WAITING_STAMPS} stamps can wait to be pressed");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let check = |stamp: &Instance| {
            self.check_uses(stamp)?;
            Ok(Stamp { instance: stamp.clone().checked()?, heeds_foci: false })
        };
        let check = |(index, stamp)| check(stamp).map_err(crate::error::in_batch("stamp", index));
        let checked = stamps.iter().enumerate().map(check).collect::<Result<Vec<_>>>()?;
        self.snow.is_stale |= !checked.is_empty();
        self.snow.presser.stamps.extend(checked);
        Ok(())
    }

    /// Whether a program's stamps are yet to be pressed.
    pub fn has_waiting_stamps(&self) -> bool {
        self.snow.presser.stamps.iter().any(|stamp| !stamp.heeds_foci)
    }

    /// Presses the poses that deformers went through since the last frame, in place of the straight
    /// way from there. Each comes with its age in seconds, for which it has filled in.
    pub fn press_ways(&mut self, deformers: &[InstanceId], poses: Vec<(Instance, f64)>) {
        let Some(snow) = &self.snow.layer else { return };
        let (hooks, pressing, copies) = Default::default();
        let cover = Cover::new(self, snow);
        let planner =
            Planner { scene: self, cover, hooks, squares: &[], has_foci: false, pressing, copies };
        let room = MAX_WAITING_STAMPS.saturating_sub(self.snow.presser.stamps.len());
        let stamps = poses.into_iter().take(room).filter_map(|(mut instance, age)| {
            let filled = f64::from(snow.fill_rate) * age;
            if filled >= 0.001 {
                // A print fills in from the ground, however far below that its maker reached.
                let [min, max] = planner.bounds(&instance, 0.0)?;
                let ground = planner.cover.ground(planner.cover.clamp(min.midpoint(max).xz()));
                let buried = if max.y >= ground { (ground - min.y).max(0.0) } else { return None };
                instance.transform.position.y += filled + buried;
            }
            Some(Stamp { instance: instance.checked().ok()?, heeds_foci: true })
        });
        let stamps = Vec::from_iter(stamps);
        let presser = &mut self.snow.presser;
        presser.stamps.extend(stamps);
        for id in deformers {
            if let Some(deformer) = presser.deformers.as_mut().and_then(|all| all.get_mut(id)) {
                deformer.last = None;
            }
        }
    }

    /// Whether an offset hook that reads the time moves an instance.
    pub fn is_moved_by_time(&self, instance: &Instance) -> bool {
        let mut shaders =
            self.materials_of(instance).filter_map(|id| self.material(id)?.shader.as_ref());
        instance.evaluate_offset
            && shaders.any(|it| {
                it.source.contains("world_position_offset") && it.source.contains(".time")
            })
    }

    fn materials_of<'a>(
        &'a self,
        instance: &'a Instance,
    ) -> impl Iterator<Item = MaterialId> + use<'a> {
        let own = self.model(instance.model).map_or(&[][..], |model| &model.materials);
        (0..own.len()).map(move |slot| instance.material_in(slot, own))
    }

    /// Has instances at rest captured again, as when their geometry has become finer.
    pub fn repeat_pressing(&mut self) {
        self.snow.is_stale |= self.snow.layer.is_some();
        self.snow.presser.repeat();
    }

    /// What this frame is to capture.
    pub fn pressing(&self) -> &Pressing {
        &self.snow.presser.pressing
    }

    /// To be called once a frame has been recorded. What it did not capture stays due. Returns whether
    /// nothing is left for later frames.
    pub fn end_pressing(&mut self, was_captured: bool) -> bool {
        let presser = &mut self.snow.presser;
        let (taken, copies) =
            (std::mem::take(&mut presser.stamps_taken), std::mem::take(&mut presser.copies));
        let Pressing { has_backlog, prints, .. } = std::mem::take(&mut presser.pressing);
        let is_done = !has_backlog && (was_captured || prints.is_empty());
        self.snow.is_stale |= !is_done;
        if was_captured {
            presser.stamps.drain(..taken);
            let deformers = presser.deformers.iter_mut().flatten();
            for (&id, deformer) in deformers.filter(|(_, it)| it.is_due && it.waited == 0) {
                deformer.last = self.instances.get(id).map(|instance| instance.transform);
                deformer.is_due = false;
            }
        }
        for copy in copies {
            // It is gone already if a frame failed and the program then removed every instance.
            let _ = self.remove_instance(copy);
        }
        is_done
    }

    pub(super) fn plan_pressing(&mut self, snow: &Snow, time: f64) -> Result<()> {
        self.end_pressing(false);
        let mut presser = std::mem::take(&mut self.snow.presser);
        let copies = presser.plan(self, snow, time);
        self.snow.presser = presser;
        if !self.pressing().prints.is_empty() {
            self.snow.revision = next_revision();
            let mut store = self.snow.trails.lock();
            self.pressing().reached.iter().for_each(|&tile| store.trails.reach(tile));
        }
        for mut copy in copies {
            (copy.visible, copy.casts_shadow, copy.in_distance_field) = (false, false, false);
            copy.deforms_snow = true;
            let id = self.add_instance(copy)?;
            self.snow.presser.copies.push(id);
        }
        Ok(())
    }
}

impl Presser {
    /// Follows the instances' changes, and marks the deformers that are to be captured.
    fn mark_due(&mut self, scene: &Scene, squares: &[Span], time: f64) {
        let changed: Vec<InstanceId> = match self.deformers {
            Some(_) => {
                let edited = scene.instances.pending().map(|(id, _)| id);
                let moved = scene.moved.iter().map(|&(id, _)| id);
                edited.chain(moved).chain(scene.actors.posed.iter().copied()).collect()
            }
            None => scene.instances.iter().map(|(id, _)| id).collect(),
        };
        let deformers = self.deformers.get_or_insert_default();
        for id in changed {
            if scene.drawn_instance(id).is_some_and(|instance| instance.deforms_snow) {
                deformers.entry(id).or_default().is_due = true;
            } else {
                deformers.remove(&id);
            }
        }
        let moment = (time, scene.camera().position, scene.params().clone());
        let all = std::mem::take(&mut self.must_repeat)
            || scene.materials.has_changes()
            || self.ground_revision != scene.ground_revision();
        let (hooks_differ, squares_differ) = (self.moment != moment, self.squares != squares);
        for deformer in deformers.values_mut() {
            deformer.is_due |= all
                || (deformer.has_hooks && hooks_differ)
                || (deformer.was_cut_off && squares_differ);
        }
        (self.moment, self.squares) = (moment, squares.to_vec());
        self.ground_revision = scene.ground_revision();
    }

    /// Returns the instances that the frame needs beside the scene's own.
    fn plan(&mut self, scene: &Scene, snow: &Snow, time: f64) -> Vec<Instance> {
        let cover = Cover::new(scene, snow);
        let cameras = scene.camera_positions();
        let foci = if scene.snow.foci.is_empty() { &cameras } else { &scene.snow.foci };
        let square = |focus: &DVec3| {
            let center = Span::covering([focus.xz(); 2], cover.texel_size).min;
            square_around(center, snow.extent / snow.texel_size)
        };
        let squares: Vec<Span> = foci.iter().map(square).collect();
        self.mark_due(scene, &squares, time);

        let (hooks, pressing, copies) = Default::default();
        let (squares, has_foci) = (&squares[..], !scene.snow.foci.is_empty());
        let mut planner = Planner { scene, cover, hooks, squares, has_foci, pressing, copies };
        let due = self.deformers.iter_mut().flatten().filter(|(_, deformer)| deformer.is_due);
        let due = due.filter_map(|(&id, deformer)| {
            let instance = scene.instance(id)?;
            Some((planner.steps(deformer.last, instance), deformer, instance))
        });
        let mut due: Vec<_> = due.collect();
        due.sort_by_key(|(_, deformer, _)| Reverse(deformer.waited));
        let wanted: f64 = due.iter().map(|(steps, ..)| steps - 1.0).sum();
        let share = (MAX_COPIES as f64 / wanted).min(1.0);
        for (steps, deformer, instance) in due {
            // Foci bound the work by themselves.
            if !has_foci && planner.pressing.prints.len() >= MAX_TILES {
                (deformer.waited, planner.pressing.has_backlog) = (deformer.waited + 1, true);
                continue;
            }
            deformer.waited = 0;
            planner.sweep(deformer, instance, 1 + ((steps - 1.0) * share) as u32);
        }
        self.stamps_taken = planner.take_stamps(&self.stamps);

        let Planner { mut pressing, copies, .. } = planner;
        let near = pressing.prints.values().flat_map(|it| it.widened(REACH_TEXELS).tiles().iter());
        pressing.reached = near.collect();
        self.pressing = pressing;
        copies
    }
}
