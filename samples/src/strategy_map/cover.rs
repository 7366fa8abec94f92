//! What stands on the board: jungle, woods, towns, boulders and grass.

use rayon::prelude::*;
use sastrugi::glam::{Vec3, vec3};
use sastrugi::{CookOptions, Grass, Instance, Loader, Material, Mesh, ModelId, Result};
use sastrugi::{Scatter, Scene, Tree, TreeKind};

use super::board::{FIELDS, JUNGLE, MEADOW, PLAIN_HEIGHT, TOWN, WOODS};
use crate::content::rock;

/// Adds it all, and returns the most detailed palm.
pub fn add(scene: &mut Scene, loader: &Loader) -> Result<ModelId> {
    let trees = [
        (TreeKind::Palm, 10.0, 0.2, vec3(0.13, 0.26, 0.035)),
        (TreeKind::Palm, 12.0, 0.04, vec3(0.17, 0.28, 0.04)),
        (TreeKind::Broadleaf, 8.0, 0.03, vec3(0.06, 0.19, 0.03)),
        (TreeKind::Conifer, 10.0, 0.03, vec3(0.045, 0.12, 0.045)),
    ];
    let grow = |(seed, (kind, height, detail, leaf_color))| {
        let mut tree = Tree::new(kind);
        (tree.seed, tree.height, tree.detail) = (seed as u32, height, detail);
        tree.leaf_color = leaf_color;
        loader.tree(&tree)
    };
    let models = trees.into_par_iter().enumerate().map(grow).collect::<Result<Vec<_>>>()?;
    let ids = models.iter().map(|model| scene.add_model(model)).collect::<Result<Vec<_>>>()?;
    let [palm, tall_palm, broadleaf, conifer] = [0, 1, 2, 3].map(|index| ids[index]);

    let mut matte = Material::new("matte");
    (matte.base_color, matte.roughness) = (Vec3::ONE.extend(1.0), 0.9);
    let mut add_mesh =
        |mesh| scene.add_model(&loader.mesh(mesh, &[matte.clone()], &CookOptions::default())?);
    let mut stone = rock::mesh(2, 16);
    stone
        .colors
        .iter_mut()
        .for_each(|color| *color = (vec3(0.26, 0.23, 0.2) * color.x).extend(1.0));
    let stone = add_mesh(stone)?;
    let cottage = add_mesh(house(vec3(2.7, 2.6, 1.8), vec3(0.45, 0.09, 0.035)))?;
    let tower = add_mesh(house(vec3(1.8, 5.2, 1.7), vec3(0.5, 0.17, 0.05)))?;

    let dry = PLAIN_HEIGHT - 0.3;
    // Models, square metres to each, layers, heights, scales and clearance.
    type Layer<'a> = (&'a [ModelId], f32, &'a [u32], [f32; 2], [f32; 2], f32);
    let layers: [Layer; 8] = [
        (&[cottage, cottage, cottage, tower], 62.0, &[TOWN], [dry, 4.0], [0.9, 1.2], 4.0),
        (&[palm, tall_palm], 30.0, &[JUNGLE], [0.9, 22.0], [0.7, 1.15], 0.0),
        (&[broadleaf], 48.0, &[JUNGLE], [dry, 30.0], [0.6, 1.1], 0.0),
        (&[conifer], 20.0, &[WOODS], [dry, 30.0], [0.6, 1.15], 0.0),
        (&[broadleaf], 520.0, &[MEADOW, TOWN], [dry, 12.0], [0.55, 1.0], 0.0),
        (&[palm], 260.0, &[], [0.5, 1.1], [0.7, 1.0], 0.0),
        (&[stone], 330.0, &[], [0.001, 0.5], [0.3, 1.5], 0.0),
        (&[stone], 240.0, &[WOODS], [14.0, 45.0], [0.8, 2.6], 0.0),
    ];
    for (seed, (models, area, layers, height, scale, clearance)) in (0..).zip(layers) {
        let mut scatter =
            Scatter::new(models.iter().map(|&id| Instance::new(id)).collect(), 1.0 / area);
        (scatter.seed, scatter.layers, scatter.height) = (seed, layers.into(), height);
        (scatter.scale, scatter.clearance) = (scale, clearance);
        (scatter.slope, scatter.slope_fade) = ([0.0, 34.0], 12.0);
        if layers == [TOWN] {
            scatter.jitter = 0.25;
        }
        scene.add_scatter(scatter)?;
    }

    let mut grass = Grass::default();
    (grass.blade_height, grass.blade_width, grass.blades_per_m2) = (0.45, 0.035, 60.0);
    (grass.color, grass.cull_distance) = (vec3(0.09, 0.17, 0.025), 45.0);
    let mut grass = grass.scatter(scene)?;
    (grass.layers, grass.height, grass.height_fade) =
        (vec![MEADOW, JUNGLE, FIELDS], [dry, 20.0], 0.3);
    scene.add_scatter(grass)?;
    Ok(palm)
}

/// White walls with a door and windows, under a gabled roof. `size` is half its length, its walls'
/// height and half its width.
fn house(size: Vec3, roof: Vec3) -> Mesh {
    let mut mesh = Mesh::new(Vec::new(), Vec::new());
    mesh.name = "house".into();
    let (wall, dark) = (vec3(0.74, 0.68, 0.56), vec3(0.04, 0.05, 0.06));
    let Vec3 { x, y, z } = size;
    let ridge = y + 0.85 * z;
    // One half, and the same turned about.
    for turn in [Vec3::ONE, vec3(-1.0, 1.0, -1.0)] {
        let mut face = |corners: &[[f32; 3]], color: Vec3| {
            let first = mesh.positions.len() as u32;
            mesh.positions.extend(corners.iter().map(|&corner| Vec3::from(corner) * turn));
            mesh.colors.resize(mesh.positions.len(), color.extend(1.0));
            let fan = (2..corners.len() as u32).map(|i| [first, first + i - 1, first + i]);
            mesh.triangles.extend(fan);
        };
        face(&[[-x, -1.0, z], [x, -1.0, z], [x, y, z], [-x, y, z]], wall);
        face(&[[x, -1.0, z], [x, -1.0, -z], [x, y, -z], [x, ridge, 0.0], [x, y, z]], wall);
        let (end, eave, out) = (x + 0.3, y - 0.2, z + 0.35);
        let mut slope = [
            [-end, eave, out],
            [end, eave, out],
            [end, ridge + 0.1, 0.0],
            [-end, ridge + 0.1, 0.0],
        ];
        face(&slope, roof);
        slope.reverse();
        face(&slope.map(|[x, y, z]| [x, y - 0.05, z]), 0.3 * roof);
        for (middle, low, high) in [(-0.45 * x, 0.0, 1.9), (0.45 * x, y - 1.5, y - 0.7)] {
            let (left, right, z) = (middle - 0.4, middle + 0.4, z + 0.03);
            face(&[[left, low, z], [right, low, z], [right, high, z], [left, high, z]], dark);
        }
    }
    mesh
}
