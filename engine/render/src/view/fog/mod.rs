//! Volumetric fog, in a grid of froxels over a view.
//!
//! In: the scene's height fog and volumes, its lights and their shadows. Out: the [`IntegratedFog`]
//! that lighting puts in front of each pixel. On the compute queue, [`Fog::prepare`] overlaps the
//! camera's raster, and [`EmptyFroxels::fill`] and [`Froxels::light`] overlap the shading.

mod grid;
mod history;
mod inject;
pub mod layout;
mod self_shadow;

use std::cmp::Reverse;

use glam::Vec3;
use sastrugi_gpu::{Format, ImageDesc};
use sastrugi_graph::{Buffer, Image, Pass, Queue};
use sastrugi_scene::{LightId, Scene, Volume};

pub use self::grid::Grid;
use self::history::{History, SAMPLES};
use self::inject::Injection;
use self::layout::*;
use super::indirect::AirLight;
use super::lights::Lights;
use crate::Result;
use crate::core::context::{Context, With, bytes_of};
use crate::core::frame_view::FrameView;
use crate::raster::Visibility;
use crate::shadows::{self, Shadows};
use crate::world::WorldFrame;
use crate::world::materials::{Media, Medium};

pub mod shaders {
    use crate::core::programs::Shader;

    pub const INJECT: Shader = Shader::new(&["view/fog/inject.comp"]);
    pub const SHADOW_DENSITY: Shader = Shader::new(&["view/fog/shadow_density.comp"]);
    pub const SHADOW_MARCH: Shader = Shader::new(&["view/fog/shadow_march.comp"]);
    pub const SURFACES: Shader = Shader::new(&["view/fog/surfaces.comp"]);
    pub const LIGHT: Shader = Shader::new(&["view/fog/light.comp"]);
    pub const INTEGRATE: Shader = Shader::new(&["view/fog/integrate.comp"]);
}

/// What a view's fog keeps from one frame to the next.
#[derive(Default)]
pub struct Fog(Option<History>);

/// The froxels before the camera's surfaces are known.
pub struct EmptyFroxels<'a> {
    grid: Grid,
    injection: Injection<'a>,
    /// Two words for each chunk of a column, whose bits say which froxels hold anything.
    masks: Buffer,
    optical_depths: Image,
    shadow_lamps: Vec<LightId>,
    /// This frame's, and the last one's.
    lit: [Image; 2],
    lamp_changes: Buffer,
    /// The shape of a host's image of the fog, if it takes one.
    exported: Option<ImageDesc>,
}

/// The froxels before they are lit.
pub struct Froxels<'a> {
    empty: EmptyFroxels<'a>,
    /// A `FogColumn` for each column.
    columns: Buffer,
    media: Image,
}

/// The light and transmittance from the eye to each froxel.
pub struct IntegratedFog {
    frame: Buffer,
    integrated: Image,
    /// The same without the far slices, if there are any and a host takes it.
    near: Option<Image>,
}

impl Fog {
    /// How far beyond the view distance the grid must reach. Another grid has no history, so while
    /// things change it does not shrink.
    fn far_octaves(&self, near_grid: &Grid, scene: &Scene, view: &FrameView) -> u32 {
        let needed =
            scene.volumes().map(|(_, it)| near_grid.octaves_to_hold(it, &view.camera, &view.pose));
        let kept = self.0.as_ref().filter(|_| view.jitter.still_frames == 0);
        needed.chain(kept.map(|history| history.grid.far_octaves())).max().unwrap_or(0)
    }

