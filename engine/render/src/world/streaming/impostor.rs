//! Bakes a mesh's impostor: what its coarsest clusters look like from each direction.
//!
//! A texel names a triangle and its depth, and no colour. So an impostor goes into the visibility
//! buffer as those triangles, and is shaded, lit and shadowed as they are.

use glam::{IVec2, UVec4, Vec2, Vec3, Vec3Swizzles};
use sastrugi_geometry::cluster::Cluster;
use sastrugi_geometry::vertex::unpack_direction;
use sastrugi_geometry::{CookedMesh, CookedModel};
use sastrugi_scene::ModelId;

use super::GeometryPool;
use crate::Result;
use crate::world::layout::*;

/// With fewer instances, a model's triangles cost too little to be worth 128 KiB for each mesh.
const MIN_INSTANCES: i64 = 1024;
/// How far a point lies off for the width of a texel and the angle between views, in radii.
const SAMPLING_ERROR: f32 = 1.0 / 12.0;
/// A two-sided mesh counts as closed if culling its back faces changes at most this share of its texels.
const MAX_BACK_FACE_SHARE: f32 = 0.02;
/// The low bits of `ImpostorInfo::clusters`.
const FOR_ONE_SIDED: u32 = 1;
const FOR_TWO_SIDED: u32 = 2;

struct Triangle {
    /// From -1 to 1 across the impostor's sphere.
    corners: [Vec3; 3],
    two_sided: bool,
    /// Its cluster's place in the impostor, and its own in that.
    name: u16,
}

impl GeometryPool {
    /// Gives a model its impostors once it has enough instances.
    pub fn bake_impostors(&mut self, id: ModelId) -> Result<()> {
        if self.model(id).instances < MIN_INSTANCES || self.dynamic.forms.contains_key(&id) {
            return Ok(());
        }
        let model = self.model_mut(id);
        if std::mem::replace(&mut model.has_impostors, true) {
            return Ok(());
        }
        let (cooked, range) = (model.cooked.clone(), model.mesh_range.clone());
        for (mesh, index) in cooked.meshes.iter().zip(range) {
            let baked = mesh.deformation.is_none().then(|| bake(&cooked, mesh)).flatten();
            let Some((info, texels)) = baked else { continue };
            let words = self.impostor_texels.0.allocate(texels.len() / 2)?;
            self.impostor_texels.1.write(words.start, texels.as_chunks().0);
            self.latest_revision = self.latest_revision.wrapping_add(1);
            let mesh = self.resident[index as usize].as_mut().expect("its model is live");
            let info = ImpostorInfo { page: mesh.pages.start, first_word: words.start, ..info };
            (mesh.impostor, mesh.revision) = (Some((info, words)), self.latest_revision);
            self.dirty.insert(index);
            self.has_impostors = true;
        }
        Ok(())
    }

    /// Whether any mesh of the drawn scene has one.
    pub fn has_impostors(&self) -> bool {
        self.has_impostors
    }
}

/// The clusters of the finest cut that the first page holds, among those with no more than the root.
fn cut(mesh: &CookedMesh, words: &[u32]) -> Option<(f32, Vec<u32>)> {
    let clusters = |error: f32| {
        let groups = mesh.nodes.iter().filter(|node| node.page == 0 && node.error > error);
        let members = groups.flat_map(|group| group.first..group.first + group.count);
        Vec::from_iter(members.filter(|&index| Cluster::in_page(words, index).error <= error))
    };
    let elsewhere = mesh.nodes.iter().filter(|node| (1..u32::MAX).contains(&node.page));
    let finest = elsewhere.map(|group| group.error).fold(0.0, f32::max);
    let errors = (0..mesh.page_clusters(0)).map(|index| Cluster::in_page(words, index).error);
    let cuts = errors.filter(|&error| error >= finest).map(|error| (error, clusters(error)));
    let room = 1..=mesh.root_clusters.min(IMPOSTOR_CLUSTERS) as usize;
    cuts.filter(|(_, clusters)| room.contains(&clusters.len())).min_by(|a, b| a.0.total_cmp(&b.0))
}

