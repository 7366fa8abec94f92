//! Lays a hierarchy out as pages and as one tree of nodes for each level.

use std::cmp::Reverse;

use glam::{Vec3, Vec4};
use rayon::prelude::*;
use sastrugi_geometry::cluster::{
    Level, MAX_DEFORMED_PAGE_BYTES, MAX_GROUP_CLUSTERS, MAX_NODE_CHILDREN, MAX_PAGE_BYTES, NO_PAGE,
    Node, ROOT_ERROR,
};
use sastrugi_geometry::{CookedMesh, EncodedPage, Mesh, PageCluster, deformation_bytes};

use crate::hierarchy::{Group, Hierarchy};
use crate::meshlet::Meshlet;
use crate::{CookError, spatial};

/// Groups are added to a page up to this size; only a single large group goes beyond it.
const PAGE_BYTES: usize = MAX_PAGE_BYTES / 4;
/// The first page is always resident, whether or not its mesh is in sight.
const FIRST_PAGE_BYTES: usize = 16 << 10;

/// Where a group's clusters lie.
#[derive(Clone, Copy, Default)]
struct Place {
    page: u32,
    first: u32,
}

pub(crate) fn pack(
    hierarchy: &Hierarchy,
    source: &Mesh,
    materials: u32,
) -> Result<CookedMesh, CookError> {
    let groups = &hierarchy.groups;
    let same_level = |&a: &usize, &b: &usize| groups[a].level == groups[b].level;
    let mut order: Vec<usize> = (0..groups.len()).collect();
    order.sort_by_key(|&group| Reverse(groups[group].level));
    for level in order.chunk_by_mut(same_level) {
        spatial::sort(level, |&group| groups[group].sphere.truncate());
    }
    let places = assign_pages(hierarchy, &order).ok_or_else(|| {
        let mib = MAX_DEFORMED_PAGE_BYTES >> 20;
        let cause =
            format!("so many morph targets overlap that a page is over the limit of {mib} MiB");
        CookError::mesh(source, cause)
    })?;

    let mut mesh = CookedMesh {
        name: source.name.clone(),
        grid_origin: hierarchy.grid.origin,
        grid_step: hierarchy.grid.step,
        source_triangles: source.triangles.len() as u64,
        cluster_count: hierarchy.cluster_count() as u32,
        root_triangles: hierarchy.root_triangles() as u32,
        ..CookedMesh::default()
    };
    for (group, place) in groups.iter().zip(&places).filter(|(group, _)| group.error == ROOT_ERROR)
    {
        mesh.root_clusters += group.meshlets.len() as u32;
        mesh.root_pages = mesh.root_pages.max(place.page + 1);
    }
    for level in order.chunk_by(same_level).rev() {
        let leaves = level.iter().flat_map(|&group| leaves(&groups[group], places[group]));
        let root = add_tree(&mut mesh, leaves.collect());
        let meshlets = level.iter().flat_map(|&group| &groups[group].meshlets);
        let finer_error = mesh.levels.last().map_or(0.0, |finer| finer.max_error);
        mesh.levels.push(Level {
            root,
            max_error: mesh.nodes[root as usize].error.max(finer_error),
            min_cluster_error: meshlets.map(|meshlet| meshlet.error).fold(ROOT_ERROR, f32::min),
        });
    }
    let roots: Vec<Node> =
        mesh.levels.iter().map(|level| mesh.nodes[level.root as usize]).collect();
    if !roots.is_empty() {
        let whole = branch(&roots, 0);
        (mesh.center, mesh.extent, mesh.lod_sphere) =
            (whole.center, whole.extent, whole.lod_sphere);
    }
    let pages = order.par_chunk_by(|&a, &b| places[a].page == places[b].page);
    mesh.set_pages(pages.map(|page| encode(hierarchy, page, &places)).collect(), materials);
    hierarchy.deformations.iter().for_each(|own| own.attach(&mut mesh));
    Ok(mesh)
}

