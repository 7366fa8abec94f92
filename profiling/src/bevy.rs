//! Drives Bevy's meshlet renderer, which is the program in `peers/bevy`.

use std::io::Write;
use std::process::Command;

use anyhow::{Context, Result};
use glam::Vec3;
use image::RgbaImage;
use sastrugi::Scene;
use sastrugi_geometry::Mesh;
use tempfile::NamedTempFile;

use crate::field::{self, Field};
use crate::piped::Piped;
use crate::quality::Normals;

pub struct Bevy {
    peer: Piped,
    /// How long it took to cook the dragon.
    pub cook_seconds: f64,
}

impl Bevy {
    pub fn start(dragon: &Mesh) -> Result<Self> {
        let program = std::env::var_os("SASTRUGI_BEVY_PEER").context(
            "SASTRUGI_BEVY_PEER is not set; `tools/dev bench` builds the peer and sets it",
        )?;
        let mut peer = Piped::start(&mut Command::new(program))?;

        let mut file = NamedTempFile::new()?;
        file.write_all(&(dragon.positions.len() as u32).to_le_bytes())?;
        file.write_all(bytemuck::cast_slice(&dragon.positions))?;
        file.write_all(bytemuck::cast_slice(&dragon.normals))?;
        file.write_all(bytemuck::cast_slice(&dragon.triangles))?;
        let cook_seconds = peer.number(&format!("cook {}", file.path().display()))?;
        Ok(Self { peer, cook_seconds })
    }

    pub fn device_name(&mut self) -> Result<String> {
        self.peer.ask("device")
    }

    /// Replaces the scene, and draws until its pipelines are built.
    pub fn show(&mut self, field: Field) -> Result<()> {
        self.send_scene(field.eye_and_target().into(), field.positions())
    }

    /// The same with copies of a glTF that play as a scene's instances do. Later scenes have it too.
    pub fn show_walkers(&mut self, glb: &[u8], view: [Vec3; 2], scene: &Scene) -> Result<()> {
        let mut file = NamedTempFile::with_suffix(".glb")?;
        file.write_all(glb)?;
        self.peer.ask(&format!("walker {}", file.path().display()))?;
        let walkers = scene.instances().filter_map(|(id, instance)| {
            let (place, animation) = (instance.transform, scene.animation(id)?);
            let yaw = place.rotation.to_euler(glam::EulerRot::YXZ).0;
            let timing = Vec3::new(animation.speed as f32, animation.offset as f32, 0.0);
            Some([place.position.as_vec3(), Vec3::new(yaw, place.scale.x, 0.0), timing])
        });
        self.send_scene(view, walkers.flatten())
    }

    fn send_scene(
        &mut self,
        [eye, target]: [Vec3; 2],
        rest: impl Iterator<Item = Vec3>,
    ) -> Result<()> {
        let view = field::SIZE.as_vec2().extend(field::FOV_Y_DEGREES);
        let vectors = [view, eye, target, field::SUN_DIRECTION].into_iter().chain(rest);
        let numbers: String = vectors.map(|Vec3 { x, y, z }| format!(" {x} {y} {z}")).collect();
        self.peer.ask(&format!("scene{numbers}")).map(drop)
    }

    /// Draws a frame, and returns its milliseconds by the peer's own clock.
    pub fn frame(&mut self) -> Result<f64> {
        self.peer.number("frame")
    }

    fn picture(&mut self, command: &str) -> Result<RgbaImage> {
        let file = NamedTempFile::new()?;
        self.peer.ask(&format!("{command} {}", file.path().display()))?;
        RgbaImage::from_raw(field::SIZE.x, field::SIZE.y, std::fs::read(file.path())?)
            .context("the Bevy peer's picture has the wrong size")
    }

    pub fn lit(&mut self) -> Result<RgbaImage> {
        self.picture("lit")
    }

    /// Call this last: the scene keeps the material that shows normals.
    pub fn normals(&mut self) -> Result<Normals> {
        Ok(Normals::from_bytes(&self.picture("normals")?))
    }
}
