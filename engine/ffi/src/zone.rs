//! Zones of voxels that assemble themselves into buildings and parks.

use std::ffi::c_char;

use sastrugi::building::{
    EditError, Hit, Prop, PropChanges, Stroke, Zone, ZoneInstances, ZoneLoader,
};
use sastrugi::glam::{DVec3, IVec3};
use sastrugi::{Error, Result};

use crate::handles::{Handle, handle};
use crate::instance::{SastrugiInstanceDesc, SastrugiTransform, instances};
use crate::loading::SastrugiLoadDesc;
use crate::operator::SastrugiOperatorDesc;
use crate::pointers::*;
use crate::scene::{SastrugiBox, SastrugiScene};
use crate::status::{SastrugiBool, SastrugiStatus, call};

/// A grid of voxels and the props that they become. An edit that fails changes nothing.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiZone {
    pub id: u64,
}
handle!(SastrugiZone, Site, "zone");

pub(crate) struct Site {
    zone: Zone,
    shown: Option<(SastrugiScene, ZoneInstances)>,
    stroke: Option<Stroke>,
    changes: PropChanges,
    refusal: Option<EditError>,
}

impl Site {
    fn new(zone: Zone, shown: Option<(SastrugiScene, ZoneInstances)>) -> Self {
        Self { zone, shown, stroke: None, changes: PropChanges::default(), refusal: None }
    }

    /// Makes an edit, and has the scene follow it.
    fn edit(
        &mut self,
        edit: impl FnOnce(&mut Zone) -> Result<PropChanges, EditError>,
    ) -> Result<()> {
        let edit_and_note = |zone: &mut Zone| {
            let result = edit(zone);
            self.refusal = result.as_ref().err().cloned();
            result
        };
        self.changes = match &mut self.shown {
            None => edit_and_note(&mut self.zone)?,
            Some((scene, instances)) => scene.edit(|scene| {
                let changes = edit_and_note(&mut self.zone)?;
                instances
                    .apply(&self.zone, scene, &changes)
                    .inspect_err(|_| drop(self.zone.undo()))?;
                Ok(changes)
            })?,
        };
        Ok(())
    }

    fn hide(&mut self) {
        if let Some((scene, instances)) = self.shown.take() {
            // If the scene has been destroyed, there are no instances left to remove.
            let _ = scene.change(|file| instances.remove(&mut file.scene));
        }
    }

