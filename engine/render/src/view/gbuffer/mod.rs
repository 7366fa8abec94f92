//! Resolves the visibility buffer into a G-buffer.
//!
//! In: a view's visibility buffer. Out: its [`GBuffer`]. Pixels are sorted by material and shaded once
//! each, in compute, with one dispatch for each distinct program. A world with one material needs no sort.
//! Transparent layers are sorted and shaded with the pixels.

mod layers;
pub mod layout;
mod sort;
mod terrain_pages;

use glam::{UVec2, UVec4};
use sastrugi_gpu::{Format, ImageDesc};
use sastrugi_graph::{Buffer, Image, Pass};
use sastrugi_scene::DebugView;

use self::layers::LayerSurfaces;
use self::layout::*;
pub use self::sort::PixelList;
use self::sort::sort_pixels;
pub use self::terrain_pages::draw_terrain_pages;
use crate::core::context::{Context, With, bytes_of};
use crate::core::frame_view::FrameView;
use crate::core::programs::Shader;
use crate::core::tuning::TargetKind;
use crate::raster::Visibility;
use crate::shadows;
use crate::world::layout::NO_MATERIAL;

pub mod shaders {
    use crate::core::programs::Shader;

    pub const COUNT_PIXELS: Shader = Shader::new(&["view/gbuffer/classify.comp"]);
    pub const LIST_PIXELS: Shader = COUNT_PIXELS.with("LIST_PIXELS");
    pub const SORT_LAYERS: Shader = Shader::new(&["view/gbuffer/classify_layers.comp"]);
    pub const ALLOCATE: Shader = Shader::new(&["view/gbuffer/allocate.comp"]);
    pub const SHADE: Shader = Shader::new(&["view/gbuffer/shade.comp"]);
    pub const SHADE_WITH_MOTION: Shader = SHADE.with("WRITE_MOTION");
    pub const SHOW_SURFACE: Shader = SHADE.with("SHOW_SURFACE");
}

/// Whether a view is one of the debug views that [`show_surface`] draws.
pub fn shows_surface(view: &FrameView) -> bool {
    matches!(
        view.debug_view,
        DebugView::Albedo | DebugView::Normals | DebugView::Motion | DebugView::TextureLevels
    )
}

/// The shader that a view runs materials in.
pub fn shader(view: &FrameView) -> Shader {
    if shows_surface(view) {
        with_motion(view, shaders::SHOW_SURFACE)
    } else {
        gbuffer_shader(view)
    }
}

fn gbuffer_shader(view: &FrameView) -> Shader {
    if view.needs_motion() { with_motion(view, shaders::SHADE_WITH_MOTION) } else { shaders::SHADE }
}

fn with_motion(view: &FrameView, shader: Shader) -> Shader {
    shader.with_if(view.has_dynamic_meshes, "DYNAMIC_MESHES")
}

/// What shading found at each covered pixel. The other pixels hold nothing.
pub struct GBuffer {
    texels: Texels,
    /// As `view/gbuffer/lobe_planes.glsl` holds them, while a material in use has any.
    lobes: Option<[Texels; 2]>,
    /// Row by row, as `view/gbuffer/motion.glsl` packs it: motion vectors in pixels, without jitter.
    pub motion: Option<Buffer>,
    layers: Option<LayerSurfaces>,
}

/// As `view/gbuffer/gbuffer.glsl` packs them.
enum Texels {
    Image(Image),
    Rows(Buffer),
}

impl Texels {
    fn new(cx: &mut Context, name: &str, size: UVec2) -> Self {
        match cx.variant.target {
            TargetKind::Image => Self::Image(
                cx.graph.image(name, ImageDesc::new_2d(Format::R32G32B32A32_UINT, size.into())),
            ),
            _ => Self::Rows(cx.graph.buffer(name, bytes_of::<UVec4>(size.element_product()))),
        }
    }

    fn read<'g>(&self, pass: Pass<'g>, name: &'static str) -> Pass<'g> {
        match self {
            Self::Image(image) => pass.read(name, image),
            Self::Rows(buffer) => pass.read(name, buffer),
        }
    }

    fn write<'g>(&mut self, pass: Pass<'g>, name: &'static str) -> Pass<'g> {
        match self {
            Self::Image(image) => pass.write(name, image),
            Self::Rows(buffer) => pass.write(name, buffer),
        }
    }
}

