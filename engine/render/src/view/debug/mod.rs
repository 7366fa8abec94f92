//! The debug views. One replaces a view's colour, and the graph drops the passes that it leaves unread.

pub mod layout;

use sastrugi_graph::Image;
use sastrugi_scene::DebugView;

use self::layout::DebugConstants;
use super::decals;
use super::gbuffer::{self, GBuffer};
use super::lighting::Lighting;
use crate::core::context::{Context, With};
use crate::core::programs::{Shader, Variant};
use crate::raster::Visibility;
use crate::shadows;
use crate::world::WorldFrame;

const GEOMETRY: Shader = Shader::new(&["view/debug/geometry.comp"]);
const SHADOWS: Shader = Shader::new(&["view/debug/shadows.comp"]);
const DISTANCE_FIELD: Shader = Shader::new(&["view/debug/distance_field.comp"]);
const FOG: Shader = Shader::new(&["view/debug/fog.comp"]);
const TRAILS: Shader = Shader::new(&["view/debug/trails.comp"]);
const LAYERS: Shader = Shader::new(&["view/debug/layers.comp"]);
const INDIRECT: Shader = Shader::new(&["view/debug/indirect.comp"]);
const RAY_SCENE: Shader = Shader::new(&["view/debug/ray_scene.comp"]);
#[cfg(test)]
pub const SHADERS: &[Shader] =
    &[GEOMETRY, SHADOWS, DISTANCE_FIELD, FOG, TRAILS, LAYERS, INDIRECT, RAY_SCENE];

/// All that a debug view may show.
pub struct Sources<'a> {
    pub world: &'a WorldFrame<'a>,
    pub visibility: &'a Visibility<'a>,
    pub gbuffer: &'a GBuffer,
    pub lit_by: Lighting<'a>,
}

/// The raw values of the view's debug view, or `color` if it has none.
pub fn replace(cx: &mut Context, color: Image, from: Sources) -> Image {
    let Sources { visibility, lit_by, .. } = from;
    let view = visibility.view;
    if gbuffer::shows_surface(view) {
        let mut values = gbuffer::show_surface(cx, visibility);
        decals::show(cx, from.world.scene, visibility, from.gbuffer, &mut values);
        return values;
    } else if view.is_lit() {
        return color;
    }
    let mut values = cx.color_image("materials/values", view.size);
    let pass = match view.debug_view {
        DebugView::Fog if let Some(fog) = lit_by.fog => {
            fog.read(lit_by.lights.read(visibility.read_with_globals(cx.compute("fog/view", FOG))))
        }
        DebugView::Transparency if let Some(layers) = &visibility.layers => {
            layers.read(visibility.read(cx.compute("transparency/view", LAYERS)))
        }
        DebugView::Indirect | DebugView::Reflections if let Some(gathered) = lit_by.gathered => cx
            .compute("indirect/view", INDIRECT)
            .with(|pass| from.gbuffer.read(visibility.read_with_globals(pass)))
            .with(|pass| gathered.read(lit_by.lights.read(pass)))
            .constants(u32::from(view.debug_view == DebugView::Reflections)),
        DebugView::RayScene => {
            let scene =
                from.world.rays[view.index].as_ref().expect("the world keeps one for this view");
            let program = cx.programs.get(scene.tracer(RAY_SCENE), Variant::PLAIN);
            visibility
                .read_views(scene.trace(cx.graph.compute("rays/view", program), visibility.world))
        }
        DebugView::Fog | DebugView::Transparency | DebugView::Indirect | DebugView::Reflections => {
            cx.graph.clear("materials/clear", &mut values);
            return values;
        }
        DebugView::Shadow | DebugView::ShadowPages => cx
            .compute("shadows/view", shadows::reader(view, SHADOWS))
            .with(|pass| lit_by.shadows.read(from.gbuffer.read(visibility.read_with_globals(pass))))
            .constants(u32::from(view.debug_view == DebugView::ShadowPages)),
        DebugView::DistanceField => {
            let field =
                from.world.fields[view.index].as_ref().expect("the world keeps one for this view");
            field.read(cx.compute("distance_field/view", DISTANCE_FIELD)).constants(view.pose)
        }
        DebugView::Snow => {
            visibility.read(visibility.world.trails.read(cx.compute("snow/view", TRAILS)))
        }
        other => cx
            .compute("materials/debug-view", GEOMETRY)
            .with(|pass| visibility.read(visibility.world.read(pass)))
            .with_some(visibility.overdraw.as_ref(), |pass, overdraw| {
                pass.read("overdraw", overdraw)
            })
            .constants(DebugConstants {
                view: other as u32,
                large_path: visibility.options.large_path as u32,
            }),
    };
    pass.write("values", &mut values).dispatch_over(view.threads());
    values
}
