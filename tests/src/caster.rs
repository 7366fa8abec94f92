//! Casts rays at instanced source triangles.

use std::ops::{Add, Mul};
use std::sync::Arc;

use glam::{BVec3, DAffine3, DMat3, DVec2, DVec3, Vec2, Vec3};
use rayon::prelude::*;
use sastrugi_geometry::{Mesh, Model};

use crate::bvh::{Bvh, enclose};
use crate::{Camera, Picture, Ray};

/// A mesh that is ready for rays.
pub struct Shape {
    /// The source.
    pub mesh: Mesh,
    bvh: Bvh,
}

impl Shape {
    /// Builds its hierarchy.
    pub fn new(mesh: Mesh) -> Arc<Self> {
        let boxes: Vec<_> = (0..mesh.triangles.len()).map(|i| enclose(corners(&mesh, i))).collect();
        Arc::new(Self { bvh: Bvh::new(&boxes), mesh })
    }
}

fn corners(mesh: &Mesh, triangle: usize) -> [DVec3; 3] {
    mesh.triangles[triangle].map(|vertex| mesh.origin + mesh.positions[vertex as usize].as_dvec3())
}

/// A shape in the world.
#[derive(Clone)]
pub struct Solid {
    /// What it is.
    pub shape: Arc<Shape>,
    /// Where it stands. Mirroring leaves its outside the front.
    pub world_from_mesh: DAffine3,
    /// By material, whether back faces are hit; false for those past the end.
    pub two_sided: Arc<[bool]>,
}

impl Solid {
    /// One-sided.
    pub fn new(shape: &Arc<Shape>, world_from_mesh: DAffine3) -> Self {
        Self { shape: shape.clone(), world_from_mesh, two_sided: Arc::new([]) }
    }

    /// A model's placements, under each of `world_from_model`.
    pub fn of_model(model: &Model, world_from_model: &[DAffine3]) -> Vec<Self> {
        let shapes: Vec<_> = model.meshes.iter().cloned().map(Shape::new).collect();
        let two_sided: Arc<[bool]> = model.materials.iter().map(|m| m.two_sided).collect();
        let pairs =
            world_from_model.iter().flat_map(|w| model.placements.iter().map(move |p| (w, p)));
        let solids = pairs.map(|(&world_from_model, placement)| Self {
            shape: shapes[placement.mesh as usize].clone(),
            world_from_mesh: world_from_model * placement.model_from_mesh,
            two_sided: two_sided.clone(),
        });
        solids.collect()
    }
}

/// Where a ray meets a triangle.
#[derive(Clone, Copy)]
pub struct Hit<'a> {
    /// The ray's `t`.
    pub depth: f64,
    /// In the world.
    pub position: DVec3,
    /// The solid's index in its world.
    pub index: usize,
    /// What was hit.
    pub solid: &'a Solid,
    /// The index in its mesh.
    pub triangle: usize,
    /// Of the triangle's corners.
    pub weights: Vec3,
    /// Whether the ray met the front.
    pub front: bool,
}

impl Hit<'_> {
    /// One of the mesh's vertex attributes, at the hit.
    pub fn interpolate<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(&self, values: &[T]) -> T {
        let [a, b, c] = self.solid.shape.mesh.triangles[self.triangle].map(|v| values[v as usize]);
        a * self.weights.x + b * self.weights.y + c * self.weights.z
    }

    /// A UV set's value.
    pub fn uv(&self, set: usize) -> Vec2 {
        self.interpolate(&self.solid.shape.mesh.uv_sets[set])
    }

    /// The position in the mesh's space.
    pub fn local_position(&self) -> DVec3 {
        let mesh = &self.solid.shape.mesh;
        mesh.origin + self.interpolate(&mesh.positions).as_dvec3()
    }

    /// The triangle's material.
    pub fn material(&self) -> usize {
        self.solid.shape.mesh.triangle_materials.get(self.triangle).map_or(0, |&m| m as usize)
    }

    /// The front's unit normal in the world: the vertices', each made unit there, or the triangle's.
    pub fn normal(&self) -> DVec3 {
        let mesh = &self.solid.shape.mesh;
        let to_world = self.solid.world_from_mesh.matrix3.inverse().transpose();
        if mesh.normals.is_empty() {
            let [a, b, c] = corners(mesh, self.triangle);
            return (to_world * (b - a).cross(c - a)).normalize();
        }
        let in_world =
            |vertex: u32| (to_world * mesh.normals[vertex as usize].as_dvec3()).normalize();
        let [a, b, c] = mesh.triangles[self.triangle].map(in_world);
        (DMat3::from_cols(a, b, c) * self.weights.as_dvec3()).normalize()
    }
}

