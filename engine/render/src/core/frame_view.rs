//! One view in one frame: its camera, its settings, and what follows from them.

use std::ops::Deref;

use glam::UVec2;
use sastrugi_scene::{AntiAliasing, DebugView, PlacedView, Scene, ViewId};

use super::input::{FrameInput, HostImages};
use super::jitter::Jitter;
use super::layout::Pose;
use super::programs::Variant;

/// A render scale below this is nearer to a half than to the whole.
pub const HALF_SCALE: f32 = 0.7;

#[derive(Clone)]
pub struct FrameView<'a> {
    placed: &'a PlacedView,
    pub frame: &'a FrameInput<'a>,
    /// Among the frame's views.
    pub index: usize,
    /// The pixels that are drawn. From TAA on, passes work at [`Self::output_size`].
    pub size: UVec2,
    /// In drawn pixels, without jitter.
    pub pose: Pose,
    pub variant: Variant,
    /// What it fills of a host's images.
    pub host: HostImages,
    /// Whether its radiance leaves the frame, beside its picture for a display.
    pub gives_linear: bool,
    pub draws_fog: bool,
    pub has_dynamic_meshes: bool,
    /// Whether any material in use is transparent. It is set once materials are built.
    pub has_transparency: bool,

    // `ViewTracker` fills in the rest.
    /// The index of the first view that stands in nearly the same place, such as the other eye.
    /// Those share all that follows a camera: the distance field, the trails and faded casters.
    pub vantage: usize,
    pub jitter: Jitter,
    /// What `size` was in the last frame.
    pub previous_size: UVec2,
    /// The setting, or more while the lists of clusters would overflow. In pixels of `detail_size`.
    pub pixel_error: f32,
    /// Whether the last frame is no guide to this one, by the program's word or by a jump.
    pub is_cut: bool,
    /// The frames since its last cut, since the scene's last edit, and since anything last changed.
    pub age: u32,
    pub unedited_frames: u32,
    pub calm_frames: u32,
    /// Since its last frame.
    pub elapsed_seconds: f64,
    /// This frame's exposure over the last one's.
    pub exposure_change: f32,
}

impl Deref for FrameView<'_> {
    type Target = PlacedView;

    fn deref(&self) -> &PlacedView {
        self.placed
    }
}

impl<'a> FrameView<'a> {
    pub fn new(scene: &Scene, frame: &'a FrameInput<'a>, index: usize, variant: Variant) -> Self {
        let placed = &frame.views[index];
        let picture = frame.pictures.iter().find(|picture| picture.shows(placed));
        let has_air = scene.height_fog().is_some_and(|air| air.extinction > 0.0);
        let size = placed.drawn_size();
        Self {
            placed,
            frame,
            index,
            size,
            previous_size: size,
            pose: Pose::of_camera(&placed.camera, placed.detail_size)
                .resized(placed.detail_size, size),
            variant: Variant {
                count_overdraw: placed.debug_view == DebugView::Overdraw,
                ..variant
            },
            host: picture.and_then(|picture| picture.host).unwrap_or_default(),
            gives_linear: picture
                .is_some_and(|it| it.linear || it.host.is_some_and(|host| host.linear.is_some())),
            draws_fog: placed.settings.fog.enabled
                && matches!(placed.debug_view, DebugView::Lit | DebugView::Fog)
                && (has_air || scene.volumes().next().is_some()),
            has_dynamic_meshes: scene.has_dynamic_models(),
            has_transparency: false,
            vantage: index,
            jitter: Jitter::default(),
            pixel_error: placed.settings.lod.pixel_error,
            is_cut: frame.camera_cut,
            age: 0,
            unedited_frames: 0,
            calm_frames: 0,
            elapsed_seconds: 0.0,
            exposure_change: 1.0,
        }
    }

    /// Tells it from the other views, and stays the same from frame to frame.
    pub fn key(&self) -> u64 {
        self.id.map_or(0, ViewId::to_bits)
    }

    pub fn output_size(&self) -> UVec2 {
        self.placed.size
    }

    /// What geometry, textures and shadows take their detail from, however few pixels are drawn.
    pub fn detail_pose(&self) -> Pose {
        Pose::of_camera(&self.camera, self.detail_size)
    }

    /// The width of a pixel of `detail_size`, in drawn ones.
    pub fn detail_px(&self) -> f32 {
        self.size.y as f32 / self.detail_size.y as f32
    }

    /// Whether it shows the lit scene, and no debug view.
    pub fn is_lit(&self) -> bool {
        self.debug_view == DebugView::Lit
    }

    /// What its radiance is multiplied by.
    pub fn exposure(&self) -> f32 {
        if self.is_lit() { self.settings.exposure } else { 1.0 }
    }

    /// Whether it keeps transparent surfaces apart. Other debug views draw them as opaque.
    pub fn has_layers(&self) -> bool {
        self.has_transparency && (self.is_lit() || self.debug_view == DebugView::Transparency)
    }

    /// Whether its shadows have filters, for the light that passes transparent surfaces.
    pub fn filters_light(&self) -> bool {
        self.has_transparency && self.draws_shadows()
    }

    /// Whether its pictures leave the sky out, and hold coverage in alpha.
    pub fn has_coverage(&self) -> bool {
        self.is_lit() && self.settings.transparent_background
    }

    pub fn has_taa(&self) -> bool {
        self.is_lit() && (self.settings.aa == AntiAliasing::Taa || self.frame.film.is_some())
    }

    pub fn needs_motion(&self) -> bool {
        self.has_taa() || self.host.motion.is_some()
    }

    /// Whether it gathers diffuse light with rays.
    pub fn has_gi(&self) -> bool {
        let shows = matches!(self.debug_view, DebugView::Indirect | DebugView::Reflections);
        self.settings.gi.enabled && (self.is_lit() || shows || self.debug_view == DebugView::Fog)
    }

    pub fn has_reflections(&self) -> bool {
        self.settings.reflections.enabled
            && (self.is_lit() || self.debug_view == DebugView::Reflections)
    }

    pub fn gathers_light(&self) -> bool {
        self.has_gi() || self.has_reflections()
    }

    pub fn traces_rays(&self) -> bool {
        self.gathers_light() || self.debug_view == DebugView::RayScene
    }

    /// Whether it shows the sun's shadow or its pages as a debug view.
    pub fn shows_shadows(&self) -> bool {
        matches!(self.debug_view, DebugView::Shadow | DebugView::ShadowPages)
    }

    pub fn draws_shadows(&self) -> bool {
        let shows_light = self.is_lit() || self.debug_view == DebugView::Fog;
        self.settings.shadows.enabled && (shows_light || self.shows_shadows())
    }

    /// A thread for each drawn pixel.
    pub fn threads(&self) -> [u32; 3] {
        self.size.extend(1).into()
    }

    pub fn output_threads(&self) -> [u32; 3] {
        self.output_size().extend(1).into()
    }
}