/// Its record, without places in the scene's tables, and its texels. `None` for a mesh whose root is
/// too large or is damaged.
fn bake(model: &CookedModel, mesh: &CookedMesh) -> Option<(ImpostorInfo, Vec<u16>)> {
    let words = mesh.decode_page(0).ok()?;
    let (error, clusters) = cut(mesh, &words)?;
    let (mut triangles, mut listed) = (Vec::new(), UVec4::ZERO);
    for (place, &index) in clusters.iter().enumerate() {
        let material = Cluster::in_page(&words, index).material;
        let two_sided = model.materials[material as usize].two_sided;
        listed[place] = index << 2 | if two_sided { FOR_TWO_SIDED } else { FOR_ONE_SIDED };
        let cluster = mesh.cluster_mesh(&words, index);
        let corner = |at: u32| cluster.positions[at as usize] / mesh.grid_step as f32 - mesh.center;
        let named = cluster.triangles.iter().zip((place as u16) << 7..);
        triangles.extend(named.map(|(it, name)| Triangle {
            corners: it.map(corner),
            two_sided,
            name,
        }));
    }
    let radius = triangles.iter().flat_map(|it| it.corners).map(Vec3::length).fold(1.0, f32::max);
    triangles.iter_mut().flat_map(|it| &mut it.corners).for_each(|corner| *corner /= radius);

    let texels = draw_views(&triangles);
    // OBJ, PLY and STL models are two-sided, and are often given a one-sided material.
    if triangles.iter().any(|it| it.two_sided) {
        triangles.iter_mut().for_each(|it| it.two_sided = false);
        let changed = texels.iter().zip(draw_views(&triangles)).filter(|&(&a, b)| a != b).count();
        let covered = texels.iter().filter(|&&texel| texel != 0).count();
        if changed as f32 <= MAX_BACK_FACE_SHARE * covered as f32 {
            listed |= FOR_ONE_SIDED;
        }
    }
    let info = ImpostorInfo {
        clusters: listed,
        count: clusters.len() as u32,
        radius,
        error: error.hypot(SAMPLING_ERROR * radius),
        ..ImpostorInfo::default()
    };
    Some((info, texels))
}

fn draw_views(triangles: &[Triangle]) -> Vec<u16> {
    let mut texels = vec![0; (IMPOSTOR_VIEWS * IMPOSTOR_SIDE).pow(2) as usize];
    for (view, tile) in (0..).zip(texels.chunks_mut(IMPOSTOR_SIDE.pow(2) as usize)) {
        let forward = direction(view);
        let right = forward.cross(Vec3::Y).normalize();
        let in_view =
            |at: Vec3| Vec3::from([right, forward.cross(right), forward].map(|it| it.dot(at)));
        triangles.iter().for_each(|it| draw(tile, it, it.corners.map(in_view)));
    }
    texels
}

/// The way that a view looks: the middle of its square of the octahedron.
fn direction(view: u32) -> Vec3 {
    let [x, y] = [view % IMPOSTOR_VIEWS, view / IMPOSTOR_VIEWS].map(|at| {
        let place = (2 * at + 1) as f32 / IMPOSTOR_VIEWS as f32 - 1.0;
        u32::from((place * 32767.0).round() as i16 as u16)
    });
    unpack_direction(x | y << 16)
}

/// A texel has its nearness above its name, from 1 at the sphere's back, so the largest wins.
fn draw(tile: &mut [u16], triangle: &Triangle, corners: [Vec3; 3]) {
    let [a, b, c] = corners.map(|corner| (corner.xy() + 1.0) * (IMPOSTOR_SIDE as f32 / 2.0) - 0.5);
    let area = (b - a).perp_dot(c - a);
    if area == 0.0 || (area > 0.0 && !triangle.two_sided) {
        return;
    }
    let first = a.min(b).min(c).ceil().as_ivec2().max(IVec2::ZERO);
    let last = a.max(b).max(c).floor().as_ivec2().min(IVec2::splat(IMPOSTOR_SIDE as i32 - 1));
    for (x, y) in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| (x, y))) {
        let [a, b, c] = [a, b, c].map(|corner| corner - Vec2::new(x as f32, y as f32));
        let weights = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) / area;
        if weights.min_element() >= 0.0 {
            let depth = weights.dot(corners.map(|corner| corner.z).into());
            let nearness = ((1.0 - depth) * IMPOSTOR_DEPTH_STEPS).round() as u16 + 1;
            let texel = &mut tile[(y * IMPOSTOR_SIDE as i32 + x) as usize];
            *texel = (nearness << IMPOSTOR_NAME_BITS | triangle.name).max(*texel);
        }
    }
}
