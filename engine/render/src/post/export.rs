//! Fills the images of a program that composes our frame with its own.
//!
//! Everything ends in a transfer, so those images need no usage but that of a copy's target.

use glam::Vec2;
use sastrugi_gpu::{Format, HostImage, ImageDesc};
use sastrugi_graph::{Buffer, Image};
use sastrugi_scene::Camera;

use crate::Result;
use crate::context::{Context, With, bytes_of};
use crate::programs::Shader;
use crate::visibility::CameraVisibility;

pub const DEPTH: Shader = Shader::new(&["post/export.comp"]);
pub const MOTION: Shader = DEPTH.with("EXPORT_MOTION");
const HALF_ONE: u16 = 0x3c00;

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

/// What the frame has to give.
pub struct Sources<'a> {
    pub camera: &'a Camera,
    pub seen: &'a CameraVisibility,
    pub display: &'a Image,
    pub linear: &'a Image,
    /// There whenever the host takes it.
    pub motion: Option<&'a Buffer>,
    pub fog: Option<&'a Image>,
}

/// What a host's image is filled from.
enum Filling<'a> {
    Texels(Buffer),
    Copy(&'a Image),
    Convert(&'a Image),
}

pub fn export(context: &mut Context, host: &HostImages, from: &Sources) -> Result<()> {
    // A blit reorders channels, but would encode a second time on its way into an sRGB format.
    let is_bgra = |image: &HostImage| {
        matches!(image.desc().format, Format::B8G8R8A8_UNORM | Format::B8G8R8A8_SRGB)
    };
    let bgra = host.srgb.filter(is_bgra).map(|_| {
        let desc = ImageDesc { format: Format::B8G8R8A8_UNORM, ..from.display.desc() };
        let mut bgra = context.graph.image("post/bgra", desc);
        context.graph.convert_image("post/export/bgra", from.display, &mut bgra);
        bgra
    });
    let clear_air = (host.fog.is_some() && from.fog.is_none()).then(|| clear_air(context));

    let mut fillings = Vec::new();
    if let Some(image) = host.srgb {
        fillings.push(("srgb", image, Filling::Copy(bgra.as_ref().unwrap_or(from.display))));
    }
    if let Some(image) = host.linear {
        fillings.push(("linear", image, Filling::Convert(from.linear)));
    }
    if let Some(image) = host.depth {
        fillings.push(("depth", image, Filling::Texels(texels(context, from, None)?)));
    }
    if let Some((image, motion)) = host.motion.zip(from.motion) {
        fillings.push(("motion", image, Filling::Texels(texels(context, from, Some(motion))?)));
    }
    if let Some((image, fog)) = host.fog.zip(from.fog.or(clear_air.as_ref())) {
        fillings.push(("fog", image, Filling::Convert(fog)));
    }

    // These come last, because all that follows the first of them waits for the host.
    for (name, image, filling) in fillings {
        let name = format!("post/export/{name}");
        let graph = &mut *context.graph;
        let mut target = graph.import_image(&context.device.borrow_image(&name, image)?);
        match filling {
            Filling::Texels(texels) => graph.copy_texels(&name, &texels, &mut target),
            Filling::Copy(source) => graph.copy_image(&name, source, &mut target),
            Filling::Convert(source) => graph.convert_image(&name, source, &mut target),
        }
    }
    Ok(())
}

/// The motion of every pixel, or else its depth.
fn texels(context: &mut Context, from: &Sources, motion: Option<&Buffer>) -> Result<Buffer> {
    let bytes = bytes_of::<u32>(from.seen.size.element_product());
    let mut texels = context.graph.buffer("post/texels", bytes);
    let pass = match motion {
        Some(motion) => {
            context.compute("post/export/gather-motion", MOTION)?.read("motion", motion)
        }
        None => context.compute("post/export/gather-depth", DEPTH)?,
    };
    pass.with(|pass| from.seen.read(pass))
        .write("texels", &mut texels)
        .constants(Vec2::from(from.camera.depth_map()))
        .dispatch_over(from.seen.threads());
    Ok(texels)
}

/// A fog volume that adds no light and lets all through.
fn clear_air(context: &mut Context) -> Image {
    let desc = ImageDesc { format: Format::R16G16B16A16_SFLOAT, size: [2; 3], mip_levels: 1 };
    let mut air = context.graph.image("post/clear-air", desc);
    let texels = [[0, 0, 0, HALF_ONE]; 8];
    context.graph.write_image("post/export/clear-air", &mut air, &[bytemuck::bytes_of(&texels)]);
    air
}
