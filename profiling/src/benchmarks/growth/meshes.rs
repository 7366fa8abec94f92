//! Meshes of any size, usual and degenerate, and their files in each format.

use std::f32::consts::TAU;

use serde_json::{Value, json};

pub struct Soup {
    positions: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
}

fn lines<T>(items: impl IntoIterator<Item = T>, line: impl Fn(T) -> String) -> String {
    items.into_iter().map(|item| line(item) + "\n").collect()
}

/// A line of text for each number below `count`.
pub fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    lines(0..count, line)
}

/// A number from 0 to 1 that looks random.
fn noise(seed: usize) -> f32 {
    (seed as f64 * seed as f64 * 0.618_033_988_749).fract() as f32
}

/// Each has about `count` triangles.
impl Soup {
    pub fn hills(count: usize) -> Self {
        let side = (count as u32 / 2).isqrt() + 1;
        let position = |at: u32| {
            let (x, z) = ((at % side) as f32, (at / side) as f32);
            [x, (0.7 * x).sin() * (0.9 * z).cos() + 9.0 * (0.05 * (x + z)).sin(), z]
        };
        let cells = (0..side * (side - 1)).filter(|at| at % side != side - 1);
        let quad = |at| [[at, at + side, at + 1], [at + 1, at + side, at + side + 1]];
        Self {
            positions: (0..side * side).map(position).collect(),
            triangles: cells.flat_map(quad).collect(),
        }
    }

    /// Triangles that share no vertex.
    fn loose(count: usize, triangle: impl Fn(usize) -> [[f32; 3]; 3]) -> Self {
        let triangles = (0..count as u32).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]).collect();
        Self { positions: (0..count).flat_map(triangle).collect(), triangles }
    }

    pub fn leaves(count: usize) -> Self {
        let width = (count as f32).cbrt();
        Self::loose(count, |leaf| {
            let [x, y, z] = [0, 1, 2].map(|axis| width * noise(3 * leaf + axis));
            [[x, y, z], [x + 0.4, y, z + 0.1], [x, y + 0.3, z + 0.3]]
        })
    }

    /// Specks on a ground that is a million times as wide.
    pub fn specks(count: usize) -> Self {
        Self::loose(count, |speck| match [0, 1].map(|axis| 1000.0 * noise(2 * speck + axis)) {
            _ if speck == 0 => [[0.0; 3], [0.0, 0.0, 1000.0], [1000.0, 0.0, 0.0]],
            [x, z] => [[x, 1.0, z], [x, 1.0, z + 0.001], [x + 0.001, 1.0, z]],
        })
    }

    pub fn repeated(count: usize) -> Self {
        Self::loose(count, |_| [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])
    }

    /// They have no area.
    pub fn collinear(count: usize) -> Self {
        Self::loose(count, |at| [0, 1, 2].map(|corner| [(at + corner) as f32, 0.0, 0.0]))
    }

    fn rim(at: usize, count: usize) -> [f32; 3] {
        let (sin, cos) = (TAU * at as f32 / count as f32).sin_cos();
        [cos, 0.0, sin]
    }

    /// All share one point.
    pub fn fan(count: usize) -> Self {
        Self::loose(count, |at| [[0.0, 1.0, 0.0], Self::rim(at + 1, count), Self::rim(at, count)])
    }

    /// All share one edge.
    pub fn book(count: usize) -> Self {
        Self::loose(count, |at| [[0.0; 3], [0.0, 1.0, 0.0], Self::rim(at, count)])
    }
}

impl Soup {
    pub fn obj(&self) -> String {
        lines(&self.positions, |[x, y, z]| format!("v {x} {y} {z}"))
            + &lines(&self.triangles, |[a, b, c]| format!("f {} {} {}", a + 1, b + 1, c + 1))
    }

    /// With other UVs at every corner, so that no triangle is a copy of another.
    pub fn obj_with_seams(&self) -> String {
        let corner = |vertex: u32| format!("{0}/{0}", vertex + 1);
        lines(&self.positions, |[x, y, z]| format!("v {x} {y} {z}"))
            + &numbered(self.positions.len(), |at| format!("vt {} {}", noise(at), noise(at + 1)))
            + &lines(&self.triangles, |corners| format!("f {}", corners.map(corner).join(" ")))
    }

