//! An engine under validation, a scene, and the same scene for the ray caster.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec3, Vec3};
use sastrugi::{
    CookOptions, Counters, DebugView, Engine, EngineOptions, FrameOptions, GpuTuning, Instance,
    InstanceId, Loader, Material, MaterialId, ModelId, Param, Projection, RasterPath, Report,
    Scene, Settings, Shader, Transform,
};
use sastrugi_geometry::Mesh;
use sastrugi_gpu::ValidationLog;
use sastrugi_tests::{Camera, Hit, Lens, Picture, Shape, Solid, World, compare};

pub fn at(position: [f64; 3]) -> Transform {
    Transform::at(position.into())
}

pub fn scaled(position: [f64; 3], scale: f32) -> Transform {
    Transform { scale: Vec3::splat(scale), ..at(position) }
}

/// The default material with these hooks.
pub fn hooks(glsl: &str) -> Material {
    Material::new("hooks").with_shader(Shader::new("hooks.glsl", glsl))
}

/// Depth is within 0.1% on 99.8% of the pixels that either picture covers.
#[track_caller]
pub fn assert_depth(actual: &Picture<f32>, reference: &Picture<f32>) {
    let agreement = compare::depths(actual, reference, 1e-3);
    assert!(
        agreement.share() >= 0.998,
        "{:.4} of the depths agree: {agreement:?}",
        agreement.share()
    );
}

/// One frame.
pub struct Shot {
    pub depth: Picture<f32>,
    /// Linear.
    pub color: Picture<Vec3>,
    pub report: Report,
    pub material_errors: Vec<String>,
}

impl Shot {
    pub fn counters(&self) -> Counters {
        self.report.counters
    }

    pub fn center(&self) -> Vec3 {
        self.color.pixels[self.color.pixels.len() / 2]
    }

    pub fn center_depth(&self) -> f32 {
        self.depth.pixels[self.depth.pixels.len() / 2]
    }

    /// The colours of the covered pixels, of which there must be some.
    #[track_caller]
    pub fn surface(&self) -> impl Iterator<Item = Vec3> {
        assert!(self.depth.covered() > 0, "nothing is drawn");
        let pixels = self.color.pixels.iter().zip(&self.depth.pixels);
        pixels.filter(|(_, depth)| depth.is_finite()).map(|(&color, _)| color)
    }
}

/// Fails on any validation message, also one that comes when the engine is dropped.
struct Watch(Arc<ValidationLog>);

impl Drop for Watch {
    fn drop(&mut self) {
        assert!(
            std::thread::panicking() || self.0.messages().is_empty(),
            "{:#?}",
            self.0.messages()
        );
    }
}

fn start(settings: &Settings, options: &EngineOptions) -> (Engine, Watch) {
    let engine = Engine::with_options(settings, options).expect("GPU tests need a device");
    let watch = Watch(engine.gpu().validation_log().clone());
    (engine, watch)
}

/// Sizes are odd, so that a picture has a centre pixel.
pub struct Rig {
    pub engine: Engine,
    watch: Watch,
    options: EngineOptions,
    /// An engine for each GPU row of the tuning table, since changing an engine's row rebuilds all its
    /// pipelines.
    retuned: Vec<(GpuTuning, Engine, Watch)>,
    pub scene: Scene,
    pub settings: Settings,
    pub camera: Camera,
    pub size: [u32; 2],
    pub time: f64,
    pub wait_for_materials: bool,
    /// Each model's placements, and the source meshes in them.
    sources: HashMap<ModelId, Vec<Solid>>,
}

impl Rig {
    /// With the default error.
    pub fn new() -> Self {
        Self::with_options(|_| {})
    }

    /// Draws the source triangles.
    pub fn exact() -> Self {
        let mut rig = Self::new();
        rig.settings.lod.pixel_error = 0.0;
        rig
    }

    /// On the device's own compute queue, or else on one that a layer shows.
    pub fn on_two_queues() -> Self {
        static HAS_TWO: OnceLock<bool> = OnceLock::new();
        let has_two = *HAS_TWO.get_or_init(|| Self::new().engine.gpu().caps().async_queue);
        let layer = (!has_two).then(|| "VK_LAYER_SASTRUGI_two_queues".into());
        let rig = Self::with_options(|options| options.extra_layers.extend(layer));
        assert!(rig.engine.gpu().caps().async_queue);
        rig
    }

    pub fn with_options(change: impl FnOnce(&mut EngineOptions)) -> Self {
        let mut settings = Settings::default();
        for (key, value) in [
            ("gpu.validation", "true"),
            ("aa", "off"),
            ("shadows.enabled", "false"),
            ("fog.enabled", "false"),
            ("ambient_occlusion.enabled", "false"),
            ("gi.enabled", "false"),
            ("reflections.enabled", "false"),
            ("bloom.intensity", "0"),
            ("auto_exposure", "false"),
        ] {
            settings.set(key, value).unwrap();
        }
        let mut options = EngineOptions::default();
        change(&mut options);
        let (engine, watch) = start(&settings, &options);
        Self {
            engine,
            watch,
            options,
            retuned: Vec::new(),
            scene: Scene::new(),
            settings,
            camera: Camera::looking([0.3, 0.4, 5.0], [0.0; 3]),
            size: [317, 203],
            time: 0.0,
            wait_for_materials: true,
            sources: HashMap::new(),
        }
    }

