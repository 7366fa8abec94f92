//! 100,000 rays into the showcase on one thread, beside Embree on the same instanced triangles.

use anyhow::{Result, ensure};
use glam::{DVec3, dvec3};
use sastrugi::{Camera, Loader, Ray, RayFilter};

use super::Runner;
use crate::embree::Embree;
use crate::process::cpu_seconds;
use crate::statistics::{Estimate, interleave};

const COLUMNS: u32 = 400;
const ROWS: u32 = 250;

/// Through a picture's pixels, row by row.
fn from_camera(camera: &Camera) -> Vec<Ray> {
    let ray = |pixel: u32| {
        let (x, y) = (f64::from(pixel % COLUMNS), f64::from(pixel / COLUMNS));
        let ahead =
            dvec3(x - f64::from(COLUMNS) / 2.0, f64::from(ROWS) / 2.0 - y, -f64::from(ROWS));
        Ray::new(camera.position, (camera.rotation.as_dquat() * ahead).normalize())
    };
    (0..COLUMNS * ROWS).map(ray).collect()
}

/// From anywhere up to 10 m above the ground and 100 m from the village, in any direction.
fn scattered(ground: impl Fn(DVec3) -> f64) -> Vec<Ray> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut point = || DVec3::from([(); 3].map(|()| random.f64() * 2.0 - 1.0));
    let ray = |_| {
        let at = point() * dvec3(100.0, 5.0, 100.0);
        Ray::new(at + DVec3::Y * (ground(at) + 5.0), point().normalize())
    };
    (0..COLUMNS * ROWS).map(ray).collect()
}

fn cpu_ms<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let start = cpu_seconds();
    work().map(|result| ((cpu_seconds() - start) * 1e3, result))
}

impl Runner<'_> {
    pub(super) fn rays(&mut self) -> Result<()> {
        // It has no people, whom Embree would get at rest while our rays met their poses.
        let scene = sastrugi_samples::load("showcase-opaque", &Loader::new())?.file.scene;
        let ground =
            |at: DVec3| scene.terrain().and_then(|it| it.height(at.x, at.z)).unwrap_or(0.0);
        let sets = [("camera", from_camera(&scene.camera())), ("scattered", scattered(ground))];
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        let cast = |rays| Ok(pool.install(|| scene.cast_rays(rays, &RayFilter::default()))?);
        self.note("instances", scene.instances().count() as f64);
        self.note("first-ray-ms", cpu_ms(|| cast(&sets[0].1[..1]))?.0);
        let embree = (!self.options.alone).then(|| cpu_ms(|| Embree::new(&scene))).transpose()?;
        embree.iter().for_each(|(ms, _)| self.note("embree-build-ms", *ms));

        for (name, rays) in &sets {
            let (first_ms, hits) = cpu_ms(|| cast(rays))?;
            self.note(&format!("{name}-first-batch-ms"), first_ms);
            let sides = 1 + usize::from(embree.is_some());
            let times = interleave(self.options.pairs.get(), sides, |side| match &embree {
                Some((_, embree)) if side == 1 => Ok(cpu_ms(|| embree.cast(rays))?.0),
                _ => Ok(cpu_ms(|| cast(rays))?.0),
            })?;
            self.note_median(&format!("{name}-ms"), &times[0]);
            let Some((_, embree)) = &embree else { continue };
            let distances = hits.iter().map(|hit| hit.map_or(f64::INFINITY, |hit| hit.distance));
            let pairs = distances.zip(embree.cast(rays)?);
            let differing = pairs.filter(|&(a, b)| (a - f64::from(b)).abs() > 0.01).count();
            ensure!(differing < rays.len() / 1000, "{differing} rays end elsewhere than Embree's");
            self.note(&format!("{name}-differing-rays"), differing as f64);
            self.note_median(&format!("{name}-embree-ms"), &times[1]);
            let ratio = Estimate::ratio(&times[0], &times[1]);
            self.table.add(self.row(&format!("{name}-vs-embree"), ratio).at_most(1.5));
        }
        Ok(())
    }
}
