//! Fills the images of a program that composes our frame with its own.
//!
//! Everything ends in a transfer, so those images need no usage but that of a copy's target.

use glam::UVec2;
use sastrugi_gpu::{Format, HostImage, ImageDesc};
use sastrugi_graph::{Buffer, Graph, Image};

use super::texels::{self, DrawnView};
use crate::Result;
use crate::core::context::Context;
use crate::core::input::HostImages;

/// In half floats. As fog, it adds no light and lets all through.
pub const OPAQUE_BLACK: [u16; 4] = [0, 0, 0, 0x3c00];

/// The depth and the motion that a host takes of one picture.
pub struct Extras {
    depth: Option<Buffer>,
    motion: Option<Buffer>,
}

impl Extras {
    pub fn gather(cx: &mut Context, host: &HostImages, size: UVec2, views: &[DrawnView]) -> Self {
        Self {
            depth: host.depth.map(|_| texels::gather(cx, size, views, texels::DEVICE_DEPTH)),
            motion: host.motion.map(|_| texels::gather(cx, size, views, texels::MOTION)),
        }
    }
}

pub fn fill(
    cx: &mut Context,
    host: &HostImages,
    [display, linear]: [&Image; 2],
    extras: Extras,
    fog: Option<Image>,
) -> Result<()> {
    // A blit reorders channels, but would encode a second time on its way into an sRGB format.
    let is_bgra = |image: &HostImage| {
        matches!(image.desc().format, Format::B8G8R8A8_UNORM | Format::B8G8R8A8_SRGB)
    };
    let bgra = host.srgb.filter(is_bgra).map(|_| {
        let desc = ImageDesc { format: Format::B8G8R8A8_UNORM, ..display.desc() };
        let mut bgra = cx.graph.image("post/bgra", desc);
        cx.graph.convert_image("post/export/bgra", display, &mut bgra);
        bgra
    });
    let fog = host.fog.map(|_| fog.unwrap_or_else(|| clear_air(cx.graph)));

    let mut fill = |name: &str,
                    image: Option<HostImage>,
                    copy: &dyn Fn(&mut Graph, &str, &mut Image)|
     -> Result<()> {
        if let Some(image) = image {
            let name = format!("post/export/{name}");
            let mut target = cx.graph.import_image(&cx.device.borrow_image(&name, image)?);
            copy(cx.graph, &name, &mut target);
        }
        Ok(())
    };
    fill("srgb", host.srgb, &|graph, name, to| {
        graph.copy_image(name, bgra.as_ref().unwrap_or(display), to)
    })?;
    for (name, image, from) in
        [("linear", host.linear, Some(linear)), ("fog", host.fog, fog.as_ref())]
    {
        from.map_or(Ok(()), |from| {
            fill(name, image, &|graph, name, to| graph.convert_image(name, from, to))
        })?;
    }
    for (name, image, from) in
        [("depth", host.depth, extras.depth), ("motion", host.motion, extras.motion)]
    {
        from.map_or(Ok(()), |from| {
            fill(name, image, &|graph, name, to| graph.copy_texels(name, &from, to))
        })?;
    }
    Ok(())
}

fn clear_air(graph: &mut Graph) -> Image {
    let desc = ImageDesc { format: Format::R16G16B16A16_SFLOAT, size: [2; 3], mip_levels: 1 };
    let mut air = graph.image("post/clear-air", desc);
    graph.write_image("post/export/clear-air", &mut air, &[bytemuck::bytes_of(&[OPAQUE_BLACK; 8])]);
    air
}
