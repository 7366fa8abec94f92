//! Keeps each scatter's instances in step with its rules, the terrain and the camera, cell by cell.
//!
//! Every change is first planned, which may fail, and then carried out, which cannot.

mod clearings;
mod copies;
mod edits;
mod places;
mod rule;

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::{DVec2, DVec3, I64Vec2, Vec3Swizzles};
use rayon::prelude::*;

use self::clearings::{Clearings, reach_of};
use self::copies::Sapling;
use self::places::{CELL_SQUARES, Field, Place, rectangle};
pub use self::rule::Scatter;
use crate::error::in_batch;
use crate::room::{check_mesh_instances, passed_limit};
use crate::slots::Slots;
use crate::{Error, ErrorKind, Ground, Instance, InstanceId, MAX_MESH_INSTANCES};
use crate::{Result, ScatterId, Scene};

/// A cell's row and column.
type CellKey = [i64; 2];

fn key_of(cell: I64Vec2) -> CellKey {
    [cell.y, cell.x]
}

/// Fails if so many instances, which there will be at least, are too many.
fn check_least(least: usize) -> Result<()> {
    let Some(limit) = passed_limit(least) else { return Ok(()) };
    let message = format!(
        "`density` makes {least} instances or more, past {limit}; \
         a `cull_distance` keeps only those around the camera"
    );
    Err(Error::new(ErrorKind::Limit, message))
}

/// Where the copies that exist may be wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stale {
    Nowhere,
    /// The lowest and the highest X and Z.
    Within([DVec2; 2]),
    Everywhere,
}

#[derive(Debug)]
struct Sown {
    scatter: Scatter,
    /// Higher for one that was added later.
    rank: u64,
    /// Also those in which nothing stands.
    cells: BTreeMap<CellKey, Vec<Sapling>>,
    /// A bit for each square whose copy a program has removed, noted when its cell is emptied.
    felled: HashMap<CellKey, u64>,
    /// For a scatter that follows the cameras: how far they may move without new cells.
    leash: Option<Leash>,
}

#[derive(Debug, Default)]
pub(crate) struct Scatters {
    all: Slots<ScatterId, Sown>,
    /// As they were added.
    order: Vec<ScatterId>,
    added: u64,
    clearings: Clearings,
}

/// What is to change about one scatter's cells.
pub(crate) struct Sowing {
    id: ScatterId,
    /// Whether the rules are new, so that nothing is kept of the old copies.
    is_anew: bool,
    emptied: Vec<CellKey>,
    filled: Vec<(CellKey, Vec<Place>)>,
    leash: Option<Leash>,
}

/// Where the cameras stood, and a distance in metres.
type Leash = (Vec<DVec3>, f64);

impl Scene {
    /// `None` when the handle is stale.
    pub fn scatter(&self, id: ScatterId) -> Option<&Scatter> {
        self.scatters.all.get(id).map(|sown| &sown.scatter)
    }

    /// Every scatter, as they were added.
    pub fn scatters(&self) -> impl Iterator<Item = (ScatterId, &Scatter)> {
        self.scatters.order.iter().filter_map(|&id| Some((id, self.scatter(id)?)))
    }

    /// The copies that exist, cell by cell.
    pub fn scatter_instances(&self, id: ScatterId) -> impl Iterator<Item = InstanceId> {
        let cells = self.scatters.all.get(id).into_iter().flat_map(|sown| sown.cells.values());
        cells.flatten().map(|copy| copy.id).filter(|&copy| self.instance(copy).is_some())
    }

    /// Adds a scatter and its copies.
    pub fn add_scatter(&mut self, scatter: Scatter) -> Result<ScatterId> {
        let nothing = Scatter::new(Vec::new(), 0.0);
        self.scatters.added += 1;
        let id = self.scatters.all.insert(Sown {
            scatter: nothing,
            rank: self.scatters.added,
            cells: BTreeMap::new(),
            felled: HashMap::new(),
            leash: None,
        });
        self.scatters.order.push(id);
        let added = self.edit_scatter(id, |empty| *empty = scatter);
        added.map(|()| id).or_else(|error| self.remove_scatter(id).and(Err(error)))
    }

