//! Flattens a mesh's hierarchy for the device, where each level of nodes costs a dispatch and a barrier.
//!
//! A cooked level is a tree of eight children to a node. Here its root holds all its groups, or, if
//! those are many, one layer of branches that hold them. Every node keeps its cooked bounds.

use std::borrow::Cow;
use std::ops::Range;

use sastrugi_geometry::CookedMesh;
use sastrugi_geometry::cluster::{Level, NO_PAGE, Node, ROOT_ERROR};

use crate::Result;
use crate::core::table::{Ranges, Table};

/// A root holds up to this many groups itself. Testing one costs about a five-hundredth of drawing it.
const MAX_FLAT_GROUPS: usize = 512;

#[derive(Default)]
pub struct Hierarchy {
    pub levels: Vec<Level>,
    pub nodes: Vec<Node>,
    /// Copies of the groups that have no coarser form.
    pub root_groups: Range<u32>,
    /// The most nodes below a root on the way to a group, that included: 0 to 2.
    pub depth: u32,
}

/// Puts the count of each node's shares into `table`, and then those, for a mesh that deforms. Returns
/// its nodes, with that place as their `branch`, and what they take of the table.
pub fn link_shares<'a>(
    mesh: &'a CookedMesh,
    (ranges, table): &mut (Ranges, Table<u64>),
) -> Result<(Cow<'a, [Node]>, Range<u32>)> {
    let Some(own) = &mesh.deformation else { return Ok((Cow::Borrowed(&mesh.nodes), 0..0)) };
    let range = ranges.allocate(own.node_shares.iter().map(|shares| 1 + shares.len()).sum())?;
    let (mut nodes, mut entries) = (mesh.nodes.clone(), Vec::new());
    for (node, shares) in nodes.iter_mut().zip(&own.node_shares) {
        node.branch = range.start + entries.len() as u32;
        entries.push(shares.len() as u64);
        entries.extend(shares.iter().map(|&share| bytemuck::cast::<_, u64>(share)));
    }
    table.write(range.start, &entries);
    Ok((nodes.into(), range))
}

fn children<'a>(node: &Node, cooked: &'a [Node]) -> &'a [Node] {
    let range = node.first as usize..(node.first + node.count) as usize;
    if node.page == NO_PAGE { &cooked[range] } else { &[] }
}

fn groups_below(node: &Node, cooked: &[Node]) -> Vec<Node> {
    match node.page {
        NO_PAGE => children(node, cooked).iter().flat_map(|it| groups_below(it, cooked)).collect(),
        _ => vec![*node],
    }
}

/// The highest nodes that each have at most `most` groups below them.
fn cut(node: &Node, cooked: &[Node], most: usize) -> Vec<Node> {
    match groups_below(node, cooked).len() <= most {
        true => vec![*node],
        false => children(node, cooked).iter().flat_map(|it| cut(it, cooked, most)).collect(),
    }
}

impl Hierarchy {
    pub fn flatten(levels: &[Level], cooked: &[Node]) -> Self {
        let (mut flat, mut root_groups) = (Self::default(), Vec::new());
        for level in levels {
            let root = cooked[level.root as usize];
            let groups = groups_below(&root, cooked);
            root_groups.extend(groups.iter().filter(|group| group.error >= ROOT_ERROR));
            let at = flat.append(&[root]).start;
            flat.levels.push(Level { root: at, ..*level });
            if groups.len() <= MAX_FLAT_GROUPS {
                flat.adopt(at, &groups, 1);
                continue;
            }
            // Subtrees are an eighth to all of this, so both layers are about as wide.
            let branches = cut(&root, cooked, 3 * groups.len().isqrt());
            for (at, branch) in flat.adopt(at, &branches, 1).zip(&branches) {
                flat.adopt(at, &groups_below(branch, cooked), 2);
            }
        }
        flat.root_groups = flat.append(&root_groups);
        flat
    }

    fn append(&mut self, nodes: &[Node]) -> Range<u32> {
        let first = self.nodes.len() as u32;
        self.nodes.extend(nodes);
        first..self.nodes.len() as u32
    }

    /// Gives a node new children, unless it is a group.
    fn adopt(&mut self, parent: u32, children: &[Node], depth: u32) -> Range<u32> {
        if self.nodes[parent as usize].page != NO_PAGE {
            return 0..0;
        }
        let range = self.append(children);
        let parent = &mut self.nodes[parent as usize];
        (parent.first, parent.count) = (range.start, range.len() as u32);
        self.depth = self.depth.max(depth);
        range
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A tree over groups that are numbered by their page. Every tenth is a root group.
    fn tree(groups: u32) -> (Level, Vec<Node>) {
        let error = |page: u32| if page.is_multiple_of(10) { ROOT_ERROR } else { 1.0 };
        let group = |page| Node { page, error: error(page), ..Node::default() };
        let (mut nodes, mut layer) = (Vec::from_iter((0..groups).map(group)), 0..groups);
        while layer.len() > 1 {
            let branch = |first| Node {
                page: NO_PAGE,
                first,
                count: 8.min(layer.end - first),
                ..Node::default()
            };
            nodes.extend(layer.clone().step_by(8).map(branch));
            layer = layer.end..nodes.len() as u32;
        }
        (Level { root: layer.start, ..Level::default() }, nodes)
    }

    #[test]
    fn every_group_is_reached_once_within_two_narrow_layers() {
        for (groups, depth) in [(1, 0), (7, 1), (512, 1), (513, 2), (20_001, 2)] {
            let (level, cooked) = tree(groups);
            let Hierarchy { levels, nodes, root_groups, depth: found } =
                Hierarchy::flatten(&[level], &cooked);
            assert_eq!(found, depth);
            let mut layer = vec![nodes[levels[0].root as usize]];
            for _ in 0..depth {
                let open = |it: &Node| match it.page {
                    NO_PAGE => children(it, &nodes).to_vec(),
                    _ => vec![*it],
                };
                assert!(layer.iter().all(|it| open(it).len() <= MAX_FLAT_GROUPS));
                layer = layer.iter().flat_map(open).collect();
            }
            assert!(layer.iter().map(|it| it.page).eq(0..groups));
            assert!(root_groups.map(|at| nodes[at as usize].page).eq((0..groups).step_by(10)));
        }
    }
}