/// Fills pages with the groups in `order`, and returns each group's place. `None` if one fits no page.
fn assign_pages(hierarchy: &Hierarchy, order: &[usize]) -> Option<Vec<Place>> {
    let mut places = vec![Place::default(); order.len()];
    let (mut next, mut used) = (Place::default(), 0);
    for &group in order {
        let meshlets = &hierarchy.groups[group].meshlets;
        let bytes_of = |meshlet: &Meshlet| {
            let own = hierarchy.deformations.as_ref().map(|all| all.of(meshlet, hierarchy.format));
            meshlet.page_bytes(hierarchy.format) + own.map_or(0, |own| deformation_bytes(&own))
        };
        let bytes = Some(meshlets.iter().map(bytes_of).sum::<usize>());
        let bytes = bytes.filter(|&bytes| bytes <= MAX_DEFORMED_PAGE_BYTES)?;
        let room = if next.page == 0 { FIRST_PAGE_BYTES } else { PAGE_BYTES };
        if used > 0 && used + bytes > room {
            (next, used) = (Place { page: next.page + 1, first: 0 }, 0);
        }
        places[group] = next;
        next.first += meshlets.len() as u32;
        used += bytes;
    }
    Some(places)
}

fn encode(hierarchy: &Hierarchy, groups: &[usize], places: &[Place]) -> EncodedPage {
    let meshlets = groups.iter().flat_map(|&group| &hierarchy.groups[group].meshlets);
    let clusters = meshlets.clone().map(|meshlet| PageCluster {
        vertices: &meshlet.vertices,
        triangles: &meshlet.triangles,
        material: meshlet.material,
        error: meshlet.error,
        lod_sphere: meshlet.sphere,
        finer_page: meshlet.source.map_or(NO_PAGE, |group| places[group].page),
    });
    let (format, clusters) = (hierarchy.format, Vec::from_iter(clusters));
    let Some(all) = &hierarchy.deformations else { return EncodedPage::new(format, &clusters) };
    let own = Vec::from_iter(meshlets.map(|meshlet| all.of(meshlet, format)));
    EncodedPage::deformed(format, &clusters, &own, all.morph_step)
}

fn boxed(corners: impl Iterator<Item = [Vec3; 2]>) -> Node {
    let (min, max) = spatial::bounds(corners.flatten());
    Node { center: (min + max) / 2.0, extent: (max - min) / 2.0, ..Node::default() }
}

fn leaves(group: &Group, place: Place) -> impl Iterator<Item = Node> {
    (0..).zip(group.meshlets.chunks(MAX_GROUP_CLUSTERS as usize)).map(move |(index, meshlets)| {
        Node {
            error: group.error,
            lod_sphere: group.sphere,
            page: place.page,
            first: place.first + index * MAX_GROUP_CLUSTERS,
            count: meshlets.len() as u32,
            ..boxed(meshlets.iter().map(|meshlet| [meshlet.min, meshlet.max]))
        }
    })
}

fn branch(children: &[Node], first: usize) -> Node {
    let spheres: Vec<Vec4> = children.iter().map(|child| child.lod_sphere).collect();
    Node {
        error: children.iter().map(|child| child.error).fold(0.0, f32::max),
        lod_sphere: spatial::enclosing_sphere(&spheres),
        page: NO_PAGE,
        first: first as u32,
        count: children.len() as u32,
        ..boxed(children.iter().map(|c| [c.center - c.extent, c.center + c.extent]))
    }
}

/// Adds a tree above leaves that are in spatial order, and returns its root.
fn add_tree(mesh: &mut CookedMesh, mut row: Vec<Node>) -> u32 {
    let mut depth = 1;
    while row.len() > 1 {
        let parent = |children: &[Node]| {
            if let [only] = children {
                return *only;
            }
            mesh.nodes.extend(children);
            branch(children, mesh.nodes.len() - children.len())
        };
        row = row.chunks(MAX_NODE_CHILDREN as usize).map(parent).collect();
        depth += 1;
    }
    mesh.depth = mesh.depth.max(depth);
    mesh.nodes.extend(row);
    mesh.nodes.len() as u32 - 1
}
