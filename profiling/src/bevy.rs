//! Drives Bevy's meshlet renderer, which is the program in `peers/bevy`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use glam::Vec3;
use image::RgbaImage;
use sastrugi_geometry::Mesh;
use tempfile::NamedTempFile;

use crate::field::{self, Field};
use crate::quality::Normals;

pub struct Bevy {
    child: Child,
    answers: BufReader<ChildStdout>,
    /// How long it took to cook the dragon.
    pub cook_seconds: f64,
}

impl Bevy {
    pub fn start(dragon: &Mesh) -> Result<Self> {
        let program = std::env::var_os("SASTRUGI_BEVY_PEER").context(
            "SASTRUGI_BEVY_PEER is not set; `tools/dev bench` builds the peer and sets it",
        )?;
        let mut child = Command::new(&program)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", program.display()))?;
        let answers = BufReader::new(child.stdout.take().expect("it is piped"));
        let mut bevy = Self { child, answers, cook_seconds: 0.0 };

        let mut file = NamedTempFile::new()?;
        file.write_all(&(dragon.positions.len() as u32).to_le_bytes())?;
        file.write_all(bytemuck::cast_slice(&dragon.positions))?;
        file.write_all(bytemuck::cast_slice(&dragon.normals))?;
        file.write_all(bytemuck::cast_slice(&dragon.triangles))?;
        bevy.cook_seconds = bevy.ask(&format!("cook {}", file.path().display()))?.parse()?;
        Ok(bevy)
    }

    fn ask(&mut self, command: &str) -> Result<String> {
        let commands = self.child.stdin.as_mut().expect("it is piped");
        writeln!(commands, "{command}").context("the Bevy peer has stopped")?;
        let mut answer = String::new();
        ensure!(self.answers.read_line(&mut answer)? > 0, "the Bevy peer has stopped");
        Ok(answer.trim_end().into())
    }

    pub fn device_name(&mut self) -> Result<String> {
        self.ask("device")
    }

    /// Replaces the scene, and draws until its pipelines are built.
    pub fn show(&mut self, field: Field) -> Result<()> {
        let view = field::SIZE.as_vec2().extend(field::FOV_Y_DEGREES);
        let (eye, target) = field.eye_and_target();
        let vectors =
            [view, eye, target, field::SUN_DIRECTION].into_iter().chain(field.positions());
        let numbers: String = vectors.map(|Vec3 { x, y, z }| format!(" {x} {y} {z}")).collect();
        self.ask(&format!("scene{numbers}")).map(drop)
    }

    /// Draws a frame, and returns its milliseconds by the peer's own clock.
    pub fn frame(&mut self) -> Result<f64> {
        Ok(self.ask("frame")?.parse()?)
    }

    fn picture(&mut self, command: &str) -> Result<RgbaImage> {
        let file = NamedTempFile::new()?;
        self.ask(&format!("{command} {}", file.path().display()))?;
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

impl Drop for Bevy {
    fn drop(&mut self) {
        // Waiting closes the peer's input, which ends it.
        let _ = self.child.wait();
    }
}
