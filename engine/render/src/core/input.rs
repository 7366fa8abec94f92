//! What to draw, apart from the scene.

use glam::{UVec2, Vec2};
use sastrugi_gpu::HostImage;
use sastrugi_scene::{Line, Outline, Overlay, PlacedView, Settings, ViewId};

/// One frame's options.
#[derive(Clone, Copy, Debug)]
pub struct FrameInput<'a> {
    /// The engine's, checked already. A view has its own.
    pub settings: &'a Settings,
    /// There is at least one.
    pub views: &'a [PlacedView],
    /// Those that the views are drawn into. The frame's own comes first.
    pub pictures: &'a [PictureInput],
    /// What is drawn over the frame's picture. All three have been checked.
    pub overlays: &'a [Overlay],
    /// Lines in the world.
    pub lines: &'a [Line],
    /// Borders round instances.
    pub outlines: &'a [Outline],
    /// In seconds, as hooks read it.
    pub time: f64,
    /// Whether this frame has nothing to do with the last.
    pub camera_cut: bool,
    /// Whether to wait for new materials, rather than compile them in the background.
    pub wait_for_shaders: bool,
    /// Whether to compile the materials that nothing uses, too.
    pub compiles_unused_materials: bool,
    /// Whether to wait for the pages that are known to be due, rather than decode them in the background.
    pub wait_for_streaming: bool,
    /// A host's shift of every view, in place of TAA's jitter.
    pub jitter_px: Option<Vec2>,
    /// Its place among the frames that are averaged into one frame of film.
    pub film: Option<FilmStep>,
}

/// One of the frames that make a frame of film. The first of them is a cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FilmStep {
    /// 0 while light settles, and then from 1 to `frames`.
    pub frame: u32,
    /// How many frames the picture is the mean of.
    pub frames: u32,
}

/// The frame's picture, or that of a view which has its own.
#[derive(Clone, Copy, Debug)]
pub struct PictureInput {
    /// The view that has it to itself; `None` for the frame's.
    pub owner: Option<ViewId>,
    /// In pixels.
    pub size: UVec2,
    /// Whether its radiance is read back.
    pub linear: bool,
    /// Whether its depth is wanted in metres.
    pub depth: bool,
    /// A pixel to report in the frame's counters.
    pub pick: Option<UVec2>,
    /// A left, top, width and height, whose instances are reported likewise.
    pub pick_rectangle: Option<[u32; 4]>,
    /// A host's images to fill.
    pub host: Option<HostImages>,
}

impl PictureInput {
    /// Whether a view is drawn into it.
    pub fn shows(&self, view: &PlacedView) -> bool {
        self.owner == view.id.filter(|_| view.has_image)
    }
}

/// A host's images, whose formats and sizes have been checked.
#[derive(Clone, Copy, Debug, Default)]
pub struct HostImages {
    /// RGBA8 or BGRA8.
    pub srgb: Option<HostImage>,
    /// Any float format.
    pub linear: Option<HostImage>,
    /// One `f32` for each texel.
    pub depth: Option<HostImage>,
    /// Two halves for each texel.
    pub motion: Option<HostImage>,
    /// Like the fog's grid.
    pub fog: Option<HostImage>,
}
