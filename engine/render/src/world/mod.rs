//! What all views share: instances, geometry and textures with their streaming, materials, terrain,
//! the sky, the distance field and the ray scene.
//!
//! In: the scene, and its list of changes. Out: a [`WorldFrame`], which every later layer reads.

pub mod bindings;
mod cells;
mod counts;
pub mod distance_field;
mod ies;
mod instances;
mod label_zones;
pub mod layout;
pub mod materials;
mod palettes;
mod placing;
mod poses;
mod preparing;
pub mod rays;
pub mod sky;
mod streaming;
pub mod tables;
pub mod terrain;
pub mod trails;

use std::collections::HashMap;
use std::sync::Arc;

use sastrugi_gpu::{Device, DeviceImage, Format, ImageDesc};
use sastrugi_graph::{Buffer, FinishedFrame};
use sastrugi_scene::{DebugView, Scene};

use self::bindings::{WorldBindings, WorldBuffers};
use self::distance_field::{DistanceField, FieldImages};
pub use self::ies::Profiles;
use self::layout::{FrameGlobals, FrameState, TerrainPages};
use self::materials::layout::{OFFSET_CLAMPED, OFFSET_NOT_FINITE};
use self::materials::{MaterialError, Media, Needs, Textures};
use self::rays::{RayScene, RayScenes};
use self::sky::{SkyCache, SkyImages};
pub use self::streaming::REBIND;
use self::tables::SceneTables;
pub use self::tables::max_instances;
use self::terrain::VirtualTexture;
use self::trails::TrailBuffers;
use crate::Result;
use crate::core::changes::Progress;
use crate::core::context::Context;
use crate::core::frame_view::FrameView;
use crate::core::input::FrameInput;
use crate::core::layout::split_position;
use crate::core::programs::{Programs, Variant};
use crate::core::stats::{FrameStats, Pick};
use crate::core::tuning::Tuning;

/// What stays on the device from frame to frame.
pub struct World {
    pub tables: SceneTables,
    /// What shaders know the frame by.
    frame_index: u32,
    /// Each view's last frame, by its key.
    last_states: HashMap<u64, FrameState>,
    sky: SkyCache,
    profiles: Profiles,
    /// From the first frame with fog on, so that its hooks are compiled once. The image stands in
    /// for those that a pass must have bound and does not read.
    media: Option<(Media, Arc<DeviceImage>)>,
    draws_fog: bool,
    /// Whether uploads for the next scene may be waiting for a frame to carry them.
    has_unsent: bool,
    /// For each vantage that reads one, by the key of its first view.
    fields: HashMap<u64, DistanceField>,
    rays: RayScenes,
    terrain_pages: VirtualTexture,
}

/// The world in one frame's graph.
pub struct WorldFrame<'a> {
    pub scene: &'a Scene,
    pub tables: &'a SceneTables,
    pub buffers: WorldBuffers,
    pub sky: SkyImages,
    pub profiles: (&'a Profiles, Buffer),
    /// There if any view draws fog.
    pub media: Option<MediaFrame<'a>>,
    /// By view, as are the rest.
    pub globals: Vec<Buffer>,
    /// Only that of each vantage's first view counts.
    pub trails: Vec<TrailBuffers>,
    /// There if the view draws fog or shows the field.
    pub fields: Vec<Option<FieldImages>>,
    /// There if the view traces rays.
    pub rays: Vec<Option<RayScene>>,
}

/// The materials of fog volumes.
pub struct MediaFrame<'a> {
    pub library: &'a Media,
    pub param_words: Buffer,
    pub blank: &'a Arc<DeviceImage>,
}

impl WorldFrame<'_> {
    /// The textures in which materials show a view.
    pub fn textures_of(&self, view: &FrameView) -> Vec<&Arc<DeviceImage>> {
        let Some(id) = view.id.filter(|_| view.has_image) else { return Vec::new() };
        let of_media = self.media.iter().map(|media| media.library.texture_set());
        of_media
            .chain([self.tables.materials.texture_set()])
            .flat_map(|it| it.images_of(id))
            .collect()
    }

    pub fn bindings(&self, view: &FrameView) -> WorldBindings<'_> {
        WorldBindings {
            buffers: &self.buffers,
            library: &self.tables.materials,
            globals: &self.globals[view.index],
            trails: &self.trails[view.vantage],
        }
    }
}

