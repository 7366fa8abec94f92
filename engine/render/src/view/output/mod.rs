//! Puts views together into pictures.
//!
//! In: each view's colour and visibility buffer. Out: a [`Picture`] for the frame and for each view
//! that has its own, with a host's images filled and the picks on their way back.

mod host;
pub mod layout;
mod pick;
mod texels;
mod textures;

use glam::UVec2;
use sastrugi_gpu::ImageDesc;
use sastrugi_graph::{Buffer, Graph, Image};

pub use self::texels::DrawnView;
pub use self::textures::fill_textures;
use crate::Result;
use crate::core::context::Context;
use crate::core::input::PictureInput;
use crate::core::programs::Shader;

pub const PICKS: &[Shader] = &[pick::PIXEL, pick::RECTANGLE];
pub const PICKS_WITH_LAYERS: &[Shader] =
    &[pick::PIXEL.with("WITH_LAYERS"), pick::RECTANGLE.with("WITH_LAYERS")];
pub const SHADERS: &[Shader] = &[texels::METRES, texels::DEVICE_DEPTH, texels::MOTION];

/// One of a frame's pictures.
pub struct Picture {
    /// RGBA16F: radiance times each view's exposure, or a debug view's raw values.
    pub linear: Image,
    /// Each view's top left pixel, size and exposure. Later ones lie over earlier ones.
    pub exposures: Vec<(UVec2, UVec2, f32)>,
    /// RGBA8 UNORM that holds sRGB.
    pub display: Image,
    /// Whether alpha holds coverage, by which `linear` is multiplied and `display` is not.
    pub has_coverage: bool,
    /// An `f32` for each pixel, top row first: metres along the view axis, infinite where empty.
    pub depth: Option<Buffer>,
}

/// The pictures of `inputs`, in their order. A pick that meets the first of `aliased_materials`,
/// which are indices, reports the second. `paint` draws over the frame's own picture.
pub fn assemble(
    cx: &mut Context,
    inputs: &[PictureInput],
    mut drawn: Vec<DrawnView>,
    aliased_materials: Option<[u32; 2]>,
    paint: impl Fn(&mut Context, &mut Image),
) -> Result<Vec<Picture>> {
    let mut fillings = Vec::new();
    let assemble_one = |input: &PictureInput| {
        let views = Vec::from_iter(drawn.extract_if(.., |it| input.shows(it.visibility.view)));
        input.pick.into_iter().for_each(|pixel| pick::pixel(cx, &views, pixel, aliased_materials));
        input.pick_rectangle.into_iter().for_each(|area| pick::rectangle(cx, &views, area));
        let depth = input.depth.then(|| texels::gather(cx, input.size, &views, texels::METRES));
        let extras = input.host.map(|host| host::Extras::gather(cx, &host, input.size, &views));
        let (mut picture, fog) = compose(cx.graph, input.size, views, depth);
        if input.owner.is_none() {
            paint(cx, &mut picture.display);
        }
        match extras {
            Some(extras) => fillings.push((extras, fog)),
            // A frame that nobody reads back is a benchmark's, and must cost what a shown one does.
            None => cx.graph.keep(&picture.display),
        }
        picture
    };
    let pictures = Vec::from_iter(inputs.iter().map(assemble_one));
    // These come last, because all that follows the first of them waits for the host.
    let hosted =
        inputs.iter().zip(&pictures).filter_map(|(input, picture)| Some((input.host?, picture)));
    for ((images, picture), (extras, fog)) in hosted.zip(fillings) {
        host::fill(cx, &images, [&picture.display, &picture.linear], extras, fog)?;
    }
    Ok(pictures)
}

/// Also returns the fog of a view that fills the picture by itself.
fn compose(
    graph: &mut Graph,
    size: UVec2,
    mut views: Vec<DrawnView>,
    depth: Option<Buffer>,
) -> (Picture, Option<Image>) {
    let place = |it: &DrawnView| {
        (it.visibility.view.origin, it.visibility.view.output_size(), it.visibility.view.exposure())
    };
    let exposures = Vec::from_iter(views.iter().map(place));
    let has_coverage = views.iter().any(|it| it.visibility.view.has_coverage());
    if let Some(DrawnView { linear, display, fog, .. }) =
        views.pop_if(|_| matches!(exposures[..], [(_, own, _)] if own == size))
    {
        return (Picture { linear, exposures, display, has_coverage, depth }, fog);
    }
    // If any pixel is left out, so is one at the picture's or a viewport's right and lower edges.
    let ends = || exposures.iter().map(|&(origin, size, _)| origin + size).chain([UVec2::ZERO]);
    let is_covered = |pixel: UVec2| {
        pixel.cmpge(size).any() || views.iter().any(|it| it.local_pixel(pixel).is_some())
    };
    let has_gaps = ends().any(|a| ends().any(|b| !is_covered(UVec2::new(a.x, b.y))));
    let mut join = |name: &str, part: for<'a> fn(&'a DrawnView) -> &'a Image, black: &[u8]| {
        let desc = part(&views[0]).desc();
        let mut whole = graph.image(name, ImageDesc { size: size.extend(1).into(), ..desc });
        if has_gaps {
            let mut texel = graph.image(name, ImageDesc { size: [1; 3], ..desc });
            let gap = if has_coverage { &[0; 8][..black.len()] } else { black };
            graph.write_image(name, &mut texel, &[gap]);
            graph.convert_image(name, &texel, &mut whole);
        }
        for it in &views {
            graph.copy_image_at(name, part(it), &mut whole, it.visibility.view.origin.into());
        }
        whole
    };
    let linear =
        join("post/viewports/linear", |it| &it.linear, bytemuck::bytes_of(&host::OPAQUE_BLACK));
    let display = join("post/viewports/display", |it| &it.display, &[0, 0, 0, u8::MAX]);
    (Picture { linear, exposures, display, has_coverage, depth }, None)
}
