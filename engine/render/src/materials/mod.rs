//! Materials: their programs, their records on the device, and shading.
//!
//! In: the scene's materials, and the camera's visibility buffer. Out: raster bins for `visibility`,
//! and the [`Surfaces`] to light. Pixels are sorted by material and shaded once each, in compute, with
//! one dispatch for each distinct program.

mod animation;
mod build;
mod dependence;
mod glsl;
mod hooks;
pub mod layout;
mod library;
mod media;
mod params;
mod records;
mod textures;

use glam::{UVec2, UVec4};
use sastrugi_gpu::{Format, ImageDesc};
use sastrugi_graph::{Buffer, Image, Pass, Readback};
use sastrugi_scene::DebugView;

pub use self::build::Needs;
#[cfg(test)]
pub use self::hooks::Recipe;
use self::layout::*;
pub use self::library::{Bin, Library, MaterialError, Users};
pub use self::media::{Media, Medium};
pub use self::records::MaterialBuffers;
pub use self::textures::upload as upload_texture;
use crate::Result;
use crate::context::{Context, With, bytes_of};
use crate::programs::Shader;
use crate::scene::SceneBuffers;
use crate::visibility::{CameraVisibility, LargePath, TargetKind};

pub mod shaders {
    use crate::programs::Shader;

    pub const COUNT_PIXELS: Shader = Shader::new(&["materials/classify.comp"]);
    pub const LIST_PIXELS: Shader = COUNT_PIXELS.with("LIST_PIXELS");
    pub const ALLOCATE: Shader = Shader::new(&["materials/allocate.comp"]);
    pub const SHADE: Shader = Shader::new(&["materials/shade.comp"]);
    pub const SHADE_WITH_MOTION: Shader = SHADE.with("WRITE_MOTION");
    pub const SHOW_SURFACE: Shader = SHADE.with("SHOW_SURFACE");
    pub const DEBUG_VIEW: Shader = Shader::new(&["materials/debug_view.comp"]);
}

/// Whether a view shows one of the surface's values.
pub fn shows_surface(view: DebugView) -> bool {
    matches!(view, DebugView::Albedo | DebugView::Normals | DebugView::Motion)
}

pub fn shade_shader(view: DebugView, with_motion: bool) -> Shader {
    match with_motion {
        _ if shows_surface(view) => shaders::SHOW_SURFACE,
        true => shaders::SHADE_WITH_MOTION,
        false => shaders::SHADE,
    }
}

pub fn radiance_image(context: &mut Context, name: &str, size: UVec2) -> Image {
    context.graph.image(name, ImageDesc::new_2d(Format::R16G16B16A16_SFLOAT, size.into()))
}

/// As `materials/gbuffer.glsl` packs it.
pub enum Gbuffer {
    Image(Image),
    Rows(Buffer),
}

impl Gbuffer {
    fn new(context: &mut Context, size: UVec2) -> Self {
        let (name, graph) = ("materials/gbuffer", &mut *context.graph);
        match context.variant.target {
            TargetKind::Image => Self::Image(
                graph.image(name, ImageDesc::new_2d(Format::R32G32B32A32_UINT, size.into())),
            ),
            _ => Self::Rows(graph.buffer(name, bytes_of::<UVec4>(size.element_product()))),
        }
    }

    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        match self {
            Self::Image(image) => pass.read("gbuffer", image),
            Self::Rows(buffer) => pass.read("gbuffer", buffer),
        }
    }

    fn write<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        match self {
            Self::Image(image) => pass.write("gbuffer", image),
            Self::Rows(buffer) => pass.write("gbuffer", buffer),
        }
    }
}

/// What shading found at each covered pixel. The other pixels hold nothing.
pub struct Surfaces {
    pub gbuffer: Gbuffer,
    /// Row by row, as `post/motion.glsl` packs it: the pixels from where the surface was last frame, without jitter.
    pub motion: Option<Buffer>,
}

/// The camera's pixels, sorted by material.
struct PixelList {
    ranges: Buffer,
    batches: Buffer,
    pixels: Buffer,
    group_materials: Buffer,
}

fn sort_pixels(
    context: &mut Context,
    scene: &SceneBuffers,
    program_count: u32,
    seen: &CameraVisibility,
) -> Result<PixelList> {
    let (graph, group_size) = (&mut *context.graph, context.tuning.shade_group_size);
    // Each material may leave its last workgroup partly empty.
    let groups = seen.size.element_product().div_ceil(group_size)
        + scene.materials.count.next_power_of_two();
    let mut list = PixelList {
        ranges: graph.buffer(
            "materials/ranges",
            bytes_of::<PixelRange>(scene.materials.count.next_power_of_two()),
        ),
        batches: graph.upload(
            "materials/batches",
            &vec![ShadeBatch::default(); program_count.max(1) as usize],
        ),
        pixels: graph.buffer("materials/pixels", bytes_of::<u32>(groups * group_size)),
        group_materials: graph.buffer("materials/group-materials", bytes_of::<u32>(groups)),
    };
    graph.fill("materials/sort/pixels/reset", &mut list.ranges, 0);
    context
        .compute("materials/sort/pixels/count", shaders::COUNT_PIXELS)?
        .with(|pass| seen.read(pass))
        .atomic("ranges", &mut list.ranges)
        .dispatch_over(seen.tile_threads());
    context
        .compute("materials/sort/pixels/allocate", shaders::ALLOCATE)?
        .read("materials", &scene.materials.materials)
        .write("ranges", &mut list.ranges)
        .write("batches", &mut list.batches)
        .constants(UVec2::new(scene.materials.count, program_count))
        .dispatch([1; 3]);
    context
        .compute("materials/sort/pixels/list", shaders::LIST_PIXELS)?
        .with(|pass| seen.read(pass))
        .atomic("ranges", &mut list.ranges)
        .write("pixels", &mut list.pixels)
        .write("group_materials", &mut list.group_materials)
        .dispatch_over(seen.tile_threads());
    Ok(list)
}

