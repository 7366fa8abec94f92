//! What to draw, and what came of it.

use std::io::Cursor;
use std::path::Path;

use ::exr::prelude::{self as exr, WritableImage};
use image::ImageEncoder;
use sastrugi_render::FilmStep;
use sastrugi_scene::PlacedView;

use crate::{DebugView, Error, InstanceId, MaterialId, Report, Result, ViewId, files};
use crate::{Line, Outline, Overlay, Scene, Settings};

/// What one frame shows, and what is read back from it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FrameOptions {
    /// Width and height in pixels; 1280x720 by default.
    pub size: [u32; 2],
    /// In seconds, for hooks and a scene file's keys.
    pub time: f64,
    /// What the picture shows, where a [`View`](crate::View) does not say.
    pub view: DebugView,
    /// Says that the last frame is no guide to this one. A jump of the camera is noticed without it.
    pub camera_cut: bool,
    /// Reads back [`Frame::srgb`]. On by default.
    pub read_srgb: bool,
    /// Reads back [`Frame::linear`].
    pub read_linear: bool,
    /// Reads back [`Frame::depth`].
    pub read_depth: bool,
    /// Asks what is drawn at this pixel, counted from the top left: see [`Frame::pick`].
    pub pick: Option<[u32; 2]>,
    /// Asks which instances are seen within a left, top, width and height, in pixels: see
    /// [`Frame::picked_instances`].
    pub pick_rectangle: Option<[u32; 4]>,
    /// Borders round instances, 4 at most. These, the lines and the overlays are drawn in this order,
    /// and only into the picture for a display.
    pub outlines: Vec<Outline>,
    /// Lines in the world.
    pub lines: Vec<Line>,
    /// 2D triangles over the frame's picture.
    pub overlays: Vec<Overlay>,
    /// Compiles new materials before drawing, which is the default. An interactive program turns it
    /// off, and they compile in the background while frames go on.
    pub wait_for_shaders: bool,
    /// Shifts the picture by so many pixels to the right and down, from -1 to 1, in place of the
    /// jitter of `aa`. It is for a program with its own anti-aliasing or upscaler.
    pub jitter: Option<[f32; 2]>,
    /// The size that the program's own upscaler gives the picture, which is no less than `size`.
    /// Geometry, textures and shadows get the detail for that, and `size` may change in any frame.
    pub upscaled_size: Option<[u32; 2]>,
    /// Loads the geometry and textures that are known to be due before drawing, which is the default:
    /// all if they fit their budget, and otherwise what earlier frames asked for. An interactive
    /// program turns it off, and frames are drawn coarser until worker threads have loaded them.
    pub wait_for_streaming: bool,
    /// Whether `dynamic_scale` leaves this frame alone.
    pub(crate) keeps_scale: bool,
    pub(crate) film: Option<FilmStep>,
}

impl Default for FrameOptions {
    fn default() -> Self {
        Self::new([1280, 720])
    }
}

impl FrameOptions {
    /// The lit scene at time 0, read back as sRGB.
    pub fn new(size: [u32; 2]) -> Self {
        Self {
            size,
            time: 0.0,
            view: DebugView::Lit,
            camera_cut: false,
            read_srgb: true,
            read_linear: false,
            read_depth: false,
            pick: None,
            pick_rectangle: None,
            outlines: Vec::new(),
            lines: Vec::new(),
            overlays: Vec::new(),
            wait_for_shaders: true,
            jitter: None,
            upscaled_size: None,
            wait_for_streaming: true,
            keeps_scale: false,
            film: None,
        }
    }

    pub(crate) fn place_views(
        &self,
        scene: &Scene,
        settings: &Settings,
    ) -> Result<Vec<PlacedView>> {
        let mut views = scene.tables.place_views(self.size, settings, self.view)?;
        let Some(size) = self.upscaled_size else { return Ok(views) };
        let fits = |(own, upscaled): (u32, u32)| (own..=own.saturating_mul(4)).contains(&upscaled);
        if !self.size.into_iter().zip(size).all(fits) {
            return Err(Error::invalid(format!(
                "`upscaled_size` must be 1 to 4 times the `size` of {:?}, not {size:?}",
                self.size
            )));
        }
        for (view, upscaled) in
            views.iter_mut().zip(scene.tables.place_views(size, settings, self.view)?)
        {
            view.detail_size = upscaled.size.max(view.size);
        }
        Ok(views)
    }
}

/// What is drawn at a pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pick {
    /// The instance.
    pub instance: InstanceId,
    /// The material at that point.
    pub material: MaterialId,
    /// The distance along the view axis, in metres.
    pub depth: f32,
}

/// A finished frame. Its pictures start with the top row, and are `None` unless they were asked for.
#[derive(Clone)]
pub struct Frame {
    pub(crate) index: u64,
    pub(crate) size: [u32; 2],
    pub(crate) has_coverage: bool,
    pub(crate) srgb: Option<Vec<[u8; 4]>>,
    pub(crate) linear: Option<Vec<[f32; 4]>>,
    pub(crate) depth: Option<Vec<f32>>,
    pub(crate) pick: Option<Pick>,
    pub(crate) picked_instances: Vec<InstanceId>,
    pub(crate) settled: bool,
    pub(crate) report: Report,
    pub(crate) views: Vec<(ViewId, Frame)>,
}

