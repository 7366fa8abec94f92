//! The constants of temporal anti-aliasing.

use glam::Vec2;
use sastrugi_layout::shared_structs;

shared_structs! {
    pub struct AccumulateConstants {
        /// In drawn pixels.
        pub jitter: Vec2,
        /// Whether the mean starts with this frame.
        pub is_first: u32,
        /// What was shown before has faded out when a pixel has so many samples.
        pub fading_samples: u32,
        /// Beyond so many samples the mean forgets.
        pub most_samples: u32,
        pub padding: u32,
    }
}
