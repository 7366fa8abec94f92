//! The Vulkan instance, its layers, and what validation reports.

use std::ffi::{CStr, CString, c_void};
use std::sync::Arc;

use ash::{ext, khr, vk};
use parking_lot::Mutex;

use crate::{DeviceOptions, Error, Result, capture};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

const SURFACE_EXTENSIONS: [&CStr; 6] = [
    khr::surface::NAME,
    khr::xlib_surface::NAME,
    khr::xcb_surface::NAME,
    khr::wayland_surface::NAME,
    khr::win32_surface::NAME,
    ext::metal_surface::NAME,
];

/// The messages of validation. It outlives its device, so that leaks found at shutdown can be read.
#[derive(Debug, Default)]
pub struct ValidationLog(Mutex<Vec<String>>);

impl ValidationLog {
    /// Records a message and logs it as an error.
    pub fn push(&self, message: String) {
        log::error!("{message}");
        self.0.lock().push(message);
    }

    /// Every message so far.
    pub fn messages(&self) -> Vec<String> {
        self.0.lock().clone()
    }
}

pub(crate) struct Instance {
    pub raw: ash::Instance,
    pub entry: ash::Entry,
    pub log: Arc<ValidationLog>,
    pub extensions: Vec<&'static CStr>,
    messenger: vk::DebugUtilsMessengerEXT,
    /// Whether it is a host's, and not ours to destroy.
    pub is_borrowed: bool,
}

impl Instance {
    /// # Safety
    /// The instance must be valid, and outlive the result.
    pub unsafe fn borrow(
        get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
        instance: vk::Instance,
    ) -> Self {
        // SAFETY: by the caller's promise. An extension that is not enabled has no entry points.
        let (entry, raw, has_debug_utils) = unsafe {
            let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });
            let raw = ash::Instance::load(entry.static_fn(), instance);
            let of_debug_utils = c"vkCreateDebugUtilsMessengerEXT".as_ptr();
            (entry, raw, get_instance_proc_addr(instance, of_debug_utils).is_some())
        };
        let extensions = Vec::from_iter(has_debug_utils.then_some(ext::debug_utils::NAME));
        let (log, messenger) = Default::default();
        Self { raw, entry, log, extensions, messenger, is_borrowed: true }
    }

    pub fn new(options: &DeviceOptions) -> Result<Self> {
        // SAFETY: the system's Vulkan loader has no initialisers with preconditions.
        let entry = unsafe { ash::Entry::load() }.map_err(|error| {
            Error::UnfitDevice(format!(
                "no Vulkan loader was found ({error}); install your GPU's Vulkan driver"
            ))
        })?;
        let layers = layers(&entry, options)?;
        // SAFETY: a query without handles.
        let offered = unsafe { entry.enumerate_instance_extension_properties(None) }?;
        let is_offered =
            |name: &CStr| offered.iter().any(|each| each.extension_name_as_c_str() == Ok(name));

        let debug_utils = options.validation || is_offered(ext::debug_utils::NAME);
        let mut extensions = Vec::new();
        extensions.extend(debug_utils.then_some(ext::debug_utils::NAME));
        extensions.extend(options.validation.then_some(ext::layer_settings::NAME));
        extensions.extend(
            SURFACE_EXTENSIONS.into_iter().filter(|name| options.presentable && is_offered(name)),
        );

        // ash's setter counts bytes where Vulkan counts values.
        let on = vk::TRUE;
        let settings = [c"validate_sync", c"syncval_shader_accesses_heuristic"].map(|name| {
            vk::LayerSettingEXT {
                value_count: 1,
                p_values: (&raw const on).cast(),
                ..vk::LayerSettingEXT::default()
                    .layer_name(VALIDATION_LAYER)
                    .setting_name(name)
                    .ty(vk::LayerSettingTypeEXT::BOOL32)
            }
        });
        let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);

        let application = vk::ApplicationInfo::default()
            .engine_name(c"Sastrugi")
            .api_version(vk::API_VERSION_1_2);
        let layer_names: Vec<_> = layers.iter().map(|name| name.as_ptr()).collect();
        let extension_names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let mut info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(&layer_names)
            .enabled_extension_names(&extension_names);
        if options.validation {
            info = info.push_next(&mut settings);
        }
        // SAFETY: everything that `info` points to lives until the call returns.
        let raw = unsafe { entry.create_instance(&info, None) }.map_err(|result| match result {
            vk::Result::ERROR_INCOMPATIBLE_DRIVER => {
                Error::UnfitDevice("no Vulkan driver was found; install your GPU's driver, or lavapipe".into())
            }
            vk::Result::ERROR_LAYER_NOT_PRESENT => Error::Unsupported(format!(
                "one of the Vulkan layers {layers:?} is listed but does not load; VK_LOADER_DEBUG=error shows why"
            )),
            other => other.into(),
        })?;

        let (log, messenger) = Default::default();
        let mut instance = Self { raw, entry, log, extensions, messenger, is_borrowed: false };
        if options.validation {
            instance.listen()?;
        }
        Ok(instance)
    }

    fn listen(&mut self) -> Result<()> {
        use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(on_message))
            .user_data(Arc::as_ptr(&self.log).cast_mut().cast());
        let debug = ext::debug_utils::Instance::new(&self.entry, &self.raw);
        // SAFETY: the extension is enabled, and `drop` destroys the messenger before the log goes.
        self.messenger = unsafe { debug.create_debug_utils_messenger(&info, None) }?;
        Ok(())
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if self.is_borrowed {
            return;
        }
        // SAFETY: the device, which owns this instance, has destroyed everything made from it.
        unsafe {
            if self.messenger != vk::DebugUtilsMessengerEXT::null() {
                ext::debug_utils::Instance::new(&self.entry, &self.raw)
                    .destroy_debug_utils_messenger(self.messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

/// The layers to enable, from the application's side down to the driver's.
fn layers(entry: &ash::Entry, options: &DeviceOptions) -> Result<Vec<CString>> {
    // SAFETY: a query without handles.
    let offered = unsafe { entry.enumerate_instance_layer_properties() }?;
    let find = |name: &[u8]| {
        let mut names = offered.iter().filter_map(|layer| layer.layer_name_as_c_str().ok());
        names.find(|offered| offered.to_bytes() == name).map(CStr::to_owned)
    };
    let mut layers = Vec::new();
    if options.capture {
        layers.push(find(capture::LAYER.to_bytes()).ok_or_else(capture::not_installed)?);
    }
    if options.validation {
        layers.push(find(VALIDATION_LAYER.to_bytes()).ok_or_else(|| {
            Error::Unsupported(
                "validation needs the Khronos validation layer; install the Vulkan SDK, or run through tools/dev".into(),
            )
        })?);
    }
    for name in &options.extra_layers {
        let missing = || Error::Unsupported(format!("the Vulkan layer {name} is not installed"));
        layers.push(find(name.as_bytes()).ok_or_else(missing)?);
    }
    Ok(layers)
}

unsafe extern "system" fn on_message(
    _severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _kind: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    log: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes valid callback data, and `log` is the pointer that `listen` gave it.
    let (id, text, log) = unsafe {
        (
            (*data).message_id_name_as_c_str(),
            (*data).message_as_c_str(),
            &*log.cast::<ValidationLog>(),
        )
    };
    log.push(format!(
        "{}: {}",
        id.unwrap_or_default().to_string_lossy(),
        text.unwrap_or_default().to_string_lossy()
    ));
    vk::FALSE
}