impl std::fmt::Debug for Frame {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { index, size, .. } = self;
        f.debug_struct("Frame").field("index", index).field("size", size).finish_non_exhaustive()
    }
}

impl Frame {
    /// How many frames the engine drew before this one.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// Width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The picture for a display: tone-mapped sRGB. Its alpha is opaque unless the setting
    /// `transparent_background` is on, and colours are not multiplied by it.
    pub fn srgb(&self) -> Option<&[[u8; 4]]> {
        self.srgb.as_deref()
    }

    /// Linear RGBA before exposure, or a debug view's raw values, at half precision. With the
    /// setting `transparent_background`, alpha is the coverage, and colours are multiplied by it.
    pub fn linear(&self) -> Option<&[[f32; 4]]> {
        self.linear.as_deref()
    }

    /// The distance along the view axis in metres; infinite where nothing is drawn.
    pub fn depth(&self) -> Option<&[f32]> {
        self.depth.as_deref()
    }

    /// What is drawn at [`FrameOptions::pick`]; `None` over the background.
    pub fn pick(&self) -> Option<Pick> {
        self.pick
    }

    /// Each instance that is seen within [`FrameOptions::pick_rectangle`], once.
    pub fn picked_instances(&self) -> &[InstanceId] {
        &self.picked_instances
    }

    /// The pictures of a view that has an image of its own. They are read back like the frame's.
    pub fn view(&self, id: ViewId) -> Option<&Frame> {
        self.views.iter().find(|(view, _)| *view == id).map(|(_, frame)| frame)
    }

    /// Whether drawing the same scene again would no longer change the picture.
    pub fn is_settled(&self) -> bool {
        self.settled
    }

    /// This frame's times, counters and warnings.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Writes [`Self::srgb`] to a `.png`, or [`Self::linear`] to an `.exr`, whole or not at all.
    pub fn save_image(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let bytes = match files::extension(path).as_str() {
            "png" => self.encode_png(),
            "exr" => self.encode_linear(),
            _ => Err(Error::invalid("an image's name must end in .png or .exr")),
        };
        files::write_atomically(path, &bytes.map_err(|error| error.at(path.display()))?)
    }

    /// Writes [`Self::depth`] as channel `Z` of an OpenEXR file, whole or not at all.
    pub fn save_depth(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let bytes = self.encode_depth().map_err(|error| error.at(path.display()))?;
        files::write_atomically(path, &bytes)
    }

    fn encode_png(&self) -> Result<Vec<u8>> {
        let pixels = self.srgb().ok_or_else(|| not_read("read_srgb"))?;
        let (channels, kind) = match self.has_coverage {
            true => (4, image::ExtendedColorType::Rgba8),
            false => (3, image::ExtendedColorType::Rgb8),
        };
        let samples: Vec<u8> = pixels.iter().flat_map(|it| &it[..channels]).copied().collect();
        let mut bytes = Vec::new();
        let [width, height] = self.size;
        image::codecs::png::PngEncoder::new(&mut bytes)
            .write_image(&samples, width, height, kind)
            .map_err(Error::invalid)?;
        Ok(bytes)
    }

    fn encode_linear(&self) -> Result<Vec<u8>> {
        let pixels = self.linear().ok_or_else(|| not_read("read_linear"))?;
        let channel = |index: usize| pixels.iter().map(|pixel| pixel[index]).collect();
        let names = ["R", "G", "B", "A"].into_iter().take(3 + usize::from(self.has_coverage));
        encode_exr(self.size, names.zip((0..).map(channel)).collect())
    }

    fn encode_depth(&self) -> Result<Vec<u8>> {
        let depth = self.depth().ok_or_else(|| not_read("read_depth"))?;
        encode_exr(self.size, vec![("Z", depth.to_vec())])
    }
}

fn not_read(option: &str) -> Error {
    Error::invalid(format!("the frame was drawn without `FrameOptions::{option}`"))
}

pub(crate) fn encode_exr(
    [width, height]: [u32; 2],
    channels: Vec<(&str, Vec<f32>)>,
) -> Result<Vec<u8>> {
    let channel = |(name, samples)| exr::AnyChannel::new(name, exr::FlatSamples::F32(samples));
    let channels = exr::AnyChannels::sort(channels.into_iter().map(channel).collect());
    // Zipped scan lines are what every reader takes, and their order makes the bytes repeatable.
    let encoding = exr::Encoding::SMALL_LOSSLESS;
    let image =
        exr::Image::from_encoded_channels((width as usize, height as usize), encoding, channels);
    let mut bytes = Cursor::new(Vec::new());
    image.write().to_unbuffered(&mut bytes).map_err(Error::invalid)?;
    Ok(bytes.into_inner())
}
