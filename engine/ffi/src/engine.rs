//! Engines, and drawing off screen.

use std::collections::VecDeque;
use std::ffi::c_char;

use sastrugi::internal::DeclaredFrame;
use sastrugi::{
    Engine, EngineOptions, Error, Frame, FrameOptions, Result, Scene, Settings, ShaderPack,
};

use crate::frame::{SastrugiFrame, SastrugiFrameDesc};
use crate::handles::{Handle, handle};
use crate::loading::cache_dir;
use crate::pointers::*;
use crate::process::SastrugiDevice;
use crate::scene::SastrugiScene;
use crate::status::{SastrugiBool, SastrugiStatus, call};
use crate::vulkan::SastrugiVulkanDesc;
use crate::window::SastrugiSurfaceDesc;

/// Draws scenes on a Vulkan device.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiEngine {
    pub id: u64,
}
handle!(SastrugiEngine, (Engine, VecDeque<Frame>), "engine");

impl SastrugiEngine {
    pub(crate) fn edit<T>(self, work: impl FnOnce(&mut Engine) -> Result<T>) -> Result<T> {
        self.with(|(engine, _)| work(engine))
    }

    pub(crate) unsafe fn draw<T>(
        self,
        scene: SastrugiScene,
        desc: *const SastrugiFrameDesc,
        draw: impl FnOnce(&mut Engine, &mut Scene, &FrameOptions) -> Result<T>,
    ) -> Result<T> {
        let options = read(desc)?.options()?;
        self.edit(|engine| scene.edit(|scene| draw(engine, scene, &options)))
    }

    /// Sends the frame that `declare` makes. The scene is free again before that waits for the device.
    pub(crate) unsafe fn submit(
        self,
        scene: SastrugiScene,
        desc: *const SastrugiFrameDesc,
        declare: impl FnOnce(&mut Engine, &mut Scene, &FrameOptions) -> Result<DeclaredFrame>,
    ) -> Result<u64> {
        let options = read(desc)?.options()?;
        self.edit(|engine| {
            let frame = scene.edit(|scene| declare(engine, scene, &options))?;
            engine.submit_declared(frame, |_, _| {})
        })
    }
}

/// Shaders that were compiled ahead of time. An engine adds those that it lacks, so draw your scenes
/// once with an empty pack, save it, and ship it.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiShaderPack {
    pub id: u64,
}
handle!(SastrugiShaderPack, ShaderPack, "shader pack");

