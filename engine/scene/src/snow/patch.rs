//! Builds one patch of untouched snow as a model of a single level. Its unit is the texel.
//!
//! The ground is part of the mesh, so bounds are tight and only trails need the offset hook. Toward a
//! coarser neighbour every other vertex is left out, so edges meet. Two instances still round a
//! shared vertex differently, and a hem below each edge closes the pinholes that this would leave.

use glam::{DAffine3, DVec2, DVec3, I64Vec2, Vec2, Vec3, Vec3Swizzles};
use sastrugi_geometry::cluster::{Level, NO_PAGE, Node, ROOT_ERROR, sphere_around_box};
use sastrugi_geometry::vertex::{VertexFormat, pack_direction};
use sastrugi_geometry::{Bounds, CookedMesh, CookedModel, ModelMaterial, PageCluster, Placement};

use super::cover::Cover;
use super::quadtree::{CELLS, Leaf};
use super::tile::Span;

/// Cells along a side of a cluster.
const CLUSTER_CELLS: i64 = 8;
/// Where there is no snow, its surface dips this many metres below the ground.
const SINK: f64 = 0.02;
/// UVs are metres, and start again after this many.
const UV_PERIOD: f64 = 1024.0;
const FORMAT: VertexFormat =
    VertexFormat { normals: true, tangents: false, colors: false, uv_sets: 2 };

#[derive(Clone, Copy)]
struct Vertex {
    /// In the world.
    position: DVec3,
    normal: Vec3,
    thickness: f64,
    /// How far its hem hangs down.
    hem: f64,
}

fn slope(at: DVec2, step: f64, height: impl Fn(DVec2) -> f64) -> DVec2 {
    let along = |axis: DVec2| (height(at + axis * step) - height(at - axis * step)) / (2.0 * step);
    DVec2::new(along(DVec2::X), along(DVec2::Y))
}

fn vertex(cover: &Cover, leaf: &Leaf, cells: I64Vec2) -> Vertex {
    let (unclamped, cell) = (leaf.node.point(cover, cells.as_dvec2()), leaf.node.cell_size(cover));
    let at = cover.clamp(unclamped);
    let (thickness, depth) = (cover.thickness(at), f64::from(cover.snow.depth));
    let lift = leaf.lift.map_or(0.0, |half_octaves| (f64::from(half_octaves) / 2.0).exp2());
    let lies = (8.0 * thickness / depth).min(1.0);
    let above_ground = thickness + lift * lies - (SINK + lift) * (1.0 - lies);
    let slope = slope(at, cell.max(cover.spacing()), |at| cover.ground(at))
        + slope(at, cell, |at| cover.thickness(at));
    Vertex {
        position: DVec3::new(at.x, cover.ground(at) + above_ground, at.y),
        normal: DVec3::new(-slope.x, 1.0, -slope.y).normalize().as_vec3(),
        thickness,
        // At the area's edge it is a wall down to the ground.
        hem: lift + if at == unclamped { cell.min(depth) } else { thickness },
    }
}

/// The grid's vertex that stands for the one at `cells`.
fn stitched(leaf: &Leaf, cells: I64Vec2) -> usize {
    let [left, right, top, bottom] = leaf.meets_coarser;
    let halves_x = (top && cells.y == 0) || (bottom && cells.y == CELLS);
    let halves_z = (left && cells.x == 0) || (right && cells.x == CELLS);
    let cells = cells & !I64Vec2::new(halves_x.into(), halves_z.into());
    (cells.y * (CELLS + 1) + cells.x) as usize
}

/// Diagonals alternate so that all run through even vertices, which stitching keeps.
fn cluster_triangles(leaf: &Leaf, first: I64Vec2) -> Vec<[usize; 3]> {
    let quad = |cell: I64Vec2| {
        let [a, b, c, d] = [I64Vec2::ZERO, I64Vec2::Y, I64Vec2::ONE, I64Vec2::X]
            .map(|corner| stitched(leaf, cell + corner));
        if (cell.x + cell.y) % 2 == 0 { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] }
    };
    Span { min: first, max: first + (CLUSTER_CELLS - 1) }.iter().flat_map(quad).collect()
}

/// Adds the lower vertices of the hem that runs from one corner to another, and faces outward.
fn hem_triangles(
    leaf: &Leaf,
    [from, to]: [I64Vec2; 2],
    vertices: &mut Vec<Vertex>,
) -> Vec<[usize; 3]> {
    let mut edge: Vec<_> =
        (0..=CELLS).map(|i| stitched(leaf, from * CELLS + (to - from) * i)).collect();
    edge.dedup_by_key(|&mut index| vertices[index].position);
    let first = vertices.len();
    for &index in &edge {
        let top = vertices[index];
        vertices.push(Vertex { position: top.position - DVec3::Y * top.hem, ..top });
    }
    let quad = |(low, pair): (usize, &[usize])| [[pair[0], low, pair[1]], [pair[1], low, low + 1]];
    (first..).zip(edge.windows(2)).flat_map(quad).collect()
}

