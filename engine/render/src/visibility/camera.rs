//! The camera's view: its visibility buffer, and what it remembers from one frame to the next.

use std::sync::Arc;

use glam::UVec2;
use sastrugi_gpu::DeviceBuffer;
use sastrugi_graph::{Buffer, Pass, Readback};

use super::layout::{PickResult, Pose, Region, View, pyramid_words};
use super::target::padded_size;
use super::{Canvas, Counters, Options, Target, Views, draw, shaders};
use crate::Result;
use crate::context::{Context, With, bytes_of};
use crate::materials::Library;
use crate::scene::SceneBuffers;
use crate::scene::layout::INSTANCE_VISIBLE;

#[derive(Default)]
pub struct CameraHistory {
    /// Last frame's, unless there was a cut.
    view: Option<View>,
    pyramid: Option<Arc<DeviceBuffer>>,
    pyramid_was_built: bool,
}

/// What the camera sees.
pub struct CameraVisibility {
    pub size: UVec2,
    pub had_history: bool,
    views: Views,
    target: Target,
    visible_clusters: Buffer,
    pub overdraw: Option<Buffer>,
}

impl CameraHistory {
    pub fn cut(&mut self) {
        self.view = None;
    }

    pub fn draw(
        &mut self,
        context: &mut Context,
        scene: &SceneBuffers,
        materials: &Library,
        options: &Options,
        pose: Pose,
        size: UVec2,
    ) -> Result<(CameraVisibility, Counters)> {
        let region = Region::new(UVec2::ZERO, size, 0);
        let previous = self.view.filter(|view| view.region == region);
        let had_history = previous.is_some() && self.pyramid_was_built && options.occlusion;
        let view = View {
            pose,
            previous_pose: previous.map_or(pose, |view| view.pose),
            region,
            has_history: had_history.into(),
            instance_flag: INSTANCE_VISIBLE,
            target_width: padded_size(size).x,
            ..View::default()
        };
        let pyramid_bytes = bytes_of::<u32>(pyramid_words(region.pyramid_bits));
        let pyramid = match self.pyramid.take().filter(|pyramid| pyramid.size() == pyramid_bytes) {
            Some(pyramid) => pyramid,
            None => context.device.create_buffer("visibility/pyramid", pyramid_bytes)?,
        };
        let graph = &mut *context.graph;
        let mut imported_pyramid = graph.import_buffer(&pyramid);
        *self =
            Self { view: Some(view), pyramid: Some(pyramid), pyramid_was_built: options.occlusion };

        if !had_history && options.occlusion {
            // With nothing to cull against, this may be the longest part of the frame.
            graph.split();
        }
        let views = Views::upload(graph, "visibility", vec![view]);
        let mut target = Target::visibility(graph, context.variant.target, size);
        let mut overdraw = context.variant.count_overdraw.then(|| {
            let mut counts = graph.buffer(
                "visibility/overdraw",
                bytes_of::<u32>(padded_size(size).element_product()),
            );
            graph.fill("visibility/overdraw", &mut counts, 0);
            counts
        });
        let canvas = Canvas {
            target: &mut target,
            pyramid: &mut imported_pyramid,
            overdraw: overdraw.as_mut(),
        };
        let (visible_clusters, counters) =
            draw(context, scene, materials, &views, options, canvas)?;
        Ok((
            CameraVisibility { size, had_history, views, target, visible_clusters, overdraw },
            counters,
        ))
    }
}

impl CameraVisibility {
    /// Declares what `visibility/target.glsl` reads, and the clusters that it points to.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.target
            .read(pass)
            .read("views", &self.views.buffer)
            .read("visible_clusters", &self.visible_clusters)
    }

    /// A thread for each pixel.
    pub fn threads(&self) -> [u32; 3] {
        self.size.extend(1).into()
    }

    /// A thread for each tile of 4x4 pixels.
    pub fn tile_threads(&self) -> [u32; 3] {
        (padded_size(self.size) / 4).extend(1).into()
    }

    /// Metres along the view axis, row by row.
    pub fn export_depth(&self, context: &mut Context) -> Result<Buffer> {
        let mut depth =
            context.graph.buffer("visibility/depth", bytes_of::<f32>(self.size.element_product()));
        context
            .compute("visibility/export-depth", shaders::EXPORT_DEPTH)?
            .with(|pass| self.read(pass))
            .write("depth", &mut depth)
            .dispatch_over(self.threads());
        Ok(depth)
    }

    /// Reads back a `PickResult`.
    pub fn pick(
        &self,
        context: &mut Context,
        scene: &SceneBuffers,
        pixel: UVec2,
    ) -> Result<Readback> {
        let mut result = context.graph.buffer("visibility/pick", bytes_of::<PickResult>(1));
        context
            .compute("visibility/pick", shaders::PICK)?
            .with(|pass| self.read(scene.read(pass)))
            .write("result", &mut result)
            .constants(pixel)
            .dispatch([1; 3]);
        Ok(context.graph.read_buffer("visibility/read-pick", &result))
    }
}