    /// Lays out the froxels and fills the shadow grids, if the view has fog. It reads nothing that raster writes.
    pub fn prepare<'a>(
        &mut self,
        cx: &mut Context,
        world: &'a WorldFrame,
        view: &FrameView,
    ) -> Result<Option<EmptyFroxels<'a>>> {
        let sources = world.media.as_ref().zip(world.fields[view.index].as_ref());
        let Some((materials, field)) = sources.filter(|_| view.draws_fog) else {
            self.0 = None;
            return Ok(None);
        };
        let (scene, near_grid) = (world.scene, Grid::new(&view.settings.fog, view.size)?);
        let grid = near_grid.extended(self.far_octaves(&near_grid, scene, view));
        let samples = if view.frame.film.is_some() { 0 } else { SAMPLES };
        if view.settings.fog.history_weight > 0.0 && view.jitter.still_frames < samples {
            cx.readbacks.on_finish(|_, stats| stats.settled = false);
        }

        let mut constants = frame_constants(&grid, scene, view);
        let (volumes, media) = place_volumes(&grid, scene, view, materials.library, &mut constants);
        constants.volume_count = volumes.len() as u32;
        [constants.media_origin, _] = grid::box_around(&volumes);
        let shadow_lamps = self_shadow::choose_lamps(scene, view.camera.position, &mut constants);
        self.0.take_if(|history| !history.grid.has_slices_of(&grid));
        let lamp_changes =
            self.0.get_or_insert(History::new(grid)).advance(scene, (view, grid), &mut constants);
        let lit = cx.scaled_history("fog/lit", grid.image(Format::R16G16B16A16_SFLOAT))?.handles;

        let frame = cx.graph.upload("fog/frame", &[constants]);
        // A binding is never shorter than one record.
        let records =
            cx.graph.upload("fog/volumes", &[&volumes[..], &[VolumeInfo::default()]].concat());
        let lamp_changes = [lamp_changes, vec![LampChange::default()]].concat();
        let injection = Injection {
            world: world.bindings(view),
            materials,
            field,
            frame,
            records,
            volumes,
            media,
        };
        let mut masks =
            cx.graph.buffer("fog/masks", bytes_of::<[u32; 2]>(grid.chunks().element_product()));
        // That marks every froxel as empty. The media themselves are never cleared.
        cx.graph.fill_on(Queue::AsyncCompute, "fog/clear", &mut masks, 0);
        let optical_depths = match constants.shadow_grids {
            0 => cx.graph.import_image(materials.blank),
            _ => self_shadow::draw(cx, &injection, &constants),
        };
        Ok(Some(EmptyFroxels {
            exported: view.host.fog.map(|_| near_grid.image(Format::R16G16B16A16_SFLOAT)),
            lamp_changes: cx.graph.upload("fog/lamp-changes", &lamp_changes),
            grid,
            injection,
            masks,
            optical_depths,
            shadow_lamps,
            lit,
        }))
    }
}

fn frame_constants(grid: &Grid, scene: &Scene, view: &FrameView) -> FogFrame {
    let frame = FogFrame { pose: view.pose, shift_px: view.jitter.offset_px(), ..grid.constants() };
    let Some(air) = scene.height_fog() else { return frame };
    FogFrame {
        air_albedo: air.albedo,
        air_extinction: air.extinction,
        air_falloff: air.falloff,
        air_anisotropy: air.anisotropy,
        eye_height: (view.camera.position.y - air.height) as f32,
        ..frame
    }
}

/// The volumes in view. Those with a shadow grid come first, and the largest on screen get one.
fn place_volumes<'a>(
    grid: &Grid,
    scene: &Scene,
    view: &FrameView,
    library: &'a Media,
    frame: &mut FogFrame,
) -> (Vec<VolumeInfo>, Vec<Medium<'a>>) {
    let place = |(_, volume): (_, &Volume)| {
        let placed = grid.place(volume, &view.camera, &frame.pose)?;
        let medium = library.of(volume)?;
        let varies =
            volume.material.is_some() || volume.texture.is_some() || volume.emissive != Vec3::ZERO;
        let info = VolumeInfo {
            texture: medium.texture,
            params: medium.params,
            varies: varies.into(),
            ..placed
        };
        Some((volume.self_shadow && view.settings.fog.self_shadow, info, medium))
    };
    let mut placed: Vec<_> = scene.volumes().filter_map(place).collect();
    placed.sort_by_key(|(asks, info, _)| Reverse(asks.then(|| self_shadow::froxels_around(info))));
    let asking = placed.partition_point(|(asks, ..)| *asks);
    let (mut volumes, media): (Vec<_>, _) =
        placed.into_iter().map(|(_, info, medium)| (info, medium)).unzip();
    self_shadow::lay_out(&mut volumes[..asking], frame);
    (volumes, media)
}

