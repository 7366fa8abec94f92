//! What drawing half of the width and height saves, and what it costs in quality.

use anyhow::{Context, Result};
use glam::{DVec3, UVec2};
use image::{Rgb, RgbImage};
use sastrugi::{Engine, Frame, FrameOptions, Loader};
use sastrugi_viewer::Content;

use super::{Runner, wall_ms};
use crate::ours::Ours;
use crate::quality::mean_flip;
use crate::statistics::Estimate;

/// A village with everything, a wire fence, foliage, glass and characters.
pub const SAMPLES: [&str; 5] = ["showcase", "programmable", "forest", "interior", "crowd"];

const SCALES: [f32; 2] = [0.5, 1.0];
const SIZE: UVec2 = UVec2::new(640, 360);
/// A moving picture is the last of so many, at 60 a second.
const MOVING_FRAMES: u32 = 30;
/// The camera walks sideways at so many metres a second, and keeps its eye on its target.
const SPEED: f64 = 1.0;

fn picture(frame: &Frame) -> Result<RgbImage> {
    let ([width, _], pixels) = (frame.size(), frame.srgb().context("no picture came back")?);
    Ok(RgbImage::from_fn(width, frame.size()[1], |x, y| {
        let [r, g, b, _] = pixels[(y * width + x) as usize];
        Rgb([r, g, b])
    }))
}

/// The mean of each 2x2 pixels, in linear light.
fn halved(picture: &RgbImage) -> RgbImage {
    RgbImage::from_fn(picture.width() / 2, picture.height() / 2, |x, y| {
        let four = [0, 1, 2, 3].map(|i| picture.get_pixel(2 * x + i % 2, 2 * y + i / 2));
        Rgb([0, 1, 2].map(|channel| {
            let linear = four.map(|pixel| fast_srgb8::srgb8_to_f32(pixel[channel]));
            fast_srgb8::f32_to_srgb8(linear.iter().sum::<f32>() / 4.0)
        }))
    })
}

/// A sample whose camera walks.
struct Walk {
    content: Content,
    engine: Engine,
    start: DVec3,
    target: DVec3,
}

impl Walk {
    fn new(sample: &str) -> Result<Self> {
        let mut content = sastrugi_samples::load(sample, &Loader::new())?;
        content.update(0.0)?;
        let camera = content.file.scene.camera();
        let ahead = camera.position + 20.0 * camera.forward().as_dvec3();
        let target = content.file.camera_target.unwrap_or(ahead);
        Ok(Self {
            engine: Engine::new(&content.file.settings)?,
            content,
            start: camera.position,
            target,
        })
    }

    fn go_to(&mut self, frame: u32, size: UVec2) -> Result<FrameOptions> {
        let mut options = FrameOptions::new(size.into());
        options.time = f64::from(frame) / 60.0;
        self.content.update(options.time)?;
        let aside = (self.target - self.start).cross(DVec3::Y).normalize();
        self.content.file.scene.look_at(self.start + aside * SPEED * options.time, self.target)?;
        Ok(options)
    }

    fn settled(&mut self, frame: u32, size: UVec2, scale: f32) -> Result<RgbImage> {
        let mut options = self.go_to(frame, size)?;
        (options.camera_cut, self.engine.settings_mut().render_scale) = (true, scale);
        picture(&self.engine.render_settled(&mut self.content.file.scene, &options)?)
    }

    fn moving(&mut self, scale: f32) -> Result<RgbImage> {
        let mut last = self.settled(0, SIZE, scale)?;
        for frame in 1..=MOVING_FRAMES {
            let options = self.go_to(frame, SIZE)?;
            last = picture(&self.engine.render(&mut self.content.file.scene, &options)?)?;
        }
        Ok(last)
    }
}

impl Runner<'_> {
    pub(super) fn upscaled_quality(&mut self, sample: &str) -> Result<()> {
        let mut walk = Walk::new(sample)?;
        let mut pictures = Vec::new();
        for scale in SCALES {
            pictures.push([walk.moving(scale)?, walk.settled(MOVING_FRAMES, SIZE, scale)?]);
        }
        let reference = halved(&walk.settled(MOVING_FRAMES, 2 * SIZE, 1.0)?);
        for (index, (name, limit)) in [("moving", 1.4), ("settled", 1.2)].into_iter().enumerate() {
            let errors = [0, 1].map(|side| mean_flip(&reference, &pictures[side][index]));
            for ((scale, error), pictures) in SCALES.into_iter().zip(errors).zip(&pictures) {
                self.note(&format!("{name}-flip-at-{scale}"), error);
                self.save(&format!("{name}-{scale}"), pictures[index].clone())?;
            }
            self.table
                .add(self.row(&format!("{name}-flip/full"), errors[0] / errors[1]).at_most(limit));
        }
        self.save("reference", reference)
    }

    pub(super) fn upscaled_time(&mut self) -> Result<()> {
        let side = |scale| {
            let mut file = sastrugi_samples::load("showcase", &Loader::new())?.file;
            file.settings.render_scale = scale;
            Ours::of_scene(&file.settings, file.scene)
        };
        let frames = self.runs(&mut [side(SCALES[0])?, side(SCALES[1])?])?;
        let ms = [0, 1].map(|side| self.run_means(wall_ms(&frames[side])));
        for ((name, ms), frames) in ["half", "full"].into_iter().zip(&ms).zip(&frames) {
            self.note_median(&format!("{name}-ms"), ms);
            self.note_passes(name, frames);
        }
        self.table.add(self.row("time/full", Estimate::ratio(&ms[0], &ms[1])).at_most(0.45));
        Ok(())
    }
}
