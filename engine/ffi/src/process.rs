//! What holds for the whole process: the version, logging, mounts, and the lists of devices and settings.

use std::ffi::{c_char, c_void};
use std::io;
use std::sync::{PoisonError, RwLock};

use log::LevelFilter;
use sastrugi::{DeviceInfo, DeviceKind, Mount, MountedFile, Settings};

use crate::handles::{Handle, handle};
use crate::loans::{Loan, lend_from_process};
use crate::pointers::*;
use crate::status::{SastrugiBool, SastrugiStatus, call, inside};

/// The library's version, such as "0.1.0". It lasts for ever.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

pub type SastrugiLogLevel = u32;
pub const SASTRUGI_LOG_ERROR: SastrugiLogLevel = 0;
pub const SASTRUGI_LOG_WARNING: SastrugiLogLevel = 1;
pub const SASTRUGI_LOG_INFO: SastrugiLogLevel = 2;
pub const SASTRUGI_LOG_DEBUG: SastrugiLogLevel = 3;

type LogFunction = unsafe extern "C" fn(*mut c_void, SastrugiLogLevel, *const c_char);

struct Logger(RwLock<Option<(LogFunction, User)>>);

static LOGGER: Logger = Logger(RwLock::new(None));

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        if let Some((log, user)) = *self.0.read().unwrap_or_else(PoisonError::into_inner) {
            let (level, message) =
                (record.level() as u32 - 1, c_string(&record.args().to_string()));
            // SAFETY: the program gave us this function, and has not yet taken it back.
            inside(|| unsafe { log(user.get(), level, message.as_ptr()) });
        }
    }

    fn flush(&self) {}
}

/// Sends messages of `level` and graver to `log`, or with null to nowhere, as at the start. Once
/// this returns, the function before is called no more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_set_log(
    log: Option<
        unsafe extern "C" fn(user: *mut c_void, level: SastrugiLogLevel, message: *const c_char),
    >,
    user: *mut c_void,
    level: SastrugiLogLevel,
) -> SastrugiStatus {
    use LevelFilter::*;
    call(|| {
        log::set_max_level(choose(level, "level", &[Error, Warn, Info, Debug])?);
        let listener = log.map(|log| (log, User::new(user)));
        *LOGGER.0.write().unwrap_or_else(PoisonError::into_inner) = listener;
        // It fails only when it has been set already.
        let _ = log::set_logger(&LOGGER);
        Ok(())
    })
}

/// A folder whose files the program serves.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiMount {
    pub id: u64,
}
handle!(SastrugiMount, Mount, "mount");

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiMountDesc {
    pub struct_size: usize,
    /// Every path that starts with this folder is served by the callbacks. It need not exist.
    pub folder: *const c_char,
    pub user: *mut c_void,
    /// Opens a path below the folder, which has `/` between its parts and no `.` or `..`. It sets
    /// `file` to anything, and `size` to the length in bytes, or returns false if there is no file.
    pub open: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            path: *const c_char,
            file: *mut *mut c_void,
            size: *mut u64,
        ) -> SastrugiBool,
    >,
    /// Copies exactly `size` bytes from `offset` on, which lie within the file, or returns false.
    /// Several threads may read one file at once.
    pub read: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            file: *mut c_void,
            offset: u64,
            into: *mut c_void,
            size: usize,
        ) -> SastrugiBool,
    >,
    /// Ends each successful `open`. A .sgeo stays open while a model, scene or engine holds it,
    /// even after the mount has gone.
    pub close: Option<unsafe extern "C" fn(user: *mut c_void, file: *mut c_void)>,
}
growable!(SastrugiMountDesc);

struct OpenFile {
    user: User,
    file: User,
    size: u64,
    read: unsafe extern "C" fn(*mut c_void, *mut c_void, u64, *mut c_void, usize) -> SastrugiBool,
    close: unsafe extern "C" fn(*mut c_void, *mut c_void),
}

