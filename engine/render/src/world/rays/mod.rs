//! The ray scene: what the rays of indirect light and reflections meet.
//!
//! In: the scene's instances and cooked meshes, and where each view stands. Out: a [`RayScene`] for each
//! view that traces, which `world/rays/trace.glsl` walks in compute or with ray queries.
//!
//! It holds the instances that look largest, each as a cut of its mesh whose error follows the distance.
//! It has its own copy of those clusters, so it does not depend on what streaming keeps.

mod choice;
mod cut;
pub mod layout;
mod meshes;
mod top;

use std::collections::HashMap;
use std::rc::Rc;

use glam::DVec3;
use sastrugi_graph::Pass;
use sastrugi_scene::Tracer;

use self::meshes::{MeshBuffers, MeshBvhs};
pub use self::top::{PLACE, Sources};
use self::top::{Top, TopBuffers};
use super::bindings::WorldBindings;
use crate::core::context::{Context, With};
use crate::core::frame_view::FrameView;
use crate::core::programs::{Shader, Variant};
use crate::{Error, Result};

/// Whether a frame with this setting traces with ray queries.
pub fn uses_queries(cx: &Context, tracer: Tracer) -> Result<bool> {
    match (tracer, cx.device.caps()) {
        (Tracer::Hardware, caps) if !caps.ray_queries => Err(Error::Unsupported(format!(
            "`gi.tracer` is `hardware`, but {} has no ray queries",
            caps.name
        ))),
        (Tracer::Auto, _) => Ok(cx.tuning.ray_queries),
        _ => Ok(tracer == Tracer::Hardware),
    }
}

/// The variant of a program that reads the ray scene's clusters, which lie in one buffer and at rest.
pub fn variant(of_view: Variant) -> Variant {
    let Variant { terrain_chunks, streams_textures, has_terrain_pages, .. } = of_view;
    Variant { terrain_chunks, streams_textures, has_terrain_pages, ..Variant::PLAIN }
}

/// One view's ray scene in a frame's graph.
#[derive(Clone)]
pub struct RayScene {
    meshes: Rc<MeshBuffers>,
    top: Rc<TopBuffers>,
}

impl RayScene {
    pub fn origin(&self) -> DVec3 {
        self.top.origin
    }

    /// The diagonal of the box around its still instances, in metres.
    pub fn size(&self) -> f64 {
        self.top.size
    }

    /// The form of a shader with `world/rays/trace.glsl` that [`Self::read`] serves.
    pub fn tracer(&self, shader: Shader) -> Shader {
        shader.with_if(self.top.hardware.is_some(), "RAY_QUERIES")
    }

    /// Declares what `world/rays/scene.glsl` reads, and the world with these clusters as its geometry.
    pub fn read<'g>(&self, pass: Pass<'g>, world: WorldBindings) -> Pass<'g> {
        world
            .read_with_geometry(pass, std::slice::from_ref(&self.meshes.clusters))
            .read("ray_scene", &self.top.info)
            .read("ray_instances", &self.top.instances)
            .read("ray_nodes", &self.meshes.nodes)
            .read("ray_triangles", &self.meshes.triangles)
    }

    /// The same for a pass that traces.
    pub fn trace<'g>(&self, pass: Pass<'g>, world: WorldBindings) -> Pass<'g> {
        self.read(pass, world).with_some(self.top.hardware.as_ref(), Pass::traces)
    }
}

/// What stays on the device while any view traces.
#[derive(Default)]
pub struct RayScenes {
    meshes: Option<MeshBvhs>,
    /// By the key of the first view that each serves.
    tops: HashMap<u64, Top>,
    /// Changes when something has arrived from the background.
    revision: u64,
}

/// Views share a top level if they stand together and draw the same instances.
fn first_like<'a, 'b>(views: &'a [FrameView<'b>], view: &'a FrameView<'b>) -> &'a FrameView<'b> {
    let traits = |it: &FrameView| (it.traces_rays(), it.vantage, it.settings.cull.mask);
    views.iter().find(|other| traits(other) == traits(view)).unwrap_or(view)
}

impl RayScenes {
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn is_settled(&self) -> bool {
        self.tops.values().all(Top::is_settled)
    }

    /// The host's part. To be called before the tables are uploaded.
    pub fn follow(&mut self, cx: &Context, from: Sources, views: &[FrameView]) -> Result<()> {
        let tracing = views.iter().filter(|view| view.traces_rays());
        let firsts = Vec::from_iter(tracing.filter(|it| first_like(views, it).index == it.index));
        let queries = !firsts.is_empty() && uses_queries(cx, views[0].frame.settings.gi.tracer)?;
        if firsts.is_empty() || self.meshes.iter().any(|it| it.is_for_hardware != queries) {
            (self.meshes, self.tops) = Default::default();
        }
        if firsts.is_empty() {
            return Ok(());
        }
        let meshes = self.meshes.get_or_insert_with(|| MeshBvhs::new(queries));
        let mut has_changed = false;
        for (_, top) in self.tops.extract_if(|key, _| firsts.iter().all(|it| it.key() != *key)) {
            top.free(meshes);
            has_changed = true;
        }
        for view in firsts {
            let top = self.tops.entry(view.key()).or_insert_with(Top::new);
            let was_waiting = !top.is_settled();
            has_changed |= top.follow(cx, meshes, from, view)?;
            self.revision += u64::from(was_waiting && top.is_settled());
        }
        if has_changed {
            meshes.keep_only(&self.tops.values().flat_map(Top::meshes).collect());
        }
        Ok(())
    }

    /// Returns each view's, if it traces.
    pub fn upload<'a>(
        &mut self,
        cx: &mut Context,
        views: &[FrameView],
        bindings: impl Fn(&FrameView) -> WorldBindings<'a>,
    ) -> Result<Vec<Option<RayScene>>> {
        let mut scenes = vec![None; views.len()];
        let Some(bvhs) = &mut self.meshes else { return Ok(scenes) };
        let meshes = Rc::new(bvhs.upload(cx)?);
        for view in views.iter().filter(|view| view.traces_rays()) {
            scenes[view.index] = match self.tops.get_mut(&view.key()) {
                Some(top) => {
                    let top = Rc::new(top.upload(cx, bvhs, bindings(view))?);
                    Some(RayScene { meshes: meshes.clone(), top })
                }
                None => scenes[first_like(views, view).index].clone(),
            };
        }
        Ok(scenes)
    }
}
