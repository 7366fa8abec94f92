//! Volumetric fog, in a grid of froxels over the camera's view.
//!
//! In: the scene's height fog and volumes, its lights and their shadows. Out: radiance with the fog in
//! front of it. The frame spaces out four steps. On the compute queue, [`Fog::inject`] overlaps the
//! camera's raster, and [`Injected::light`] waits for shadow pages and overlaps shading. On the
//! graphics queue, [`Injected::find_surfaces`] follows that raster, and [`Veil::apply`] the lighting.

mod grid;
mod history;
pub mod layout;
mod self_shadow;

use std::cmp::Reverse;
use std::sync::Arc;

use glam::{UVec3, Vec3};
use sastrugi_gpu::{DeviceImage, Format, ImageDesc};
use sastrugi_graph::{Batch, Buffer, FinishedFrame, Image, Pass, Queue};
use sastrugi_scene::{DebugView, LightId, Scene, Volume};

pub use self::grid::Grid;
use self::history::{History, SAMPLES};
use self::layout::*;
use crate::context::{Context, With, bytes_of};
use crate::distance_field::{DistanceField, FieldImages};
use crate::frame::Plan;
use crate::jobs::{self, Job};
use crate::lighting::Lights;
use crate::materials::{MaterialError, Media, Medium, Needs, radiance_image};
use crate::programs::{Programs, Shader, Variant};
use crate::scene::{DeviceScene, SceneBuffers};
use crate::shadows::Shadows;
use crate::visibility::CameraVisibility;
use crate::visibility::layout::Pose;
use crate::{FrameInput, Result};

pub mod shaders {
    use crate::programs::Shader;

    pub const INJECT: Shader = Shader::new(&["fog/inject.comp"]);
    pub const SHADOW_DENSITY: Shader = Shader::new(&["fog/shadow_density.comp"]);
    pub const SHADOW_MARCH: Shader = Shader::new(&["fog/shadow_march.comp"]);
    pub const SURFACES: Shader = Shader::new(&["fog/surfaces.comp"]);
    pub const LIGHT: Shader = Shader::new(&["fog/light.comp"]);
    pub const INTEGRATE: Shader = Shader::new(&["fog/integrate.comp"]);
    pub const APPLY: Shader = Shader::new(&["fog/apply.comp"]);
}

/// For an image that a shader must have bound, and does not read in this frame.
fn unread(format: Format) -> ImageDesc {
    ImageDesc { format, size: [2; 3], mip_levels: 1 }
}

/// Whether a frame draws fog. One that does not has none of its passes, memory or shaders.
pub fn is_drawn(scene: &Scene, input: &FrameInput) -> bool {
    let has_air = scene.height_fog().is_some_and(|air| air.extinction > 0.0);
    input.settings.fog.enabled
        && matches!(input.view, DebugView::Lit | DebugView::Fog)
        && (has_air || scene.volumes().next().is_some())
}

/// What a frame's fog is made from.
pub struct Request<'a> {
    pub plan: &'a Plan<'a>,
    pub on_device: &'a DeviceScene,
    pub buffers: &'a SceneBuffers,
}

/// What fog keeps from one frame to the next.
#[derive(Default)]
pub struct Fog {
    /// From the first frame with fog on, so that its hooks are compiled once.
    media: Option<(Media, Arc<DeviceImage>)>,
    history: Option<History>,
    field: Option<DistanceField>,
    is_unsettled: bool,
}

/// What the passes that run hooks read.
struct Injection<'a> {
    scene: &'a SceneBuffers,
    frame: &'a Buffer,
    records: Buffer,
    param_words: Buffer,
    field: &'a FieldImages,
    library: &'a Media,
    volumes: &'a [VolumeInfo],
    media: Vec<Medium<'a>>,
}

/// The froxels before they are lit.
pub struct Injected {
    grid: Grid,
    frame: Buffer,
    volumes: Buffer,
    masks: Buffer,
    media: Image,
    optical_depths: Image,
    shadow_lamps: Vec<LightId>,
    field: FieldImages,
    /// The last frame's, and this one's.
    lit: [Image; 2],
    lamp_changes: Buffer,
    /// A `FogColumn` for each column, which [`Self::find_surfaces`] fills in.
    columns: Buffer,
    /// The shape of a host's image of the fog, if it takes one.
    exported: Option<ImageDesc>,
}

/// The light and transmittance from the eye to each froxel.
pub struct Veil {
    frame: Buffer,
    integrated: Image,
    /// The same without the far slices, if there are any and a host takes it.
    near: Option<Image>,
}

impl Fog {
    /// Whether another frame of the same scene would have the same fog, as far as the eye can tell.
    pub fn is_settled(&self) -> bool {
        !self.is_unsettled
    }

