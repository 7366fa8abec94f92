//! Global illumination and reflections.
//!
//! In: a view's G-buffer, its lights and its ray scene. Out: [`Gathered`] light for its pixels, and
//! [`AirLight`] for its fog and its transparent layers.
//!
//! A grid of pixels shoots diffuse rays, a finer one mirrored rays, and the air some more. Their hits
//! read a world-space radiance cache, whose cells are lit at a few of those hits and shoot rays of their
//! own. Each pixel's rays are then averaged over frames, and blurred along its surface.

mod cache;
mod denoise;
pub mod layout;
mod plan;
mod rays;

use glam::DVec3;
use sastrugi_gpu::{Format, ImageDesc};
use sastrugi_graph::{Buffer, Image, Kept, Pass};

use self::cache::Cache;
use self::layout::{BLURRED_NOISE, IndirectFrame, Pace};
use super::gbuffer::GBuffer;
use super::lights::Lights;
use super::taa::BILINEAR;
use crate::Result;
use crate::core::context::Context;
use crate::core::frame_view::FrameView;
use crate::core::programs::{Shader, Variant};
use crate::core::readbacks::Feedback;
use crate::raster::Visibility;
use crate::world::WorldFrame;
use crate::world::rays::RayScene;

pub mod shaders {
    use crate::core::programs::Shader;

    pub const CAST: Shader = Shader::new(&["view/indirect/cast.comp"]);
    pub const TRACE: Shader = Shader::new(&["view/indirect/trace.comp"]);
    pub const TRACE_SHADOWS: Shader = TRACE.with("SHADOWS");
    pub const BID: Shader = Shader::new(&["view/indirect/bid.comp"]);
    pub const ELECT: Shader = Shader::new(&["view/indirect/elect.comp"]);
    pub const SORT: Shader = Shader::new(&["view/indirect/sort.comp"]);
    pub const SHADE: Shader = Shader::new(&["view/indirect/shade.comp"]);
    pub const LIGHT: Shader = Shader::new(&["view/indirect/light.comp"]);
    pub const STORE: Shader = Shader::new(&["view/indirect/store.comp"]);
    pub const BOUNCE: Shader = Shader::new(&["view/indirect/bounce.comp"]);
    pub const APPLY_BOUNCE: Shader = BOUNCE.with("APPLY");
    pub const ACCUMULATE: Shader = Shader::new(&["view/indirect/accumulate.comp"]);
    pub const AIR: Shader = Shader::new(&["view/indirect/air.comp"]);
    pub const BLUR: Shader = Shader::new(&["view/indirect/blur.comp"]);
    pub const SURVEY: Shader = Shader::new(&["view/indirect/survey.comp"]);
    pub const JUDGE: Shader = Shader::new(&["view/indirect/judge.comp"]);

    /// Those that read neither the view's target nor a material, and trace no ray.
    pub const PLAIN: &[Shader] = &[
        BID,
        ELECT,
        SORT,
        LIGHT,
        STORE,
        BOUNCE,
        APPLY_BOUNCE,
        ACCUMULATE,
        AIR,
        BLUR,
        SURVEY,
        JUDGE,
    ];
}

/// The form of a shader with `view/lighting/point.glsl` that a view's [`Gathered`] serves.
pub fn reader(view: &FrameView, shader: Shader) -> Shader {
    shader.with_if(view.gathers_light(), "WITH_RAYS")
}

/// What the host keeps of one view's indirect light.
#[derive(Default)]
pub struct Indirect {
    /// The ray scene's, in the last frame.
    origin: DVec3,
    last: IndirectFrame,
    /// As the pace had it when the view last came to rest.
    noise: Feedback<f32>,
}

/// The images of `view/indirect/air.glsl`.
pub struct AirLight {
    light: Image,
    openings: Image,
}

impl AirLight {
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.sample("air_light", &self.light, BILINEAR).sample(
            "air_openings",
            &self.openings,
            BILINEAR,
        )
    }
}

/// A view's indirect light before its rays.
pub struct Ungathered<'a> {
    scene: &'a RayScene,
    frame: IndirectFrame,
    constants: Buffer,
    /// To be written, and the last frame's.
    air: [AirLight; 2],
    noise: Feedback<f32>,
}

pub struct Gathered {
    constants: Buffer,
    probes: Buffer,
    air: AirLight,
}

impl Gathered {
    /// Declares what `view/indirect/gathered.glsl` and `view/indirect/air.glsl` read.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.air.read(pass).read("indirect", &self.constants).read("gathered", &self.probes)
    }
}

