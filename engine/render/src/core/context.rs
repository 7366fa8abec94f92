//! What every feature needs to add its passes.

use std::sync::Arc;

use bytemuck::Pod;
use glam::UVec2;
use sastrugi_gpu::{Device, Format, ImageDesc};
use sastrugi_graph::{Buffer, Graph, History, Image, Kept, Pass, ProgramRef, Shape};

use super::frame_view::FrameView;
use super::layout::MAX_GROUPS;
use super::programs::{Programs, Shader, Variant};
use super::readbacks::Readbacks;
use super::stats::FrameStats;
use super::tuning::Tuning;
use crate::Result;

pub struct Context<'a> {
    pub graph: &'a mut Graph,
    pub device: &'a Arc<Device>,
    pub programs: &'a Programs,
    pub tuning: &'a Tuning,
    pub history: &'a mut History,
    pub readbacks: &'a mut Readbacks,
    /// That of the views being drawn.
    pub variant: Variant,
    /// The [`FrameView::key`] of the view whose history is handed out.
    pub view_key: u64,
}

impl Context<'_> {
    /// The same frame, for the passes of one view.
    pub fn for_view(&mut self, view: &FrameView) -> Context<'_> {
        Context { view_key: view.key(), ..self.with_variant(view.variant) }
    }

    /// The same frame, with other programs.
    pub fn with_variant(&mut self, variant: Variant) -> Context<'_> {
        Context {
            variant,
            graph: self.graph,
            history: self.history,
            readbacks: self.readbacks,
            ..*self
        }
    }

    /// A program that runs no material.
    pub fn program(&self, shader: Shader) -> ProgramRef {
        self.programs.get(shader, self.variant)
    }

    /// One that reads no geometry, terrain or wind, so that no edit of the scene compiles it again.
    pub fn view_program(&self, shader: Shader) -> ProgramRef {
        self.programs.get(shader, self.variant.without_world())
    }

    /// Starts a compute pass that runs no material.
    pub fn compute(&mut self, name: &str, shader: Shader) -> Pass<'_> {
        self.graph.compute(name, self.program(shader))
    }

    /// A transient image of half floats.
    pub fn color_image(&mut self, name: &str, size: UVec2) -> Image {
        self.graph.image(name, color_desc(size))
    }

    /// The view's own images or buffers, which last for as long as every frame asks for them.
    /// With `rotates`, a pair swaps places first.
    pub fn history<S: Shape, const N: usize>(
        &mut self,
        name: &'static str,
        shape: S,
        rotates: bool,
    ) -> Result<Kept<[S::Handle; N]>> {
        self.history.keep((self.graph, self.device), (self.view_key, name), shape, rotates)
    }

    /// This frame's and the last one's of a pair whose shape follows the render scale.
    pub fn scaled_history<S: Shape>(
        &mut self,
        name: &'static str,
        shape: S,
    ) -> Result<Kept<[S::Handle; 2]>> {
        self.history.keep_resizing((self.graph, self.device), (self.view_key, name), shape)
    }

    /// Calls `receive` with a buffer's present contents, once the device has finished the frame.
    pub fn read_back<T: Pod>(
        &mut self,
        name: &str,
        buffer: &Buffer,
        receive: impl FnOnce(&[T], &mut FrameStats) + Send + Sync + 'static,
    ) {
        let ticket = self.graph.read_buffer(name, buffer);
        self.readbacks.on_finish(move |frame, stats| {
            if let Some(bytes) = frame.take(&ticket) {
                receive(&bytemuck::pod_collect_to_vec(&bytes), stats);
            }
        });
    }
}

pub fn color_desc(size: UVec2) -> ImageDesc {
    ImageDesc::new_2d(Format::R16G16B16A16_SFLOAT, size.into())
}

/// Declares several resources in one link of a pass's chain.
pub trait With: Sized {
    fn with(self, declare: impl FnOnce(Self) -> Self) -> Self {
        declare(self)
    }

    fn with_some<T>(self, value: Option<T>, declare: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => declare(self, value),
            None => self,
        }
    }
}

impl With for Pass<'_> {}

/// The size of a buffer of `count` values, which is never empty.
pub fn bytes_of<T>(count: u32) -> u64 {
    size_of::<T>() as u64 * u64::from(count.max(1))
}

/// A row of workgroups that may be too long for one dimension, as `unfolded_group` reads it. A few
/// more than asked for may run.
pub fn fold_groups(groups: u32) -> [u32; 3] {
    let rows = groups.div_ceil(MAX_GROUPS).max(1);
    [groups.div_ceil(rows), rows, 1]
}

/// The most workgroups that can be folded without their total passing `limit`.
pub fn foldable_groups(limit: u32) -> u32 {
    limit.saturating_sub(limit.div_ceil(MAX_GROUPS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fold_covers_its_groups_within_both_limits() {
        let limit = 1 << 22;
        for groups in (0..=foldable_groups(limit)).rev().step_by(97) {
            let [x, y, _] = fold_groups(groups);
            assert!(x <= MAX_GROUPS && (groups..=limit).contains(&(x * y)), "{groups}");
        }
        assert!(fold_groups(limit).iter().product::<u32>() > limit);
    }
}
