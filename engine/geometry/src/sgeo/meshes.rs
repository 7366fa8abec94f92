//! The record of a mesh: its grid, levels, nodes and page table.

use std::ops::Range;

use glam::Vec4;

use super::fields::{Read, Reader, Writer, check};
use crate::CookedMesh;
use crate::animation::MeshDeformation;
use crate::cluster::{
    Cluster, Level, MAX_CLUSTER_TRIANGLES, MAX_DEFORMED_PAGE_BYTES, MAX_DEPTH, MAX_GROUP_CLUSTERS,
    MAX_LEVELS, MAX_NODE_CHILDREN, MAX_PAGE_BYTES, NO_PAGE, Node, ROOT_ERROR, is_grid_step,
    is_sphere,
};
use crate::page::{PageEntry, Pages};
use crate::source::Source;

pub(super) fn write(out: &mut Writer, mesh: &CookedMesh) {
    out.blob(mesh.name.as_bytes());
    out.f64s(&mesh.grid_origin.to_array());
    out.f64s(&[mesh.grid_step]);
    out.f32s(&mesh.center.to_array());
    out.f32s(&mesh.extent.to_array());
    out.f32s(&mesh.lod_sphere.to_array());
    out.u64(mesh.source_triangles);
    out.u32(mesh.root_triangles);
    out.list(&mesh.levels, |out, level| {
        out.u32(level.root);
        out.f32s(&[level.max_error, level.min_cluster_error]);
    });
    out.list(&mesh.nodes, |out, node| {
        out.f32s(&node.center.to_array());
        out.f32s(&node.extent.to_array());
        out.f32s(&node.lod_sphere.to_array());
        out.f32s(&[node.error]);
        [node.page, node.first, node.count].into_iter().for_each(|word| out.u32(word));
    });
    out.list(mesh.pages.entries.iter().zip(&mesh.page_bytes), |out, (entry, &decoded_bytes)| {
        let words = [entry.range.len() as u32, decoded_bytes, entry.clusters, entry.checksum];
        words.into_iter().for_each(|word| out.u32(word));
    });
}

/// Reads a mesh whose pages are the next bytes of `unread` in `source`.
pub(super) fn read(
    input: &mut Reader,
    source: &Source,
    unread: &mut Range<usize>,
    materials: u32,
    deformation: Option<MeshDeformation>,
) -> Read<CookedMesh> {
    let mut mesh = CookedMesh {
        name: input.text()?,
        grid_origin: input.f64s::<3>()?.into(),
        grid_step: input.f64s::<1>()?[0],
        center: input.f32s::<3>()?.into(),
        extent: input.f32s::<3>()?.into(),
        lod_sphere: read_sphere(input)?,
        source_triangles: input.u64()?,
        root_triangles: input.u32()?,
        levels: input.list(|input| {
            let root = input.u32()?;
            Ok(Level { root, max_error: input.f32()?, min_cluster_error: input.f32()? })
        })?,
        nodes: input.list(read_node)?,
        deformation,
        ..CookedMesh::default()
    };
    let node_shares = mesh.deformation.as_ref().map(|it| it.node_shares.len());
    check(node_shares.is_none_or(|it| it == mesh.nodes.len()), "a node's joints are missing")?;
    let most_bytes = node_shares.map_or(MAX_PAGE_BYTES, |_| MAX_DEFORMED_PAGE_BYTES);
    check(is_grid_step(mesh.grid_step), "a grid's step is out of range")?;
    check(mesh.extent.min_element() >= 0.0, "a box is inside out")?;
    let entries = input.list(|input| {
        let (stored, decoded) = (input.u32()? as usize, input.u32()?);
        let (clusters, checksum) = (input.u32()?, input.u32()?);
        check(stored <= unread.len(), "a page lies outside its section")?;
        let headers = u64::from(clusters) * size_of::<Cluster>() as u64;
        let fits = (headers..=most_bytes as u64).contains(&decoded.into());
        check(fits && clusters > 0 && decoded % 64 == 0, "a page's size is out of range")?;
        mesh.page_bytes.push(decoded);
        unread.start += stored;
        Ok(PageEntry { range: unread.start - stored..unread.start, checksum, clusters })
    })?;
    mesh.pages = Pages {
        source: source.clone(),
        entries: entries.into(),
        parents: None,
        materials,
        plain: None,
    };
    check_hierarchy(&mut mesh)?;
    Ok(mesh)
}

