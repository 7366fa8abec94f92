//! Gathers depth or motion from the views of a picture into one buffer, row by row.

use glam::UVec2;
use sastrugi_graph::{Buffer, Image};

use super::layout::ExportConstants;
use crate::core::context::{Context, With, bytes_of};
use crate::core::programs::Shader;
use crate::raster::Visibility;

pub const DEVICE_DEPTH: Shader = Shader::new(&["view/output/export.comp"]);
pub const METRES: Shader = DEVICE_DEPTH.with("EXPORT_METRES");
pub const MOTION: Shader = DEVICE_DEPTH.with("EXPORT_MOTION");

/// What one view has to give.
pub struct DrawnView<'a> {
    pub visibility: &'a Visibility<'a>,
    pub linear: Image,
    pub display: Image,
    /// There whenever a host takes it.
    pub motion: Option<Buffer>,
    pub fog: Option<Image>,
}

impl DrawnView<'_> {
    /// A pixel of its picture as one of its own, if it covers that.
    pub fn local_pixel(&self, pixel: UVec2) -> Option<UVec2> {
        let view = self.visibility.view;
        Some(pixel.wrapping_sub(view.origin)).filter(|local| local.cmplt(view.output_size()).all())
    }
}

/// Where there is no view, metres are infinite and the others are 0.
pub fn gather(cx: &mut Context, size: UVec2, views: &[DrawnView], shader: Shader) -> Buffer {
    let (name, empty) = match shader {
        METRES => ("visibility/export-depth", f32::INFINITY),
        MOTION => ("post/export/gather-motion", 0.0),
        _ => ("post/export/gather-depth", 0.0),
    };
    let mut texels = cx.graph.buffer(name, bytes_of::<u32>(size.element_product()));
    if views[0].visibility.view.output_size() != size {
        cx.graph.fill(name, &mut texels, empty.to_bits());
    }
    for DrawnView { visibility, motion, .. } in views {
        let view = visibility.view;
        cx.for_view(view)
            .compute(name, shader)
            .with(|pass| visibility.read(pass))
            .with_some(motion.as_ref(), |pass, motion| pass.read("motion", motion))
            .write("texels", &mut texels)
            .constants(ExportConstants {
                depth_map: view.camera.depth_map().into(),
                first_texel: view.origin.y * size.x + view.origin.x,
                row_texels: size.x,
            })
            .dispatch_over(view.output_threads());
    }
    texels
}
