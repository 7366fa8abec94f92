//! What one frame draws over its picture: 2D triangles, lines and outlines.

use std::ops::Range;

use glam::{DVec3, Vec4};

use crate::error::{in_batch, require};
use crate::{Error, ErrorKind, InstanceId, MAX_POSITION, Result, Scene, Texture, ViewId};

// Each keeps its buffer within the range that every device has.
const MAX_VERTICES: usize = 1 << 22;
const MAX_INDICES: usize = 1 << 24;
const MAX_LINES: usize = 1 << 21;
/// The most outlines in a frame. Each costs two passes over the picture.
pub const MAX_OUTLINES: usize = 4;
const MAX_LINE_WIDTH: f32 = 64.0;
/// The shader looks at 32 pixels of a row.
const MAX_OUTLINE_WIDTH: f32 = 12.0;

/// A corner of a 2D triangle. It is laid out like Dear ImGui's `ImDrawVert`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct OverlayVertex {
    /// To the right and down from the picture's top left corner.
    pub position: [f32; 2],
    /// In the texture, from 0 to 1.
    pub uv: [f32; 2],
    /// sRGB and alpha. It multiplies the texture.
    pub color: [u8; 4],
}

/// Triangles of an [`Overlay`] that share a texture and a clip rectangle.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct OverlayDraw {
    /// Its part of [`Overlay::indices`]: three for each triangle.
    pub indices: Range<u32>,
    /// Added to each of them.
    pub vertex_offset: u32,
    /// A 2D texture, or white. Its bytes are shown as they are, and floats are encoded as sRGB.
    pub texture: Option<Texture>,
    /// The left, top, width and height outside which nothing is drawn.
    pub clip: Option<[f32; 4]>,
    /// Shows a viewer's last picture in place of the texture.
    #[doc(hidden)]
    pub shows_picture: bool,
}

impl OverlayDraw {
    /// These indices, with no texture and no clipping.
    pub fn new(indices: Range<u32>) -> Self {
        Self { indices, ..Self::default() }
    }

    fn check(&self, overlay: &Overlay) -> Result<()> {
        let (Range { start, end }, count) = (self.indices.clone(), overlay.indices.len());
        let indices = overlay.indices.get(start as usize..end as usize);
        let indices =
            indices.filter(|indices| indices.len().is_multiple_of(3)).ok_or_else(|| {
                Error::invalid(format!("{start}..{end} are not whole triangles of {count} indices"))
            })?;
        let last = indices.iter().max().map(|&it| u64::from(it) + u64::from(self.vertex_offset));
        let count = overlay.vertices.len();
        if let Some(last) = last.filter(|&last| last >= count as u64) {
            return Err(Error::invalid(format!("it uses vertex {last}, and there are {count}")));
        }
        let clip = self.clip.unwrap_or_default();
        require(Vec4::from(clip).is_finite(), "clip", "finite", format_args!("{clip:?}"))?;
        require(self.texture.as_ref().is_none_or(|it| it.size()[2] == 1), "texture", "2D", "3D")
    }
}

/// 2D triangles over a frame's picture, for a HUD or a library such as Dear ImGui.
///
/// They are drawn in order, from both sides, and blended as sRGB values.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Overlay {
    /// The corners.
    pub vertices: Vec<OverlayVertex>,
    /// Indices into `vertices`.
    pub indices: Vec<u32>,
    /// What is drawn of them.
    pub draws: Vec<OverlayDraw>,
    /// The picture's width and height in the units of the positions and clip rectangles. By default
    /// those are pixels.
    pub size: Option<[f32; 2]>,
    /// Whether colours and textures have been multiplied by their alpha, as egui's are.
    pub premultiplied: bool,
}

impl Overlay {
    /// An empty one, in pixels.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds triangles, whose `indices` count from the first of these `vertices`. Returns their draw,
    /// to be given a texture or a clip rectangle.
    pub fn add_triangles(
        &mut self,
        vertices: impl IntoIterator<Item = OverlayVertex>,
        indices: &[u32],
    ) -> &mut OverlayDraw {
        let (first, vertex_offset) = (self.indices.len() as u32, self.vertices.len() as u32);
        self.vertices.extend(vertices);
        self.indices.extend(indices);
        let draw = OverlayDraw::new(first..self.indices.len() as u32);
        self.draws.push_mut(OverlayDraw { vertex_offset, ..draw })
    }

    /// The same for a left, top, width and height, which a texture fills.
    pub fn add_rectangle(&mut self, rectangle: [f32; 4], color: [u8; 4]) -> &mut OverlayDraw {
        let [left, top, width, height] = rectangle;
        let corner = |uv @ [u, v]: [f32; 2]| OverlayVertex {
            position: [left + u * width, top + v * height],
            uv,
            color,
        };
        let corners = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(corner);
        self.add_triangles(corners, &[0, 1, 2, 2, 1, 3])
    }