    /// Returns whether a finished frame's distance field was complete.
    pub fn finished(&mut self, frame: &mut FinishedFrame) -> bool {
        self.field.as_mut().is_none_or(|field| field.finished(frame))
    }

    pub fn is_building(&self) -> bool {
        self.history.is_some() && self.media.iter().any(|(media, _)| media.is_building())
    }

    pub fn errors(&self) -> Vec<MaterialError> {
        self.media.iter().flat_map(|(media, _)| media.errors()).collect()
    }

    /// For the `distance-field` view.
    pub fn show_field(&mut self, context: &mut Context, request: &Request) -> Result<Image> {
        let pose = Pose::of_camera(&request.plan.scene.camera, request.plan.input.size);
        update_field(&mut self.field, context, request, false)?.show(
            context,
            pose,
            request.plan.input.size,
        )
    }

    /// How far beyond the view distance the grid must reach. Another grid has no history, so while
    /// things change it does not shrink.
    fn far_octaves(&self, near_grid: &Grid, plan: &Plan) -> u32 {
        let Plan { scene, input, sampling, .. } = plan;
        let pose = Pose::of_camera(&scene.camera, input.size);
        let needed =
            scene.volumes().map(|(_, it)| near_grid.octaves_to_hold(it, &scene.camera, &pose));
        let kept = self.history.as_ref().filter(|_| sampling.still_frames == 0);
        needed.chain(kept.map(|history| history.grid.far_octaves())).max().unwrap_or(0)
    }

    /// Fills the froxels and the shadow grids, if there is fog. It reads nothing that raster writes.
    pub fn inject(&mut self, context: &mut Context, request: &Request) -> Result<Option<Injected>> {
        let Plan { scene, input, sampling, .. } = request.plan;
        let needs = Needs {
            shade: (shaders::INJECT, context.variant),
            raster: Vec::new(),
            wait: input.wait_for_shaders,
        };
        if !is_drawn(scene, input) {
            (self.history, self.is_unsettled) = (None, false);
            self.field.take_if(|_| input.view != DebugView::DistanceField);
            self.media.iter_mut().for_each(|(media, _)| drop(media.forget_unused(scene)));
            return Ok(None);
        }
        let near_grid = Grid::new(&input.settings.fog, input.size)?;
        let grid = near_grid.extended(self.far_octaves(&near_grid, request.plan));
        let later = [shaders::SURFACES, shaders::LIGHT, shaders::INTEGRATE, shaders::APPLY];
        context.programs.prefetch(&later, context.variant);
        let (library, blank) = match &mut self.media {
            Some(media) => media,
            none => {
                let blank = context.device.create_image("fog/blank", unread(Format::R16_SFLOAT))?;
                none.insert((Media::new(context.device)?, blank))
            }
        };
        let param_words = library.update(context, scene, &needs)?;

        // The sky's visibility is traced through the field, so the sky's light needs it too.
        let with_sky = scene.sky.intensity > 0.0;
        let field = if with_sky || library.any_reads(context, shaders::INJECT, "field_distances")? {
            update_field(&mut self.field, context, request, with_sky)?
        } else {
            self.field = None;
            FieldImages::absent(context, blank)
        };
        let is_averaging =
            input.settings.fog.history_weight > 0.0 && sampling.still_frames < SAMPLES;
        self.is_unsettled = is_averaging
            || library.is_building()
            || self.field.as_ref().is_some_and(|field| !field.is_settled());

        let mut constants = frame_constants(&grid, request);
        let (volumes, media) = place_volumes(&grid, request, library, &mut constants);
        constants.volume_count = volumes.len() as u32;
        let media_size;
        [constants.media_origin, media_size] = grid::box_around(&volumes);
        let shadow_lamps = self_shadow::choose_lamps(scene, &mut constants);
        let history = match self.history.take().filter(|history| history.grid == grid) {
            Some(history) => history,
            None => History::new(context, grid)?,
        };
        let (lit, lamp_changes) =
            self.history.insert(history).advance(context, request.plan, &mut constants);

        let graph = &mut *context.graph;
        let frame = graph.upload("fog/frame", &[constants]);
        // A binding is never shorter than one record.
        let records =
            graph.upload("fog/volumes", &[&volumes[..], &[VolumeInfo::default()]].concat());
        let lamp_changes = [lamp_changes, vec![LampChange::default()]].concat();
        let injection = Injection {
            scene: request.buffers,
            frame: &frame,
            records,
            param_words,
            field: &field,
            library,
            volumes: &volumes,
            media,
        };
        let (masks, media) =
            injection.fill(context, &grid, media_size.min(grid.size.max(UVec3::splat(2))))?;
        let optical_depths = match constants.shadow_grids {
            0 => context.graph.import_image(blank),
            _ => self_shadow::draw(context, &injection, &constants)?,
        };
        let (volumes, lamp_changes) =
            (injection.records, context.graph.upload("fog/lamp-changes", &lamp_changes));
        let column_bytes = bytes_of::<FogColumn>(grid.size.x * grid.size.y);
        let is_exported = input.host.is_some_and(|host| host.fog.is_some());
        Ok(Some(Injected {
            columns: context.graph.buffer("fog/columns", column_bytes),
            exported: is_exported.then(|| near_grid.image(Format::R16G16B16A16_SFLOAT)),
            grid,
            frame,
            volumes,
            masks,
            media,
            optical_depths,
            shadow_lamps,
            field,
            lit,
            lamp_changes,
        }))
    }
}

