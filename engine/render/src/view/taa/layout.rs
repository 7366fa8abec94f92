//! The constants of temporal anti-aliasing.

use sastrugi_layout::shared_structs;

shared_structs! {
    pub struct AccumulateConstants {
        /// This frame's share of the mean.
        pub frame_share: f32,
        /// The mean's share of the picture.
        pub mean_share: f32,
    }
}
