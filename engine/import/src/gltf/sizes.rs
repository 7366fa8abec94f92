//! Holds what a document promises against the limits, before anything is allocated for it.

use gltf::json::Root;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;

use super::document::{Document, Node};
use super::nodes::Visit;
use crate::Read;
use crate::limits::{MAX_ELEMENTS, MAX_NODE_DEPTH, MAX_PLACEMENTS, at_most};

#[derive(Clone, Copy)]
enum Subtree {
    Unseen,
    Open,
    Measured { nodes: usize, levels: usize },
}

/// Refuses cycles, and trees that are too deep or too large. All indices must exist.
pub fn check_tree(nodes: &[Node], roots: &[usize]) -> Read<()> {
    measure(nodes, roots, 0, &mut vec![Subtree::Unseen; nodes.len()]).map(drop)
}

/// The nodes and levels of the trees at `roots`. A node counts once for each path to it, so a few
/// with several parents can stand for billions.
fn measure(
    nodes: &[Node],
    roots: &[usize],
    depth: usize,
    known: &mut [Subtree],
) -> Read<(usize, usize)> {
    let (mut count, mut deepest) = (0, 0);
    for &root in roots {
        let (below, levels) = match known[root] {
            Subtree::Open => return Err(format!("nodes[{root}] is its own ancestor")),
            Subtree::Measured { nodes, levels } => (nodes, levels),
            Subtree::Unseen => {
                at_most(depth + 1, MAX_NODE_DEPTH, "levels of nodes")?;
                known[root] = Subtree::Open;
                measure(nodes, &nodes[root].children, depth + 1, known)?
            }
        };
        known[root] = Subtree::Measured { nodes: below, levels };
        (count, deepest) = (count + below + 1, deepest.max(levels + 1));
        at_most(depth + deepest, MAX_NODE_DEPTH, "levels of nodes")?;
        at_most(count, MAX_PLACEMENTS, "nodes")?;
    }
    Ok((count, deepest))
}

/// Refuses too many instances, triangles or vertices, by the accessors' counts.
pub fn check_counts(document: &Document, visits: &[Visit]) -> Read<()> {
    let root = &document.root;
    let mut is_used = vec![document.tree.nodes.is_empty(); root.meshes.len()];
    let mut instances = 0;
    for node in visits.iter().map(|&(index, _)| &document.tree.nodes[index]) {
        let Some(is_used) = node.mesh.and_then(|mesh| is_used.get_mut(mesh)) else { continue };
        *is_used = true;
        let lists = node.extensions.instancing.iter().flat_map(|it| it.attributes.values());
        instances += lists.map(|&list| count(root, list)).max().unwrap_or(1);
        at_most(instances, MAX_PLACEMENTS, "instances")?;
    }
    let (mut vertices, mut triangles) = (0, 0);
    for (mesh, _) in root.meshes.iter().zip(is_used).filter(|&(_, is_used)| is_used) {
        let mut previous: Option<&Primitive> = None;
        for primitive in &mesh.primitives {
            let positions = primitive.attributes.get(&Valid(Semantic::Positions));
            let own = positions.map_or(0, |list| count(root, list.value()));
            if previous.replace(primitive).is_none_or(|it| it.attributes != primitive.attributes) {
                vertices += own;
            }
            let corners = primitive.indices.map_or(own, |list| count(root, list.value()));
            triangles +=
                if primitive.mode == Valid(Mode::Triangles) { corners / 3 } else { corners };
            at_most(vertices, MAX_ELEMENTS, "vertices")?;
            at_most(triangles, MAX_ELEMENTS, "triangles")?;
        }
    }
    Ok(())
}

/// Small enough to add up. An accessor that is missing is named when it is read.
fn count(root: &Root, accessor: usize) -> usize {
    root.accessors.get(accessor).map_or(0, |it| it.count.0.min(1 << 48) as usize)
}
