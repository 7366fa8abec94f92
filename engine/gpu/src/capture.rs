//! Frame captures through RenderDoc's in-application API.

use std::ffi::{CStr, CString, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use renderdoc_sys::{RENDERDOC_API_1_6_0 as Api, RENDERDOC_Version};

use crate::{Device, Error, Result};

pub(crate) const LAYER: &CStr = c"VK_LAYER_RENDERDOC_Capture";

pub(crate) fn not_installed() -> Error {
    Error::Capture(
        "a capture needs RenderDoc and its Vulkan layer; get it from https://renderdoc.org or your package manager \
         (on Debian and Ubuntu: apt install renderdoc)"
            .into(),
    )
}

/// The functions that we use, from the RenderDoc that is already in this process.
#[derive(Clone, Copy)]
struct RenderDoc {
    set_path: unsafe extern "C" fn(*const std::ffi::c_char),
    start: unsafe extern "C" fn(*mut c_void, *mut c_void),
    end: unsafe extern "C" fn(*mut c_void, *mut c_void) -> u32,
    count: unsafe extern "C" fn() -> u32,
    path_of: unsafe extern "C" fn(u32, *mut std::ffi::c_char, *mut u32, *mut u64) -> u32,
}

impl RenderDoc {
    fn find() -> Option<Self> {
        #[cfg(unix)]
        // SAFETY: with RTLD_NOLOAD nothing is loaded, so no initialiser runs.
        let library = unsafe {
            libloading::os::unix::Library::open(
                Some("librenderdoc.so"),
                libc::RTLD_NOW | libc::RTLD_NOLOAD,
            )
        };
        #[cfg(windows)]
        let library = libloading::os::windows::Library::open_already_loaded("renderdoc.dll");
        let library = library.ok()?;
        type GetApi = unsafe extern "C" fn(RENDERDOC_Version, *mut *mut Api) -> c_int;
        let mut api: *mut Api = null_mut();
        // SAFETY: the signature is renderdoc_app.h's. Later versions only append to the table, and only fields
        // of version 1.1.2 are read. The Vulkan loader keeps the library loaded while a device lives.
        unsafe {
            library.get::<GetApi>(b"RENDERDOC_GetAPI\0").ok()?(
                renderdoc_sys::eRENDERDOC_API_Version_1_1_2,
                &mut api,
            );
            if api.is_null() {
                return None;
            }
            Some(Self {
                set_path: (*api).__bindgen_anon_2.SetCaptureFilePathTemplate?,
                start: (*api).StartFrameCapture?,
                end: (*api).EndFrameCapture?,
                count: (*api).GetNumCaptures?,
                path_of: (*api).GetCapture?,
            })
        }
    }

    fn last_capture(&self) -> Option<PathBuf> {
        let mut length = 0;
        // SAFETY: the first call gives the length with its terminator, and the second writes that many bytes.
        let path = unsafe {
            let index = (self.count)().checked_sub(1)?;
            (self.path_of)(index, null_mut(), &mut length, null_mut());
            let mut path = vec![0u8; length as usize];
            (self.path_of)(index, path.as_mut_ptr().cast(), &mut length, null_mut());
            path
        };
        Some(CStr::from_bytes_until_nul(&path).ok()?.to_str().ok()?.into())
    }
}

impl Device {
    /// Whether RenderDoc is loaded, so that [`Self::begin_capture`] can work.
    pub fn can_capture(&self) -> bool {
        RenderDoc::find().is_some()
    }

    /// Starts a RenderDoc capture of everything submitted until [`Self::end_capture`], which writes it to `path`.
    pub fn begin_capture(&self, path: &Path) -> Result<()> {
        let renderdoc = RenderDoc::find().ok_or_else(|| {
            Error::Capture(format!(
                "RenderDoc must be loaded when the device is opened; {}",
                not_installed()
            ))
        })?;
        let mut pending = self.capture_path.lock();
        if let Some(other) = &*pending {
            return Err(Error::Capture(format!(
                "the capture to {} has not ended",
                other.display()
            )));
        }
        let refuse =
            |why: &dyn std::fmt::Display| Error::Capture(format!("{}: {why}", path.display()));
        let path = std::path::absolute(path).map_err(|error| refuse(&error))?;
        // RenderDoc would make missing folders, and fail without a reason in a read-only one.
        tempfile::tempfile_in(path.parent().unwrap_or(&path)).map_err(|error| refuse(&error))?;
        let template = path.to_str().and_then(|path| CString::new(format!("{path}.part")).ok());
        let template = template.ok_or_else(|| refuse(&"RenderDoc takes only Unicode paths"))?;
        // SAFETY: RenderDoc copies the string, and the key is that of a live instance.
        unsafe {
            (renderdoc.set_path)(template.as_ptr());
            (renderdoc.start)(self.renderdoc_key(), null_mut());
        }
        *pending = Some(path);
        Ok(())
    }

    /// Ends the capture and returns its file.
    pub fn end_capture(&self) -> Result<PathBuf> {
        let path = self
            .capture_path
            .lock()
            .take()
            .ok_or_else(|| Error::Capture("no capture was begun".into()))?;
        let renderdoc = RenderDoc::find().ok_or_else(not_installed)?;
        // SAFETY: the key is that of a live instance.
        let ended = unsafe { (renderdoc.end)(self.renderdoc_key(), null_mut()) } == 1;
        let failed =
            |why: &dyn std::fmt::Display| Error::Capture(format!("{}: {why}", path.display()));
        // RenderDoc adds a suffix of its own to the name.
        let written = renderdoc
            .last_capture()
            .filter(|_| ended)
            .ok_or_else(|| failed(&"RenderDoc captured nothing"))?;
        std::fs::rename(&written, &path)
            .map_err(|error| failed(&format!("{error}; see {}", written.display())))?;
        Ok(path)
    }

    /// RenderDoc knows an instance by its dispatch table.
    fn renderdoc_key(&self) -> *mut c_void {
        let instance = ash::vk::Handle::as_raw(self.instance.raw.handle()) as *const *mut c_void;
        // SAFETY: a dispatchable handle points to an object that starts with that table's address.
        unsafe { *instance }
    }
}