impl GBuffer {
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.texels.read(pass, "gbuffer")
    }

    pub fn write<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        let pass = match &mut self.motion {
            Some(motion) => pass.write("motion", motion),
            None => pass,
        };
        self.texels.write(pass, "gbuffer")
    }

    /// Declares what `view/gbuffer/layers.glsl` holds.
    pub fn write_layers<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        pass.with_some(self.layers.as_mut(), |pass, layers| layers.write(pass))
    }

    pub fn read_layers<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.with_some(self.layers.as_ref(), |pass, layers| layers.read(pass))
    }

    pub fn has_lobes(&self) -> bool {
        self.lobes.is_some()
    }

    pub fn read_lobes<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        let Some([first, second]) = &self.lobes else { return pass };
        second.read(first.read(pass, "first_lobes"), "second_lobes")
    }

    fn write_with_lobes<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        let pass = self.write(pass).with(|pass| self.write_layers(pass));
        let Some([first, second]) = &mut self.lobes else { return pass };
        second.write(first.write(pass, "first_lobes"), "second_lobes")
    }
}

pub fn resolve(cx: &mut Context, visibility: &Visibility) -> GBuffer {
    let view = visibility.view;
    let pixels = view.size.element_product();
    let texels = Texels::new(cx, "materials/gbuffer", view.size);
    let lobes = visibility.world.library.has_lobes().then(|| {
        ["materials/lobes", "materials/more-lobes"].map(|name| Texels::new(cx, name, view.size))
    });
    let motion =
        view.needs_motion().then(|| cx.graph.buffer("materials/motion", bytes_of::<u32>(pixels)));
    let mut gbuffer = GBuffer { texels, lobes, motion, layers: LayerSurfaces::new(cx, visibility) };
    let faults = shade(cx, visibility, gbuffer_shader(view), |pass| gbuffer.write_with_lobes(pass));
    // A readback would keep these passes for a debug view that has no use for them.
    if view.is_lit() {
        report_faults(cx, &faults);
    }
    gbuffer
}

/// One of the surface's values, with more bits than the G-buffer has.
pub fn show_surface(cx: &mut Context, visibility: &Visibility) -> Image {
    let mut values = cx.color_image("materials/values", visibility.view.size);
    cx.graph.clear("materials/clear", &mut values);
    let shader = with_motion(visibility.view, shaders::SHOW_SURFACE);
    let faults = shade(cx, visibility, shader, |pass| pass.write("values", &mut values));
    report_faults(cx, &faults);
    values
}

fn report_faults(cx: &mut Context, faults: &Buffer) {
    cx.read_back("materials/read-faults", faults, |words: &[u32], stats| {
        stats.offset_faults.resize(words.len(), 0);
        stats.offset_faults.iter_mut().zip(words).for_each(|(all, word)| *all |= word);
    });
}

/// Runs each pixel's material. Returns what was wrong with each material's offset at any pixel.
fn shade(
    cx: &mut Context,
    visibility: &Visibility,
    shader: Shader,
    outputs: impl FnOnce(Pass) -> Pass,
) -> Buffer {
    let (world, view) = (visibility.world, visibility.view);
    let bins = world.library.shade_bins();
    let only_material = world.library.only_material().filter(|_| visibility.layers.is_none());
    let list = match only_material {
        Some(_) => PixelList::unsorted(cx, view.size),
        None => sort_pixels(cx, visibility),
    };
    let no_faults = vec![0_u32; world.materials.count as usize / 16 + 1];
    let mut faults = cx.graph.upload("materials/faulty-offsets", &no_faults);
    let mut batch = outputs(cx.graph.pass("materials/shade"))
        .with(|pass| visibility.read(world.read_with_hooks(pass)))
        .with_some(visibility.layers.as_ref(), |pass, layers| layers.read(pass))
        .read("levels", &world.geometry.levels)
        .with(|pass| list.read(pass))
        .atomic("faulty_offsets", &mut faults)
        .batch();
    for (bin, index) in bins.iter().zip(0..) {
        let constants = ShadeConstants {
            view: view.debug_view as u32,
            program: index,
            shadow_error_px: if view.draws_shadows() { shadows::error_px(view) } else { -1.0 },
            only_material: only_material.unwrap_or(NO_MATERIAL),
        };
        let program = bin.program(cx.programs, shader, cx.variant);
        batch.dispatch_indirect(&bin.name, program, constants, PixelList::command_of(index));
    }
    drop(batch);
    faults
}
