//! How a lamp's brightness varies with direction.

use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A lamp's measured beam, from an IES file. Clones share their table.
#[derive(Clone)]
pub struct IesProfile {
    shares: Arc<[f32]>,
    peak_candela: f32,
    file: Arc<(PathBuf, Vec<u8>)>,
}

impl IesProfile {
    /// The table's steps from the nadir up to the zenith, and around the axis.
    #[doc(hidden)]
    pub const STEPS: [u32; 2] = [180, 72];

    /// Tabulates `candela`, a function of the degrees from the nadir and about the axis.
    #[doc(hidden)]
    pub fn new(
        file: (PathBuf, Vec<u8>),
        peak_candela: f64,
        candela: impl Fn(f64, f64) -> f64,
    ) -> Self {
        let [up, around] = Self::STEPS;
        let degrees = |step: u32, steps: u32, all: f64| f64::from(step) * all / f64::from(steps);
        let angles = (0..=around).flat_map(|turn| {
            (0..=up).map(move |rise| (degrees(rise, up, 180.0), degrees(turn, around, 360.0)))
        });
        let shares = angles.map(|(rise, turn)| (candela(rise, turn) / peak_candela) as f32);
        Self { shares: shares.collect(), peak_candela: peak_candela as f32, file: file.into() }
    }

    /// The path and the bytes of its file.
    #[doc(hidden)]
    pub fn file(&self) -> (&Path, &[u8]) {
        (&self.file.0, &self.file.1)
    }

    /// The file's intensity in its brightest direction. As a light's `intensity`, it gives the lamp
    /// as it was measured.
    pub fn peak_candela(&self) -> f32 {
        self.peak_candela
    }

    /// Shares of the peak at the ends of all [`Self::STEPS`]. The angle from the nadir runs fastest.
    #[doc(hidden)]
    pub fn shares(&self) -> &Arc<[f32]> {
        &self.shares
    }
}

/// Profiles are equal when one is a clone of the other.
impl PartialEq for IesProfile {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shares, &other.shares)
    }
}

impl std::fmt::Debug for IesProfile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("IesProfile")
            .field("peak_candela", &self.peak_candela)
            .finish_non_exhaustive()
    }
}