    fn ply_header(&self, format: &str) -> String {
        format!(
            "ply\nformat {format} 1.0\nelement vertex {}\nproperty float x\nproperty float y\n\
             property float z\nelement face {}\nproperty list uchar uint vertex_indices\n\
             end_header\n",
            self.positions.len(),
            self.triangles.len()
        )
    }

    pub fn text_ply(&self) -> String {
        self.ply_header("ascii")
            + &lines(&self.positions, |[x, y, z]| format!("{x} {y} {z}"))
            + &lines(&self.triangles, |[a, b, c]| format!("3 {a} {b} {c}"))
    }

    pub fn binary_ply(&self) -> Vec<u8> {
        let mut bytes = self.ply_header("binary_little_endian").into_bytes();
        bytes.extend(bytemuck::cast_slice(&self.positions));
        for triangle in &self.triangles {
            bytes.push(3);
            bytes.extend(bytemuck::bytes_of(triangle));
        }
        bytes
    }

    fn corners(&self) -> impl Iterator<Item = [[f32; 3]; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|at| self.positions[at as usize]))
    }

    pub fn text_stl(&self) -> String {
        let facets = lines(self.corners(), |corners| {
            let vertices = lines(corners, |[x, y, z]| format!("vertex {x} {y} {z}"));
            format!("facet normal 0 0 0\nouter loop\n{vertices}endloop\nendfacet")
        });
        format!("solid a\n{facets}endsolid a\n")
    }

    pub fn binary_stl(&self) -> Vec<u8> {
        let mut bytes = [&[0; 80][..], &(self.triangles.len() as u32).to_le_bytes()].concat();
        for corners in self.corners() {
            bytes.extend([&[0; 12][..], bytemuck::bytes_of(&corners), &[0; 2]].concat());
        }
        bytes
    }

    pub fn text_fbx(&self) -> String {
        let array =
            |values: Vec<String>| format!("*{} {{ a: {} }}", values.len(), values.join(","));
        let positions = array(self.positions.as_flattened().iter().map(f32::to_string).collect());
        // A polygon's last corner has its bits flipped.
        let corners = self.triangles.iter().flat_map(|&[a, b, c]| [a, b, !c]);
        let corners = array(corners.map(|corner| (corner as i32).to_string()).collect());
        format!(
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {{ FBXVersion: 7400 }}\nObjects: {{\n\
             Geometry: 1, \"Geometry::a\", \"Mesh\" {{\nVertices: {positions}\n\
             PolygonVertexIndex: {corners}\n}}\nModel: 2, \"Model::a\", \"Mesh\" {{\n}}\n}}\n\
             Connections: {{\nC: \"OO\",1,2\nC: \"OO\",2,0\n}}\n"
        )
    }

    /// With `nodes` nodes, which take turns with `meshes` meshes that each have a material.
    pub fn glb(&self, nodes: usize, meshes: usize) -> Vec<u8> {
        let data: [&[u8]; 2] =
            [bytemuck::cast_slice(&self.positions), bytemuck::cast_slice(&self.triangles)];
        let all = |count, item: &dyn Fn(usize) -> Value| Vec::from_iter((0..count).map(item));
        let primitive =
            |at| json!({ "attributes": { "POSITION": 0 }, "indices": 1, "material": at });
        let document = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": Vec::from_iter(0..nodes) }],
            "nodes": all(nodes, &|at| json!({ "mesh": at % meshes, "translation": [at, 0, 0] })),
            "meshes": all(meshes, &|at| json!({ "primitives": [primitive(at)] })),
            "materials": all(meshes, &|at| json!({ "name": format!("m{at}") })),
            "buffers": [{ "byteLength": data[0].len() + data[1].len() }],
            "bufferViews": [
                { "buffer": 0, "byteLength": data[0].len() },
                { "buffer": 0, "byteOffset": data[0].len(), "byteLength": data[1].len() },
            ],
            "accessors": [
                { "bufferView": 0, "componentType": 5126, "count": self.positions.len(), "type": "VEC3" },
                { "bufferView": 1, "componentType": 5125, "count": data[1].len() / 4, "type": "SCALAR" },
            ],
        });
        let mut text = document.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let chunk =
            |kind: &[u8], bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), kind, bytes].concat();
        let chunks = [chunk(b"JSON", &text), chunk(b"BIN\0", &data.concat())].concat();
        [&b"glTF\x02\0\0\0"[..], &(12 + chunks.len() as u32).to_le_bytes(), &chunks].concat()
    }
}