impl MountedFile for OpenFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        if offset.saturating_add(into.len() as u64) > self.size {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let (user, file, start) = (self.user.get(), self.file.get(), into.as_mut_ptr().cast());
        // SAFETY: the file is open, and the range lies within both it and `into`.
        match inside(|| unsafe { (self.read)(user, file, offset, start, into.len()) }) {
            0 => Err(io::Error::other("the program's `read` failed")),
            _ => Ok(()),
        }
    }
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        // SAFETY: the file is open, and is closed only here.
        inside(|| unsafe { (self.close)(self.user.get(), self.file.get()) });
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_mount_desc_init(
    desc: *mut SastrugiMountDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// Has all that is loaded from a folder read through callbacks, files that other files name too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_mount_create(
    desc: *const SastrugiMountDesc,
    out: *mut SastrugiMount,
) -> SastrugiStatus {
    give(out, || {
        let desc = read(desc)?;
        let open = desc.open.ok_or_else(|| missing("open"))?;
        let read = desc.read.ok_or_else(|| missing("read"))?;
        let close = desc.close.ok_or_else(|| missing("close"))?;
        let user = User::new(desc.user);
        Ok(Handle::new(Mount::new(text(desc.folder, "folder")?, move |path| {
            let (path, mut file, mut size) = (c_string(path), std::ptr::null_mut(), 0);
            match inside(|| open(user.get(), path.as_ptr(), &mut file, &mut size)) {
                0 => Err(io::Error::new(io::ErrorKind::NotFound, "the mount has no such file")),
                _ => Ok(OpenFile { user, file: User::new(file), size, read, close }),
            }
        })))
    })
}

/// Once this returns, `open` is called no more. It waits for the threads of destroyed loadings.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_mount_destroy(mount: SastrugiMount) -> SastrugiStatus {
    let wait = || {
        crate::handles::wait_for_cancelled_loadings();
        Ok(())
    };
    match mount.destroy() {
        SastrugiStatus::Ok => call(wait),
        failure => failure,
    }
}

pub type SastrugiDeviceKind = u32;
pub const SASTRUGI_DEVICE_DISCRETE: SastrugiDeviceKind = 0;
pub const SASTRUGI_DEVICE_INTEGRATED: SastrugiDeviceKind = 1;
/// A software driver. Its times do not predict a GPU's.
pub const SASTRUGI_DEVICE_CPU: SastrugiDeviceKind = 2;

#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SastrugiDevice {
    pub name: *const c_char,
    pub driver: *const c_char,
    /// What Sastrugi needs and the device lacks, a line for each. Empty when it is fit.
    pub lacks: *const c_char,
    pub kind: SastrugiDeviceKind,
}

impl SastrugiDevice {
    pub(crate) fn lend(info: &DeviceInfo, lacks: &[String], loan: &mut Loan) -> Self {
        Self {
            name: loan.text(&info.name),
            driver: loan.text(&info.driver),
            lacks: loan.lines(lacks),
            kind: match info.kind {
                DeviceKind::Integrated => SASTRUGI_DEVICE_INTEGRATED,
                DeviceKind::Cpu => SASTRUGI_DEVICE_CPU,
                _ => SASTRUGI_DEVICE_DISCRETE,
            },
        }
    }
}

/// Every Vulkan device of this machine, best first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_list_devices(
    out: *mut *const SastrugiDevice,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        let devices = sastrugi::devices()?;
        lend_from_process("devices", |loan| {
            let all = devices.iter().map(|it| SastrugiDevice::lend(&it.info, &it.lacks, loan));
            let all = all.collect();
            Ok(loan.all(all))
        })
    })
}

#[repr(C)]
#[derive(PartialEq)]
pub struct SastrugiSetting {
    /// Such as "lod.pixel_error".
    pub key: *const c_char,
    pub default_value: *const c_char,
    /// The values that it takes, in words.
    pub values: *const c_char,
    pub description: *const c_char,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_list_settings(
    out: *mut *const SastrugiSetting,
    count: *mut usize,
) -> SastrugiStatus {
    let describe = |info: &sastrugi::SettingInfo, loan: &mut Loan| {
        Ok(SastrugiSetting {
            key: loan.text(info.key),
            default_value: loan.text(&Settings::default().get(info.key)?),
            values: loan.text(&info.kind.to_string()),
            description: loan.text(info.description),
        })
    };
    give_all(out, count, || {
        lend_from_process("settings", |loan| {
            let all = Settings::list().iter().map(|info| describe(info, loan));
            let all = all.collect::<sastrugi::Result<_>>()?;
            Ok(loan.all(all))
        })
    })
}
