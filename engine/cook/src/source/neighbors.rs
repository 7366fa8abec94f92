//! Finds the models that a scene lays on each other, such as a label that has a file of its own.
//!
//! A *label* is a light model, half of whose triangles lie just above or below another. Both are then
//! cooked with the other's triangles as [`Neighbor`]s, and keep to their sides as layers of one model do.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use sastrugi_geometry::{Bounds, CookedModel, Neighbor};

use super::search::{Face, Faces};

/// A label lies within this share of its length. Things that only stand on each other seldom do.
const REACH: f64 = 1.0 / 128.0;
const MAX_LABEL_TRIANGLES: u64 = 1 << 14;
/// These bound the time that a scene takes to open: the instances, the pairs that are looked into, and
/// the triangles that are decoded for all pairs together.
const MAX_INSTANCES: usize = 2048;
const MAX_TRIANGLES: usize = 1 << 19;

/// For each model, what it must be cooked with; nothing for most. An instance is an index into
/// `models`, and its transform.
pub fn find_neighbors(
    models: &[&CookedModel],
    instances: &[(usize, DAffine3)],
) -> Vec<Vec<Neighbor>> {
    let instances = &instances[..instances.len().min(MAX_INSTANCES)];
    let boxes =
        Vec::from_iter(instances.iter().map(|(model, to)| moved(models[*model].bounds, to)));
    let (mut neighbors, mut room) = (vec![Vec::new(); models.len()], MAX_TRIANGLES);
    let mut tried = Vec::<(usize, usize, DAffine3)>::new();
    for (&(label, world_from_label), own_box) in instances.iter().zip(&boxes) {
        if models[label].triangle_count() > MAX_LABEL_TRIANGLES {
            continue;
        }
        let (label_from_world, own_box) = (world_from_label.inverse(), widened(*own_box));
        for (&(base, world_from_base), other_box) in instances.iter().zip(&boxes) {
            if !mostly_within(&own_box, other_box) || room == 0 || tried.len() == MAX_INSTANCES {
                continue;
            }
            let label_from_base = label_from_world * world_from_base;
            let is_known = |&(a, b, known): &(usize, usize, DAffine3)| {
                (a, b) == (label, base) && known.abs_diff_eq(label_from_base, 1e-6)
            };
            let is_candidate = base != label
                && (has_levels(models[label]) || has_levels(models[base]))
                && label_from_base.is_finite()
                && label_from_base.inverse().is_finite();
            if !is_candidate || tried.iter().any(is_known) {
                continue;
            }
            tried.push((label, base, label_from_base));
            let around = widened(models[label].bounds);
            let below = triangles_within(models[base], label_from_base, &around, &mut room);
            if below.is_empty() {
                continue;
            }
            let own = triangles_within(models[label], DAffine3::IDENTITY, &around, &mut room);
            if lies_on(&own, &below, &around) {
                neighbors[base]
                    .extend(own.iter().map(|it| placed(*it, &label_from_base.inverse())));
                neighbors[label].extend(below);
            }
        }
    }
    neighbors
}

fn has_levels(model: &CookedModel) -> bool {
    model.meshes.iter().any(|mesh| mesh.levels.len() > 1)
}

fn length(bounds: &Bounds) -> f64 {
    (bounds.max - bounds.min).max_element()
}

fn widened(bounds: Bounds) -> Bounds {
    let reach = REACH * length(&bounds);
    Bounds { min: bounds.min - reach, max: bounds.max + reach }
}

fn moved(Bounds { min, max }: Bounds, transform: &DAffine3) -> Bounds {
    let center = transform.transform_point3(min.midpoint(max));
    let extent = transform.matrix3.abs() * ((max - min) / 2.0);
    Bounds { min: center - extent, max: center + extent }
}

fn meet(a: &Bounds, b: &Bounds) -> bool {
    (a.min.cmple(b.max) & b.min.cmple(a.max)).all()
}

/// Whether the other box reaches over a third of a label's along every axis.
fn mostly_within(own: &Bounds, other: &Bounds) -> bool {
    let reach = REACH * length(own);
    let shared = own.max.min(other.max + reach) - own.min.max(other.min - reach);
    (3.0 * shared).cmpge(own.max - own.min).all()
}

fn placed(triangle: Neighbor, transform: &DAffine3) -> Neighbor {
    let [a, b, c] = triangle.corners.map(|corner| transform.transform_point3(corner));
    let is_mirrored = transform.matrix3.determinant() < 0.0;
    Neighbor { corners: if is_mirrored { [a, c, b] } else { [a, b, c] }, ..triangle }
}

/// The source triangles of a model that reach into a box of another space. Only the pages near it are
/// decoded, and they are taken from `room`.
fn triangles_within(
    model: &CookedModel,
    space_from_model: DAffine3,
    around: &Bounds,
    room: &mut usize,
) -> Vec<Neighbor> {
    let mut found = Vec::new();
    for placement in &model.placements {
        let mesh = &model.meshes[placement.mesh as usize];
        let space_from_mesh = space_from_model * placement.model_from_mesh;
        let is_near = |center: glam::Vec3, extent: glam::Vec3| {
            let [min, max] = [center - extent, center + extent]
                .map(|corner| mesh.grid_origin + corner.as_dvec3() * mesh.grid_step);
            meet(&moved(Bounds { min, max }, &space_from_mesh), around)
        };
        if *room == 0 || !is_near(mesh.center, mesh.extent) {
            continue;
        }
        // Damage is reported when the model is drawn.
        let Ok(near) = mesh.source_where(is_near, *room) else { continue };
        *room = room.saturating_sub(near.triangles.len().max(128));
        for (triangle, &material) in near.triangles.iter().zip(&near.triangle_materials) {
            let corners = triangle.map(|at| near.origin + near.positions[at as usize].as_dvec3());
            let two_sided = model.materials[material as usize].two_sided;
            let triangle = placed(Neighbor { corners, two_sided }, &space_from_mesh);
            let [a, b, c] = triangle.corners;
            if meet(&Bounds { min: a.min(b).min(c), max: a.max(b).max(c) }, around) {
                found.push(triangle);
            }
        }
    }
    found
}

fn lies_on(own: &[Neighbor], below: &[Neighbor], around: &Bounds) -> bool {
    let center: DVec3 = around.min.midpoint(around.max);
    let face = |it: &Neighbor| Face::of_neighbor(it, center, (REACH * length(around)) as f32);
    let tree = Faces::new(below.iter().map(face).collect());
    let seekers = Vec::from_iter(own.iter().map(|it| Face { look: 0, ..face(it) }));
    let lying = tree.layers(seekers.par_iter()).filter(|(face, ..)| face.look == 0).count();
    2 * lying >= own.len().max(1)
}
