//! The camera.

use sastrugi::glam::{DMat4, Mat4, Quat};
use sastrugi::{Camera, Error, Projection, Result};

use crate::handles::Handle;
use crate::model::SastrugiModel;
use crate::pointers::*;
use crate::scene::SastrugiScene;
use crate::status::{SastrugiStatus, call};

pub type SastrugiProjection = u32;
pub const SASTRUGI_PROJECTION_PERSPECTIVE: SastrugiProjection = 0;
pub const SASTRUGI_PROJECTION_ORTHOGRAPHIC: SastrugiProjection = 1;
/// The program's own: see sastrugi_scene_set_camera_matrices.
pub const SASTRUGI_PROJECTION_MATRIX: SastrugiProjection = 2;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiCameraDesc {
    pub struct_size: usize,
    pub position: [f64; 3],
    /// The camera looks along its own -Z, with its +Y up.
    pub rotation: [f32; 4],
    /// Nothing nearer is drawn. There is no far plane.
    pub near_plane: f32,
    /// Which of the next three applies.
    pub projection: SastrugiProjection,
    pub fov_y: f32,
    /// The picture's full height in metres.
    pub ortho_height: f32,
    pub clip_from_view: [f32; 16],
}
growable!(SastrugiCameraDesc);

impl Default for SastrugiCameraDesc {
    fn default() -> Self {
        Camera::default().into()
    }
}

impl SastrugiCameraDesc {
    pub(crate) fn camera(self) -> Result<Camera> {
        let projections = [
            Projection::Perspective { fov_y: self.fov_y },
            Projection::Orthographic { height: self.ortho_height },
            Projection::Matrix { clip_from_view: Mat4::from_cols_array(&self.clip_from_view) },
        ];
        let projection = choose(self.projection, "projection", &projections)?;
        let mut camera = Camera::default().with_projection(projection);
        camera.position = self.position.into();
        camera.rotation = Quat::from_array(self.rotation);
        camera.near = self.near_plane;
        Ok(camera)
    }
}

impl From<Camera> for SastrugiCameraDesc {
    fn from(camera: Camera) -> Self {
        let desc = Self {
            struct_size: 0,
            position: camera.position.into(),
            rotation: camera.rotation.into(),
            near_plane: camera.near,
            projection: SASTRUGI_PROJECTION_MATRIX,
            fov_y: 50.0,
            ortho_height: 10.0,
            clip_from_view: camera.clip_from_view([1, 1]).to_cols_array(),
        };
        match camera.projection {
            Projection::Perspective { fov_y } => {
                Self { projection: SASTRUGI_PROJECTION_PERSPECTIVE, fov_y, ..desc }
            }
            Projection::Orthographic { height } => {
                Self { projection: SASTRUGI_PROJECTION_ORTHOGRAPHIC, ortho_height: height, ..desc }
            }
            _ => desc,
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_camera_desc_init(
    desc: *mut SastrugiCameraDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_camera(
    scene: SastrugiScene,
    out: *mut SastrugiCameraDesc,
) -> SastrugiStatus {
    fill(out, || scene.edit(|scene| Ok(scene.camera().into())))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_camera(
    scene: SastrugiScene,
    desc: *const SastrugiCameraDesc,
) -> SastrugiStatus {
    call(|| {
        let camera = read(desc)?.camera()?;
        scene.edit(|scene| scene.set_camera(camera))
    })
}

pub(crate) unsafe fn from_matrices(
    view_from_world: *const f64,
    clip_from_view: *const f32,
) -> Result<Camera> {
    Camera::from_matrices(
        DMat4::from_cols_array(&array(view_from_world, "view_from_world")?),
        Mat4::from_cols_array(&array(clip_from_view, "clip_from_view")?),
    )
}

/// Takes the program's own matrices, of 16 numbers each, so that both draw the same view.
/// `view_from_world` only turns and moves, into a space that looks along -Z with +Y up.
/// `clip_from_view` is a perspective or orthographic projection without jitter, and may be off
/// centre. Its depth runs from 0 to 1 in either direction, and its Y may point up or down.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_camera_matrices(
    scene: SastrugiScene,
    view_from_world: *const f64,
    clip_from_view: *const f32,
) -> SastrugiStatus {
    call(|| {
        let camera = from_matrices(view_from_world, clip_from_view)?;
        scene.edit(|scene| scene.set_camera(camera))
    })
}

/// Writes the camera's matrices for a picture of this size. Unless the program gave its own, the
/// projection is into Vulkan's clip space, with Y down and reversed depth.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_camera_matrices(
    scene: SastrugiScene,
    width: u32,
    height: u32,
    view_from_world: *mut f64,
    clip_from_view: *mut f32,
) -> SastrugiStatus {
    call(|| {
        let camera = scene.edit(|scene| Ok(scene.camera()))?;
        let projection = camera.clip_from_view([width, height]).to_cols_array();
        put(view_from_world.cast(), "view_from_world", camera.view_from_world().to_cols_array())?;
        put(clip_from_view.cast(), "clip_from_view", projection)
    })
}

/// Looks from one point at another, of 3 numbers each, with Y up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_look_at(
    scene: SastrugiScene,
    position: *const f64,
    target: *const f64,
) -> SastrugiStatus {
    call(|| {
        let (position, target) =
            (array::<_, 3>(position, "position")?, array::<_, 3>(target, "target")?);
        scene.edit(|scene| scene.look_at(position.into(), target.into()))
    })
}

/// Points the camera so that all visible instances fill a picture of this size.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_frame_all(
    scene: SastrugiScene,
    width: u32,
    height: u32,
) -> SastrugiStatus {
    call(|| scene.edit(|scene| scene.frame_all([width, height])))
}

/// One of the cameras of a model's file, in its own space. They are counted from 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_model_get_camera(
    model: SastrugiModel,
    number: usize,
    out: *mut SastrugiCameraDesc,
) -> SastrugiStatus {
    let refusal = || Error::invalid(format!("the model has no camera {number}"));
    fill(out, || Ok((*model.cloned()?.cameras().get(number).ok_or_else(refusal)?).into()))
}