/// Shades the camera's pixels.
pub struct Shading<'a> {
    pub scene: &'a SceneBuffers,
    pub library: &'a Library,
    pub seen: &'a CameraVisibility,
    /// See [`ShadeConstants`].
    pub shadow_error_px: f32,
    /// Once shading has run: what was wrong with each material's offset at any pixel, for
    /// [`with_offset_fault`].
    pub faulty_offsets: Option<Readback>,
}

impl Shading<'_> {
    pub fn surfaces(&mut self, context: &mut Context, with_motion: bool) -> Result<Surfaces> {
        let pixels = self.seen.size.element_product();
        let mut gbuffer = Gbuffer::new(context, self.seen.size);
        let mut motion =
            with_motion.then(|| context.graph.buffer("materials/motion", bytes_of::<u32>(pixels)));
        self.shade(context, DebugView::Lit, with_motion, |pass| match &mut motion {
            Some(motion) => gbuffer.write(pass).write("motion", motion),
            None => gbuffer.write(pass),
        })?;
        Ok(Surfaces { gbuffer, motion })
    }

    /// For the views of which [`shows_surface`] holds.
    pub fn show(&mut self, context: &mut Context, view: DebugView) -> Result<Image> {
        let mut values = radiance_image(context, "materials/values", self.seen.size);
        context.graph.clear("materials/clear", &mut values);
        self.shade(context, view, false, |pass| pass.write("values", &mut values))?;
        Ok(values)
    }

    fn shade(
        &mut self,
        context: &mut Context,
        view: DebugView,
        with_motion: bool,
        outputs: impl FnOnce(Pass) -> Pass,
    ) -> Result<()> {
        let (scene, bins) = (self.scene, self.library.shade_bins());
        let list = sort_pixels(context, scene, bins.len() as u32, self.seen)?;
        let mut faults = context.graph.upload(
            "materials/faulty-offsets",
            &vec![0u32; scene.materials.count as usize / 16 + 1],
        );
        let mut batch = outputs(context.graph.pass("materials/shade"))
            .with(|pass| self.seen.read(scene.read_with_hooks(pass, self.library.textures())))
            .read("levels", &scene.geometry.levels)
            .read("ranges", &list.ranges)
            .read("batches", &list.batches)
            .read("pixels", &list.pixels)
            .read("group_materials", &list.group_materials)
            .atomic("faulty_offsets", &mut faults)
            .indirect(&list.batches)
            .batch();
        for (bin, index) in bins.iter().zip(0..) {
            let program = context.programs.of_material(
                &bin.programs,
                shade_shader(view, with_motion),
                context.variant,
            )?;
            let offset = u64::from(index) * size_of::<ShadeBatch>() as u64;
            batch.dispatch_indirect(
                &bin.name,
                &program,
                ShadeConstants {
                    view: view as u32,
                    program: index,
                    shadow_error_px: self.shadow_error_px,
                },
                offset,
            );
        }
        drop(batch);
        self.faulty_offsets = Some(context.graph.read_buffer("materials/read-faults", &faults));
        Ok(())
    }
}

/// The indices of the materials that have one of the `OFFSET_` bits in what shading sent back.
pub fn with_offset_fault(bytes: &[u8], fault: u32) -> impl Iterator<Item = u32> {
    let has_fault =
        move |index: &u32| u32::from(bytes[*index as usize / 4]) >> (index % 4 * 2) & fault != 0;
    (0..4 * bytes.len() as u32).filter(has_fault)
}

/// Colours each pixel by how it was drawn.
pub fn describe(
    context: &mut Context,
    scene: &SceneBuffers,
    seen: &CameraVisibility,
    view: DebugView,
    large_path: LargePath,
) -> Result<Image> {
    let mut values = radiance_image(context, "materials/values", seen.size);
    context
        .compute("materials/debug-view", shaders::DEBUG_VIEW)?
        .with(|pass| seen.read(scene.read(pass)))
        .with(|pass| match &seen.overdraw {
            Some(overdraw) => pass.read("overdraw", overdraw),
            None => pass,
        })
        .write("values", &mut values)
        .constants(DebugConstants { view: view as u32, large_path: large_path as u32 })
        .dispatch_over(seen.threads());
    Ok(values)
}
