//! Cooking the dragon, beside meshoptimizer's cluster LOD builder and Bevy's cook.

use std::time::Instant;

use anyhow::Result;
use meshopt::{ClodMesh, VertexDataAdapter};
use rayon::ThreadPoolBuilder;
use sastrugi_cook::CookOptions;
use sastrugi_geometry::Mesh;

use super::Runner;
use crate::statistics::{Estimate, interleave};

#[derive(Default)]
struct Built {
    seconds: f64,
    clusters: usize,
    triangles: usize,
    root_triangles: usize,
}

fn build_ours(mesh: &Mesh) -> Result<Built> {
    let start = Instant::now();
    let hierarchy = sastrugi_cook::build_hierarchy(mesh, &CookOptions::default())?;
    Ok(Built {
        seconds: start.elapsed().as_secs_f64(),
        clusters: hierarchy.cluster_count(),
        triangles: hierarchy.triangle_count(),
        root_triangles: hierarchy.root_triangles(),
    })
}

/// With its default configuration and on positions alone, which is its fastest.
fn build_clod(mesh: &Mesh) -> Result<Built> {
    let vertices = VertexDataAdapter::new(bytemuck::cast_slice(&mesh.positions), 12, 0)?;
    let input = ClodMesh::new(mesh.triangles.as_flattened(), &vertices);
    let (mut built, mut groups) = (Built::default(), 0);
    let start = Instant::now();
    meshopt::clod_build(meshopt::clod_default_config(128), &input, |group, clusters| {
        let triangles: usize = clusters.iter().map(|cluster| cluster.indices.len() / 3).sum();
        built.clusters += clusters.len();
        built.triangles += triangles;
        if group.simplified.error == f32::MAX {
            built.root_triangles += triangles;
        }
        groups += 1;
        groups - 1
    });
    Ok(Built { seconds: start.elapsed().as_secs_f64(), ..built })
}

impl Runner<'_> {
    pub(super) fn hierarchy(&mut self) -> Result<()> {
        let two_threads = ThreadPoolBuilder::new().num_threads(2).build()?;
        let runs = interleave(self.options.pairs.get().div_ceil(3), 2, |side| match side {
            0 => two_threads.install(|| build_ours(&self.dragon.mesh)),
            _ => build_clod(&self.dragon.welded),
        })?;
        let seconds: Vec<Vec<f64>> =
            runs.iter().map(|side| side.iter().map(|built| built.seconds).collect()).collect();
        for (index, side) in ["sastrugi", "clod_build"].into_iter().enumerate() {
            let built = &runs[index][0];
            self.note_median(&format!("{side}-seconds"), &seconds[index]);
            self.note(&format!("{side}-clusters"), built.clusters as f64);
            let fill = built.triangles as f64 / built.clusters as f64;
            self.note(&format!("{side}-triangles-per-cluster"), fill);
            self.note(&format!("{side}-root-triangles"), built.root_triangles as f64);
        }
        let ratio = Estimate::ratio(&seconds[0], &seconds[1]);
        self.table.add(self.row("time/clod_build", ratio).at_most(0.35));
        Ok(())
    }

    /// One pair only, since Bevy's cook is slow. It ran when the peer started.
    pub(super) fn whole_cook(&mut self) -> Result<()> {
        let model = sastrugi_import::import(&self.dragon.path)?.model;
        let two_threads = ThreadPoolBuilder::new().num_threads(2).build()?;
        let start = Instant::now();
        let cooked =
            two_threads.install(|| sastrugi_cook::cook(&model, &CookOptions::default()))?;
        let seconds = start.elapsed().as_secs_f64();
        self.note("sastrugi-seconds", seconds);
        let bytes = cooked.to_bytes().len() as f64 / model.triangle_count() as f64;
        self.note("sastrugi-file-bytes-per-triangle", bytes);
        if let Some(theirs) = self.bevy.as_ref().map(|bevy| bevy.cook_seconds) {
            self.note("bevy-seconds", theirs);
            self.table.add(self.row("time/bevy", seconds / theirs).at_most(1.0 / 8.0));
        }
        Ok(())
    }
}
