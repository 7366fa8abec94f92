//! Small files that stand for far more than the limits allow. Reading any of them would take
//! gigabytes.

use std::io::Write;

use serde_json::{Value, json};

use crate::gltf::with;
use crate::*;

#[test]
fn nodes_with_several_parents_are_counted_and_not_walked() {
    let doubling = (1..60).map(|next| json!({ "children": [next, next] }));
    let nodes = doubling.chain([json!({ "mesh": 0 })]).collect();
    assert_refused("a.gltf", with(&[("/nodes", nodes)]), "nodes are more than the limit");
}

#[test]
fn a_depth_that_only_a_second_parent_gives_is_refused() {
    // The lower half is met first, near the root.
    let mut nodes: Vec<Value> = (1..6000).map(|next| json!({ "children": [next] })).collect();
    nodes.push(json!({ "mesh": 0 }));
    let text = with(&[("/nodes", nodes.into()), ("/scenes/0/nodes", json!([3000, 0]))]);
    assert_refused("a.gltf", text, "levels of nodes are more than the limit");
}

#[test]
fn lists_that_are_used_again_and_again_are_added_up_first() {
    let zeros = json!({ "componentType": 5126, "type": "VEC3", "count": 16_000_000 });
    let accessors = ("/accessors", json!([zeros, zeros]));
    let primitives = (0..40).map(|n| json!({ "attributes": { "POSITION": n % 2 } })).collect();
    let text = with(&[accessors.clone(), ("/meshes/0/primitives", primitives)]);
    assert_refused("a.gltf", text, "gltf: 544000000 vertices are more than the limit");

    let copies = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } });
    let text =
        with(&[accessors, ("/nodes/0/extensions", copies), ("/scenes/0/nodes", json!([0, 0]))]);
    assert_refused("a.gltf", text, "32000000 instances are more than the limit");
}

#[test]
fn images_are_added_up_by_their_headers() {
    // A JPEG's size can be changed without a checksum to mend.
    let mut jpeg = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(8, 8).write_to(&mut jpeg, image::ImageFormat::Jpeg).unwrap();
    let mut jpeg = jpeg.into_inner();
    let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    jpeg[frame + 5..][..4].copy_from_slice(&[0x40, 0, 0x40, 0]);
    let import = |count: usize| {
        let each = |item: fn(usize) -> Value| (0..count).map(item).collect();
        let text = with(&[
            (
                "/meshes/0/primitives",
                each(|n| json!({ "attributes": { "POSITION": 0 }, "material": n })),
            ),
            ("/materials", each(|n| json!({ "emissiveTexture": { "index": n } }))),
            ("/textures", each(|n| json!({ "source": n }))),
            ("/images", each(|_| json!({ "uri": "a.jpg" }))),
        ]);
        try_files(&[("a.gltf", text.as_bytes()), ("a.jpg", &jpeg)])
    };
    assert_eq!(import(32).unwrap().model.images.len(), 32);
    assert!(import(33).unwrap_err().cause.contains("texels in its images are more than the limit"));
}

#[test]
fn a_file_that_unzips_to_a_thousand_times_its_size_is_given_up() {
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    member.write_all(&vec![b' '; 1 << 20]).unwrap();
    assert_refused("a.obj.gz", member.finish().unwrap().repeat(2000), "100 times its size");
}