    fn hit(&self, ray: &SastrugiRay) -> Result<Hit> {
        let hit = self.zone.raycast(ray.origin.into(), ray.direction.into());
        hit.ok_or_else(|| Error::invalid("the ray misses the zone"))
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiRay {
    pub origin: [f64; 3],
    pub direction: [f64; 3],
}

/// The face at which a ray meets a solid voxel or the ground.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiHit {
    /// If not, the rest is 0.
    pub is_hit: SastrugiBool,
    /// For the ground, its Y is -1.
    pub cell: [i32; 3],
    pub normal: [i32; 3],
    pub position: [f64; 3],
    pub distance: f64,
}

pub type SastrugiRefusal = u32;
pub const SASTRUGI_REFUSAL_NONE: SastrugiRefusal = 0;
pub const SASTRUGI_REFUSAL_OUTSIDE: SastrugiRefusal = 1;
pub const SASTRUGI_REFUSAL_OCCUPIED: SastrugiRefusal = 2;
/// A player is in the cell.
pub const SASTRUGI_REFUSAL_BLOCKED: SastrugiRefusal = 3;
/// Nothing solid is beneath the cell.
pub const SASTRUGI_REFUSAL_UNSUPPORTED: SastrugiRefusal = 4;
/// No tile fits the cell.
pub const SASTRUGI_REFUSAL_IMPOSSIBLE: SastrugiRefusal = 5;
/// The tile solver gave up at the cell.
pub const SASTRUGI_REFUSAL_OUT_OF_BUDGET: SastrugiRefusal = 6;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiZoneInfo {
    pub struct_size: usize,
    /// Its lowest corner.
    pub origin: [f64; 3],
    pub cell_size: [f64; 3],
    /// In cells.
    pub size: [i32; 3],
    /// Why the rules did not allow the last edit, and where.
    pub refusal: SastrugiRefusal,
    pub refused_cell: [i32; 3],
    /// The names of its categories, and of its pieces.
    pub categories: *const *const c_char,
    pub category_count: usize,
    pub pieces: *const *const c_char,
    pub piece_count: usize,
    /// What its file asked for in vain, a line for each.
    pub warnings: *const c_char,
}
growable!(SastrugiZoneInfo);

/// One use of a piece.
#[repr(C)]
#[derive(PartialEq)]
pub struct SastrugiProp {
    /// An index into the zone's pieces.
    pub piece: usize,
    pub cell: [i32; 3],
    /// Clockwise quarter turns, seen from above.
    pub turns: u32,
    /// Where its model stands, and the box that it fills, in the world.
    pub transform: SastrugiTransform,
    pub bounds: SastrugiBox,
}

pub type SastrugiProps = u32;
pub const SASTRUGI_PROPS_ALL: SastrugiProps = 0;
/// Those that the last successful edit added.
pub const SASTRUGI_PROPS_SPAWNED: SastrugiProps = 1;
/// Those that it took away.
pub const SASTRUGI_PROPS_DESPAWNED: SastrugiProps = 2;

unsafe fn cell(cell: *const i32, name: &str) -> Result<IVec3> {
    Ok(array::<_, 3>(cell, name)?.into())
}

unsafe fn boxes(players: *const SastrugiBox, count: usize) -> Result<Vec<[DVec3; 2]>> {
    let corners = |player: &SastrugiBox| [player.min.into(), player.max.into()];
    Ok(slice(players, count, "players")?.iter().map(corners).collect())
}

unsafe fn one_ray(ray: *const SastrugiRay) -> Result<SastrugiRay> {
    Ok(slice(ray, 1, "ray")?[0])
}

/// Loads a zone file with its grammars and tile sets. Unless `toml` is null, that is read in place
/// of the file at `path`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_zone_load(
    path: *const c_char,
    toml: *const c_char,
    operators: *const SastrugiOperatorDesc,
    operator_count: usize,
    out: *mut SastrugiZone,
) -> SastrugiStatus {
    give(out, || {
        let mut operators = read_many(operators, operator_count)?.into_iter();
        let loader = operators.try_fold(ZoneLoader::new(), |loader, desc| desc.add_to(loader))?;
        let zone = match optional_text(toml, "toml")? {
            Some(toml) => loader.load_text(toml, text(path, "path")?)?,
            None => loader.load(text(path, "path")?)?,
        };
        Ok(Handle::new(Site::new(zone, None)))
    })
}

/// Takes the first of a scene file's `[[zones]]` that is left, or none. The scene goes on showing it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_take_zone(
    scene: SastrugiScene,
    out: *mut SastrugiZone,
) -> SastrugiStatus {
    give(out, || {
        let taken =
            scene.with(|file| Ok((!file.zones.is_empty()).then(|| file.zones.remove(0))))?;
        let site = taken.map(|(zone, instances)| Site::new(zone, Some((scene, instances))));
        Ok(site.map(Handle::new).unwrap_or_default())
    })
}

/// Its instances stay in a scene that shows it.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_zone_destroy(zone: SastrugiZone) -> SastrugiStatus {
    zone.destroy()
}

