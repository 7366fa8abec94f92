//! Asking about geometry with no frame drawn: rays, and a model's triangles.

use sastrugi::{Error, Ray, RayFilter, RayHit, RayTarget, Result, Scene, SceneFile, Triangles};

use crate::handles::{Handle, handle};
use crate::instance::SastrugiInstanceId;
use crate::material::SastrugiMaterialId;
use crate::model::SastrugiModel;
use crate::pointers::*;
use crate::scene::{SastrugiModelId, SastrugiScene};
use crate::status::{SastrugiBool, SastrugiStatus, call};

/// A ray for sastrugi_scene_cast_rays. Zones take a SastrugiRay, which has no reach.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiRayCast {
    pub origin: [f64; 3],
    /// Of any length but 0.
    pub direction: [f64; 3],
    /// In metres; it may be infinite.
    pub max_distance: f64,
}

impl From<&SastrugiRayCast> for Ray {
    fn from(given: &SastrugiRayCast) -> Self {
        let mut ray = Self::new(given.origin.into(), given.direction.into());
        ray.max_distance = given.max_distance;
        ray
    }
}

/// What rays can hit. By default that is every visible instance.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiRayFilterDesc {
    pub struct_size: usize,
    /// If one of these is given, rays meet only that, whatever the rest says. A model is met in its
    /// own space.
    pub instance: SastrugiInstanceId,
    pub model: SastrugiModelId,
    /// Whether they hit each kind of instance.
    pub placed: SastrugiBool,
    pub terrain: SastrugiBool,
    pub scatter: SastrugiBool,
    /// Whether they also hit instances that are not `visible`. Off by default.
    pub hidden: SastrugiBool,
    /// A few instances that they pass through, such as the one that shoots.
    pub ignored: *const SastrugiInstanceId,
    pub ignored_count: usize,
}

impl Default for SastrugiRayFilterDesc {
    fn default() -> Self {
        let RayFilter { placed, terrain, scatter, hidden, .. } = RayFilter::default();
        Self {
            struct_size: 0,
            instance: Default::default(),
            model: Default::default(),
            placed: placed.into(),
            terrain: terrain.into(),
            scatter: scatter.into(),
            hidden: hidden.into(),
            ignored: std::ptr::null(),
            ignored_count: 0,
        }
    }
}

impl SastrugiRayFilterDesc {
    unsafe fn filter(self) -> Result<RayFilter> {
        let mut filter = RayFilter::from(match (self.instance.into(), self.model.into()) {
            (None, None) => RayTarget::Scene,
            (Some(instance), None) => RayTarget::Instance(instance),
            (None, Some(model)) => RayTarget::Model(model),
            _ => return Err(Error::invalid("give an `instance` or a `model`, not both")),
        });
        (filter.placed, filter.terrain) = (self.placed != 0, self.terrain != 0);
        (filter.scatter, filter.hidden) = (self.scatter != 0, self.hidden != 0);
        filter.ignored = crate::scene::ids(slice(self.ignored, self.ignored_count, "ignored")?);
        Ok(filter)
    }
}

/// Where a ray first meets a triangle, from either side.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiRayHit {
    /// None for a ray at a model.
    pub instance: SastrugiInstanceId,
    /// That instance's, or 0.
    pub host_id: u64,
    pub material: SastrugiMaterialId,
    pub position: [f64; 3],
    pub distance: f64,
    /// The triangle's unit normal, on the side that the ray came from.
    pub normal: [f32; 3],
    pub is_back_face: SastrugiBool,
    /// If the ray meets nothing this is false, and the rest is 0.
    pub is_hit: SastrugiBool,
}

impl SastrugiRayHit {
    fn new(hit: RayHit, scene: &Scene) -> Self {
        Self {
            instance: hit.instance.into(),
            host_id: hit.instance.and_then(|id| scene.host_id(id)).unwrap_or(0),
            material: hit.material.into(),
            position: hit.position.into(),
            distance: hit.distance,
            normal: hit.normal.into(),
            is_back_face: hit.is_back_face.into(),
            is_hit: 1,
        }
    }
}

/// A model's surface in its own space, for physics and navigation.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiTriangles {
    pub id: u64,
}
handle!(SastrugiTriangles, Triangles, "copy of triangles");

/// The arrays last until the triangles are destroyed.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiTrianglesInfo {
    pub struct_size: usize,
    pub vertex_count: usize,
    /// Three numbers for each vertex.
    pub positions: *const f64,
    pub triangle_count: usize,
    /// Three indices for each triangle, counter-clockwise seen from the front.
    pub triangles: *const u32,
    /// Each triangle's index into the model's materials.
    pub materials: *const u32,
}
growable!(SastrugiRayFilterDesc, SastrugiTrianglesInfo);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_ray_filter_desc_init(
    desc: *mut SastrugiRayFilterDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// Finds the nearest source triangle that each of `count` rays meets, with no engine and no frame.
/// `filter` may be null, and `out` has room for `count` hits. A large batch runs on all cores,
/// and calls from several threads run side by side.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_cast_rays(
    scene: SastrugiScene,
    rays: *const SastrugiRayCast,
    count: usize,
    filter: *const SastrugiRayFilterDesc,
    out: *mut SastrugiRayHit,
) -> SastrugiStatus {
    call(|| {
        let filter = read_or_default(filter)?.filter()?;
        let rays = Vec::from_iter(slice(rays, count, "rays")?.iter().map(Ray::from));
        check_many(out, count, "out")?;
        scene.inspect(|SceneFile { scene, .. }| {
            for (index, hit) in scene.cast_rays(&rays, &filter)?.into_iter().enumerate() {
                let hit = hit.map(|hit| SastrugiRayHit::new(hit, scene));
                put(out.add(index), "out", hit.unwrap_or_default())?;
            }
            Ok(())
        })
    })
}

/// A model's coarsest surface whose error is at most `max_error`, in its own units. 0 gives the
/// source triangles, on the position grid. More than 2^26 triangles are refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_model_read_triangles(
    model: SastrugiModel,
    max_error: f32,
    out: *mut SastrugiTriangles,
) -> SastrugiStatus {
    give(out, || model.cloned()?.read_triangles(max_error).map(Handle::new))
}

/// The same for any of a scene's models, a terrain's tiles among them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_read_triangles(
    scene: SastrugiScene,
    model: SastrugiModelId,
    max_error: f32,
    out: *mut SastrugiTriangles,
) -> SastrugiStatus {
    give(out, || {
        scene.inspect(|file| file.scene.read_triangles(model.into(), max_error)).map(Handle::new)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_triangles_get_info(
    triangles: SastrugiTriangles,
    out: *mut SastrugiTrianglesInfo,
) -> SastrugiStatus {
    fill(out, || {
        triangles.with(|it| {
            Ok(SastrugiTrianglesInfo {
                struct_size: 0,
                vertex_count: it.positions.len(),
                positions: it.positions.as_ptr().cast(),
                triangle_count: it.triangles.len(),
                triangles: it.triangles.as_ptr().cast(),
                materials: it.materials.as_ptr(),
            })
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_triangles_destroy(triangles: SastrugiTriangles) -> SastrugiStatus {
    triangles.destroy()
}
