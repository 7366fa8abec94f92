//! The section of baked wind: the texture, and how each mesh's bounds follow it.

use std::sync::Arc;

use glam::Quat;

use super::SgeoError;
use super::fields::{Read, Reader, Writer, check};
use super::rig::{read_shares, write_shares};
use crate::cluster::MAX_CLUSTER_VERTICES;
use crate::wind::*;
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
        for node in &mesh.nodes {
            write_anchor(&mut out, Anchor { branch: node.branch, slack: node.slack });
        }
        for cluster in wind.clusters.iter().flatten() {
            write_anchor(&mut out, cluster.anchor);
            write_shares(&mut out, &cluster.shares);
        }
    }
    Some(out)
}

fn write_anchor(out: &mut Writer, anchor: Anchor) {
    out.u32(anchor.branch);
    out.f32s(&[anchor.slack]);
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
        for node in &mut mesh.nodes {
            Anchor { branch: node.branch, slack: node.slack } = read_anchor(input, &texture)?;
        }
        let pages = mesh.pages.entries.iter();
        let pages =
            pages.map(|it| (0..it.clusters).map(|_| read_cluster(input, &texture)).collect());
        let clusters = pages.collect::<Read<_>>()?;
        mesh.wind = Some(MeshWind { texture: texture.clone(), uv_set, reach, clusters });
    }
    Ok(())
}

fn read_anchor(input: &mut Reader, texture: &WindTexture) -> Read<Anchor> {
    let (branch, slack) = (input.u32()?, input.f32()?);
    check(branch < texture.branches && slack >= 0.0, "an anchor is out of range")?;
    Ok(Anchor { branch, slack })
}

fn read_cluster(input: &mut Reader, texture: &WindTexture) -> Read<ClusterWind> {
    let anchor = read_anchor(input, texture)?;
    let shares = read_shares(input)?;
    let fit = (1..=MAX_CLUSTER_VERTICES as usize).contains(&shares.len())
        && shares.iter().all(|share| u32::from(share.joint) < texture.branches);
    check(fit, "a cluster's branches are out of range")?;
    Ok(ClusterWind { anchor, shares })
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
