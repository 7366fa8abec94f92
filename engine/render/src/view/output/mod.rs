//! Puts views together into pictures.
//!
//! In: each view's colour and visibility buffer. Out: a [`Picture`] for the frame and for each view
//! that has its own, with a host's images filled and the picked pixel on its way back.

mod host;
pub mod layout;
mod texels;

use glam::UVec2;
use sastrugi_gpu::ImageDesc;
use sastrugi_graph::{Buffer, Graph, Image};

use self::layout::PickResult;
pub use self::texels::DrawnView;
use crate::Result;
use crate::core::context::{Context, With, bytes_of};
use crate::core::input::PictureInput;
use crate::core::programs::Shader;

const PICK: Shader = Shader::new(&["view/output/pick.comp"]);
#[cfg(test)]
pub const SHADERS: &[Shader] = &[PICK, texels::METRES, texels::DEVICE_DEPTH, texels::MOTION];

/// One of a frame's pictures.
pub struct Picture {
    /// RGBA16F: radiance times each view's exposure, or a debug view's raw values.
    pub linear: Image,
    /// Each view's top left pixel, size and exposure. Later ones lie over earlier ones.
    pub exposures: Vec<(UVec2, UVec2, f32)>,
    /// RGBA8 UNORM that holds sRGB.
    pub display: Image,
    /// An `f32` for each pixel, top row first: metres along the view axis, infinite where empty.
    pub depth: Option<Buffer>,
}

/// The pictures of `inputs`, in their order. A pick that meets the first of `aliased_materials`,
/// which are indices, reports the second.
pub fn assemble(
    cx: &mut Context,
    inputs: &[PictureInput],
    mut drawn: Vec<DrawnView>,
    aliased_materials: Option<[u32; 2]>,
) -> Result<Vec<Picture>> {
    let mut fillings = Vec::new();
    let assemble_one = |input: &PictureInput| {
        let views = Vec::from_iter(drawn.extract_if(.., |it| input.shows(it.visibility.view)));
        input.pick.into_iter().for_each(|pixel| pick(cx, &views, pixel, aliased_materials));
        let depth = input.depth.then(|| texels::gather(cx, input.size, &views, texels::METRES));
        let extras = input.host.map(|host| host::Extras::gather(cx, &host, input.size, &views));
        let (picture, fog) = compose(cx.graph, input.size, views, depth);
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
        (it.visibility.view.origin, it.visibility.view.size, it.visibility.view.exposure())
    };
    let exposures = Vec::from_iter(views.iter().map(place));
    if let Some(DrawnView { linear, display, fog, .. }) =
        views.pop_if(|_| matches!(exposures[..], [(_, own, _)] if own == size))
    {
        return (Picture { linear, exposures, display, depth }, fog);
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
            graph.write_image(name, &mut texel, &[black]);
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
    (Picture { linear, exposures, display, depth }, None)
}

/// Reads back what the topmost view shows at a pixel of its picture.
fn pick(cx: &mut Context, views: &[DrawnView], pixel: UVec2, aliased_materials: Option<[u32; 2]>) {
    let topmost = views.iter().rev().find_map(|it| Some((it.visibility, it.local_pixel(pixel)?)));
    let Some((visibility, pixel)) = topmost else { return };
    let cx = &mut cx.for_view(visibility.view);
    let mut result = cx.graph.buffer("visibility/pick", bytes_of::<PickResult>(1));
    cx.compute("visibility/pick", PICK)
        .with(|pass| visibility.read(visibility.world.read(pass)))
        .write("result", &mut result)
        .constants(pixel)
        .dispatch([1; 3]);
    cx.read_back("visibility/read-pick", &result, move |results: &[PickResult], stats| {
        let PickResult { instance_id, material, depth } = results[0];
        let material =
            aliased_materials.filter(|pair| pair[0] == material).map_or(material, |pair| pair[1]);
        stats.picked = Some((instance_id, material, depth));
    });
}
