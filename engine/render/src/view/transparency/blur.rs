//! The ever more blurred copies of the opaque picture that rough glass shows.

use glam::{UVec2, UVec4};
use sastrugi_graph::{Buffer, Image, Pass};

use super::layout::{BlurState, MAX_BLUR_LEVELS};
use super::shaders;
use crate::core::context::{Context, With, bytes_of};
use crate::raster::{Layers, Visibility};

pub struct Blur {
    /// A `BlurState`, in which the lighting of layers asks for the levels.
    pub state: Buffer,
    texels: Buffer,
    level_count: u32,
}

impl Blur {
    pub fn new(cx: &mut Context, size: UVec2) -> Self {
        let level_count = (size.max_element().ilog2().max(2) - 1).min(MAX_BLUR_LEVELS);
        let (mut state, mut texels) = (BlurState { level_count, ..BlurState::default() }, 0);
        for (command, level) in state.commands.iter_mut().zip(0..level_count) {
            let size = size.map(|side| side.div_ceil(2 << level));
            *command = UVec4::from((size.map(|side| side.div_ceil(8)), 0, texels));
            texels += size.element_product();
        }
        Self {
            state: cx.graph.upload("transparency/blur-state", &[state]),
            texels: cx.graph.buffer("transparency/blurred", bytes_of::<u64>(texels)),
            level_count,
        }
    }

    /// These passes are empty in a frame that sees no rough glass.
    pub fn fill(
        &mut self,
        cx: &mut Context,
        visibility: &Visibility,
        layers: &Layers,
        radiance: &Image,
    ) {
        for level in 0..self.level_count {
            let program = cx.view_program(shaders::BLUR);
            cx.graph
                .compute("transparency/blur", program)
                .with(|pass| layers.read(visibility.read(pass)))
                .read("radiance", radiance)
                .read("blur", &self.state)
                .write("blurred", &mut self.texels)
                .constants(level)
                .dispatch_indirect(&self.state, u64::from(level) * size_of::<UVec4>() as u64);
        }
    }

    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("blur", &self.state).read("blurred", &self.texels)
    }
}