impl World {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            tables: SceneTables::new(device)?,
            frame_index: 0,
            last_states: HashMap::new(),
            sky: SkyCache::default(),
            profiles: Profiles::default(),
            media: None,
            draws_fog: false,
            has_unsent: false,
            fields: HashMap::new(),
            rays: RayScenes::default(),
            terrain_pages: VirtualTexture::default(),
        })
    }

    /// Takes in the scene's edits, and the geometry and textures that are due. Returns whether there were edits.
    pub fn absorb(
        &mut self,
        programs: &Programs,
        scene: &mut Scene,
        input: &FrameInput,
    ) -> Result<bool> {
        let budget = u64::from(input.settings.streaming.budget_mb) << 20;
        let is_edited = self.tables.absorb(scene, budget, self.frame_index)?;
        self.tables.geometry.stream(input, is_edited)?;
        self.tables.materials.stream_textures(&programs.workers, scene, input, is_edited);
        Ok(is_edited)
    }

    /// What the world compiles into every program.
    pub fn variant(&self, device: &Device, tuning: &Tuning, scene: &Scene) -> Variant {
        Variant {
            target: tuning.target,
            many_views: false,
            geometry_chunks: self.tables.geometry.chunk_count(),
            terrain_chunks: terrain::chunk_count(device.caps(), scene),
            count_overdraw: false,
            has_wind: self.tables.has_wind(),
            has_skins: self.tables.has_skins(),
            streams_textures: self.tables.materials.texture_set().budget.is_streaming(),
            has_terrain_pages: scene.paged_material().is_some(),
        }
    }

    /// Moves the materials' compilation on.
    pub fn build_materials(
        &mut self,
        programs: &Programs,
        scene: &Scene,
        input: &FrameInput,
        needs: &Needs,
    ) {
        let materials = &mut self.tables.materials;
        if input.compiles_unused_materials {
            materials.build_all(programs, scene, needs);
        }
        materials.build(programs, scene, needs);
    }

    pub fn progress(&self, scene: &Scene) -> Progress {
        Progress {
            is_compiling: self.is_compiling(),
            geometry_revision: self.tables.geometry.revision(),
            ray_revision: self.rays.revision(),
            texture_revision: self.tables.materials.texture_set().streaming.revision,
            terrain_page_revision: self.terrain_pages.revision(),
            texture_writes: self.tables.materials.texture_writes(scene)
                + self.media.as_ref().map_or(0, |(media, _)| media.texture_set().writes()),
        }
    }

    /// Adds the passes that bring it up to date. `media_needs` are the programs of a fog volume.
    pub fn upload<'a>(
        &'a mut self,
        cx: &mut Context,
        scene: &'a Scene,
        views: &[FrameView],
        media_needs: &Needs,
    ) -> Result<WorldFrame<'a>> {
        let mut common = FrameGlobals {
            now: FrameState {
                time: views[0].frame.time as f32,
                index: self.frame_index,
                sun_direction: scene.sun.direction.normalize_or_zero(),
                wind_direction: scene.wind.direction.normalize_or_zero(),
                wind_strength: scene.wind.strength,
                ..FrameState::default()
            },
            sun_illuminance: scene.sun.color * scene.sun.intensity,
            sky_intensity: scene.sky.intensity,
            ..FrameGlobals::default()
        };
        let traces = views.iter().any(FrameView::traces_rays);
        let changed_slots = &if traces { self.tables.changed_slots() } else { Vec::new() };
        let (tables, frame) = (&self.tables, self.frame_index);
        self.rays.follow(cx, rays::Sources { scene, tables, changed_slots, frame }, views)?;
        let mut buffers = self.tables.upload(cx, scene, &mut common)?;
        buffers.terrain_pages = self.terrain_pages.update(
            cx,
            (scene, &mut self.tables.materials),
            views,
            &mut common.terrain_pages,
        )?;
        self.has_unsent = false;
        let globals = self.upload_globals(cx, &common, views);

        self.draws_fog = views.iter().any(|view| view.draws_fog);
        let sky = match self.draws_fog || traces || views.iter().any(FrameView::is_lit) {
            true => self.sky.update(cx, scene)?,
            false => SkyImages::unread(cx),
        };
        if self.draws_fog {
            self.media(cx.device)?;
        }
        let media = match &mut self.media {
            Some((library, _)) if !self.draws_fog => {
                library.forget_unused(scene);
                None
            }
            Some((library, blank)) => {
                let param_words = library.update(cx, scene, media_needs)?;
                Some(MediaFrame { library, param_words, blank })
            }
            None => None,
        };
        let profiles = self.profiles.upload(cx, scene)?;
        let mut frame = WorldFrame {
            scene,
            tables: &self.tables,
            buffers,
            sky,
            profiles: (&self.profiles, profiles),
            media,
            globals,
            trails: views.iter().map(|_| TrailBuffers::none(cx.graph)).collect(),
            fields: Vec::new(),
            rays: Vec::new(),
        };
        frame.rays = self.rays.upload(cx, views, |view| frame.bindings(view))?;
        frame.fields = update_fields(cx, &mut self.fields, &frame, views, media_needs)?;
        Ok(frame)
    }

    /// The materials of volumes, which exist from the first call on.
    pub fn media(&mut self, device: &Arc<Device>) -> Result<&mut Media> {
        let desc = ImageDesc { format: Format::R16_SFLOAT, size: [2; 3], mip_levels: 1 };
        let media = match self.media.take() {
            Some(media) => media,
            None => (Media::new(device)?, device.create_image("fog/blank", desc)?),
        };
        Ok(&mut self.media.insert(media).0)
    }

    fn upload_globals(
        &mut self,
        cx: &mut Context,
        common: &FrameGlobals,
        views: &[FrameView],
    ) -> Vec<Buffer> {
        let last_states = std::mem::take(&mut self.last_states);
        let upload = |view: &FrameView| {
            let (camera_cell, camera_offset) = split_position(view.camera.position);
            let now = FrameState { camera_cell, camera_offset, ..common.now };
            self.last_states.insert(view.key(), now);
            // Motion vectors are right after any jump, so only a stated cut resets them.
            let before = last_states.get(&view.key()).filter(|_| !view.frame.camera_cut);
            let globals = FrameGlobals {
                now,
                before: FrameState {
                    scene_params: common.before.scene_params,
                    ..*before.unwrap_or(&now)
                },
                exposure: view.exposure(),
                terrain_pages: TerrainPages {
                    pixel_metres: terrain::pixel_metres(view),
                    ..common.terrain_pages
                },
                // A host that jitters averages frames, and wants other noise in each.
                noise_index: view.jitter.given_px.map_or(view.jitter.index, |_| now.index),
                ..*common
            };
            cx.graph.upload("scene/globals", &[globals])
        };
        views.iter().map(upload).collect()
    }

    /// To be called after the frame's last pass that culls. Returns what the host knows of the frame.
    pub fn end_frame(&mut self, cx: &mut Context, buffers: &WorldBuffers) -> FrameStats {
        self.frame_index = self.frame_index.wrapping_add(1);
        self.tables.geometry.read_needs(cx.graph, &buffers.geometry);
        if let Some(needs) = &buffers.materials.texture_needs {
            self.tables.materials.textures_mut().read_needs(cx.graph, &needs.borrow());
        }
        buffers.terrain_pages.iter().for_each(|pages| self.terrain_pages.read_requests(cx, pages));
        let SceneTables { geometry, materials, totals, .. } = &self.tables;
        let Textures { budget, streaming, .. } = materials.texture_set();
        FrameStats {
            instances: totals.instances,
            source_triangles: totals.source_triangles,
            geometry_bytes_resident: geometry.resident_bytes(),
            geometry_bytes_missing: geometry.missing_bytes(),
            geometry_bytes_loaded: geometry.loaded_bytes(),
            geometry_is_over_budget: geometry.is_over_budget(),
            texture_bytes_resident: budget.bytes()[0],
            texture_bytes_missing: budget.bytes()[1],
            texture_bytes_loaded: streaming.loaded_bytes,
            textures_are_over_budget: budget.falls_short(),
            damage: geometry.damage().chain(materials.texture_damage()).collect(),
            settled: !self.is_compiling()
                && !budget.is_moving()
                && self.rays.is_settled()
                && self.fields.values().all(DistanceField::is_settled),
            ..FrameStats::default()
        }
    }

    /// Takes in the pages that a finished frame needed, and turns its indices into names and handles.
    pub fn finished(&mut self, frame: &mut FinishedFrame, stats: &mut FrameStats) {
        stats.settled &= self.tables.geometry.finished(frame);
        stats.settled &= self.tables.materials.textures_mut().finished(frame);
        let (tables, faults) = (&self.tables, &stats.offset_faults);
        [stats.clamped_materials, stats.non_finite_materials] = [OFFSET_CLAMPED, OFFSET_NOT_FINITE]
            .map(|fault| {
                let has_fault =
                    |index: &u32| faults[*index as usize / 16] >> (index % 16 * 2) & fault != 0;
                let faulty = (0..16 * faults.len() as u32).filter(has_fault);
                faulty.filter_map(|index| tables.materials.name_at(index)).collect()
            });
        stats.pick = stats.picked.and_then(|(instance, material, depth)| {
            let material = tables.materials.id_at(material)?;
            Some(Pick { instance: tables.instance_at(instance)?, material, depth })
        });
        let picked = stats.picked_indices.iter();
        stats.picked_instances = picked.filter_map(|&index| tables.instance_at(index)).collect();
    }

    /// Whether materials in use are still compiling.
    pub fn is_compiling(&self) -> bool {
        self.tables.materials.is_building()
            || self.draws_fog && self.media.iter().any(|(media, _)| media.is_building())
    }

    pub fn material_errors(&self) -> Vec<MaterialError> {
        let of_media = self.media.iter().flat_map(|(media, _)| media.errors());
        self.tables.materials.errors().into_iter().chain(of_media).collect()
    }
}