/// Solids that are ready for rays.
pub struct World {
    solids: Vec<Solid>,
    mesh_from_world: Vec<DAffine3>,
    bvh: Bvh,
}

impl World {
    /// Builds the hierarchy over `solids`.
    pub fn new(solids: Vec<Solid>) -> Self {
        let world_box = |solid: &Solid| {
            let [min, max] = solid.shape.bvh.bounds();
            let corner =
                |i: u8| DVec3::select(BVec3::new(i & 1 > 0, i & 2 > 0, i & 4 > 0), max, min);
            enclose((0..8).map(|i| solid.world_from_mesh.transform_point3(corner(i))))
        };
        let bvh = Bvh::new(&solids.iter().map(world_box).collect::<Vec<_>>());
        let mesh_from_world = solids.iter().map(|solid| solid.world_from_mesh.inverse()).collect();
        Self { solids, mesh_from_world, bvh }
    }

    /// The nearest hit from `near` on that `keep` accepts.
    pub fn cast(&self, ray: &Ray, near: f64, keep: &impl Fn(&Hit) -> bool) -> Option<Hit<'_>> {
        let mut nearest = None;
        self.bvh.traverse(ray, near, &mut { f64::INFINITY }, |index, far| {
            let (index, solid) = (index as usize, &self.solids[index as usize]);
            // Facing is decided in the mesh's space, so it follows mirroring.
            let local = Ray {
                origin: self.mesh_from_world[index].transform_point3(ray.origin),
                direction: self.mesh_from_world[index].transform_vector3(ray.direction),
            };
            let (u, v) = local.direction.normalize().any_orthonormal_pair();
            solid.shape.bvh.traverse(&local, near, far, |triangle, far| {
                let triangle = triangle as usize;
                let points = corners(&solid.shape.mesh, triangle).map(|p| p - local.origin);
                let Some((weights, front)) = cover(points.map(|p| DVec2::new(p.dot(u), p.dot(v))))
                else {
                    return;
                };
                let along = DVec3::from(points.map(|p| p.dot(local.direction)));
                let depth = weights.dot(along) / local.direction.length_squared();
                let position = ray.origin + ray.direction * depth;
                let hit = Hit {
                    depth,
                    position,
                    index,
                    solid,
                    triangle,
                    weights: weights.as_vec3(),
                    front,
                };
                let seen = front || solid.two_sided.get(hit.material()) == Some(&true);
                if seen && (near..*far).contains(&depth) && keep(&hit) {
                    *far = depth;
                    nearest = Some(hit);
                }
            });
        });
        nearest
    }

    /// `shade` of the nearest hit that `keep` accepts, at each pixel's centre.
    pub fn render<T: Send>(
        &self,
        camera: &Camera,
        size: [u32; 2],
        keep: impl Fn(&Hit) -> bool + Sync,
        shade: impl Fn(Option<Hit>) -> T + Sync,
    ) -> Picture<T> {
        let pixels = (0..size[0] * size[1]).into_par_iter().map(|i| {
            let center = DVec2::new(f64::from(i % size[0]), f64::from(i / size[0])) + 0.5;
            shade(self.cast(&camera.ray(center, size), camera.near, &keep))
        });
        Picture { size, pixels: pixels.collect() }
    }

    /// Distance along the view axis, infinite where nothing is hit.
    pub fn depth(&self, camera: &Camera, size: [u32; 2]) -> Picture<f32> {
        self.masked_depth(camera, size, |_| true)
    }

    /// [`Self::depth`] of the hits that `keep` accepts.
    pub fn masked_depth(
        &self,
        camera: &Camera,
        size: [u32; 2],
        keep: impl Fn(&Hit) -> bool + Sync,
    ) -> Picture<f32> {
        self.render(camera, size, keep, |hit| hit.map_or(f32::INFINITY, |hit| hit.depth as f32))
    }
}

/// The origin's weights in a triangle that covers it, and whether that is clockwise.
///
/// Two triangles compute their shared edge from the same numbers, with exactly opposite results,
/// so no ray passes between them.
fn cover([a, b, c]: [DVec2; 3]) -> Option<(DVec3, bool)> {
    let edges = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
    let area = edges.element_sum();
    let inside = edges.min_element() >= 0.0 || edges.max_element() <= 0.0;
    (inside && area != 0.0).then(|| (edges / area, area < 0.0))
}
