//! The section of baked wind: the texture, and each mesh's anchors.

use std::sync::Arc;

use glam::Quat;

use super::SgeoError;
use super::fields::{Read, Reader, Writer, check};
use crate::wind::{Anchor, BranchPose, MAX_BRANCHES, MAX_WIND_FRAMES, MeshWind, WindTexture};
use crate::{CookedMesh, MAX_UV_SETS};

/// Of the section, and of what the texture's values mean.
const VERSION: u32 = 1;

/// `None` for meshes that do not sway. Either all do, by one texture, or none.
pub(super) fn write(meshes: &[CookedMesh]) -> Option<Writer> {
    let (texture, mut out) = (&meshes.first()?.wind.as_ref()?.texture, Writer::default());
    out.u32(VERSION);
    out.f64s(&texture.origin.to_array());
    out.f32s(&[texture.seconds]);
    out.u32(texture.branches);
    out.list(&texture.poses, |out, pose| {
        out.f32s(&pose.position.to_array());
        out.f32s(&pose.rotation.to_array());
    });
    for mesh in meshes {
        let wind = mesh.wind.as_ref()?;
        out.u32(wind.uv_set);
        out.f32s(&[wind.reach]);
        let of_nodes = mesh.nodes.iter().map(|node| (node.branch, node.slack));
        let of_clusters = wind.anchors.iter().flatten().map(|it| (it.branch, it.slack));
        for (branch, slack) in of_nodes.chain(of_clusters) {
            out.u32(branch);
            out.f32s(&[slack]);
        }
    }
    Some(out)
}

pub(super) fn read(input: &mut Reader, meshes: &mut [CookedMesh]) -> Read<()> {
    let version = input.u32()?;
    if version > VERSION {
        return Err(SgeoError::Newer(format!("its baked wind is version {version}")));
    }
    let texture = Arc::new(read_texture(input)?);
    for mesh in meshes {
        let (uv_set, reach) = (input.u32()?, input.f32()?);
        check((uv_set as usize) < MAX_UV_SETS && reach >= 0.0, "a mesh's wind is out of range")?;
        let mut anchor = || {
            let (branch, slack) = (input.u32()?, input.f32()?);
            check(branch < texture.branches && slack >= 0.0, "an anchor is out of range")?;
            Ok::<_, SgeoError>(Anchor { branch, slack })
        };
        for node in &mut mesh.nodes {
            Anchor { branch: node.branch, slack: node.slack } = anchor()?;
        }
        let pages = mesh.pages.entries.iter();
        let anchors = pages.map(|page| (0..page.clusters).map(|_| anchor()).collect());
        let anchors = anchors.collect::<Read<_>>()?;
        mesh.wind = Some(MeshWind { texture: texture.clone(), uv_set, reach, anchors });
    }
    Ok(())
}

fn read_texture(input: &mut Reader) -> Read<WindTexture> {
    let (origin, seconds, branches) = (input.f64s::<3>()?.into(), input.f32()?, input.u32()?);
    let poses = input.list(|input| {
        let (position, rotation) = (input.f32s::<3>()?.into(), Quat::from_array(input.f32s()?));
        check(rotation.is_normalized(), "a branch's rotation is no unit quaternion")?;
        Ok(BranchPose { position, rotation })
    })?;
    let count = poses.len() as u32;
    let fits = (1..=MAX_BRANCHES).contains(&branches)
        && count.is_multiple_of(branches)
        && (1..=MAX_WIND_FRAMES).contains(&(count / branches));
    check(fits && seconds > 0.0, "the wind's texture is out of range")?;
    Ok(WindTexture { origin, seconds, branches, poses })
}