impl<'a> EmptyFroxels<'a> {
    /// How deep into the view shadows are read.
    pub fn depth(&self) -> f32 {
        self.grid.reach()
    }

    /// A lamp's slot in the shadow grids.
    pub fn slot_of(&self, lamp: LightId) -> Option<u32> {
        let position = self.shadow_lamps.iter().position(|&id| id == lamp)?;
        Some(FIRST_LAMP_SLOT + position as u32)
    }

    /// Finds where each column meets what the camera sees, and runs the volumes' hooks in front of that.
    pub fn fill(mut self, cx: &mut Context, visibility: &Visibility) -> Froxels<'a> {
        let size = self.grid.size;
        let mut columns = cx.graph.buffer("fog/columns", bytes_of::<FogColumn>(size.x * size.y));
        cx.compute("fog/surfaces", shaders::SURFACES)
            .with(|pass| visibility.read(pass))
            .read("fog", &self.injection.frame)
            .read("volumes", &self.injection.records)
            .write("columns", &mut columns)
            .dispatch_over(size.with_z(1).into());
        let media = self.injection.fill(cx, &self.grid, &columns, &mut self.masks);
        Froxels { empty: self, columns, media }
    }
}

impl Froxels<'_> {
    pub fn light(
        self,
        cx: &mut Context,
        visibility: &Visibility,
        lights: &Lights,
        shadows: &Shadows,
        bounced: Option<&AirLight>,
    ) -> IntegratedFog {
        let EmptyFroxels { grid, injection, optical_depths, lamp_changes, exported, .. } =
            self.empty;
        let [mut lit, history] = self.empty.lit;
        let shader = shaders::LIGHT.with_if(bounced.is_some(), "WITH_RAYS");
        cx.compute("fog/light", shadows::reader(visibility.view, shader))
            .queue(Queue::AsyncCompute)
            .with(|pass| injection.field.read(shadows.read(lights.read(pass))))
            .with_some(bounced, |pass, bounced| bounced.read(pass))
            .read("globals", visibility.world.globals)
            .read("fog", &injection.frame)
            .read("volumes", &injection.records)
            .read("columns", &self.columns)
            .read("masks", &self.empty.masks)
            .read("media", &self.media)
            .read("optical_depths", &optical_depths)
            .read("lamp_changes", &lamp_changes)
            .read("history", &history)
            .write("lit", &mut lit)
            .dispatch_over(grid.size.into());

        // The last frame's image has been read, and the next frame will write all of it.
        let fits = history.desc() == lit.desc();
        let mut integrated =
            if fits { history } else { cx.graph.image("fog/integrated", lit.desc()) };
        let cropped = exported.filter(|_| grid.far_octaves() > 0);
        let mut near = cropped.map(|desc| cx.graph.image("fog/near", desc));
        let mut integrate = |integrated: &mut Image| {
            cx.compute("fog/integrate", shaders::INTEGRATE)
                .queue(Queue::AsyncCompute)
                .read("fog", &injection.frame)
                .read("lit", &lit)
                .write("integrated", integrated)
                .dispatch_over(grid.size.with_z(1).into());
        };
        integrate(&mut integrated);
        near.iter_mut().for_each(integrate);
        IntegratedFog { frame: injection.frame, integrated, near }
    }
}

impl IntegratedFog {
    /// What a host gets, which ends at the view distance.
    pub fn into_exported(self) -> Image {
        self.near.unwrap_or(self.integrated)
    }

    /// Declares what `view/fog/apply.glsl` reads, apart from the lights.
    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("fog", &self.frame).read("integrated", &self.integrated)
    }
}
