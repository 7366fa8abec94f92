//! Drawing into the program's native window.

use std::ffi::c_void;
use std::num::{NonZeroIsize, NonZeroU32};
use std::ptr::NonNull;
use std::sync::Arc;

use raw_window_handle::*;
use sastrugi::{Error, Result, Surface};

use crate::engine::SastrugiEngine;
use crate::frame::SastrugiFrameDesc;
use crate::handles::{Handle, handle};
use crate::pointers::*;
use crate::scene::SastrugiScene;
use crate::status::{SastrugiBool, SastrugiStatus, call};

/// The inside of a window.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiSurface {
    pub id: u64,
}
handle!(SastrugiSurface, Surface, "surface");

pub type SastrugiWindowSystem = u32;
/// `display` is a Display*, and `window` a Window.
pub const SASTRUGI_WINDOW_XLIB: SastrugiWindowSystem = 0;
/// `display` is an xcb_connection_t*, and `window` an xcb_window_t.
pub const SASTRUGI_WINDOW_XCB: SastrugiWindowSystem = 1;
/// `display` is a wl_display*, and `window` a wl_surface*.
pub const SASTRUGI_WINDOW_WAYLAND: SastrugiWindowSystem = 2;
/// `display` is an HINSTANCE, and `window` an HWND.
pub const SASTRUGI_WINDOW_WIN32: SastrugiWindowSystem = 3;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiSurfaceDesc {
    pub struct_size: usize,
    pub system: SastrugiWindowSystem,
    pub display: *mut c_void,
    pub window: usize,
    /// Of the window's inside, in pixels.
    pub size: [u32; 2],
}
growable!(SastrugiSurfaceDesc);

pub(crate) struct Window(RawDisplayHandle, RawWindowHandle);

// SAFETY: the handles are only passed to Vulkan, under the surface's lock.
unsafe impl Send for Window {}
// SAFETY: as above.
unsafe impl Sync for Window {}

impl HasDisplayHandle for Window {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        // SAFETY: the header says that the window must outlive its surface.
        Ok(unsafe { DisplayHandle::borrow_raw(self.0) })
    }
}

impl HasWindowHandle for Window {
    fn window_handle(&self) -> Result<WindowHandle<'_>, HandleError> {
        // SAFETY: as above.
        Ok(unsafe { WindowHandle::borrow_raw(self.1) })
    }
}

impl SastrugiSurfaceDesc {
    pub(crate) fn window(self) -> Result<Window> {
        let no_window = || missing("window");
        let display = NonNull::new(self.display).ok_or_else(|| missing("display"))?;
        let number = NonZeroIsize::new(self.window as isize).ok_or_else(no_window)?;
        Ok(match self.system {
            SASTRUGI_WINDOW_XLIB => Window(
                XlibDisplayHandle::new(Some(display), 0).into(),
                XlibWindowHandle::new(self.window as _).into(),
            ),
            SASTRUGI_WINDOW_XCB => Window(
                XcbDisplayHandle::new(Some(display), 0).into(),
                XcbWindowHandle::new(NonZeroU32::new(self.window as u32).ok_or_else(no_window)?)
                    .into(),
            ),
            SASTRUGI_WINDOW_WAYLAND => {
                let surface = NonNull::new(std::ptr::with_exposed_provenance_mut(self.window));
                let surface = WaylandWindowHandle::new(surface.ok_or_else(no_window)?);
                Window(WaylandDisplayHandle::new(display).into(), surface.into())
            }
            SASTRUGI_WINDOW_WIN32 => {
                let mut window = Win32WindowHandle::new(number);
                window.hinstance = NonZeroIsize::new(self.display.expose_provenance() as isize);
                Window(WindowsDisplayHandle::new().into(), window.into())
            }
            other => return Err(Error::invalid(format!("`system` must be 0 to 3, not {other}"))),
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_surface_desc_init(
    desc: *mut SastrugiSurfaceDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// It needs an engine made with `for_surface` or `window`. Destroy both the surface and the engine
/// before the window, or else the surface after waiting in sastrugi_engine_take_frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_surface_create(
    engine: SastrugiEngine,
    desc: *const SastrugiSurfaceDesc,
    out: *mut SastrugiSurface,
) -> SastrugiStatus {
    give(out, || {
        let desc = read(desc)?;
        let window = Arc::new(desc.window()?);
        engine.edit(|engine| engine.create_surface(window, desc.size)).map(Handle::new)
    })
}

/// Tells it the window's new size. While a side is 0, nothing is shown.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_surface_resize(
    surface: SastrugiSurface,
    width: u32,
    height: u32,
) -> SastrugiStatus {
    call(|| surface.change(|surface| surface.resize([width, height])))
}

/// Whether frames wait for the display, which is the default.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_surface_set_vsync(
    surface: SastrugiSurface,
    vsync: SastrugiBool,
) -> SastrugiStatus {
    call(|| surface.change(|surface| surface.set_vsync(vsync != 0)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_surface_destroy(surface: SastrugiSurface) -> SastrugiStatus {
    surface.destroy()
}

/// As sastrugi_engine_submit, and shows the picture stretched over the surface.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_present(
    engine: SastrugiEngine,
    scene: SastrugiScene,
    desc: *const SastrugiFrameDesc,
    surface: SastrugiSurface,
    out: *mut u64,
) -> SastrugiStatus {
    give(out, || {
        let options = read(desc)?.options()?;
        engine.edit(|engine| {
            surface.with(|surface| {
                let frame = scene.edit(|it| engine.declare_for_surface(it, &options, surface))?;
                engine.submit_declared(frame, |_, _| {})
            })
        })
    })
}
