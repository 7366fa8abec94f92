//! Bevy's meshlet renderer without a window, driven over standard input and output so that its
//! frames can be interleaved with Sastrugi's. Each line is a command and gets one line in answer.
//!
//! | Command | Answer |
//! |---|---|
//! | `device` | the device's name |
//! | `cook FILE` | seconds taken; the file's layout is given at `read_mesh` |
//! | `scene WIDTH HEIGHT FOV_Y EYE TARGET SUN POSITION...` (vectors are `X Y Z`) | `done` |
//! | `walker FILE` | `done`; from now on, scenes play the first clip of this glTF, and each position is followed by `YAW SCALE 0 SPEED OFFSET 0` |
//! | `frame` | milliseconds, waiting for the device included |
//! | `lit FILE`, `normals FILE` | `done`, once the picture is written as raw RGBA bytes |

mod peer;
mod walkers;

use std::error::Error;

use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, Mesh, PrimitiveTopology};

use crate::peer::Peer;

/// Reads little-endian words: a vertex count, the positions, the normals, then the indices.
fn read_mesh(path: &str) -> Result<Mesh, Box<dyn Error>> {
    let bytes = std::fs::read(path)?;
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let vertex_count = words[0] as usize;
    let (vectors, indices) = words[1..].split_at(6 * vertex_count);
    let vectors: Vec<[f32; 3]> =
        vectors.as_chunks().0.iter().map(|vector| vector.map(f32::from_bits)).collect();
    Ok(Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, vectors[..vertex_count].to_vec())
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, vectors[vertex_count..].to_vec())
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, vec![[0.0f32; 2]; vertex_count])
        .with_inserted_indices(Indices::U32(indices.to_vec())))
}

fn answer(peer: &mut Peer, line: &str) -> Result<String, Box<dyn Error>> {
    let (command, argument) = line.split_once(' ').unwrap_or((line, ""));
    match command {
        "device" => return Ok(peer.device_name()),
        "cook" => return Ok(peer.cook(&read_mesh(argument)?)?.to_string()),
        "frame" => return Ok(peer.frame()?.to_string()),
        "walker" => peer.load_walker(argument)?,
        "scene" => {
            let numbers: Result<Vec<f32>, _> = argument.split(' ').map(str::parse).collect();
            peer.set_scene(&numbers?)?;
        }
        "lit" => std::fs::write(argument, peer.picture()?)?,
        "normals" => std::fs::write(argument, peer.normals_picture()?)?,
        _ => return Err(format!("unknown command {command}").into()),
    }
    Ok("done".into())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut peer = Peer::new();
    for line in std::io::stdin().lines() {
        println!("{}", answer(&mut peer, &line?)?);
    }
    Ok(())
}