    /// Looks straight at the origin from 5 m along +Z, orthographic and 2.5 m high.
    pub fn face_the_sheet(&mut self) {
        self.camera = Camera::looking([0.0, 0.0, 5.0], [0.0; 3]).orthographic(2.5);
    }

    pub fn model(&mut self, mesh: Mesh) -> ModelId {
        self.model_with(mesh, &[], &CookOptions::default())
    }

    pub fn model_with(&mut self, source: Mesh, own: &[Material], options: &CookOptions) -> ModelId {
        let mut mesh = sastrugi::Mesh::new(source.positions.clone(), source.triangles.clone());
        mesh.origin = source.origin;
        mesh.normals.clone_from(&source.normals);
        mesh.tangents.clone_from(&source.tangents);
        mesh.colors.clone_from(&source.colors);
        mesh.uv_sets.clone_from(&source.uv_sets);
        mesh.triangle_materials.clone_from(&source.triangle_materials);
        let id = self.scene.add_model(&uncached().mesh(mesh, own, options).unwrap()).unwrap();
        self.sources.insert(id, vec![Solid::new(&Shape::new(source), DAffine3::IDENTITY)]);
        id
    }

    pub fn file(&mut self, path: &Path) -> ModelId {
        let model = uncached().model(path, &CookOptions::default()).unwrap();
        let id = self.scene.add_model(&model).unwrap();
        let source = sastrugi_import::import(path).unwrap().model;
        self.sources.insert(id, Solid::of_model(&source, &[DAffine3::IDENTITY]));
        id
    }

    /// Adds a file's model, and turns the camera on the whole scene.
    pub fn show_file(&mut self, path: &Path) -> InstanceId {
        let model = self.file(path);
        let instance = self.add(model, Transform::default());
        let [min, max] = self.scene.bounds().unwrap();
        let from = DVec3::new(0.7, 0.35, 0.6) * min.distance(max);
        self.camera = Camera::looking(from, DVec3::ZERO).shifted(min.midpoint(max));
        instance
    }

    pub fn material(&mut self, material: Material) -> MaterialId {
        self.scene.add_material(material).unwrap()
    }

    pub fn set_param(&mut self, id: MaterialId, name: &str, value: impl Into<Param>) {
        let set = |material: &mut Material| drop(material.params.insert(name.into(), value.into()));
        self.scene.edit_material(id, set).unwrap();
    }

    pub fn add(&mut self, model: ModelId, transform: Transform) -> InstanceId {
        self.scene.add_instance(Instance::new(model).with_transform(transform)).unwrap()
    }

    pub fn add_with(
        &mut self,
        model: ModelId,
        material: MaterialId,
        transform: Transform,
    ) -> InstanceId {
        let instance = Instance::new(model).with_material(material).with_transform(transform);
        self.scene.add_instance(instance).unwrap()
    }

    /// The scene's source triangles in the order of its instances, without any hook.
    pub fn world(&self) -> World {
        self.world_shifted(DVec3::ZERO)
    }

    pub fn world_shifted(&self, by: DVec3) -> World {
        let mut solids = Vec::new();
        for (_, instance) in self.scene.instances() {
            let own = self.scene.model_materials(instance.model).unwrap();
            let material =
                |&own: &MaterialId| self.scene.material(instance.material.unwrap_or(own));
            let two_sided: Arc<[bool]> =
                own.iter().map(|id| material(id).unwrap().two_sided).collect();
            let placed = DAffine3::from_translation(by) * instance.transform.world_from_model();
            solids.extend(self.sources[&instance.model].iter().map(|solid| Solid {
                shape: solid.shape.clone(),
                world_from_mesh: placed * solid.world_from_mesh,
                two_sided: two_sided.clone(),
            }));
        }
        World::new(solids)
    }

    /// The ray caster's depth of [`Self::world`].
    pub fn reference(&self) -> Picture<f32> {
        self.world().depth(&self.camera, self.size)
    }

    /// Sends a frame to the device without waiting for it.
    pub fn submit(&mut self, view: DebugView) {
        let Camera { position, target, up, lens, near } = self.camera;
        let mut camera = sastrugi::Camera::look_at(position, target, up.as_vec3());
        camera.near = near as f32;
        camera.projection = match lens {
            Lens::Perspective(fov_y) => Projection::Perspective { fov_y: fov_y as f32 },
            Lens::Orthographic(height) => Projection::Orthographic { height: height as f32 },
        };
        self.scene.set_camera(camera).unwrap();
        self.engine.settings_mut().clone_from(&self.settings);
        let mut options = FrameOptions::new(self.size);
        (options.read_srgb, options.read_linear, options.read_depth) = (false, true, true);
        (options.view, options.time) = (view, self.time);
        options.wait_for_shaders = self.wait_for_materials;
        self.engine.submit(&mut self.scene, &options).unwrap();
    }

