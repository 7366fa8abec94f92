//! What to draw, and what came of it.

use std::ffi::c_char;
use std::ptr::null;

use sastrugi::{Frame, FrameOptions, Line, Queue, Result};

use crate::handles::{Handle, handle};
use crate::instance::SastrugiInstanceId;
use crate::material::SastrugiMaterialId;
use crate::overlay::{self, SastrugiLine, SastrugiOutlineDesc, SastrugiOverlayDesc};
use crate::pointers::*;
use crate::status::{SastrugiBool, SastrugiStatus, call};

/// A finished frame.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiFrame {
    pub id: u64,
}
handle!(SastrugiFrame, Frame, "frame");

#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiFrameDesc {
    pub struct_size: usize,
    /// In pixels; 1280x720 by default.
    pub size: [u32; 2],
    /// In seconds, for hooks and a scene file's keys.
    pub time: f64,
    /// A name that `--view` takes, or null for "lit".
    pub view: *const c_char,
    /// Says that the camera jumped, so the last frame is no guide to this one.
    pub camera_cut: SastrugiBool,
    /// Which pictures are read back. By default only sRGB is.
    pub read_srgb: SastrugiBool,
    pub read_linear: SastrugiBool,
    pub read_depth: SastrugiBool,
    /// Asks what is drawn at `pick_pixel`, counted from the top left.
    pub pick: SastrugiBool,
    pub pick_pixel: [u32; 2],
    /// Shifts the picture by `jitter` pixels to the right and down, in place of the jitter of `aa`.
    pub use_jitter: SastrugiBool,
    pub jitter: [f32; 2],
    /// Compiles new materials before drawing, by default. Else they compile in the background.
    pub wait_for_shaders: SastrugiBool,
    /// Ignored. The first release had padding here.
    pub reserved: u32,
    /// Loads the geometry and textures that are due before drawing, by default. Else frames are drawn
    /// coarser until those have loaded in the background.
    pub wait_for_streaming: SastrugiBool,
    /// Asks which instances are seen within a left, top, width and height, in pixels: see
    /// sastrugi_frame_list_picked_instances. It is empty by default.
    pub pick_rectangle: [u32; 4],
    /// Borders round instances, 4 at most. These, the lines and the overlays are drawn in this order,
    /// and only into the picture for a display.
    pub outlines: *const SastrugiOutlineDesc,
    pub outline_count: usize,
    pub lines: *const SastrugiLine,
    pub line_count: usize,
    pub overlays: *const SastrugiOverlayDesc,
    pub overlay_count: usize,
    /// The size that your own upscaler gives the picture, or zeros. Geometry, textures and shadows
    /// get the detail for that, and `size` may change in any frame.
    pub upscaled_size: [u32; 2],
}

impl Default for SastrugiFrameDesc {
    fn default() -> Self {
        let options = FrameOptions::default();
        Self {
            struct_size: 0,
            size: options.size,
            time: options.time,
            view: null(),
            camera_cut: options.camera_cut.into(),
            read_srgb: options.read_srgb.into(),
            read_linear: options.read_linear.into(),
            read_depth: options.read_depth.into(),
            pick: 0,
            pick_pixel: [0; 2],
            use_jitter: 0,
            jitter: [0.0; 2],
            wait_for_shaders: options.wait_for_shaders.into(),
            reserved: 0,
            wait_for_streaming: options.wait_for_streaming.into(),
            pick_rectangle: [0; 4],
            outlines: null(),
            outline_count: 0,
            lines: null(),
            line_count: 0,
            overlays: null(),
            overlay_count: 0,
            upscaled_size: [0; 2],
        }
    }
}

impl SastrugiFrameDesc {
    pub(crate) unsafe fn options(self) -> Result<FrameOptions> {
        let mut options = FrameOptions::new(self.size);
        options.time = self.time;
        options.view = optional_text(self.view, "view")?.unwrap_or("lit").parse()?;
        options.camera_cut = self.camera_cut != 0;
        options.read_srgb = self.read_srgb != 0;
        options.read_linear = self.read_linear != 0;
        options.read_depth = self.read_depth != 0;
        options.pick = (self.pick != 0).then_some(self.pick_pixel);
        options.jitter = (self.use_jitter != 0).then_some(self.jitter);
        options.upscaled_size = Some(self.upscaled_size).filter(|&size| size != [0; 2]);
        options.wait_for_shaders = self.wait_for_shaders != 0;
        options.wait_for_streaming = self.wait_for_streaming != 0;
        options.pick_rectangle = Some(self.pick_rectangle).filter(|it| it[2] > 0 && it[3] > 0);
        options.outlines = overlay::outlines(self.outlines, self.outline_count)?;
        options.lines.extend(slice(self.lines, self.line_count, "lines")?.iter().map(Line::from));
        options.overlays = overlay::overlays(self.overlays, self.overlay_count)?;
        Ok(options)
    }
}

