//! Lays the surfaces that blend, add or transmit over the opaque picture.
//!
//! In: a view's shaded layers, its lights, shadows and fog, and its opaque radiance. Out: the radiance
//! with the layers in it, and what TAA and the display need to know of them, as [`Clarity`]. Where a
//! layer has the greatest share of a pixel, the visibility buffer and the motion vectors then hold it.

mod blur;
pub mod layout;

use sastrugi_graph::{Buffer, Image, Kept};

use self::blur::Blur;
use self::layout::CompositeConstants;
use super::gbuffer::GBuffer;
use super::indirect;
use super::lighting::Lighting;
use crate::Result;
use crate::core::context::{Context, With, bytes_of};
use crate::core::frame_view::FrameView;
use crate::core::programs::Shader;
use crate::raster::{Layers, Visibility};
use crate::shadows;

pub mod shaders {
    use crate::core::programs::Shader;

    pub const CUT_OUT: Shader = Shader::new(&["view/transparency/cut_out.comp"]);
    pub const LIGHT: Shader = Shader::new(&["view/transparency/light.comp"]);
    pub const BLUR: Shader = Shader::new(&["view/transparency/blur.comp"]);
    pub const COMPOSITE: Shader = Shader::new(&["view/transparency/composite.comp"]);
    pub const COMMIT: Shader = Shader::new(&["view/transparency/commit.comp"]);
}

/// Those that light and composite layers, for a view with fog and for materials with lobes or without.
pub fn layer_shaders(has_fog: bool, has_lobes: bool) -> [Shader; 2] {
    [shaders::LIGHT.with_if(has_fog, "WITH_FOG"), shaders::COMPOSITE]
        .map(|shader| shader.with_if(has_lobes, "WITH_LOBES"))
}

#[derive(Default)]
pub struct Clarity {
    /// With layers and TAA: this frame's and the last one's, as `view/taa/veil.glsl` packs them.
    pub veils: Option<[Buffer; 2]>,
    /// With a transparent background: the share of each pixel that is covered, in red.
    pub coverage: Option<Image>,
}

pub fn draw(
    cx: &mut Context,
    visibility: &mut Visibility,
    gbuffer: &mut GBuffer,
    lighting: Lighting,
    radiance: &mut Image,
) -> Result<Clarity> {
    let (view, mut clarity) = (visibility.view, Clarity::default());
    if view.has_coverage() {
        clarity.coverage = Some(cut_out_sky(cx, visibility, lighting, radiance));
    }
    if let Some(mut layers) = visibility.layers.take_if(|_| view.is_lit()) {
        clarity.veils = view.has_taa().then(|| keep_veils(cx, view)).transpose()?;
        let constants = CompositeConstants {
            has_motion: view.needs_motion().into(),
            has_veils: view.has_taa().into(),
            has_coverage: view.has_coverage().into(),
            shows_open_sky: (!view.has_coverage() && lighting.fog.is_none()).into(),
        };
        composite(cx, (visibility, &mut layers), gbuffer, lighting, radiance, constants);
        commit(cx, (visibility, &layers), gbuffer, radiance, &mut clarity, constants);
        visibility.layers = Some(layers);
    }
    Ok(clarity)
}

/// Returns the coverage.
fn cut_out_sky(
    cx: &mut Context,
    visibility: &Visibility,
    Lighting { lights, fog, .. }: Lighting,
    radiance: &mut Image,
) -> Image {
    let mut coverage = cx.color_image("transparency/coverage", visibility.view.size);
    cx.compute("transparency/cut-out", shaders::CUT_OUT.with_if(fog.is_some(), "WITH_FOG"))
        .with(|pass| lights.read(visibility.read_with_globals(pass)))
        .with_some(fog, |pass, fog| fog.read(pass))
        .write("radiance", radiance)
        .write("coverage", &mut coverage)
        .dispatch_over(visibility.view.threads());
    coverage
}

fn keep_veils(cx: &mut Context, view: &FrameView) -> Result<[Buffer; 2]> {
    let bytes = bytes_of::<u32>(view.size.element_product());
    let Kept { mut handles, is_new } = cx.scaled_history("transparency/veils", bytes)?;
    if is_new {
        let previous_bytes = bytes_of::<u32>(view.previous_size.element_product());
        handles[1] = cx.graph.buffer("transparency/no-veils", previous_bytes);
    }
    for veils in &mut handles[..if is_new { 2 } else { 1 }] {
        cx.graph.clear("transparency/clear", veils);
    }
    Ok(handles)
}

fn composite(
    cx: &mut Context,
    (visibility, layers): (&Visibility, &mut Layers),
    gbuffer: &mut GBuffer,
    Lighting { lights, shadows, gathered, fog }: Lighting,
    radiance: &Image,
    constants: CompositeConstants,
) {
    let has_lobes = visibility.world.library.has_transparent_lobes();
    let mut blur = has_lobes.then(|| Blur::new(cx, visibility.view.size));
    let [light, composite] = layer_shaders(fog.is_some(), has_lobes);
    let light = indirect::reader(visibility.view, shadows::reader(visibility.view, light));
    let pass = cx
        .compute("transparency/light", light)
        .with(|pass| layers.flag(visibility.read(visibility.world.read(pass))))
        .with(|pass| gbuffer.write_layers(shadows.read(lights.read(pass))))
        .with_some(fog, |pass, fog| fog.read(pass))
        .with_some(gathered, |pass, gathered| gathered.read(pass))
        .with_some(blur.as_mut(), |pass, blur| pass.atomic("blur", &mut blur.state));
    layers.dispatch_over_slots(pass);
    blur.iter_mut().for_each(|blur| blur.fill(cx, visibility, layers, radiance));

    let no_motion = cx.graph.upload("transparency/no-motion", &[0_u32]);
    let pass = cx
        .compute("transparency/composite", composite)
        .with(|pass| layers.read(visibility.read_with_globals(pass)))
        .with(|pass| gbuffer.write_layers(lights.read(pass)))
        .with_some(blur.as_ref(), |pass, blur| blur.read(pass))
        .read("radiance", radiance)
        .read("motion", gbuffer.motion.as_ref().unwrap_or(&no_motion))
        .constants(constants);
    layers.dispatch_over_pixels(pass);
}

fn commit(
    cx: &mut Context,
    (visibility, layers): (&mut Visibility, &Layers),
    gbuffer: &mut GBuffer,
    radiance: &mut Image,
    Clarity { veils, coverage }: &mut Clarity,
    constants: CompositeConstants,
) {
    const UNUSED: &str = "transparency/unused";
    let [mut no_motion, mut no_veils] = [(); 2].map(|()| cx.graph.buffer(UNUSED, 4));
    let mut no_coverage = cx.color_image(UNUSED, glam::UVec2::ONE);
    let program = cx.view_program(shaders::COMMIT);
    let pass = cx
        .graph
        .compute("transparency/commit", program)
        .with(|pass| gbuffer.write_layers(layers.read(visibility.write(pass))))
        .write("radiance", radiance)
        .write("motion", gbuffer.motion.as_mut().unwrap_or(&mut no_motion))
        .write("veils", veils.as_mut().map_or(&mut no_veils, |[now, _]| now))
        .write("coverage", coverage.as_mut().unwrap_or(&mut no_coverage))
        .constants(constants);
    layers.dispatch_over_pixels(pass);
}
