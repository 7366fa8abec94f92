//! The Bevy app, stepped by hand.

use std::error::Error;
use std::sync::mpsc;
use std::time::Instant;

use bevy::asset::{UnapprovedPathMode, uuid_handle};
use bevy::camera::RenderTarget;
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::log::{Level, LogPlugin};
use bevy::pbr::experimental::meshlet::{
    MESHLET_DEFAULT_VERTEX_POSITION_QUANTIZATION_FACTOR, MeshletMesh, MeshletMesh3d, MeshletPlugin,
};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::gpu_readback::{Readback, ReadbackComplete};
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::{AsBindGroup, PollType, TextureFormat, TextureUsages};
use bevy::render::renderer::{RenderAdapterInfo, RenderDevice};
use bevy::shader::ShaderRef;
use bevy::window::ExitCondition;

use crate::walkers::Walker;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const NORMALS_SHADER: Handle<Shader> = uuid_handle!("6f1c0a52-8d0e-4a57-9c55-3b1f6e2d7a40");

/// Frames for new assets to reach the device and their pipelines to be built.
const SETTLING_FRAMES: usize = 4;

#[derive(Asset, TypePath, AsBindGroup, Clone)]
struct NormalsMaterial {}

impl Material for NormalsMaterial {
    fn meshlet_mesh_fragment_shader() -> ShaderRef {
        NORMALS_SHADER.into()
    }
}

pub struct Peer {
    app: App,
    mesh: Handle<MeshletMesh>,
    walker: Option<Walker>,
    material: Handle<StandardMaterial>,
    target: Handle<Image>,
    camera_and_sun: Vec<Entity>,
    instances: Vec<Entity>,
}

impl Peer {
    pub fn new() -> Self {
        let plugins = DefaultPlugins
            .set(LogPlugin { level: Level::ERROR, ..default() })
            .set(AssetPlugin { unapproved_path_mode: UnapprovedPathMode::Allow, ..default() })
            .set(WindowPlugin {
                primary_window: None,
                exit_condition: ExitCondition::DontExit,
                ..default()
            })
            .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
            .disable::<PipelinedRenderingPlugin>();
        let mut app = App::new();
        app.add_plugins(plugins)
            .add_plugins(MeshletPlugin { cluster_buffer_slots: 1 << 22 })
            .add_plugins(MaterialPlugin::<NormalsMaterial>::default())
            .insert_resource(ClearColor(Color::BLACK))
            .insert_resource(GlobalAmbientLight::NONE);
        app.finish();
        app.cleanup();

        let world = app.world_mut();
        let shader = Shader::from_wgsl(include_str!("normals.wgsl"), "normals.wgsl");
        world.resource_mut::<Assets<Shader>>().insert(&NORMALS_SHADER, shader).expect("a UUID");
        let material = world.add_asset(StandardMaterial::from(Color::linear_rgb(0.8, 0.8, 0.8)));
        let (mesh, target) = default();
        Self {
            app,
            mesh,
            walker: None,
            material,
            target,
            camera_and_sun: vec![],
            instances: vec![],
        }
    }

    pub fn device_name(&self) -> String {
        self.app.world().resource::<RenderAdapterInfo>().name.clone()
    }

    pub fn cook(&mut self, mesh: &Mesh) -> Result<f64> {
        let start = Instant::now();
        let cooked =
            MeshletMesh::from_mesh(mesh, MESHLET_DEFAULT_VERTEX_POSITION_QUANTIZATION_FACTOR)?;
        let seconds = start.elapsed().as_secs_f64();
        self.mesh = self.app.world_mut().add_asset(cooked);
        Ok(seconds)
    }

    pub fn load_walker(&mut self, path: &str) -> Result<()> {
        let walker = Walker::load(self.app.world_mut(), path);
        while !walker.is_loaded(self.app.world())? {
            self.app.update();
        }
        self.walker = Some(walker);
        Ok(())
    }

    pub fn set_scene(&mut self, numbers: &[f32]) -> Result<()> {
        let vectors: Vec<Vec3> = numbers.as_chunks().0.iter().copied().map(Vec3::from).collect();
        let [view, eye, look_at, sun, ref positions @ ..] = vectors[..] else {
            return Err("a scene needs a size, a camera and a sun".into());
        };
        let world = self.app.world_mut();
        for entity in self.instances.drain(..).chain(self.camera_and_sun.drain(..)) {
            world.despawn(entity);
        }

        let mut target = Image::new_target_texture(
            view.x as u32,
            view.y as u32,
            TextureFormat::Rgba8UnormSrgb,
            None,
        );
        target.texture_descriptor.usage |= TextureUsages::COPY_SRC;
        self.target = world.add_asset(target);
        let projection =
            PerspectiveProjection { fov: view.z.to_radians(), near: 0.01, ..default() };
        let camera = world.spawn((
            Camera3d::default(),
            RenderTarget::Image(self.target.clone().into()),
            Projection::Perspective(projection),
            Transform::from_translation(eye).looking_at(look_at, Vec3::Y),
            Msaa::Off,
            // This one needs no look-up table, and runs in the material's own pass.
            Tonemapping::AcesFitted,
            DebandDither::Disabled,
        ));
        self.camera_and_sun.push(camera.id());
        let light =
            DirectionalLight { illuminance: 3000.0, shadow_maps_enabled: false, ..default() };
        let light = world.spawn((light, Transform::default().looking_to(sun, Vec3::Y)));
        self.camera_and_sun.push(light.id());

        if let Some(walker) = &self.walker {
            self.instances =
                positions.as_chunks().0.iter().map(|&it| walker.spawn(world, it)).collect();
            return self.settle();
        }
        let instances = positions.iter().map(|&position| {
            let material = MeshMaterial3d(self.material.clone());
            (MeshletMesh3d(self.mesh.clone()), material, Transform::from_translation(position))
        });
        self.instances = world.spawn_batch(instances).collect();
        self.settle()
    }

    pub fn frame(&mut self) -> Result<f64> {
        let start = Instant::now();
        self.app.update();
        self.app.world().resource::<RenderDevice>().poll(PollType::wait_indefinitely())?;
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        match self.app.should_exit() {
            Some(_) => Err("Bevy stopped after a rendering error".into()),
            None => Ok(milliseconds),
        }
    }

    fn settle(&mut self) -> Result<()> {
        (0..SETTLING_FRAMES).try_for_each(|_| self.frame().map(drop))
    }

    pub fn picture(&mut self) -> Result<Vec<u8>> {
        let (sender, receiver) = mpsc::channel();
        let mut reader = self.app.world_mut().spawn(Readback::texture(self.target.clone()));
        reader.observe(move |done: On<ReadbackComplete>| drop(sender.send(done.data.clone())));
        let reader = reader.id();
        self.settle()?;
        self.app.world_mut().despawn(reader);
        Ok(receiver.try_recv()?)
    }

    /// Draws the same geometry with world-space normals for colours, on black. The instances keep
    /// that material until the next scene.
    pub fn normals_picture(&mut self) -> Result<Vec<u8>> {
        let world = self.app.world_mut();
        let material = world.add_asset::<NormalsMaterial>(NormalsMaterial {});
        for &instance in &self.instances {
            let mut instance = world.entity_mut(instance);
            instance.remove::<MeshMaterial3d<StandardMaterial>>();
            instance.insert(MeshMaterial3d(material.clone()));
        }
        self.settle()?;
        self.picture()
    }
}
