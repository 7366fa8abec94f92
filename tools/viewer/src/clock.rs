//! The scene's time.

use std::time::Instant;

const FRAME_SECONDS: f64 = 1.0 / 60.0;

pub struct Clock {
    /// In seconds.
    pub time: f64,
    pub is_playing: bool,
    /// Scene seconds for each real one.
    pub speed: f64,
    /// The right end of the scrubber, which grows with the time.
    pub span: f64,
    /// Stops it for one tick, without pausing.
    pub is_held: bool,
    last_tick: Instant,
}

impl Default for Clock {
    fn default() -> Self {
        let last_tick = Instant::now();
        Self { time: 0.0, is_playing: true, speed: 1.0, span: 10.0, is_held: false, last_tick }
    }
}

impl Clock {
    pub fn tick(&mut self) {
        let last = std::mem::replace(&mut self.last_tick, Instant::now());
        if !std::mem::take(&mut self.is_held) && self.is_playing {
            self.time += (self.last_tick - last).as_secs_f64() * self.speed;
        }
        while self.span < self.time {
            self.span *= 2.0;
        }
    }

    pub fn step(&mut self, frames: i32) {
        self.is_playing = false;
        self.time = (self.time + f64::from(frames) * FRAME_SECONDS).max(0.0);
    }

    pub fn rewind(&mut self) {
        *self = Self { is_playing: self.is_playing, speed: self.speed, ..Self::default() };
    }
}