/// Starts a pass whose program is the same for every view and scene.
fn plain<'a>(cx: &'a mut Context, name: &str, shader: Shader) -> Pass<'a> {
    cx.graph.compute(name, cx.programs.get(shader, Variant::PLAIN))
}

/// Buffers of the view's own, which start as zeros and do so again at a cut.
fn kept_buffers<const N: usize>(
    cx: &mut Context,
    name: &'static str,
    bytes: u64,
    frame: &IndirectFrame,
) -> Result<[Buffer; N]> {
    let Kept { mut handles, is_new } = cx.history(name, bytes, true)?;
    if is_new || frame.age == 0 {
        handles.iter_mut().for_each(|buffer| cx.graph.clear("indirect/clear", buffer));
    }
    Ok(handles)
}

impl Indirect {
    /// Rises from 0 to 1 where the blur begins to leave blots, as in a room that patches of sun light.
    pub fn noisiness(&self) -> f32 {
        (4.0 * (*self.noise.lock() / BLURRED_NOISE - 0.85)).clamp(0.0, 1.0)
    }

    /// `None` for a view that gathers no light.
    pub fn prepare<'a>(
        &mut self,
        cx: &mut Context,
        world: &'a WorldFrame,
        view: &FrameView,
    ) -> Result<Option<Ungathered<'a>>> {
        let Some(scene) = world.rays[view.index].as_ref().filter(|_| view.gathers_light()) else {
            return Ok(None);
        };
        let origins = [scene.origin(), std::mem::replace(&mut self.origin, scene.origin())];
        let frame = plan::frame_of(view, &self.last, origins, scene.size());
        self.last = frame;
        // An image with one slice would be flat.
        let size = frame.air_size.max(glam::uvec3(1, 1, 2)).into();
        let desc = ImageDesc { format: Format::R16G16B16A16_SFLOAT, size, mip_levels: 1 };
        let mut images = |name| -> Result<[Image; 2]> {
            let Kept { mut handles, is_new } = cx.history(name, desc, true)?;
            if is_new || frame.age == 0 {
                handles.iter_mut().for_each(|image| cx.graph.clear("indirect/clear", image));
            }
            Ok(handles)
        };
        let [light, last_light] = images("indirect/air")?;
        let [openings, last_openings] = images("indirect/air-openings")?;
        let air =
            [AirLight { light, openings }, AirLight { light: last_light, openings: last_openings }];
        let constants = cx.graph.upload("indirect/frame", &[frame]);
        Ok(Some(Ungathered { scene, frame, constants, air, noise: self.noise.clone() }))
    }
}

/// What all passes of one view's indirect light read.
#[derive(Clone, Copy)]
struct Common<'a> {
    frame: &'a IndirectFrame,
    constants: &'a Buffer,
    scene: &'a RayScene,
    visibility: &'a Visibility<'a>,
    lights: &'a Lights<'a>,
}

impl Common<'_> {
    fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.read_view(self.scene.read(pass, self.visibility.world))
    }

    fn read_to_trace<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.read_view(self.scene.trace(pass, self.visibility.world))
    }

    fn read_view<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.lights.read(self.visibility.read_views(pass)).read("indirect", self.constants)
    }
}

impl Ungathered<'_> {
    /// The last frame's, if the view has global illumination and anything in its air.
    pub fn air(&self) -> Option<&AirLight> {
        (self.frame.air_size.z > 0).then_some(&self.air[1])
    }

    pub fn gather(
        self,
        cx: &mut Context,
        world: &WorldFrame,
        visibility: &Visibility,
        gbuffer: &GBuffer,
    ) -> Result<Gathered> {
        let Self { scene, frame, constants, mut air, noise } = self;
        let lights = &super::lights::all_around(cx, world, visibility.view);
        let common = Common { frame: &frame, constants: &constants, scene, visibility, lights };
        let mut cache = Cache::of_view(cx, common)?;
        let mut rays = rays::Rays::new(cx, &frame);
        let surfaces =
            rays.cast(cx, common, gbuffer, [&cache.sources[1], &cache.paces[1], &cache.spots]);
        rays.trace(cx, common, &cache.clear_shares);
        let lit = cache.light_hits(cx, common, &mut rays);
        let found = denoise::Found { rays: &rays, surfaces, lit, motion: gbuffer.motion.as_ref() };
        let probes = denoise::gather(cx, common, &mut cache, found, &mut air)?;
        rays.count(cx);
        if visibility.view.calm_frames > 0 && visibility.view.jitter.still_frames == 0 {
            let keep = move |pace: &[Pace], _: &mut _| *noise.lock() = pace[0].noise;
            cx.read_back("indirect/read-pace", &cache.paces[0], keep);
        }
        let [air, _] = air;
        Ok(Gathered { constants, probes, air })
    }
}