    /// Fails, without placing any, if these scatters are certain to pass the scene's limit together.
    /// The error comes with the index of the one that does.
    pub fn check_scatter_room(&self, scatters: &[Scatter]) -> Result<(), (usize, Error)> {
        let (mut total, mut has_clearings) =
            (self.mesh_instances, !self.scatters.clearings.is_empty());
        for (index, scatter) in scatters.iter().enumerate() {
            let field = Field::new(scatter, self.ground()).filter(|_| !has_clearings);
            let copies = field.map_or(0, |field| self.least_weight(&field));
            total = total.saturating_add(copies);
            check_least(total).map_err(|error| (index, error))?;
            has_clearings |= scatter.clearance > 0.0;
        }
        Ok(())
    }

    /// What a field counts for at least against the scene's limit, if nothing is in its way.
    fn least_weight(&self, field: &Field) -> usize {
        let weights = field.scatter.prototypes.iter().filter_map(|it| self.weight(it.model).ok());
        let copies = if self.reach(field.scatter).is_finite() { 0 } else { field.least_copies() };
        copies.saturating_mul(weights.min().unwrap_or(0))
    }

    /// Changes a copy of a scatter, and keeps it if it is valid.
    pub fn edit_scatter(&mut self, id: ScatterId, edit: impl FnOnce(&mut Scatter)) -> Result<()> {
        let mut scatter = self.scatters.all.live(id)?.scatter.clone();
        edit(&mut scatter);
        self.replace_scatter(id, scatter.checked()?)
    }

    /// Removes a scatter and its copies.
    pub fn remove_scatter(&mut self, id: ScatterId) -> Result<()> {
        self.replace_scatter(id, Scatter::new(Vec::new(), 0.0))?;
        self.scatters.order.retain(|&other| other != id);
        self.scatters.all.remove(id).map(drop)
    }

    fn replace_scatter(&mut self, id: ScatterId, new: Scatter) -> Result<()> {
        let old = &self.scatters.all.live(id)?.scatter;
        if *old == new {
            return Ok(());
        }
        for (index, prototype) in new.prototypes.iter().enumerate() {
            self.check_uses(prototype).map_err(in_batch("prototype", index))?;
        }
        if self.scatters.clearings.is_empty()
            && let Some(least) = Field::new(&new, self.ground()).map(|it| self.least_weight(&it))
        {
            check_least(least)?;
        }
        let cleared = [old, &new].map(|it| (it.clearance > 0.0).then(|| reach_of(it)));
        let is_affected = |(_, other): &(ScatterId, &Scatter)| {
            let [min, max] = reach_of(other);
            cleared.iter().flatten().any(|it| (it[0].cmple(max) & it[1].cmpge(min)).all())
        };
        let later = self.scatters.order.iter().rev().take_while(|&&other| other != id);
        let later = later.filter_map(|&other| Some((other, self.scatter(other)?)));
        let mut scatters: Vec<_> = later.filter(is_affected).chain([(id, &new)]).collect();
        scatters.reverse();
        let mut sowings = self.plan(self.ground(), &scatters, Stale::Everywhere, 0)?;
        sowings.iter_mut().for_each(|sowing| sowing.is_anew = sowing.id == id);
        let placed = sowings.iter().flat_map(|sowing| &sowing.filled).map(|cell| cell.1.len());
        let leaving = self.scatters.all.live(id)?.cells.values().map(Vec::len).sum();
        self.instances.reserve(placed.sum::<usize>().saturating_sub(leaving))?;

        // A model or material stays in use while the camera is far from every copy.
        new.prototypes.iter().try_for_each(|prototype| self.count_user(prototype, 1))?;
        self.scatters.clearings.remove(id, &self.scatters.all.live(id)?.scatter);
        self.scatters.clearings.insert(id, &new);
        let old = std::mem::replace(&mut self.scatters.all.get_mut_quietly(id)?.scatter, new);
        old.prototypes.iter().try_for_each(|prototype| self.count_user(prototype, -1))?;
        self.uproot(&sowings);
        self.sow(sowings);
        Ok(())
    }