fn update_field(
    field: &mut Option<DistanceField>,
    context: &mut Context,
    request: &Request,
    with_sky: bool,
) -> Result<FieldImages> {
    let Request { plan: &Plan { scene, input, .. }, on_device, buffers } = *request;
    let kept =
        DistanceField::reuse(field.take(), context.device, scene, &input.settings.distance_field)?;
    field.insert(kept).update(context, (scene, on_device, buffers), with_sky)
}

fn frame_constants(grid: &Grid, request: &Request) -> FogFrame {
    let camera = &request.plan.scene.camera;
    let frame =
        FogFrame { pose: Pose::of_camera(camera, request.plan.input.size), ..grid.constants() };
    let Some(air) = request.plan.scene.height_fog() else { return frame };
    FogFrame {
        air_albedo: air.albedo,
        air_extinction: air.extinction,
        air_falloff: air.falloff,
        air_anisotropy: air.anisotropy,
        eye_height: (camera.position.y - air.height) as f32,
        ..frame
    }
}

/// The volumes in view. Those with a shadow grid come first, and the largest on screen get one.
fn place_volumes<'a>(
    grid: &Grid,
    request: &Request,
    library: &'a Media,
    frame: &mut FogFrame,
) -> (Vec<VolumeInfo>, Vec<Medium<'a>>) {
    let place = |(_, volume): (_, &Volume)| {
        let placed = grid.place(volume, &request.plan.scene.camera, &frame.pose)?;
        let medium = library.of(volume)?;
        let varies =
            volume.material.is_some() || volume.texture.is_some() || volume.emissive != Vec3::ZERO;
        let info = VolumeInfo {
            texture: medium.texture,
            params: medium.params,
            varies: varies.into(),
            ..placed
        };
        Some((volume.self_shadow && request.plan.input.settings.fog.self_shadow, info, medium))
    };
    let mut placed: Vec<_> = request.plan.scene.volumes().filter_map(place).collect();
    placed.sort_by_key(|(asks, info, _)| Reverse(asks.then(|| self_shadow::froxels_around(info))));
    let asking = placed.partition_point(|(asks, ..)| *asks);
    let (mut volumes, media): (Vec<_>, _) =
        placed.into_iter().map(|(_, info, medium)| (info, medium)).unzip();
    self_shadow::lay_out(&mut volumes[..asking], frame);
    (volumes, media)
}

impl Injection<'_> {
    fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        self.field
            .read(self.scene.trails.read(self.scene.terrain.read(pass)))
            .read("globals", &self.scene.globals)
            .read("fog", self.frame)
            .read("volumes", &self.records)
            .read("param_words", &self.param_words)
            .textures(self.library.textures())
    }

    /// Adds a job for each of some volumes, known by its index, with a dispatch for each program.
    fn dispatch_hooks(
        &self,
        batch: &mut Batch,
        (programs, variant): (&Programs, Variant),
        shader: Shader,
        mut jobs: Vec<Job>,
    ) -> Result<()> {
        while let Some(&(first, _)) = jobs.first() {
            let medium = &self.media[first as usize];
            let shares =
                |job: &mut Job| Arc::ptr_eq(&self.media[job.0 as usize].programs, &medium.programs);
            let program = programs.of_material(&medium.programs, shader, variant)?;
            jobs::dispatch(
                batch,
                medium.name,
                &program,
                &Vec::from_iter(jobs.extract_if(.., shares)),
            );
        }
        Ok(())
    }

    /// The masks of the froxels that hold anything, and what those within the volumes' box hold.
    fn fill(&self, context: &mut Context, grid: &Grid, size: UVec3) -> Result<(Buffer, Image)> {
        let graph = &mut *context.graph;
        let desc =
            ImageDesc { format: Format::R32G32B32A32_UINT, size: size.into(), mip_levels: 1 };
        let mut media = graph.image("fog/media", desc);
        let mut masks =
            graph.buffer("fog/masks", bytes_of::<[u32; 2]>(grid.chunks().element_product()));
        // That marks every froxel as empty. The media themselves are never cleared.
        graph.fill_on(Queue::AsyncCompute, "fog/clear", &mut masks, 0);
        for round in grid::rounds(self.volumes) {
            let mut batch = (graph.pass("fog/inject").queue(Queue::AsyncCompute))
                .with(|pass| self.read(pass))
                .write("masks", &mut masks)
                .write("media", &mut media)
                .batch();
            let job = |index: u32| {
                let [first, last] = grid::chunks_of(&self.volumes[index as usize]);
                (index, last - first + UVec3::ONE)
            };
            let jobs = round.into_iter().map(job).collect();
            self.dispatch_hooks(
                &mut batch,
                (context.programs, context.variant),
                shaders::INJECT,
                jobs,
            )?;
        }
        Ok((masks, media))
    }
}