/// The vertices, and each cluster's triangles.
fn triangulate(cover: &Cover, leaf: &Leaf) -> (Vec<Vertex>, Vec<Vec<[usize; 3]>>) {
    let square = |last: i64| Span { min: I64Vec2::ZERO, max: I64Vec2::splat(last) }.iter();
    let mut vertices: Vec<Vertex> = square(CELLS).map(|cells| vertex(cover, leaf, cells)).collect();
    let firsts = square(CELLS / CLUSTER_CELLS - 1).map(|cluster| cluster * CLUSTER_CELLS);
    let mut clusters: Vec<_> = firsts.map(|first| cluster_triangles(leaf, first)).collect();
    let corners = [I64Vec2::ZERO, I64Vec2::Y, I64Vec2::ONE, I64Vec2::X, I64Vec2::ZERO];
    clusters.extend(corners.array_windows().map(|&ends| hem_triangles(leaf, ends, &mut vertices)));

    let is_drawn = |triangle: &[usize; 3]| {
        let [a, b, c] = triangle.map(|index| vertices[index].position);
        a != b && b != c && c != a && triangle.iter().any(|&index| vertices[index].thickness > 0.0)
    };
    clusters.iter_mut().for_each(|triangles| triangles.retain(is_drawn));
    clusters.retain(|triangles| !triangles.is_empty());
    (vertices, clusters)
}

/// A patch's model and where it stands; `None` if it has no snow.
pub(super) fn build(cover: &Cover, leaf: &Leaf) -> Option<(CookedModel, DVec3)> {
    let (vertices, clusters) = triangulate(cover, leaf);
    let used = clusters.iter().flatten().flatten().map(|&index| [vertices[index].position; 2]);
    let [min, max] = used.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
    let corner = leaf.node.point(cover, DVec2::ZERO);
    let origin = DVec3::new(corner.x, min.y, corner.y);
    let grid_step = ((max - origin).max_element() / cover.texel_size).log2().ceil().max(0.0).exp2()
        / (1 << 20) as f64;
    let on_grid = |position: DVec3| ((position - origin) / (cover.texel_size * grid_step)).round();

    let uv_origin = corner.rem_euclid(DVec2::splat(UV_PERIOD)) - corner;
    let words = |vertex: &Vertex| {
        let [x, y, z] = on_grid(vertex.position).as_uvec3().to_array();
        let Vec2 { x: u, y: v } = (vertex.position.xz() + uv_origin).as_vec2();
        let thickness = (vertex.thickness as f32).to_bits();
        [x, y, z, pack_direction(vertex.normal, 14), u.to_bits(), v.to_bits(), thickness, 0]
    };
    let renumber = |triangles: &Vec<[usize; 3]>| {
        let (mut numbers, mut data) = (vec![None; vertices.len()], Vec::new());
        let mut number = |index: usize| {
            *numbers[index].get_or_insert_with(|| {
                data.push(words(&vertices[index]));
                (data.len() - 1) as u8
            })
        };
        let triangles: Vec<[u8; 3]> = triangles.iter().map(|it| it.map(&mut number)).collect();
        (data, triangles)
    };
    let clusters: Vec<_> = clusters.iter().map(renumber).collect();
    let mesh = one_group(&clusters, [min, max].map(|corner| on_grid(corner).as_vec3()), grid_step);
    let [min, max] = [min, max].map(|corner| (corner - origin) / cover.texel_size);
    let model = CookedModel {
        meshes: vec![mesh],
        placements: vec![Placement { mesh: 0, model_from_mesh: DAffine3::IDENTITY }],
        materials: [ModelMaterial::default()].into(),
        bounds: Bounds { min, max },
        ..CookedModel::default()
    };
    Some((model, origin))
}

/// A cluster's vertices in [`FORMAT`], and its triangles.
type Cluster = (Vec<[u32; 8]>, Vec<[u8; 3]>);

fn one_group(clusters: &[Cluster], [min, max]: [Vec3; 2], grid_step: f64) -> CookedMesh {
    let page = clusters.iter().map(|(vertices, triangles)| PageCluster {
        vertices: vertices.as_flattened(),
        triangles,
        material: 0,
        error: 0.0,
        lod_sphere: Default::default(),
        finer_page: NO_PAGE,
    });
    let triangles: usize = clusters.iter().map(|(_, triangles)| triangles.len()).sum();
    let (center, extent, count) = ((min + max) / 2.0, (max - min) / 2.0, clusters.len() as u32);
    let lod_sphere = sphere_around_box(min, max);
    let mut mesh = CookedMesh {
        name: "snow".into(),
        grid_step,
        center,
        extent,
        lod_sphere,
        source_triangles: triangles as u64,
        cluster_count: count,
        root_clusters: count,
        root_triangles: triangles as u32,
        depth: 1,
        levels: vec![Level { root: 0, max_error: ROOT_ERROR, min_cluster_error: 0.0 }],
        nodes: vec![Node {
            center,
            extent,
            error: ROOT_ERROR,
            lod_sphere,
            count,
            ..Node::default()
        }],
        root_pages: 1,
        ..CookedMesh::default()
    };
    mesh.set_plain_page(FORMAT, &page.collect::<Vec<_>>());
    mesh
}
