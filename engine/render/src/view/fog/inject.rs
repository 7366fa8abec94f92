//! Runs the volumes' hooks over their froxels.

use std::sync::Arc;

use glam::UVec3;
use sastrugi_gpu::{Format, ImageDesc};
use sastrugi_graph::{Batch, Buffer, Image, Pass, Queue};

use super::grid::{self, Grid};
use super::layout::VolumeInfo;
use super::shaders;
use crate::core::context::{Context, With};
use crate::core::jobs::{self, Job};
use crate::core::programs::{Programs, Shader, Variant};
use crate::world::MediaFrame;
use crate::world::bindings::WorldBindings;
use crate::world::distance_field::FieldImages;
use crate::world::materials::Medium;

/// What the passes that run hooks read.
pub struct Injection<'a> {
    pub world: WorldBindings<'a>,
    pub materials: &'a MediaFrame<'a>,
    pub field: &'a FieldImages,
    pub frame: Buffer,
    pub records: Buffer,
    pub volumes: Vec<VolumeInfo>,
    pub media: Vec<Medium<'a>>,
}

impl Injection<'_> {
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.field
            .read(self.world.trails.read(self.world.terrain.read(pass)))
            .read("globals", self.world.globals)
            .read("fog", &self.frame)
            .read("volumes", &self.records)
            .read("param_words", &self.materials.param_words)
            .textures(self.materials.library.textures())
    }

    /// Adds a job for each of some volumes, known by its index, with a dispatch for each program.
    pub fn dispatch_hooks(
        &self,
        batch: &mut Batch,
        (programs, variant): (&Programs, Variant),
        shader: Shader,
        mut jobs: Vec<Job>,
    ) {
        while let Some(&(first, _)) = jobs.first() {
            let medium = &self.media[first as usize];
            let shares =
                |job: &mut Job| Arc::ptr_eq(&self.media[job.0 as usize].programs, &medium.programs);
            let program = programs.of_material(&medium.programs, shader, variant);
            jobs::dispatch(
                batch,
                medium.name,
                &program,
                &Vec::from_iter(jobs.extract_if(.., shares)),
            );
        }
    }

    /// What the froxels within the volumes' box hold. Those that hold anything are marked in `masks`.
    pub fn fill(
        &self,
        cx: &mut Context,
        grid: &Grid,
        columns: &Buffer,
        masks: &mut Buffer,
    ) -> Image {
        let graph = &mut *cx.graph;
        let size = grid::box_around(&self.volumes)[1].min(grid.size.max(UVec3::splat(2)));
        let desc =
            ImageDesc { format: Format::R32G32B32A32_UINT, size: size.into(), mip_levels: 1 };
        let mut media = graph.image("fog/media", desc);
        for round in grid::rounds(&self.volumes) {
            let mut batch = (graph.pass("fog/inject").queue(Queue::AsyncCompute))
                .with(|pass| self.read(pass))
                .read("columns", columns)
                .write("masks", masks)
                .write("media", &mut media)
                .batch();
            let job = |index: u32| {
                let [first, last] = grid::chunks_of(&self.volumes[index as usize]);
                (index, last - first + UVec3::ONE)
            };
            let jobs = round.into_iter().map(job).collect();
            self.dispatch_hooks(&mut batch, (cx.programs, cx.variant), shaders::INJECT, jobs);
        }
        media
    }
}