    /// Adds the cells that a camera has come near, and removes those that all have left.
    pub fn scatter_around_camera(&mut self) -> Result<()> {
        let leashes = || self.scatters.all.iter().map(|(_, sown)| &sown.leash);
        if leashes().any(|leash| self.has_strayed(leash)) {
            let sowings = self.plan_scatter_on(self.ground(), Stale::Nowhere, 0)?;
            self.uproot(&sowings);
            self.sow(sowings);
        }
        Ok(())
    }

    fn has_strayed(&self, leash: &Option<Leash>) -> bool {
        leash.as_ref().is_some_and(|(then, length)| {
            let now = self.camera_positions();
            now.len() != then.len() || now.iter().zip(then).any(|(a, b)| a.distance(*b) > *length)
        })
    }

    /// What a change of the ground needs. It leaves room for `reserved` more instances.
    pub(crate) fn plan_scatter_on(
        &self,
        ground: Option<&Ground>,
        stale: Stale,
        reserved: usize,
    ) -> Result<Vec<Sowing>> {
        self.plan(ground, &Vec::from_iter(self.scatters()), stale, reserved)
    }

    /// `scatters` are in their order. The first may differ from the scene's, and stands in for it.
    fn plan(
        &self,
        ground: Option<&Ground>,
        scatters: &[(ScatterId, &Scatter)],
        mut stale: Stale,
        reserved: usize,
    ) -> Result<Vec<Sowing>> {
        let Some(&(first_id, first)) = scatters.first() else {
            return check_mesh_instances(self.mesh_instances + reserved).map(|()| Vec::new());
        };
        let first = Field::new(first, ground).filter(|_| first.clearance > 0.0);
        let (mut sowings, mut widest) = (Vec::new(), 0.0);
        let (mut total, mut lights) = (self.mesh_instances + reserved, 0);
        for &(id, scatter) in scatters {
            let (sown, field) = (self.scatters.all.live(id)?, Field::new(scatter, ground));
            let is_taken = |at: DVec2| {
                let near = self.scatters.clearings.near(at).filter(|&other| other != first_id);
                let near = near.filter_map(|other| self.scatters.all.get(other));
                let earlier = near.filter(|other| other.rank < sown.rank);
                let earlier = earlier.filter_map(|other| Field::new(&other.scatter, ground));
                let mut earlier = first.filter(|_| id != first_id).into_iter().chain(earlier);
                earlier.any(|field| field.is_in_the_way(at))
            };
            if stale != Stale::Nowhere || self.has_strayed(&sown.leash) {
                let sowing = match field {
                    Some(field) => self.plan_cells(id, ground, field, is_taken, stale)?,
                    None => {
                        let emptied = sown.cells.keys().copied().collect();
                        Sowing { id, is_anew: true, emptied, filled: Vec::new(), leash: None }
                    }
                };
                let leaving = sowing.emptied.iter().flat_map(|key| &sown.cells[key]);
                for copy in leaving.filter_map(|copy| self.instance(copy.id)) {
                    total -= self.weight(copy.model)?;
                }
                for place in sowing.filled.iter().flat_map(|(_, places)| places) {
                    let model = scatter.prototypes[place.prototype].model;
                    total += self.weight(model)?;
                    lights += self.model(model).map_or(0, |model| model.lights.len());
                }
                sowings.push(sowing);
            }
            // Where this scatter's copies change, later scatters' copies change too, out to its
            // clearance.
            let wider = (f64::from(scatter.clearance) - widest).max(0.0);
            if let Stale::Within([min, max]) = stale {
                (stale, widest) = (Stale::Within([min - wider, max + wider]), widest + wider);
            }
        }
        check_mesh_instances(total)?;
        self.lamps.check_room(lights)?;
        Ok(sowings)
    }