impl Injected {
    /// How deep into the view shadows are read.
    pub fn depth(&self) -> f32 {
        self.grid.reach()
    }

    /// Finds where each column meets what the camera sees, so that no fog comes through that.
    pub fn find_surfaces(&mut self, context: &mut Context, seen: &CameraVisibility) -> Result<()> {
        context
            .compute("fog/surfaces", shaders::SURFACES)?
            .with(|pass| seen.read(pass))
            .read("fog", &self.frame)
            .read("volumes", &self.volumes)
            .write("columns", &mut self.columns)
            .dispatch_over(self.grid.size.with_z(1).into());
        Ok(())
    }

    /// A lamp's slot in the shadow grids.
    pub fn slot_of(&self, lamp: LightId) -> Option<u32> {
        let position = self.shadow_lamps.iter().position(|&id| id == lamp)?;
        Some(FIRST_LAMP_SLOT + position as u32)
    }

    pub fn light(
        mut self,
        context: &mut Context,
        scene: &SceneBuffers,
        lights: &Lights,
        shadows: &Shadows,
    ) -> Result<Veil> {
        let [history, lit] = &mut self.lit;
        context
            .compute("fog/light", shaders::LIGHT)?
            .queue(Queue::AsyncCompute)
            .with(|pass| self.field.read(shadows.read(lights.read(pass))))
            .read("globals", &scene.globals)
            .read("fog", &self.frame)
            .read("volumes", &self.volumes)
            .read("columns", &self.columns)
            .read("masks", &self.masks)
            .read("media", &self.media)
            .read("optical_depths", &self.optical_depths)
            .read("lamp_changes", &self.lamp_changes)
            .read("history", history)
            .write("lit", lit)
            .dispatch_over(self.grid.size.into());

        // The last frame's image has been read, and the next frame will write all of it.
        let [mut integrated, lit] = self.lit;
        let cropped = self.exported.filter(|_| self.grid.far_octaves() > 0);
        let mut near = cropped.map(|desc| context.graph.image("fog/near", desc));
        let mut integrate = |integrated: &mut Image| -> Result<()> {
            context
                .compute("fog/integrate", shaders::INTEGRATE)?
                .queue(Queue::AsyncCompute)
                .read("fog", &self.frame)
                .read("lit", &lit)
                .write("integrated", integrated)
                .dispatch_over(self.grid.size.with_z(1).into());
            Ok(())
        };
        integrate(&mut integrated)?;
        near.iter_mut().try_for_each(integrate)?;
        Ok(Veil { frame: self.frame, integrated, near })
    }
}

impl Veil {
    /// What a host gets, which ends at the view distance.
    pub fn into_exported(self) -> Image {
        self.near.unwrap_or(self.integrated)
    }

    /// Puts the fog in front of `radiance`.
    pub fn apply(
        &self,
        context: &mut Context,
        scene: &SceneBuffers,
        seen: &CameraVisibility,
        lights: &Lights,
        radiance: &mut Image,
    ) -> Result<()> {
        context
            .compute("fog/apply", shaders::APPLY)?
            .with(|pass| lights.read(seen.read(pass)))
            .read("globals", &scene.globals)
            .read("fog", &self.frame)
            .read("integrated", &self.integrated)
            .write("radiance", radiance)
            .dispatch_over(seen.threads());
        Ok(())
    }
}

/// The picture of the view `fog`.
pub fn show(
    context: &mut Context,
    scene: &SceneBuffers,
    seen: &CameraVisibility,
    lights: &Lights,
    veil: Option<Veil>,
) -> Result<Image> {
    let mut values = radiance_image(context, "materials/values", seen.size);
    context.graph.clear("materials/clear", &mut values);
    veil.map_or(Ok(()), |veil| veil.apply(context, scene, seen, lights, &mut values))?;
    Ok(values)
}
