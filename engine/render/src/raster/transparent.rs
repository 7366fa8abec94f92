//! Where the pixels of materials that blend, add or transmit go.

use sastrugi_graph::{Buffer, Graph, Pass};

use super::Layers;

/// All but the first have what is opaque of such materials drawn into the target with the rest. A
/// last round then draws the other pixels, against the final depth.
pub enum Transparent<'a> {
    /// Into the target, as if they were opaque.
    AsOpaque,
    /// Into a camera's sorted layers.
    Layers(&'a mut Layers),
    /// Into what dims and tints the light of a paged target.
    Filter(&'a mut Buffer),
}

impl Transparent<'_> {
    /// Starts a pass with what `raster/transparent.glsl` uses. One program serves every round.
    pub(super) fn begin_pass<'g>(&mut self, graph: &'g mut Graph, name: &str) -> Pass<'g> {
        match self {
            Self::AsOpaque => {
                let names = ["filter_pool", "layer_heads", "layer_keys"];
                let unused = names.map(|binding| (binding, graph.upload(name, &[0_u64])));
                let pass = graph.pass(name);
                unused.into_iter().fold(pass, |pass, (name, mut it)| pass.atomic(name, &mut it))
            }
            Self::Layers(layers) => layers.draw_into(graph.pass(name)),
            Self::Filter(pool) => graph.pass(name).atomic("filter_pool", &mut **pool),
        }
    }
}
