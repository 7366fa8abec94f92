//! What shading finds for each layer, as `view/gbuffer/layers.glsl` holds it.

use glam::UVec4;
use sastrugi_graph::{Buffer, Pass};

use crate::core::context::{Context, bytes_of};
use crate::raster::Visibility;

pub struct LayerSurfaces(Vec<(&'static str, Buffer)>);

impl LayerSurfaces {
    /// `None` if no material in use is transparent. Their programs name these buffers in any view, so
    /// what a view has no use for holds one slot.
    pub fn new(cx: &mut Context, visibility: &Visibility) -> Option<Self> {
        let library = visibility.world.library;
        let slots = visibility.layers.as_ref().map_or(0, |layers| layers.room.slots);
        let with_lobes = if library.has_transparent_lobes() { slots } else { 0 };
        let with_motion = if visibility.view.needs_motion() { slots } else { 0 };
        let sizes = [
            ("layer_records", bytes_of::<UVec4>(slots)),
            ("layer_alphas", bytes_of::<f32>(slots)),
            ("layer_motion", bytes_of::<u32>(with_motion)),
            ("layer_lobes", bytes_of::<UVec4>(with_lobes)),
            ("layer_more_lobes", bytes_of::<UVec4>(with_lobes)),
            ("layer_tints", bytes_of::<u32>(with_lobes)),
            ("layer_passages", bytes_of::<UVec4>(with_lobes)),
        ];
        let stand_ins = ["layer_keys", "layer_pixels"].map(|name| (name, bytes_of::<u64>(1)));
        let stand_ins = stand_ins.into_iter().filter(|_| visibility.layers.is_none());
        let buffer = |(name, bytes): (&'static str, u64)| {
            let label = format!("transparency/{}", &name["layer_".len()..].replace('_', "-"));
            (name, cx.graph.buffer(&label, bytes))
        };
        let all = sizes.into_iter().chain(stand_ins);
        library.has_transparency().then(|| Self(all.map(buffer).collect()))
    }

    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.0.iter().fold(pass, |pass, (name, buffer)| pass.read(name, buffer))
    }

    pub fn write<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        self.0.iter_mut().fold(pass, |pass, (name, buffer)| pass.write(name, buffer))
    }
}