    fn check(&self) -> Result<()> {
        let size = self.size.unwrap_or([1.0; 2]);
        let is_sized = size.iter().all(|side| side.is_normal() && *side > 0.0);
        require(is_sized, "size", "finite and above 0", format_args!("{size:?}"))?;
        let is_finite =
            |it: &OverlayVertex| it.position.iter().chain(&it.uv).all(|it| it.is_finite());
        if let Some(index) = self.vertices.iter().position(|vertex| !is_finite(vertex)) {
            return Err(Error::invalid(format!("vertex {index} is not finite")));
        }
        check_each("draw", &self.draws, |draw| draw.check(self))
    }

    #[doc(hidden)]
    pub fn check_all(all: &[Self]) -> Result<()> {
        let vertices = all.iter().map(|it| it.vertices.len()).sum();
        check_count("vertices in its overlays", vertices, MAX_VERTICES)?;
        let indices = all.iter().flat_map(|it| &it.draws).map(|it| it.indices.len()).sum();
        check_count("indices in its overlays", indices, MAX_INDICES)?;
        check_each("overlay", all, Self::check)
    }
}

/// A smooth line in the world, with round ends. It is not lit, exposed or fogged.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Line {
    /// Its start.
    pub from: DVec3,
    /// Its end.
    pub to: DVec3,
    /// Linear RGB and alpha, each from 0 to 1.
    pub color: Vec4,
    /// In pixels, up to 64; 1.5 by default.
    pub width: f32,
    /// Whether surfaces hide it, which is the default. One that lies on a surface is still seen.
    pub depth_test: bool,
    /// The one view that shows it. By default, all views of the frame's picture do.
    pub view: Option<ViewId>,
}

impl Line {
    /// One that surfaces hide.
    pub fn new(from: DVec3, to: DVec3, color: Vec4) -> Self {
        Self { from, to, color, width: 1.5, depth_test: true, view: None }
    }

    /// Seen through everything.
    #[must_use]
    pub fn on_top(self) -> Self {
        Self { depth_test: false, ..self }
    }
}

/// A border round what can be seen of some instances.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outline {
    /// Those that touch in the picture share a border.
    pub instances: Vec<InstanceId>,
    /// Linear RGB and alpha, each from 0 to 1; orange by default.
    pub color: Vec4,
    /// In pixels, up to 12; 2 by default.
    pub width: f32,
    /// The one view that shows it. By default, all views of the frame's picture do.
    pub view: Option<ViewId>,
}

impl Outline {
    /// The default one, round these instances.
    pub fn new(instances: impl IntoIterator<Item = InstanceId>) -> Self {
        let (instances, color) = (Vec::from_iter(instances), Vec4::new(1.0, 0.35, 0.02, 1.0));
        Self { instances, color, width: 2.0, view: None }
    }
}

impl Scene {
    /// Fails unless a frame of this scene can draw them all.
    pub fn check_lines(&self, lines: &[Line]) -> Result<()> {
        check_count("lines", lines.len(), MAX_LINES)?;
        check_each("line", lines, |line| {
            for (name, end) in [("from", line.from), ("to", line.to)] {
                let is_near = end.abs().cmple(DVec3::splat(MAX_POSITION)).all();
                require(is_near, name, "within 2e9 m of the origin", end)?;
            }
            let is_fit = (0.0..=MAX_LINE_WIDTH).contains(&line.width);
            require(is_fit, "width", "0 to 64 pixels", line.width)?;
            self.check_look(line.color, line.view)
        })
    }

    /// Likewise.
    pub fn check_outlines(&self, outlines: &[Outline]) -> Result<()> {
        check_count("outlines", outlines.len(), MAX_OUTLINES)?;
        check_each("outline", outlines, |outline| {
            check_each("instance", &outline.instances, |&id| self.instances.live(id).map(drop))?;
            let is_fit = (0.0..=MAX_OUTLINE_WIDTH).contains(&outline.width);
            require(is_fit, "width", "0 to 12 pixels", outline.width)?;
            self.check_look(outline.color, outline.view)
        })
    }

    fn check_look(&self, color: Vec4, view: Option<ViewId>) -> Result<()> {
        let is_shown = color.cmpge(Vec4::ZERO).all() && color.cmple(Vec4::ONE).all();
        require(is_shown, "color", "0 to 1", color)?;
        view.map_or(Ok(()), |id| self.views.all.live(id).map(drop))
    }
}

fn check_each<T>(noun: &str, all: &[T], check: impl Fn(&T) -> Result<()>) -> Result<()> {
    all.iter().enumerate().try_for_each(|(index, it)| check(it).map_err(in_batch(noun, index)))
}

fn check_count(noun: &str, count: usize, most: usize) -> Result<()> {
    if count > most {
        let message = format!("a frame takes at most {most} {noun}, not {count}");
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(())
}
