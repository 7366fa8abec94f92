//! Decides which vertices in one place stay together, such as both sides of a seam, and which part,
//! such as closed lips.

use std::collections::BTreeMap;

use glam::{UVec3, Vec3};
use sastrugi_geometry::animation::{Delta, VertexDeformation};
use sastrugi_geometry::vertex::pack_position;

use crate::MAX_VALENCE;
use crate::source::Soup;

/// Vertices whose weights differ by less than this in all, and whose moves by less than this share,
/// differ only by an exporter's rounding.
const WEIGHT_TOLERANCE: f32 = 0.01;
const MOVE_TOLERANCE: f32 = 1e-3;

fn moves_alike(a: &VertexDeformation, b: &VertexDeformation, step: f32) -> bool {
    let weight_in = |of: &VertexDeformation, joint: u16| {
        of.influences().find(|own| own.0 == joint).map_or(0.0, |own| own.1)
    };
    let unmatched = a.influences().map(|(joint, weight)| (weight - weight_in(b, joint)).max(0.0));
    let covers = |a: &VertexDeformation, b: &VertexDeformation| {
        a.deltas.iter().all(|own| {
            let other = b.deltas.binary_search_by_key(&own.target, |delta| delta.target);
            let other = other.map_or(Vec3::ZERO, |at| b.deltas[at].position);
            own.position.distance(other) <= step + MOVE_TOLERANCE * own.position.length()
        })
    };
    unmatched.sum::<f32>() < WEIGHT_TOLERANCE && covers(a, b) && covers(b, a)
}

/// `leader`, with the changes of `own`'s normal.
fn following(leader: &VertexDeformation, own: &VertexDeformation) -> VertexDeformation {
    let moves = leader.deltas.iter().map(|&it| (it.target, Delta { normal: Vec3::ZERO, ..it }));
    let mut deltas = BTreeMap::from_iter(moves);
    for &Delta { target, normal, .. } in &own.deltas {
        deltas.entry(target).or_insert(Delta { target, ..Delta::default() }).normal = normal;
    }
    VertexDeformation { deltas: deltas.into_values().collect(), ..*leader }
}

/// Gives vertices that stay together exactly the same moves. Returns a number for each vertex, which
/// among those in one place is equal for just these. It is empty for a soup that does not deform.
pub(crate) fn unify(soup: &mut Soup, step: f32) -> Vec<u32> {
    let key = |vertex: u32| (pack_position(UVec3::from_slice(soup.vertex(vertex))), vertex);
    let mut sorted = Vec::from_iter((0..soup.deformation.len() as u32).map(key));
    sorted.sort_unstable();
    let (all, mut classes) = (&mut soup.deformation, vec![0; sorted.len()]);
    for in_place in sorted.chunk_by(|a, b| a.0 == b.0) {
        let mut leaders: Vec<usize> = Vec::new();
        for vertex in in_place.iter().map(|&(_, vertex)| vertex as usize) {
            let mut known = leaders.iter().rev().take(MAX_VALENCE).copied();
            let leader = known.find(|&leader| moves_alike(&all[leader], &all[vertex], step));
            match leader {
                Some(leader) => all[vertex] = following(&all[leader], &all[vertex]),
                None => leaders.push(vertex),
            }
            classes[vertex] = leader.unwrap_or(vertex) as u32;
        }
    }
    classes
}
