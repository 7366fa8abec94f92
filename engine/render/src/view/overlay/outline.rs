//! Outlines, from the visibility buffer: no geometry is drawn again.

use sastrugi_graph::{Image, Kept};
use sastrugi_scene::{MAX_OUTLINES, Outline, Scene};

use super::layout::OutlineConstants;
use crate::Result;
use crate::core::context::{Context, With, bytes_of};
use crate::core::programs::Shader;
use crate::core::table::entry;
use crate::raster::Visibility;

pub const MARK: Shader = Shader::new(&["view/overlay/mark.comp"]);
pub const DRAW: Shader = Shader::new(&["view/overlay/outline.comp"]);

/// Under TAA each outline keeps its last distances, so that the jitter does not shake it.
const HISTORIES: [&str; MAX_OUTLINES] =
    ["overlay/outline 1", "overlay/outline 2", "overlay/outline 3", "overlay/outline 4"];

pub fn draw(
    cx: &mut Context,
    scene: &Scene,
    visibility: &Visibility,
    display: &mut Image,
) -> Result<()> {
    let view = visibility.view;
    let is_shown = |it: &&Outline| super::shows(view, it.view) && !it.instances.is_empty();
    let [mark, draw] = [visibility.for_surfaces(MARK), DRAW].map(|shader| cx.view_program(shader));
    for (outline, name) in view.frame.outlines.iter().filter(is_shown).zip(HISTORIES) {
        let mut bits: Vec<u32> = Vec::new();
        let nodes = outline.instances.iter().flat_map(|&id| scene.instance_nodes(id));
        for index in outline.instances.iter().chain(nodes).map(|id| id.index()) {
            *entry(&mut bits, index / 32) |= 1 << (index % 32);
        }
        let chosen = cx.graph.upload("overlay/outlined", &bits);
        let words = view.output_size().x.div_ceil(32) * view.output_size().y;
        let mut marks = cx.graph.buffer("overlay/marks", bytes_of::<u32>(words));
        cx.graph.clear("overlay/outline/clear", &mut marks);
        cx.graph
            .compute("overlay/outline/mark", mark.clone())
            .with(|pass| visibility.read_surfaces(pass))
            .read("chosen", &chosen)
            .atomic("marks", &mut marks)
            .constants(bits.len() as u32)
            .dispatch_over(view.output_threads());

        let Kept { handles: [mut distances], is_new } = match view.has_taa() {
            true => {
                cx.history(name, bytes_of::<f32>(view.output_size().element_product()), false)?
            }
            false => Kept { handles: [cx.graph.upload(name, &[0_u32])], is_new: true },
        };
        cx.graph
            .compute("overlay/outline/draw", draw.clone())
            .with(|pass| visibility.read(pass))
            .read("marks", &marks)
            .write("distances", &mut distances)
            .write("display", display)
            .constants(OutlineConstants {
                color: outline.color,
                width: outline.width,
                keeps_history: view.has_taa().into(),
                has_history: (!is_new && !view.is_cut).into(),
                padding: 0,
            })
            .dispatch_over(view.output_threads());
    }
    Ok(())
}