/// The pictures start with the top row, last as long as the frame, and are null unless asked for.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SastrugiFrameInfo {
    pub struct_size: usize,
    /// How many frames the engine drew before this one.
    pub index: u64,
    pub size: [u32; 2],
    /// Tone-mapped RGBA.
    pub srgb: *const u8,
    /// Linear RGBA before exposure.
    pub linear: *const f32,
    /// Metres along the view axis; infinite where nothing is drawn.
    pub depth: *const f32,
    /// What is drawn at the pixel that was asked for; none over the background.
    pub picked_instance: SastrugiInstanceId,
    pub picked_material: SastrugiMaterialId,
    pub picked_depth: f32,
    /// Whether drawing the same scene again would no longer change the picture.
    pub is_settled: SastrugiBool,
    pub wall_ms: f64,
    pub cpu_ms: f64,
    pub gpu_ms: f64,
    /// Where the picture is not what was asked for, a line for each.
    pub warnings: *const c_char,
    /// The scale that was used. It lies below the setting while `dynamic_scale` holds a frame time.
    pub render_scale: f32,
}
growable!(SastrugiFrameDesc since wait_for_streaming, SastrugiFrameInfo since render_scale);

#[repr(C)]
#[derive(PartialEq)]
pub struct SastrugiPassTime {
    /// It starts with its feature, as in "visibility/raster". Passes differ between releases.
    pub name: *const c_char,
    /// After the start of the frame's first pass.
    pub start_ms: f64,
    pub ms: f64,
    pub is_on_compute_queue: SastrugiBool,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_frame_desc_init(
    desc: *mut SastrugiFrameDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_frame_get_info(
    frame: SastrugiFrame,
    out: *mut SastrugiFrameInfo,
) -> SastrugiStatus {
    fill(out, || {
        frame.lend("info", |frame, loan| {
            let (pick, report) = (frame.pick(), frame.report());
            Ok(SastrugiFrameInfo {
                struct_size: 0,
                index: frame.index(),
                size: frame.size(),
                srgb: frame.srgb().map_or(null(), |pixels| pixels.as_ptr().cast()),
                linear: frame.linear().map_or(null(), |pixels| pixels.as_ptr().cast()),
                depth: frame.depth().map_or(null(), <[_]>::as_ptr),
                picked_instance: pick.map(|pick| pick.instance).into(),
                picked_material: pick.map(|pick| pick.material).into(),
                picked_depth: pick.map_or(f32::INFINITY, |pick| pick.depth),
                is_settled: frame.is_settled().into(),
                wall_ms: report.frame_ms.wall,
                cpu_ms: report.frame_ms.cpu,
                gpu_ms: report.frame_ms.gpu,
                warnings: loan.lines(&report.warnings),
                render_scale: report.render_scale,
            })
        })
    })
}

/// Each pass's time on the device. There are none without `gpu.profiling`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_frame_list_passes(
    frame: SastrugiFrame,
    out: *mut *const SastrugiPassTime,
    count: *mut usize,
) -> SastrugiStatus {
    let time = |pass: &sastrugi::PassTime, name| SastrugiPassTime {
        name,
        start_ms: pass.start_ms,
        ms: pass.ms,
        is_on_compute_queue: (pass.queue == Queue::Compute).into(),
    };
    give_all(out, count, || {
        frame.lend("passes", |frame, loan| {
            let passes = frame.report().passes.iter().map(|it| time(it, loan.text(&it.name)));
            let passes = passes.collect();
            Ok(loan.all(passes))
        })
    })
}

/// One of the report's `counters`, such as "triangles".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_frame_get_counter(
    frame: SastrugiFrame,
    name: *const c_char,
    out: *mut u64,
) -> SastrugiStatus {
    give(out, || {
        let name = text(name, "name")?;
        let counters = serde_json::json!(frame.with(|frame| Ok(frame.report().counters))?);
        let known = counters.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
        counters[name].as_u64().ok_or_else(|| sastrugi::internal::unknown("counter", name, known))
    })
}

/// All times and counters as JSON, as `--report` writes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_frame_get_report(
    frame: SastrugiFrame,
    out: *mut *const c_char,
) -> SastrugiStatus {
    give(out, || frame.lend_text("report", |frame| Ok(frame.report().to_json())))
}

/// Writes the sRGB picture to a .png, or the linear one to an .exr.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_frame_save_image(
    frame: SastrugiFrame,
    path: *const c_char,
) -> SastrugiStatus {
    call(|| frame.with(|frame| frame.save_image(text(path, "path")?)))
}

/// Writes the depth as channel Z of an OpenEXR file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_frame_save_depth(
    frame: SastrugiFrame,
    path: *const c_char,
) -> SastrugiStatus {
    call(|| frame.with(|frame| frame.save_depth(text(path, "path")?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn sastrugi_frame_destroy(frame: SastrugiFrame) -> SastrugiStatus {
    frame.destroy()
}
