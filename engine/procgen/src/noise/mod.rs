//! Bakes 3D noise that tiles, from a recipe.
//!
//! In: a recipe's TOML. Out: an RGBA texture. The same recipe gives the same texels in every release.

mod basis;
mod recipe;
#[cfg(test)]
mod tests;

use std::path::Path;

use rayon::prelude::*;
use sastrugi_scene::{ColorSpace, Result, Texture};

use self::basis::{Basis, Lattice};
use self::recipe::{Channel, Combine, Kind, Layer, Recipe};
use crate::random::mix;

/// A value for each texel. X runs fastest.
type Field = Vec<f32>;

/// Bakes `text`, as if it were the recipe at `path`.
pub fn bake(text: &str, path: &Path) -> Result<Texture> {
    let recipe = Recipe::read(text, path)?;
    let mut texels = vec![[0, 0, 0, u8::MAX]; recipe.size.iter().product()];
    let channels = recipe.channels.iter().zip(0..);
    let fields =
        channels.flat_map(|(channel, i)| fields(channel, recipe.size, mix(recipe.seed, i)));
    for (index, field) in fields.enumerate() {
        for (texel, value) in texels.iter_mut().zip(field) {
            texel[index] = (value * 255.0 + 0.5) as u8;
        }
    }
    let (name, size) = (path.display().to_string(), recipe.size.map(|side| side as u32));
    Texture::from_rgba8(&name, size, texels.into_flattened(), ColorSpace::Linear)
}

/// One field, or the three of a curl.
fn fields(channel: &Channel, size: [usize; 3], seed: u64) -> Vec<Field> {
    if channel.base.kind == Kind::Curl {
        return curl(&channel.base, size, seed);
    }
    let mut field = scalar(&channel.base, size, mix(seed, 0));
    for (layer, index) in channel.layers.iter().zip(1..) {
        for (below, value) in field.iter_mut().zip(scalar(layer, size, mix(seed, index))) {
            *below = combine(layer.combine, *below, value, layer.weight);
        }
    }
    if channel.normalize {
        stretch(&mut field);
    }
    vec![field]
}

fn combine(how: Combine, below: f32, value: f32, weight: f32) -> f32 {
    let full = match how {
        Combine::Add => below + value,
        Combine::Subtract => below - value,
        Combine::Multiply => below * value,
        Combine::Min => below.min(value),
        Combine::Max => below.max(value),
        Combine::Mix => value,
    };
    below + (full - below) * weight
}

/// Makes the lowest value 0 and the highest 1.
fn stretch(field: &mut Field) {
    let (low, high) = field.iter().fold((f32::MAX, f32::MIN), |(a, b), &v| (a.min(v), b.max(v)));
    field.iter_mut().for_each(|value| *value = (*value - low) / (high - low).max(1e-20));
}

fn scalar(layer: &Layer, size: [usize; 3], seed: u64) -> Field {
    let worley = Basis::Worley { second: layer.second_nearest };
    let mut field = match layer.kind {
        Kind::Worley => octaves(worley, layer, size, seed),
        Kind::PerlinWorley => {
            // Perlin noise, squeezed into the range from inverted Worley noise up to 1.
            let perlin = octaves(Basis::Perlin, layer, size, seed);
            let cells = octaves(worley, layer, size, !seed);
            perlin.iter().zip(cells).map(|(perlin, cell)| 1.0 - cell * (1.0 - perlin)).collect()
        }
        Kind::Perlin | Kind::Fractal | Kind::Curl => octaves(Basis::Perlin, layer, size, seed),
    };
    if layer.invert {
        field.iter_mut().for_each(|value| *value = 1.0 - *value);
    }
    field
}

/// The weighted mean of a layer's octaves.
fn octaves(basis: Basis, layer: &Layer, size: [usize; 3], seed: u64) -> Field {
    let mut field = vec![0.0; size.iter().product()];
    let weights = || {
        (0..layer.octaves).scan(1.0 / layer.gain, |weight, _| {
            *weight *= layer.gain;
            Some(*weight)
        })
    };
    let total: f32 = weights().sum();
    for (weight, octave) in weights().zip(0..) {
        let lattice = Lattice::new(basis, layer.cells(octave), mix(seed, octave.into()));
        field.par_chunks_mut(size[0]).enumerate().for_each(|(row, texels)| {
            let [y, z] = [(row % size[1], size[1]), (row / size[1], size[2])]
                .map(|(texel, side)| (texel as f32 + 0.5) / side as f32);
            lattice.add_row(texels, y, z, weight / total);
        });
    }
    field
}

/// The curl of three Perlin fields by central differences, so that its divergence by the same
/// differences is zero. 0.5 stands for no flow.
fn curl(layer: &Layer, size: [usize; 3], seed: u64) -> Vec<Field> {
    let potential = [0, 1, 2].map(|axis| scalar(layer, size, mix(seed, axis)));
    let strides = [1, size[0], size[0] * size[1]];
    let slope = |field: &Field, index: usize, axis: usize| {
        let (stride, side) = (strides[axis], size[axis]);
        let at = index / stride % side;
        let neighbour = |to: usize| field[index - at * stride + to % side * stride];
        (neighbour(at + 1) - neighbour(at + side - 1)) * side as f32
    };
    let component = |axis: usize| -> Field {
        let (a, b) = ((axis + 1) % 3, (axis + 2) % 3);
        let at = |index| slope(&potential[b], index, a) - slope(&potential[a], index, b);
        (0..potential[0].len()).into_par_iter().map(at).collect()
    };
    let mut flow: Vec<Field> = (0..3).map(component).collect();
    let fastest = flow.iter().flatten().fold(1e-20f32, |most, value| most.max(value.abs()));
    flow.iter_mut().flatten().for_each(|value| *value = 0.5 + 0.5 * *value / fastest);
    flow
}