/// Reads a pack from a file. With a null `path` it starts empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_shader_pack_create(
    path: *const c_char,
    out: *mut SastrugiShaderPack,
) -> SastrugiStatus {
    give(out, || {
        let loaded = optional_text(path, "path")?.map(ShaderPack::load).transpose()?;
        Ok(Handle::new(loaded.unwrap_or_default()))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_shader_pack_save(
    pack: SastrugiShaderPack,
    path: *const c_char,
) -> SastrugiStatus {
    call(|| pack.cloned()?.save(text(path, "path")?))
}

/// How often an engine has found something missing in it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_shader_pack_get_misses(
    pack: SastrugiShaderPack,
    out: *mut usize,
) -> SastrugiStatus {
    give(out, || Ok(pack.cloned()?.misses()))
}

#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_shader_pack_destroy(pack: SastrugiShaderPack) -> SastrugiStatus {
    pack.destroy()
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiEngineDesc {
    pub struct_size: usize,
    /// Each is "KEY=VALUE". Those under `gpu` are read only now.
    pub settings: *const *const c_char,
    pub setting_count: usize,
    /// Where compiled shaders are kept: null for the user's cache folder, empty for nowhere.
    pub cache_dir: *const c_char,
    /// May be none.
    pub shader_pack: SastrugiShaderPack,
    /// The program's own device. With null, Sastrugi opens one.
    pub vulkan: *const SastrugiVulkanDesc,
    /// Opens a device that can draw into a surface.
    pub window: SastrugiBool,
    /// Loads RenderDoc, and fails if it is not installed.
    pub capture: SastrugiBool,
    /// Has shaders carry their source, for RenderDoc's debugger.
    pub shader_debug_info: SastrugiBool,
    /// Opens the best device that can present to this window, which on a laptop or with several
    /// cards need not be the best of all. It implies `window`, and may be null.
    pub for_surface: *const SastrugiSurfaceDesc,
    /// Has reports list each program with the driver's statistics.
    pub program_statistics: SastrugiBool,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiEngineInfo {
    pub struct_size: usize,
    pub device: SastrugiDevice,
    /// The compiler's lines for materials in use that do not compile. Empty if there are none.
    pub material_errors: *const c_char,
    /// All that `gpu.validation` has reported.
    pub validation_messages: *const c_char,
    /// Whether the last frame was sent while materials were still compiling.
    pub is_compiling: SastrugiBool,
    /// Whether RenderDoc is loaded.
    pub can_capture: SastrugiBool,
}
growable!(SastrugiEngineDesc since for_surface, SastrugiEngineInfo);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_desc_init(
    desc: *mut SastrugiEngineDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// `desc` may be null, for an engine that draws off screen on the best device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_create(
    desc: *const SastrugiEngineDesc,
    out: *mut SastrugiEngine,
) -> SastrugiStatus {
    give(out, || {
        let desc = read_or_default(desc)?;
        let (mut settings, mut options) = (Settings::default(), EngineOptions::default());
        for setting in texts(desc.settings, desc.setting_count, "settings")? {
            let refusal = || Error::invalid(format!("a setting is KEY=VALUE, not {setting:?}"));
            let (key, value) = setting.split_once('=').ok_or_else(refusal)?;
            settings.set(key, value)?;
        }
        options.cache_dir = cache_dir(desc.cache_dir)?.unwrap_or(options.cache_dir);
        options.shader_pack = desc.shader_pack.cloned_if_any()?;
        options.window = desc.window != 0;
        options.capture = desc.capture != 0;
        options.shader_debug_info = desc.shader_debug_info != 0;
        options.program_statistics = desc.program_statistics != 0;
        let engine = if !desc.vulkan.is_null() {
            options.window |= !desc.for_surface.is_null();
            Engine::on_device(&settings, &options, &read(desc.vulkan)?.device()?)?
        } else if !desc.for_surface.is_null() {
            let surface = read(desc.for_surface)?;
            Engine::for_window(&settings, &options, surface.window()?.into(), surface.size)?.0
        } else {
            Engine::with_options(&settings, &options)?
        };
        Ok(Handle::new((engine, VecDeque::new())))
    })
}

/// Waits for its frames in flight.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_engine_destroy(engine: SastrugiEngine) -> SastrugiStatus {
    engine.destroy()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_get_info(
    engine: SastrugiEngine,
    out: *mut SastrugiEngineInfo,
) -> SastrugiStatus {
    fill(out, || {
        engine.lend("info", |(engine, _), loan| {
            let errors: Vec<_> = engine.material_errors().into_iter().map(|e| e.message).collect();
            Ok(SastrugiEngineInfo {
                struct_size: 0,
                device: SastrugiDevice::lend(engine.device(), &[], loan),
                material_errors: loan.lines(&errors),
                validation_messages: loan.lines(&engine.validation_messages()),
                is_compiling: engine.is_compiling().into(),
                can_capture: engine.can_capture().into(),
            })
        })
    })
}

/// Changes a setting, as `--set KEY=VALUE` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_set_setting(
    engine: SastrugiEngine,
    key: *const c_char,
    value: *const c_char,
) -> SastrugiStatus {
    call(|| {
        engine.edit(|engine| engine.settings_mut().set(text(key, "key")?, text(value, "value")?))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_get_setting(
    engine: SastrugiEngine,
    key: *const c_char,
    out: *mut *const c_char,
) -> SastrugiStatus {
    give(out, || {
        let key = text(key, "key")?;
        engine.lend_text(format!("setting {key}"), |(engine, _)| engine.settings().get(key))
    })
}

/// Replaces all settings but those under `gpu` with those of the scene's file.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_engine_use_scene_settings(
    engine: SastrugiEngine,
    scene: SastrugiScene,
) -> SastrugiStatus {
    call(|| {
        let mut settings = scene.with(|file| Ok(file.settings.clone()))?;
        engine.edit(|engine| {
            settings.gpu = engine.settings().gpu.clone();
            *engine.settings_mut() = settings;
            Ok(())
        })
    })
}

/// Draws one frame and waits for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_render(
    engine: SastrugiEngine,
    scene: SastrugiScene,
    desc: *const SastrugiFrameDesc,
    out: *mut SastrugiFrame,
) -> SastrugiStatus {
    give(out, || {
        let options = read(desc)?.options()?;
        let frame = engine.edit(|engine| {
            let frame = scene.edit(|scene| engine.declare(scene, &options))?;
            engine.render_declared(frame, &options)
        });
        frame.map(Handle::new)
    })
}

/// Draws with time standing still until the picture no longer changes: the way to a single picture.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_render_settled(
    engine: SastrugiEngine,
    scene: SastrugiScene,
    desc: *const SastrugiFrameDesc,
    out: *mut SastrugiFrame,
) -> SastrugiStatus {
    give(out, || engine.draw(scene, desc, Engine::render_settled).map(Handle::new))
}

/// Draws a frame of film, with 1 to 1,024 samples in each pixel. They are spread over
/// `shutter_seconds` after the frame's time, which blurs what keys, clips and hooks move.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_render_film(
    engine: SastrugiEngine,
    scene: SastrugiScene,
    desc: *const SastrugiFrameDesc,
    samples: u32,
    shutter_seconds: f64,
    out: *mut SastrugiFrame,
) -> SastrugiStatus {
    let mut film = sastrugi::Film::default();
    (film.samples, film.shutter_seconds) = (samples, shutter_seconds);
    let draw = |engine: &mut Engine, scene: &mut Scene, options: &FrameOptions| {
        engine.render_film(scene, options, film, |_, _| Ok(()))
    };
    give(out, || engine.draw(scene, desc, draw).map(Handle::new))
}

/// Sends a frame to the device, waiting only for the frame before last, and gives its index.
/// Other threads may use the scene while it waits, as with every function that draws one frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_submit(
    engine: SastrugiEngine,
    scene: SastrugiScene,
    desc: *const SastrugiFrameDesc,
    out: *mut u64,
) -> SastrugiStatus {
    give(out, || engine.submit(scene, desc, Engine::declare))
}