/// Takes its instances out of the scene that shows it, and adds them to `scene` unless that is none.
/// They then follow each edit. `templates` says for each piece what its instances are like, with no
/// model for one that is not drawn. With a `count` of 0, the pieces' own model files are loaded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_zone_show(
    zone: SastrugiZone,
    scene: SastrugiScene,
    templates: *const SastrugiInstanceDesc,
    count: usize,
    how: *const SastrugiLoadDesc,
) -> SastrugiStatus {
    call(|| {
        let mut templates = instances(templates, count)?.into_iter();
        let loader = read_or_default(how)?.loader()?;
        zone.with(|site| {
            let pieces = site.zone.pieces().len();
            if count != 0 && count != pieces {
                return Err(Error::invalid(format!("the zone has {pieces} pieces, not {count}")));
            }
            let show = |scene: &mut sastrugi::Scene| match count {
                0 => loader.zone_instances(&site.zone, scene),
                _ => ZoneInstances::new(&site.zone, scene, |_, _| {
                    Ok(templates.next().filter(|template| template.model.to_bits() != 0))
                }),
            };
            let shown = (scene.id != 0).then(|| scene.edit(show)).transpose()?;
            site.hide();
            site.shown = shown.map(|instances| (scene, instances));
            Ok(())
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_zone_get_info(
    zone: SastrugiZone,
    out: *mut SastrugiZoneInfo,
) -> SastrugiStatus {
    fill(out, || {
        zone.lend("info", |Site { zone, refusal, .. }, loan| {
            let (refusal, cell) = match *refusal {
                Some(EditError::Outside { cell }) => (SASTRUGI_REFUSAL_OUTSIDE, cell),
                Some(EditError::Occupied { cell }) => (SASTRUGI_REFUSAL_OCCUPIED, cell),
                Some(EditError::Blocked { cell }) => (SASTRUGI_REFUSAL_BLOCKED, cell),
                Some(EditError::Unsupported { cell }) => (SASTRUGI_REFUSAL_UNSUPPORTED, cell),
                Some(EditError::Impossible { cell }) => (SASTRUGI_REFUSAL_IMPOSSIBLE, cell),
                Some(EditError::OutOfBudget { cell }) => (SASTRUGI_REFUSAL_OUT_OF_BUDGET, cell),
                _ => (SASTRUGI_REFUSAL_NONE, IVec3::ZERO),
            };
            Ok(SastrugiZoneInfo {
                struct_size: 0,
                origin: zone.origin().into(),
                cell_size: zone.cell_size().into(),
                size: zone.size().into(),
                refusal,
                refused_cell: cell.into(),
                categories: loan.texts(zone.categories().iter().map(|it| &it.name)).first,
                category_count: zone.categories().len(),
                pieces: loan.texts(zone.pieces().iter().map(|it| &it.name)).first,
                piece_count: zone.pieces().len(),
                warnings: loan.lines(zone.warnings()),
            })
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_zone_list_props(
    zone: SastrugiZone,
    which: SastrugiProps,
    out: *mut *const SastrugiProp,
    count: *mut usize,
) -> SastrugiStatus {
    let lists: [fn(&Site) -> Vec<Prop>; _] = [
        |site| site.zone.props(),
        |site| site.changes.spawn.clone(),
        |site| site.changes.despawn.clone(),
    ];
    give_all(out, count, || {
        zone.lend_all(format!("props {which}"), |site| {
            let describe = |prop: &Prop| SastrugiProp {
                piece: prop.piece,
                cell: prop.cell.into(),
                turns: prop.turns.into(),
                transform: site.zone.transform(prop).into(),
                bounds: site.zone.prop_bounds(prop).into(),
            };
            Ok(choose(which, "which", &lists)?(site).iter().map(describe).collect())
        })
    })
}

/// The name of the category in a cell, of three numbers. It is empty where there is no voxel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_zone_get_voxel(
    zone: SastrugiZone,
    at: *const i32,
    out: *mut *const c_char,
) -> SastrugiStatus {
    give(out, || {
        let at = cell(at, "at")?;
        let name = zone.with(|site| Ok(site.zone.voxel(at).map(|it| it.name.clone())))?;
        let name = name.unwrap_or_default();
        zone.lend_text(format!("category {name}"), |_| Ok(name))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_zone_raycast(
    zone: SastrugiZone,
    ray: *const SastrugiRay,
    out: *mut SastrugiHit,
) -> SastrugiStatus {
    let describe = |hit: Hit| SastrugiHit {
        is_hit: 1,
        cell: hit.cell.into(),
        normal: hit.normal.into(),
        position: hit.position.into(),
        distance: hit.distance,
    };
    give(out, || zone.with(|site| Ok(site.hit(&one_ray(ray)?).map(describe).unwrap_or_default())))
}

/// Puts a voxel against the face that a ray hits, unless one of the `players` is there. With a null
/// `category` it removes the voxel that the ray hits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_zone_place(
    zone: SastrugiZone,
    ray: *const SastrugiRay,
    category: *const c_char,
    players: *const SastrugiBox,
    player_count: usize,
) -> SastrugiStatus {
    call(|| {
        let (category, players) =
            (optional_text(category, "category")?, boxes(players, player_count)?);
        zone.with(|site| {
            let hit = site.hit(&one_ray(ray)?)?;
            site.edit(|zone| match category {
                Some(category) => zone.place(&hit, category, &players),
                None => zone.remove(&hit),
            })
        })
    })
}

/// Begins a stroke on the face that a ray hits, which sastrugi_zone_drag carries on. With a null
/// `category` it removes. A whole stroke is one step of undo.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_zone_begin_stroke(
    zone: SastrugiZone,
    ray: *const SastrugiRay,
    category: *const c_char,
) -> SastrugiStatus {
    call(|| {
        zone.with(|site| {
            let hit = site.hit(&one_ray(ray)?)?;
            site.stroke = Some(match optional_text(category, "category")? {
                Some(category) => Stroke::placing(&hit, category),
                None => Stroke::removing(&hit),
            });
            Ok(())
        })
    })
}

/// Carries the stroke on in a line, to where a ray meets its plane.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_zone_drag(
    zone: SastrugiZone,
    ray: *const SastrugiRay,
    players: *const SastrugiBox,
    player_count: usize,
) -> SastrugiStatus {
    call(|| {
        let (ray, players) = (one_ray(ray)?, boxes(players, player_count)?);
        zone.with(|site| {
            let mut stroke =
                site.stroke.take().ok_or_else(|| Error::invalid("no stroke was begun"))?;
            let (origin, direction) = (ray.origin.into(), ray.direction.into());
            let dragged = site.edit(|zone| zone.drag(&mut stroke, origin, direction, &players));
            site.stroke = Some(stroke);
            dragged
        })
    })
}

/// Sets all cells between two corners, both included, or with a null `category` empties them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_zone_fill(
    zone: SastrugiZone,
    first: *const i32,
    last: *const i32,
    category: *const c_char,
) -> SastrugiStatus {
    call(|| {
        let (first, last) = (cell(first, "first")?, cell(last, "last")?);
        let category = optional_text(category, "category")?;
        zone.with(|site| {
            site.edit(|zone| match category {
                Some(category) => zone.fill(first, last, category),
                None => zone.clear(first, last),
            })
        })
    })
}

/// Holds a cell to a tile, written as "name" or "name turns". A null `tile` frees it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_zone_pin(
    zone: SastrugiZone,
    at: *const i32,
    tile: *const c_char,
) -> SastrugiStatus {
    call(|| {
        let (at, tile) = (cell(at, "at")?, optional_text(tile, "tile")?);
        zone.with(|site| {
            site.edit(|zone| match tile {
                Some(tile) => zone.pin(at, tile),
                None => zone.unpin(at),
            })
        })
    })
}

unsafe fn step(
    zone: SastrugiZone,
    step: fn(&mut Zone) -> Option<PropChanges>,
    out: *mut SastrugiBool,
) -> SastrugiStatus {
    give(out, || {
        let mut stepped = false;
        let edit = |zone: &mut Zone| Ok(step(zone).inspect(|_| stepped = true).unwrap_or_default());
        zone.with(|site| site.edit(edit))?;
        Ok(stepped.into())
    })
}

/// Takes back the last edit, and says whether there was one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_zone_undo(
    zone: SastrugiZone,
    out: *mut SastrugiBool,
) -> SastrugiStatus {
    step(zone, Zone::undo, out)
}

/// Takes back the last undo, and says whether there was one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_zone_redo(
    zone: SastrugiZone,
    out: *mut SastrugiBool,
) -> SastrugiStatus {
    step(zone, Zone::redo, out)
}

/// Forgets what could be undone and redone. It otherwise holds the latest steps that change 2^20
/// voxels and tiles together, and at least two.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_zone_clear_history(zone: SastrugiZone) -> SastrugiStatus {
    call(|| zone.change(|site| site.zone.clear_history()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_zone_save(
    zone: SastrugiZone,
    path: *const c_char,
) -> SastrugiStatus {
    call(|| zone.with(|site| site.zone.save(text(path, "path")?)))
}

/// What sastrugi_zone_save would write to `path`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_zone_to_text(
    zone: SastrugiZone,
    path: *const c_char,
    out: *mut *const c_char,
) -> SastrugiStatus {
    give(out, || {
        let path = text(path, "path")?;
        // The text depends only on the folder. Keeping one copy for each path would grow with every
        // autosave.
        let folder = std::path::Path::new(path).parent();
        zone.lend_text(format!("text in {folder:?}"), |site| site.zone.to_text(path))
    })
}