pub(super) fn write_parents(out: &mut Writer, mesh: &CookedMesh) {
    for parents in mesh.find_parents() {
        out.list(parents, Writer::u32);
    }
}

pub(super) fn read_parents(input: &mut Reader, mesh: &mut CookedMesh) -> Read<()> {
    let parents = (0..mesh.page_bytes.len()).map(|page| {
        let parents = input.list(Reader::u32)?;
        let rise = parents.is_sorted_by(|a, b| a < b);
        let are_earlier = parents.last().is_none_or(|&last| (last as usize) < page);
        check(rise && are_earlier, "a page's parents do not come before it")?;
        Ok(parents)
    });
    mesh.pages.parents = Some(parents.collect::<Read<_>>()?);
    Ok(())
}

fn read_sphere(input: &mut Reader) -> Read<Vec4> {
    let sphere = input.f32s::<4>()?.into();
    check(is_sphere(sphere), "a sphere is out of range")?;
    Ok(sphere)
}

fn read_node(input: &mut Reader) -> Read<Node> {
    let node = Node {
        center: input.f32s::<3>()?.into(),
        extent: input.f32s::<3>()?.into(),
        lod_sphere: read_sphere(input)?,
        error: input.f32()?,
        page: input.u32()?,
        first: input.u32()?,
        count: input.u32()?,
        ..Node::default()
    };
    check(node.extent.min_element() >= 0.0, "a box is inside out")?;
    check(node.error > 0.0 && node.error <= ROOT_ERROR, "an error is out of range")?;
    Ok(node)
}

/// Checks that the nodes form one tree for each level, over clusters that exist. Depth and counts
/// size the renderer's work, so they are found here and never read from the file.
fn check_hierarchy(mesh: &mut CookedMesh) -> Read<()> {
    check(mesh.levels.len() <= MAX_LEVELS as usize, "a mesh has too many levels")?;
    let mut visited = vec![false; mesh.nodes.len()];
    let mut unclaimed: Vec<u32> = mesh.pages.entries.iter().map(|page| page.clusters).collect();
    let mut stack: Vec<(u32, u32)> = mesh.levels.iter().map(|level| (level.root, 1)).collect();
    while let Some((index, depth)) = stack.pop() {
        check(visited.get(index as usize) == Some(&false), "nodes do not form trees")?;
        check(depth <= MAX_DEPTH, "nodes are nested too deeply")?;
        visited[index as usize] = true;
        mesh.depth = mesh.depth.max(depth);
        let node = mesh.nodes[index as usize];
        let most = if node.page == NO_PAGE { MAX_NODE_CHILDREN } else { MAX_GROUP_CLUSTERS };
        check((1..=most).contains(&node.count), "a node's count is out of range")?;
        let end = node.first.saturating_add(node.count);
        if node.page == NO_PAGE {
            check(end as usize <= mesh.nodes.len(), "a node's children do not exist")?;
            stack.extend((node.first..end).map(|child| (child, depth + 1)));
            continue;
        }
        let page = node.page as usize;
        let exist = mesh.pages.entries.get(page).is_some_and(|page| end <= page.clusters);
        check(exist && node.count <= unclaimed[page], "a group's clusters do not exist")?;
        unclaimed[page] -= node.count;
        mesh.cluster_count = mesh.cluster_count.saturating_add(node.count);
        if node.error == ROOT_ERROR {
            mesh.root_clusters = mesh.root_clusters.saturating_add(node.count);
            mesh.root_pages = mesh.root_pages.max(node.page + 1);
        }
    }
    check(!visited.contains(&false), "a node belongs to no level")?;
    check(unclaimed.iter().all(|&count| count == 0), "a cluster belongs to no group")?;
    check(mesh.levels.is_empty() || mesh.root_clusters > 0, "a mesh has no root")?;
    let possible = mesh.root_clusters..=mesh.root_clusters.saturating_mul(MAX_CLUSTER_TRIANGLES);
    check(possible.contains(&mesh.root_triangles), "a root's triangle count is out of range")
}