/// The oldest frame that was submitted or presented and has finished, or none. With `wait`, it
/// first waits for every frame in flight. Those of sastrugi_engine_submit stay until they are taken.
/// Others are dropped after 1,024 more frames, or after 64 if a picture was read back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_take_frame(
    engine: SastrugiEngine,
    wait: SastrugiBool,
    out: *mut SastrugiFrame,
) -> SastrugiStatus {
    give(out, || {
        engine.with(|(engine, finished)| {
            if wait != 0 {
                finished.extend(engine.wait()?);
            } else if finished.is_empty() {
                finished.extend(engine.poll()?);
            }
            Ok(finished.pop_front().map(Handle::new).unwrap_or_default())
        })
    })
}

/// Compiles every material of a scene now, also those that nothing uses yet, and all else that
/// frames like `desc` need, whatever instances, lights and volumes come. It draws a few frames, so
/// call it behind a loading screen.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_compile_materials(
    engine: SastrugiEngine,
    scene: SastrugiScene,
    desc: *const SastrugiFrameDesc,
) -> SastrugiStatus {
    call(|| engine.draw(scene, desc, Engine::compile_materials))
}

/// Builds what a first frame like `desc` would make on the host: the scatter around the cameras, and
/// the surface of the snow. Call it on a thread of your own, before sastrugi_engine_prepare. It only
/// reads the engine's settings, so frames go on meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_scene_build_ahead(
    scene: SastrugiScene,
    engine: SastrugiEngine,
    desc: *const SastrugiFrameDesc,
) -> SastrugiStatus {
    call(|| {
        let options = read(desc)?.options()?;
        let settings = engine.edit(|engine| Ok(engine.settings().clone()))?;
        scene.edit(|scene| scene.build_ahead(&settings, &options))
    })
}

/// Moves on the uploading and compiling of a scene that is to be drawn later, with frames like
/// `desc`, and says whether it is ready. Worker threads do the work. Call it once a frame until it
/// says so, or in a loop while nothing is drawn. A scene that is still loading is not waited for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_prepare(
    engine: SastrugiEngine,
    scene: SastrugiScene,
    desc: *const SastrugiFrameDesc,
    out: *mut SastrugiBool,
) -> SastrugiStatus {
    give(out, || {
        let options = read(desc)?.options()?;
        let is_ready = engine.edit(|engine| {
            Ok(!scene.is_loading()?
                && scene.inspect(|file| engine.prepare(&file.scene, &options))?)
        });
        is_ready.map(Into::into)
    })
}

/// Draws one frame, and describes its passes in Graphviz's language.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_frame_graph(
    engine: SastrugiEngine,
    scene: SastrugiScene,
    desc: *const SastrugiFrameDesc,
    out: *mut *const c_char,
) -> SastrugiStatus {
    give(out, || {
        let graph = engine.draw(scene, desc, Engine::frame_graph)?;
        engine.lend_text("frame graph", |_| Ok(graph))
    })
}

/// Has the next frame captured into a RenderDoc file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_capture_next_frame(
    engine: SastrugiEngine,
    path: *const c_char,
) -> SastrugiStatus {
    call(|| engine.edit(|engine| engine.capture_next_frame(text(path, "path")?)))
}

/// Starts to note what CPU threads and GPU queues do in each frame.
#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_engine_start_trace(engine: SastrugiEngine) -> SastrugiStatus {
    call(|| engine.change(|(engine, _)| engine.start_trace()))
}

/// Waits for the frames in flight, and writes the trace in Chrome's JSON format.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_engine_finish_trace(
    engine: SastrugiEngine,
    path: *const c_char,
) -> SastrugiStatus {
    call(|| engine.edit(|engine| engine.finish_trace(text(path, "path")?)))
}