/// Keeps a distance field for each vantage from which one is read, and returns each view's.
fn update_fields(
    cx: &mut Context,
    fields: &mut HashMap<u64, DistanceField>,
    world: &WorldFrame,
    views: &[FrameView],
    media_needs: &Needs,
) -> Result<Vec<Option<FieldImages>>> {
    // The sky's visibility is traced through the field, so the sky's light in fog needs it too.
    let has_sky = world.scene.sky.intensity > 0.0;
    let fog_reads = match &world.media {
        Some(media) => has_sky || media.library.any_reads(cx, media_needs, "field_distances")?,
        None => false,
    };
    let reads = |view: &FrameView| {
        view.draws_fog && fog_reads || view.debug_view == DebugView::DistanceField
    };
    let mut old = std::mem::take(fields);
    for first in views {
        let mut readers = views.iter().filter(|view| view.vantage == first.index && reads(view));
        if readers.clone().next().is_some() {
            let settings = &first.frame.settings.distance_field;
            let mut field =
                DistanceField::reuse(old.remove(&first.key()), cx.device, world.scene, settings)?;
            let with_sky = has_sky && readers.any(|view| view.draws_fog);
            let sources = (world.scene, world.tables, world.bindings(first));
            field.update(cx, sources, first.camera.position, with_sky);
            fields.insert(first.key(), field);
        }
    }
    let images = |view: &FrameView| match fields.get(&views[view.vantage].key()) {
        Some(field) => Some(field.images(cx, view.camera.position)),
        None => world.media.as_ref().map(|media| FieldImages::absent(cx, media.blank)),
    };
    Ok(views.iter().map(images).collect())
}
