//! Drawing on a program's own Vulkan device, into its own images.
//!
//! 1. Ask [`requirements`] what to turn on, and make the device.
//! 2. Start the engine with [`Engine::on_device`].
//! 3. Have each frame fill [`Targets`] with [`Engine::submit_to`].
//!
//! Handles are plain numbers, as `ash::vk::Handle::as_raw` gives them, and formats and layouts are
//! Vulkan's own values.

use glam::UVec2;
use sastrugi_gpu::Format;
pub use sastrugi_gpu::{
    HostDevice, HostImage, HostQueue, PhysicalDevice, Requirements, TimelinePoint,
};
use sastrugi_render::HostImages;
use sastrugi_scene::PlacedView;

use crate::engine::device_error;
use crate::{DebugView, Engine, Error, FrameOptions, Result, Scene, Settings, ViewId};

/// What Sastrugi needs of a device. It fails with what the device lacks if that is unfit.
pub fn requirements(device: &PhysicalDevice) -> Result<Requirements> {
    Requirements::query(device).map_err(device_error)
}

/// The images that a frame fills, top row first, and how that is ordered with the program's work.
/// All but `fog` have the frame's size.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Targets {
    /// The picture for a display. `R8G8B8A8` or `B8G8R8A8`, as `UNORM` or `SRGB`: the bytes are
    /// sRGB-encoded either way.
    pub srgb: Option<HostImage>,
    /// Radiance times the setting `exposure`, before bloom and tone mapping.
    /// `R16G16B16A16_SFLOAT`, `R32G32B32A32_SFLOAT` or `B10G11R11_UFLOAT_PACK32`.
    pub linear: Option<HostImage>,
    /// Device depth, from 0 to 1, as [`Camera::clip_from_view`](crate::Camera::clip_from_view) maps
    /// it. What lies beyond a far plane, and the sky, get the farthest value. `D32_SFLOAT` or
    /// `R32_SFLOAT`.
    pub depth: Option<HostImage>,
    /// The pixels by which each point has moved since the last frame, to the right and down, without
    /// jitter. `R16G16_SFLOAT`.
    pub motion: Option<HostImage>,
    /// The fog between the eye and each place, as [`FogGrid`] describes. `R16G16B16A16_SFLOAT`, 3D.
    pub fog: Option<HostImage>,
    /// Waited for before any of the images is touched. The rest of the frame does not wait. Submit
    /// its signal first, since a later call may wait for this frame.
    pub wait: Option<TimelinePoint>,
    /// Signalled when the images are filled and in their layouts, unless the frame is refused.
    pub signal: Option<TimelinePoint>,
}

/// The size of [`Targets::fog`], and where a point lies in it.
///
/// For a point at `pixel`, `depth` metres along the view axis, sample it with a linear filter and
/// clamped edges at `uv = pixel * uv_per_pixel` and `w = log2(depth * depth_scale + 1) * w_scale +
/// w_bias`. A colour behind that fog becomes `color * fog.a + fog.rgb`, in the units of
/// [`Targets::linear`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the formula above defines them")]
pub struct FogGrid {
    /// Width, height and depth in texels.
    pub size: [u32; 3],
    pub uv_per_pixel: [f32; 2],
    pub depth_scale: f32,
    pub w_scale: f32,
    pub w_bias: f32,
}

impl Engine {
    /// The fog's grid for frames of this size, under the present settings. `render_scale` changes its
    /// `uv_per_pixel` a little, and not its size.
    pub fn fog_grid(&self, size: [u32; 2]) -> Result<FogGrid> {
        self.settings().check()?;
        Self::fog_grid_under(&self.scaled_settings(), size)
    }

    fn fog_grid_under(settings: &Settings, size: [u32; 2]) -> Result<FogGrid> {
        let (whole, drawn) = (UVec2::from(size), settings.drawn_size(size.into()));
        let of_size =
            |size| sastrugi_render::FogGrid::new(&settings.fog, size).map_err(device_error);
        let (grid, drawn_grid) = (of_size(whole)?, of_size(drawn)?);
        let texels = drawn_grid.size.as_vec3();
        let pixel_size = grid.pixel_size * (whole.as_vec2() / drawn.as_vec2());
        Ok(FogGrid {
            size: grid.size.into(),
            uv_per_pixel: (texels.truncate() * pixel_size).recip().into(),
            depth_scale: sastrugi_render::FOG_SLICE_OFFSET.recip(),
            w_scale: (grid.octaves_per_slice() * texels.z).recip(),
            // A texel holds the fog up to the far side of its slice.
            w_bias: -0.5 / texels.z,
        })
    }