    /// Waits for the frames that were submitted.
    #[track_caller]
    pub fn collect(&mut self) -> Vec<Shot> {
        let frames = self.engine.wait().unwrap();
        assert!(self.watch.0.messages().is_empty(), "{:#?}", self.watch.0.messages());
        let shots = frames.into_iter().map(|frame| {
            let colors = frame.linear().unwrap().iter().map(|rgba| Vec3::from_slice(rgba));
            Shot {
                depth: Picture { size: frame.size(), pixels: frame.depth().unwrap().into() },
                color: Picture { size: frame.size(), pixels: colors.collect() },
                report: frame.report().clone(),
                material_errors: self
                    .engine
                    .material_errors()
                    .into_iter()
                    .map(|e| e.message)
                    .collect(),
            }
        });
        shots.collect()
    }

    #[track_caller]
    pub fn shoot_despite_errors(&mut self, view: DebugView) -> Shot {
        self.submit(view);
        self.collect().pop().unwrap()
    }

    /// Draws exactly one frame.
    #[track_caller]
    pub fn shoot(&mut self, view: DebugView) -> Shot {
        let shot = self.shoot_despite_errors(view);
        assert!(shot.material_errors.is_empty(), "{}", shot.material_errors.join("\n"));
        shot
    }

    #[track_caller]
    pub fn depth(&mut self) -> Picture<f32> {
        self.shoot(DebugView::Lit).depth
    }

    /// Runs `check` with each raster path that the device has and with their mix, which between
    /// them take every row of the tuning table. Each step changes engines, so it uploads the whole
    /// scene and starts without history.
    pub fn on_each_path(&mut self, mut check: impl FnMut(&mut Self)) {
        let has_mesh_shaders = self.engine.gpu().caps().mesh_shaders;
        for (path, tuning) in [
            (RasterPath::Compute, GpuTuning::DataCentre),
            (RasterPath::Mesh, GpuTuning::Desktop),
            (RasterPath::Vertex, GpuTuning::Auto),
            (RasterPath::Auto, GpuTuning::Desktop),
            (RasterPath::Auto, GpuTuning::Software),
        ] {
            if path != RasterPath::Mesh || has_mesh_shaders {
                println!("on the path {path:?} tuned as {tuning:?}, with {:?}", self.camera);
                (self.settings.raster.path, self.settings.gpu.tuning) = (path, tuning);
                self.swap_engine(tuning);
                check(self);
                self.swap_engine(tuning);
            }
        }
        self.settings.gpu.tuning = GpuTuning::Auto;
    }

    /// Exchanges the rig's own engine with the one for this row, if that has one.
    fn swap_engine(&mut self, row: GpuTuning) {
        let has_own = matches!(row, GpuTuning::Desktop | GpuTuning::DataCentre);
        if has_own && self.retuned.iter().all(|(known, ..)| *known != row) {
            let (engine, watch) = start(&self.settings, &self.options);
            self.retuned.push((row, engine, watch));
        }
        if let Some((_, engine, watch)) = self.retuned.iter_mut().find(|(known, ..)| *known == row)
        {
            std::mem::swap(&mut self.engine, engine);
            std::mem::swap(&mut self.watch, watch);
        }
    }

    #[track_caller]
    pub fn assert_depth_on_each_path(&mut self, reference: &Picture<f32>) {
        let mut depths = Vec::new();
        self.on_each_path(|rig| depths.push((rig.settings.raster.path, rig.depth())));
        for (path, depth) in depths {
            println!("checking {path:?}");
            assert_depth(&depth, reference);
        }
    }

    /// Draws `view`, and holds 99.5% of the pixels that it covers within 0.01 of `expected`.
    #[track_caller]
    pub fn assert_view(
        &mut self,
        view: DebugView,
        world: &World,
        expected: impl Fn(&Hit) -> Vec3 + Sync,
    ) {
        self.assert_view_within(view, world, 0.01, expected);
    }

    #[track_caller]
    pub fn assert_view_within(
        &mut self,
        view: DebugView,
        world: &World,
        tolerance: f32,
        expected: impl Fn(&Hit) -> Vec3 + Sync,
    ) {
        let shot = self.shoot(view);
        let wanted =
            world.render(&self.camera, self.size, |_| true, |hit| hit.as_ref().map(&expected));
        let covered = (0..wanted.pixels.len()).filter(|&i| shot.depth.pixels[i].is_finite());
        let pairs = covered.map(|i| (i, shot.color.pixels[i], wanted.pixels[i]));
        let wrong: Vec<_> =
            pairs.filter(|&(_, a, b)| !b.is_some_and(|b| a.abs_diff_eq(b, tolerance))).collect();
        let (covered, example) = (shot.depth.covered(), wrong.get(wrong.len() / 2));
        assert!(
            covered > 1000 && wrong.len() * 200 <= covered,
            "{view}: {} of {covered} are wrong, as {example:?}",
            wrong.len()
        );
    }
}

/// A cache would hide changes to the cooker.
fn uncached() -> Loader {
    Loader::new().with_cache_dir(None)
}
