//! The debug views. One replaces a view's colour, and the graph drops the passes that it leaves unread.

pub mod layout;

use sastrugi_graph::Image;
use sastrugi_scene::DebugView;

use self::layout::DebugConstants;
use super::decals;
use super::fog::IntegratedFog;
use super::gbuffer::{self, GBuffer};
use super::lights::Lights;
use crate::core::context::{Context, With};
use crate::core::programs::Shader;
use crate::raster::Visibility;
use crate::shadows::{self, Shadows};
use crate::world::WorldFrame;

const GEOMETRY: Shader = Shader::new(&["view/debug/geometry.comp"]);
const SHADOWS: Shader = Shader::new(&["view/debug/shadows.comp"]);
const DISTANCE_FIELD: Shader = Shader::new(&["view/debug/distance_field.comp"]);
const FOG: Shader = Shader::new(&["view/debug/fog.comp"]);
const TRAILS: Shader = Shader::new(&["view/debug/trails.comp"]);
const LAYERS: Shader = Shader::new(&["view/debug/layers.comp"]);
#[cfg(test)]
pub const SHADERS: &[Shader] = &[GEOMETRY, SHADOWS, DISTANCE_FIELD, FOG, TRAILS, LAYERS];

/// All that a debug view may show.
pub struct Sources<'a> {
    pub world: &'a WorldFrame<'a>,
    pub visibility: &'a Visibility<'a>,
    pub gbuffer: &'a GBuffer,
    pub shadows: &'a Shadows,
    pub lights: &'a Lights<'a>,
    pub fog: Option<&'a IntegratedFog>,
}

/// The raw values of the view's debug view, or `color` if it has none.
pub fn replace(cx: &mut Context, color: Image, from: Sources) -> Image {
    let Sources { visibility, .. } = from;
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
        DebugView::Fog if let Some(fog) = from.fog => {
            fog.read(from.lights.read(visibility.read_with_globals(cx.compute("fog/view", FOG))))
        }
        DebugView::Transparency if let Some(layers) = &visibility.layers => {
            layers.read(visibility.read(cx.compute("transparency/view", LAYERS)))
        }
        DebugView::Fog | DebugView::Transparency => {
            cx.graph.clear("materials/clear", &mut values);
            return values;
        }
        DebugView::Shadow | DebugView::ShadowPages => cx
            .compute("shadows/view", shadows::reader(view, SHADOWS))
            .with(|pass| from.shadows.read(from.gbuffer.read(visibility.read_with_globals(pass))))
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