    /// How far from a place the camera can be and still see its copy.
    fn reach(&self, scatter: &Scatter) -> f64 {
        let reach = |prototype: &Instance| {
            let bounds = self.model(prototype.model).map(|model| model.cooked.bounds);
            let (min, max) = bounds.map(|bounds| (bounds.min, bounds.max)).unwrap_or_default();
            let radius = ((min + max).length() + (max - min).length()) / 2.0;
            let own = prototype.transform;
            let size = own.position.length() + radius * f64::from(own.scale.abs().max_element());
            f64::from(prototype.cull_distance) + size * f64::from(scatter.scale[1])
        };
        scatter.prototypes.iter().map(reach).fold(0.0, f64::max)
    }

    fn plan_cells(
        &self,
        id: ScatterId,
        ground: Option<&Ground>,
        field: Field,
        is_taken: impl Fn(DVec2) -> bool + Sync,
        stale: Stale,
    ) -> Result<Sowing> {
        let (side, eyes, reach) =
            (field.cell_side(), self.camera_positions(), self.reach(field.scatter));
        let leash = reach.is_finite().then(|| (eyes.clone(), side / 2.0));
        let reach = reach + side / 2.0;
        // The limit holds wherever the camera is, so that no later frame fails by it.
        let span = (field.area[1] - field.area[0]).min(DVec2::splat(2.0 * reach));
        let candidates = span.max(DVec2::splat(side / CELL_SQUARES as f64)).element_product()
            * f64::from(field.scatter.density);
        if candidates > MAX_MESH_INSTANCES as f64 {
            let message = format!(
                "`density` makes {candidates:.0} places at once, past the limit of \
                 {MAX_MESH_INSTANCES}; only those within `cull_distance` of the camera count"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }

        let [low, high] = ground.map_or([0.0; 2], |ground| {
            ground.height_range().map(|height| ground.position.y + f64::from(height))
        });
        let corner = |[row, column]: CellKey| I64Vec2::new(column, row).as_dvec2() * side;
        let is_wanted = |key: CellKey| {
            eyes.iter().any(|eye| {
                let nearest = eye.xz().clamp(corner(key), corner(key) + side);
                eye.distance(DVec3::new(nearest.x, eye.y.clamp(low, high), nearest.y)) <= reach
            })
        };
        let is_stale = |key: CellKey| match stale {
            Stale::Nowhere => false,
            Stale::Within([min, max]) => {
                (corner(key).cmple(max) & (corner(key) + side).cmpge(min)).all()
            }
            Stale::Everywhere => true,
        };
        let existing = &self.scatters.all.live(id)?.cells;
        let emptied = existing.keys().copied().filter(|&key| is_stale(key) || !is_wanted(key));

        let cells_near = |eye: &DVec3| {
            let near = [field.area[0].max(eye.xz() - reach), field.area[1].min(eye.xz() + reach)];
            let is_near = near[0].cmple(near[1]).all();
            is_near.then(|| rectangle(near.map(|at| (at / side).floor().as_i64vec2())))
        };
        let is_missing = |key| is_wanted(key) && (is_stale(key) || !existing.contains_key(&key));
        let mut listed = HashSet::new();
        let cells = eyes.iter().filter_map(cells_near).flatten();
        let missing =
            Vec::from_iter(cells.filter(|&at| is_missing(key_of(at)) && listed.insert(at)));
        let filled =
            missing.into_par_iter().map(|cell| (key_of(cell), field.places(cell, &is_taken)));
        Ok(Sowing {
            id,
            is_anew: false,
            emptied: emptied.collect(),
            filled: filled.collect(),
            leash,
        })
    }
}
