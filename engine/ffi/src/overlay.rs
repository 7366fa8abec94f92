//! What one frame draws over its picture: 2D triangles, lines and outlines.

use std::ffi::c_void;
use std::ptr::null;

use sastrugi::{Error, Line, Outline, Overlay, OverlayDraw, OverlayVertex, Result};

use crate::frame::SastrugiFrame;
use crate::handles::Handle;
use crate::instance::{SastrugiInstanceId, given};
use crate::pointers::*;
use crate::status::{SastrugiBool, SastrugiStatus};
use crate::texture::SastrugiTexture;
use crate::view::SastrugiViewId;

/// A corner of a 2D triangle. It is laid out like Dear ImGui's ImDrawVert.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiOverlayVertex {
    /// To the right and down from the picture's top left corner.
    pub position: [f32; 2],
    pub uv: [f32; 2],
    /// sRGB and alpha. It multiplies the texture.
    pub color: [u8; 4],
}

/// Triangles of an overlay that share a texture and a clip rectangle.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiOverlayDraw {
    /// Its part of the indices: three for each triangle.
    pub first_index: u32,
    pub index_count: u32,
    /// Added to each of them.
    pub vertex_offset: u32,
    /// Whether it is drawn only within `clip`: a left, top, width and height.
    pub is_clipped: SastrugiBool,
    pub clip: [f32; 4],
    /// A 2D texture, or none for white. Its bytes are shown as they are.
    pub texture: SastrugiTexture,
}

/// 2D triangles over a frame's picture, as in one of Dear ImGui's draw lists. They are drawn in order,
/// from both sides, and blended as sRGB values.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiOverlayDesc {
    pub struct_size: usize,
    pub vertices: *const SastrugiOverlayVertex,
    pub vertex_count: usize,
    pub indices: *const c_void,
    pub index_count: usize,
    pub draws: *const SastrugiOverlayDraw,
    pub draw_count: usize,
    /// The bytes of an index: 4, as by default, or 2.
    pub index_size: u32,
    /// Whether colours and textures have been multiplied by their alpha.
    pub premultiplied: SastrugiBool,
    /// The picture's width and height in the units of the positions and clip rectangles. If both are
    /// 0, as by default, those are pixels.
    pub size: [f32; 2],
}

impl Default for SastrugiOverlayDesc {
    fn default() -> Self {
        Self {
            struct_size: 0,
            vertices: null(),
            vertex_count: 0,
            indices: null(),
            index_count: 0,
            draws: null(),
            draw_count: 0,
            index_size: 4,
            premultiplied: 0,
            size: [0.0; 2],
        }
    }
}

impl SastrugiOverlayDesc {
    unsafe fn overlay(self) -> Result<Overlay> {
        let mut overlay = Overlay::new();
        let vertex =
            |&SastrugiOverlayVertex { position, uv, color }| OverlayVertex { position, uv, color };
        overlay
            .vertices
            .extend(slice(self.vertices, self.vertex_count, "vertices")?.iter().map(vertex));
        overlay.indices = match self.index_size {
            2 => {
                let short = slice(self.indices.cast::<u16>(), self.index_count, "indices")?;
                short.iter().map(|&index| index.into()).collect()
            }
            4 => slice(self.indices.cast::<u32>(), self.index_count, "indices")?.into(),
            size => return Err(Error::invalid(format!("`index_size` must be 2 or 4, not {size}"))),
        };
        for (index, given) in slice(self.draws, self.draw_count, "draws")?.iter().enumerate() {
            let end = given.first_index.saturating_add(given.index_count);
            let draw = overlay.draws.push_mut(OverlayDraw::new(given.first_index..end));
            draw.vertex_offset = given.vertex_offset;
            draw.clip = (given.is_clipped != 0).then_some(given.clip);
            draw.texture =
                given.texture.cloned_if_any().map_err(|error| error.at(format!("draw {index}")))?;
        }
        overlay.size = Some(self.size).filter(|&size| size != [0.0; 2]);
        overlay.premultiplied = self.premultiplied != 0;
        Ok(overlay)
    }
}

/// A smooth line in the world, with round ends. It is not lit, exposed or fogged.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiLine {
    pub from: [f64; 3],
    pub to: [f64; 3],
    /// Linear RGB and alpha, each from 0 to 1.
    pub color: [f32; 4],
    /// In pixels, up to 64.
    pub width: f32,
    /// Whether surfaces hide it. One that lies on a surface is still seen.
    pub depth_test: SastrugiBool,
    /// The one view that shows it, or none for all views of the frame's picture.
    pub view: SastrugiViewId,
}

impl From<&SastrugiLine> for Line {
    fn from(given: &SastrugiLine) -> Self {
        let mut line = Self::new(given.from.into(), given.to.into(), given.color.into());
        (line.width, line.depth_test) = (given.width, given.depth_test != 0);
        line.view = given.view.into();
        line
    }
}

/// A border round what can be seen of some instances.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SastrugiOutlineDesc {
    pub struct_size: usize,
    pub instances: *const SastrugiInstanceId,
    pub instance_count: usize,
    /// The one view that shows it, or none for all views of the frame's picture.
    pub view: SastrugiViewId,
    /// Linear RGB and alpha, each from 0 to 1; orange by default.
    pub color: [f32; 4],
    /// In pixels, up to 12; 2 by default.
    pub width: f32,
}
growable!(SastrugiOverlayDesc, SastrugiOutlineDesc);

impl Default for SastrugiOutlineDesc {
    fn default() -> Self {
        let Outline { color, width, view, .. } = Outline::new([]);
        let (color, view) = (color.into(), view.into());
        Self { struct_size: 0, instances: null(), instance_count: 0, view, color, width }
    }
}

pub(crate) unsafe fn overlays(
    descs: *const SastrugiOverlayDesc,
    count: usize,
) -> Result<Vec<Overlay>> {
    let convert = |(index, desc): (usize, SastrugiOverlayDesc)| {
        desc.overlay().map_err(|error| error.at(format!("overlay {index}")))
    };
    read_many(descs, count)?.into_iter().enumerate().map(convert).collect()
}

pub(crate) unsafe fn outlines(
    descs: *const SastrugiOutlineDesc,
    count: usize,
) -> Result<Vec<Outline>> {
    let convert = |desc: SastrugiOutlineDesc| {
        let mut outline = Outline::new(given(desc.instances, desc.instance_count)?);
        (outline.color, outline.width) = (desc.color.into(), desc.width);
        outline.view = desc.view.into();
        Ok(outline)
    };
    read_many(descs, count)?.into_iter().map(convert).collect()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_overlay_desc_init(
    desc: *mut SastrugiOverlayDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_outline_desc_init(
    desc: *mut SastrugiOutlineDesc,
    size: usize,
) -> SastrugiStatus {
    init(desc, size)
}

/// Each instance that is seen within the frame's `pick_rectangle`, once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sastrugi_frame_list_picked_instances(
    frame: SastrugiFrame,
    out: *mut *const SastrugiInstanceId,
    count: *mut usize,
) -> SastrugiStatus {
    give_all(out, count, || {
        frame.lend_all("picked", |frame| {
            Ok(frame.picked_instances().iter().map(|&id| id.into()).collect())
        })
    })
}
