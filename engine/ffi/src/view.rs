//! Several views of one scene.

use std::ffi::c_char;
use std::ptr::null;

use sastrugi::{Camera, Error, Result, View, ViewId, ViewTarget};

use crate::camera::{SastrugiCameraDesc, from_matrices};
use crate::frame::SastrugiFrame;
use crate::handles::{Handle, scene_id, stale};
use crate::pointers::*;
use crate::scene::SastrugiScene;
use crate::status::{SastrugiStatus, call};

#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SastrugiViewId {
    pub id: u64,
}
scene_id!(SastrugiViewId, ViewId);

/// Where a view is drawn. Views with a viewport make up the frame's picture in place of the scene's
/// own camera, and later ones lie over earlier ones. The first of them has the main camera.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiViewDesc {
    pub struct_size: usize,
    /// Left, top, width and height, as shares of the frame's picture; all of it by default.
    pub viewport: [f32; 4],
    /// Unless both are 0, the view has an image of its own with this size, and no viewport.
    pub image_size: [u32; 2],
    /// A name that `--view` takes, or null to follow the frame.
    pub debug_view: *const c_char,
}
growable!(SastrugiViewDesc);

impl Default for SastrugiViewDesc {
    fn default() -> Self {
        Self {
            struct_size: 0,
            viewport: [0.0, 0.0, 1.0, 1.0],
            image_size: [0; 2],
            debug_view: null(),
        }
    }
}

impl SastrugiViewDesc {
    unsafe fn view(self) -> Result<View> {
        let mut view = match self.image_size {
            [0, 0] => View::in_viewport(Camera::default(), self.viewport),
            size => View::in_image(Camera::default(), size),
        };
        view.debug_view =
            optional_text(self.debug_view, "debug_view")?.map(str::parse).transpose()?;
        Ok(view)
    }
}

fn edit(scene: SastrugiScene, view: SastrugiViewId, edit: impl FnOnce(&mut View)) -> Result<()> {
    scene.edit(|scene| scene.edit_view(view.into(), edit))
}

fn copy_of(scene: SastrugiScene, view: SastrugiViewId) -> Result<View> {
    scene.edit(|scene| scene.view(view.into()).cloned().ok_or_else(|| stale("view")))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_view_desc_init(
    desc: *mut SastrugiViewDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// Adds a view with the default camera. A scene holds 16 at most, and each frame draws them all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_add_view(
    scene: SastrugiScene,
    desc: *const SastrugiViewDesc,
    out: *mut SastrugiViewId,
) -> SastrugiStatus {
    give(out, || {
        let view = read(desc)?.view()?;
        Ok(scene.edit(|scene| scene.add_view(view))?.into())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_view(
    scene: SastrugiScene,
    view: SastrugiViewId,
    out: *mut SastrugiViewDesc,
) -> SastrugiStatus {
    fill(out, || {
        let (view, mut desc) = (copy_of(scene, view)?, SastrugiViewDesc::default());
        match view.target {
            ViewTarget::Viewport(viewport) => desc.viewport = viewport,
            ViewTarget::Image(size) => desc.image_size = size,
            _ => {}
        }
        if let Some(shown) = view.debug_view {
            desc.debug_view = scene.lend_text("debug view", |_| Ok(shown.to_string()))?;
        }
        Ok(desc)
    })
}

/// It keeps its camera, its settings and, unless its size changes, its history.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_view(
    scene: SastrugiScene,
    view: SastrugiViewId,
    desc: *const SastrugiViewDesc,
) -> SastrugiStatus {
    call(|| {
        let new = read(desc)?.view()?;
        edit(scene, view, |view| (view.target, view.debug_view) = (new.target, new.debug_view))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_get_view_camera(
    scene: SastrugiScene,
    view: SastrugiViewId,
    out: *mut SastrugiCameraDesc,
) -> SastrugiStatus {
    fill(out, || Ok(copy_of(scene, view)?.camera.into()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_view_camera(
    scene: SastrugiScene,
    view: SastrugiViewId,
    desc: *const SastrugiCameraDesc,
) -> SastrugiStatus {
    call(|| read(desc)?.camera().and_then(|camera| edit(scene, view, |view| view.camera = camera)))
}

/// As sastrugi_scene_set_camera_matrices, for a view such as one eye.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_view_camera_matrices(
    scene: SastrugiScene,
    view: SastrugiViewId,
    view_from_world: *const f64,
    clip_from_view: *const f32,
) -> SastrugiStatus {
    call(|| {
        let camera = from_matrices(view_from_world, clip_from_view)?;
        edit(scene, view, |view| view.camera = camera)
    })
}

/// Gives a view its own value of a setting. The budgets, `gpu`,
/// `gi.tracer`, `dynamic_scale`, `distance_field`, `shadows.cache` and `shadows.max_lights` are the
/// same for all views.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_set_view_setting(
    scene: SastrugiScene,
    view: SastrugiViewId,
    key: *const c_char,
    value: *const c_char,
) -> SastrugiStatus {
    call(|| {
        let (key, value) = (text(key, "key")?, text(value, "value")?);
        edit(scene, view, |view| drop(view.settings.insert(key.into(), value.into())))
    })
}

/// Has a view follow the engine in a setting again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_reset_view_setting(
    scene: SastrugiScene,
    view: SastrugiViewId,
    key: *const c_char,
) -> SastrugiStatus {
    call(|| {
        text(key, "key").and_then(|key| edit(scene, view, |view| drop(view.settings.remove(key))))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_scene_remove_view(
    scene: SastrugiScene,
    view: SastrugiViewId,
) -> SastrugiStatus {
    call(|| scene.edit(|scene| scene.remove_view(view.into())))
}

/// Every view, as they were added. A scene file's `[[views]]` come in the file's order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_list_views(
    scene: SastrugiScene,
    out: *mut *const SastrugiViewId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        scene.list("views", |scene| Ok(scene.views().map(|(id, _)| id.into()).collect()))
    })
}

/// A new frame that holds the pictures of a view with an image of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_frame_get_view(
    frame: SastrugiFrame,
    view: SastrugiViewId,
    out: *mut SastrugiFrame,
) -> SastrugiStatus {
    let refusal = || Error::invalid("the frame has no image of that view's own");
    give(out, || {
        frame
            .with(|frame| frame.view(view.into()).cloned().ok_or_else(refusal))
            .map(SastrugiFrame::new)
    })
}