    /// As [`Self::submit`], and fills the program's images on the device. Turn
    /// [`FrameOptions::read_srgb`] off unless you want a screenshot.
    pub fn submit_to(
        &mut self,
        scene: &mut Scene,
        options: &FrameOptions,
        targets: &Targets,
    ) -> Result<u64> {
        self.submit_views_to(scene, options, targets, &[])
    }

    /// As [`Self::submit_to`], with targets also for views that have an image of their own. Only the
    /// `wait` and `signal` of `targets` count, and it may hold no image.
    pub fn submit_views_to(
        &mut self,
        scene: &mut Scene,
        options: &FrameOptions,
        targets: &Targets,
        of_views: &[(ViewId, Targets)],
    ) -> Result<u64> {
        let frame = self.declare_for_targets(scene, options, targets, of_views)?;
        self.submit_declared(frame, |_, _| {})
    }

    /// The first half of [`Self::submit_views_to`].
    #[doc(hidden)]
    pub fn declare_for_targets(
        &mut self,
        scene: &mut Scene,
        options: &FrameOptions,
        targets: &Targets,
        of_views: &[(ViewId, Targets)],
    ) -> Result<crate::engine::DeclaredFrame> {
        if !self.gpu().is_borrowed() {
            return Err(Error::invalid("only an engine on the program's own device fills targets"));
        }
        self.settings().check()?;
        let views = options.place_views(scene, self.settings())?;
        let mut images = Vec::new();
        for (owner, targets) in
            [(None, targets)].into_iter().chain(of_views.iter().map(|(id, it)| (Some(*id), it)))
        {
            let shown = Vec::from_iter(
                views.iter().filter(|view| owner == view.id.filter(|_| view.has_image)),
            );
            if shown.is_empty() || images.iter().any(|&(other, _)| other == owner) {
                return Err(Error::invalid(
                    "a view takes targets once, and only if it has an image of its own",
                ));
            }
            let size = owner.map_or(options.size, |_| shown[0].size.into());
            let Targets { srgb, linear, depth, motion, fog, .. } = *targets;
            if [srgb, linear, depth, motion, fog].iter().any(Option::is_some) {
                images.push((owner, self.checked(targets, size, &shown)?));
            }
        }
        if images.is_empty() {
            return Err(Error::invalid("the targets hold no image"));
        }
        let mut frame = self.declare_with(scene, options, &images)?;
        frame.graph.order_host_images(targets.wait, targets.signal);
        frame.shown = Some(options.clone());
        Ok(frame)
    }

    /// `views` are drawn into a picture of `size`.
    fn checked(
        &self,
        targets: &Targets,
        size: [u32; 2],
        views: &[&PlacedView],
    ) -> Result<HostImages> {
        const SRGB: &[Format] = &[
            Format::R8G8B8A8_UNORM,
            Format::R8G8B8A8_SRGB,
            Format::B8G8R8A8_UNORM,
            Format::B8G8R8A8_SRGB,
        ];
        const LINEAR: &[Format] = &[
            Format::R16G16B16A16_SFLOAT,
            Format::R32G32B32A32_SFLOAT,
            Format::B10G11R11_UFLOAT_PACK32,
        ];
        let Targets { srgb, linear, depth, motion, fog, .. } = *targets;
        if views.iter().any(|view| view.debug_view != DebugView::Lit)
            && (motion.is_some() || fog.is_some())
        {
            return Err(Error::invalid("the targets `motion` and `fog` need the view `lit`"));
        }
        if fog.is_some() && !matches!(views, [view] if view.size == size.into()) {
            return Err(Error::invalid("the target `fog` needs a picture that one view fills"));
        }
        let picture = [size[0], size[1], 1];
        let grid = fog.map(|_| Self::fog_grid_under(&views[0].settings, size)).transpose()?;
        for (name, image, formats, size) in [
            ("srgb", srgb, SRGB, picture),
            ("linear", linear, LINEAR, picture),
            ("depth", depth, &[Format::D32_SFLOAT, Format::R32_SFLOAT], picture),
            ("motion", motion, &[Format::R16G16_SFLOAT], picture),
            ("fog", fog, &LINEAR[..1], grid.map_or([0; 3], |grid| grid.size)),
        ] {
            let Some(image) = image else { continue };
            let desc = image.desc();
            if !formats.contains(&desc.format) || desc.size != size {
                return Err(Error::invalid(format!(
                    "the target `{name}` must be {size:?} texels of one of {formats:?}, not {:?} of {:?}",
                    desc.size, desc.format
                )));
            }
            // Here a refusal costs nothing. Within the frame it would cost all that was uploaded.
            let borrowed = self.gpu().borrow_image(name, image);
            borrowed.map_err(|error| Error::invalid(format!("the target {error}")))?;
        }
        Ok(HostImages { srgb, linear, depth, motion, fog })
    }
}
