//! Embree 4 as the peer for ray casts, loaded from the library that `SASTRUGI_EMBREE` names.

#![allow(unsafe_code)]

use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr::null;

use anyhow::{Context, Result, ensure};
use libloading::Library;
use sastrugi::{Ray, Scene, Triangles};

type Object = *const c_void;

const TRIANGLE: u32 = 0;
const INSTANCE: u32 = 121;
const INDICES: [u32; 2] = [0, 0x5003];
const VERTICES: [u32; 2] = [1, 0x9003];
const FLOAT3X4_COLUMN_MAJOR: u32 = 0x9234;

/// `RTCRayHit`.
#[repr(C, align(16))]
struct RayHit {
    origin_and_near: [f32; 4],
    direction_and_time: [f32; 4],
    far: f32,
    mask_id_and_flags: [u32; 3],
    hit: [u32; 12],
}

/// Calls a function of the library, whose types are stated as `rtcore.h` has them.
macro_rules! rtc {
    ($library:expr, $name:ident($($value:expr => $type:ty),*) $(-> $result:ty)?) => {{
        let name = stringify!($name).as_bytes();
        // SAFETY: the types are the header's, and every object lives as long as the device.
        unsafe { $library.get::<unsafe extern "C" fn($($type),*) $(-> $result)?>(name)?($($value),*) }
    }};
}

/// A scene's visible instances, with the defaults of Embree's builder.
pub struct Embree {
    /// It is never unloaded, since its worker threads outlive the device.
    library: &'static Library,
    device: Object,
    scenes: Vec<Object>,
}

impl Embree {
    pub fn new(scene: &Scene) -> Result<Self> {
        let path = std::env::var_os("SASTRUGI_EMBREE");
        let path = path.context("SASTRUGI_EMBREE is not set; `tools/dev bench` sets it")?;
        // SAFETY: loading Embree runs nothing but its own constructors.
        let library = &*Box::leak(Box::new(unsafe { Library::new(path) }?));
        let device = rtc!(library, rtcNewDevice(null() => *const u8) -> Object);
        ensure!(!device.is_null(), "Embree does not start");
        let mut embree = Self { library, device, scenes: Vec::new() };
        let (world, mut models) = (embree.new_scene()?, HashMap::new());
        for (_, instance) in scene.instances().filter(|(_, instance)| instance.visible) {
            let model = match models.get(&instance.model) {
                Some(&known) => known,
                None => embree.add_model(&scene.read_triangles(instance.model, 0.0)?)?,
            };
            models.insert(instance.model, model);
            let columns = instance.transform.world_from_model().to_cols_array().map(|it| it as f32);
            let (library, format) = (embree.library, FLOAT3X4_COLUMN_MAJOR);
            let copy = rtc!(library, rtcNewGeometry(device => Object, INSTANCE => u32) -> Object);
            rtc!(library, rtcSetGeometryInstancedScene(copy => Object, model => Object));
            rtc!(library, rtcSetGeometryTransform(copy => Object, 0 => u32, format => u32, &columns => &[f32; 12]));
            embree.attach(copy, world)?;
        }
        rtc!(embree.library, rtcCommitScene(world => Object));
        let fault = rtc!(embree.library, rtcGetDeviceError(device => Object) -> u32);
        ensure!(fault == 0, "Embree failed with error {fault}");
        Ok(embree)
    }

    fn new_scene(&mut self) -> Result<Object> {
        let scene = rtc!(self.library, rtcNewScene(self.device => Object) -> Object);
        self.scenes.push(scene);
        Ok(scene)
    }

    fn attach(&self, geometry: Object, scene: Object) -> Result<()> {
        rtc!(self.library, rtcCommitGeometry(geometry => Object));
        rtc!(self.library, rtcAttachGeometry(scene => Object, geometry => Object) -> u32);
        rtc!(self.library, rtcReleaseGeometry(geometry => Object));
        Ok(())
    }

    fn add_model(&mut self, model: &Triangles) -> Result<Object> {
        let scene = self.new_scene()?;
        let mesh =
            rtc!(self.library, rtcNewGeometry(self.device => Object, TRIANGLE => u32) -> Object);
        let bits = |it: &glam::DVec3| it.as_vec3().to_array().map(f32::to_bits);
        let positions = Vec::from_iter(model.positions.iter().map(bits));
        for ([kind, format], values) in [(VERTICES, &positions), (INDICES, &model.triangles)] {
            let buffer = rtc!(self.library, rtcSetNewGeometryBuffer(
                mesh => Object, kind => u32, 0 => u32, format => u32, 12 => usize, values.len() => usize
            ) -> *mut [u32; 3]);
            ensure!(!buffer.is_null(), "Embree has no room for a model");
            // SAFETY: the buffer was just made with room for these.
            unsafe { buffer.copy_from_nonoverlapping(values.as_ptr(), values.len()) };
        }
        self.attach(mesh, scene)?;
        rtc!(self.library, rtcCommitScene(scene => Object));
        Ok(scene)
    }

    /// Each ray's distance, which is infinite for a miss. Directions must be of unit length.
    pub fn cast(&self, rays: &[Ray]) -> Result<Vec<f32>> {
        type Intersect = unsafe extern "C" fn(Object, &mut RayHit, Object);
        // SAFETY: the type is the header's.
        let intersect = unsafe { self.library.get::<Intersect>(b"rtcIntersect1") }?;
        let cast = |ray: &Ray| {
            let mut query = RayHit {
                origin_and_near: ray.origin.as_vec3().extend(0.0).into(),
                direction_and_time: ray.direction.as_vec3().extend(0.0).into(),
                far: f32::INFINITY,
                mask_id_and_flags: [u32::MAX, 0, 0],
                hit: [u32::MAX; 12],
            };
            // SAFETY: the first scene is the world, which has been committed.
            unsafe { intersect(self.scenes[0], &mut query, null()) };
            query.far
        };
        Ok(rays.iter().map(cast).collect())
    }

    fn release(&self) -> Result<()> {
        for &scene in &self.scenes {
            rtc!(self.library, rtcReleaseScene(scene => Object));
        }
        rtc!(self.library, rtcReleaseDevice(self.device => Object));
        Ok(())
    }
}

impl Drop for Embree {
    fn drop(&mut self) {
        let _ = self.release();
    }
}
