//! FBX, in its text form.

use base64::Engine;
use glam::{DVec3, Vec2, Vec4};
use image::ImageFormat::Png;
use sastrugi_geometry::AlphaMode;

use crate::*;

/// A square of 100 cm on the ground of a world whose Z is up, with 2 materials, used by 2 nodes.
pub const TEXT: &str = r#"; FBX 7.4.0 project file
FBXHeaderExtension: {
    FBXVersion: 7400
}
GlobalSettings: {
    Properties70: {
        P: "UpAxis", "int", "Integer", "", 2
        P: "UpAxisSign", "int", "Integer", "", 1
        P: "FrontAxis", "int", "Integer", "", 1
        P: "FrontAxisSign", "int", "Integer", "", -1
        P: "CoordAxis", "int", "Integer", "", 0
        P: "CoordAxisSign", "int", "Integer", "", 1
        P: "UnitScaleFactor", "double", "Number", "", 1
    }
}
Objects: {
    Geometry: 1, "Geometry::", "Mesh" {
        Vertices: *12 { a: 0,0,0,100,0,0,100,100,0,0,100,0 }
        PolygonVertexIndex: *6 { a: 0,1,-3,0,2,-4 }
        LayerElementUV: 0 {
            Name: "map1"
            MappingInformationType: "ByVertice"
            ReferenceInformationType: "Direct"
            UV: *8 { a: 0,0.25,1,0,1,1,0,1 }
        }
        LayerElementMaterial: 0 {
            MappingInformationType: "ByPolygon"
            ReferenceInformationType: "IndexToDirect"
            Materials: *2 { a: 0,1 }
        }
    }
    Model: 2, "Model::low", "Mesh" {
    }
    Model: 3, "Model::high", "Mesh" {
        Properties70: {
            P: "Lcl Translation", "Lcl Translation", "", "A", 0, 0, 300
            P: "Visibility", "Visibility", "", "A", 1
        }
    }
    Material: 4, "Material::glass", "" {
        ShadingModel: "phong"
        Properties70: {
            P: "DiffuseColor", "Color", "", "A", 1, 0.5, 0
            P: "DiffuseFactor", "Number", "", "A", 0.5
            P: "TransparentColor", "Color", "", "A", 1, 1, 1
            P: "TransparencyFactor", "Number", "", "A", 0.75
        }
    }
    Material: 5, "Material::wood", "" {
        ShadingModel: "lambert"
    }
    Texture: 6, "Texture::wood", "" {
        FileName: "C:\Users\me\maps\wood.png"
        RelativeFilename: "..\maps\wood.png"
        Properties70: {
            P: "Scaling", "Vector", "", "A", 2, 2, 1
        }
    }
    Video: 7, "Video::wood", "Clip" {
        RelativeFilename: "..\maps\wood.png"
    }
}
Connections: {
    C: "OO", 2, 0
    C: "OO", 3, 0
    C: "OO", 1, 2
    C: "OO", 1, 3
    C: "OO", 4, 2
    C: "OO", 5, 2
    C: "OO", 4, 3
    C: "OO", 5, 3
    C: "OP", 6, 5, "DiffuseColor"
    C: "OO", 7, 6
}
"#;

#[test]
fn it_arrives_in_metres_with_y_up_and_shares_its_mesh() {
    let imported = load("a.FBX", TEXT);
    assert_sound(&imported);
    let model = &imported.model;
    assert_eq!((model.meshes.len(), model.placements.len(), model.triangle_count()), (1, 2, 4));
    assert!(model.bounds.min.abs_diff_eq(DVec3::NEG_Z, 1e-6), "{:?}", model.bounds);
    assert!(model.bounds.max.abs_diff_eq(DVec3::new(1.0, 3.0, 0.0), 1e-6), "{:?}", model.bounds);
    for (index, node) in model.nodes.iter().enumerate() {
        assert!(!node.name.is_empty() && node.placements == [index as u32]);
        assert_eq!(node.model_from_node, model.placements[index].model_from_mesh);
    }
    assert_eq!(model.nodes.len(), 2);
    let (mesh, placed) = (&model.meshes[0], model.placements[0].model_from_mesh);
    let [a, b, c] = corners(mesh)[0].map(|corner| placed.transform_point3(corner));
    assert!((b - a).cross(c - a).normalize().abs_diff_eq(DVec3::Y, 1e-6));
    assert_eq!((mesh.positions.len(), mesh.uv_sets[0][0]), (4, Vec2::new(0.0, 0.75)));
    assert_eq!(mesh.triangle_materials, [0, 1]);
    let glass = &model.materials[0];
    assert_eq!((&*glass.name, glass.alpha_mode), ("glass", AlphaMode::Blend));
    assert_eq!(glass.base_color, Vec4::new(0.5, 0.25, 0.0, 0.25));
    assert_eq!((glass.transmission, glass.specular, model.materials[1].specular), (0.0, 1.0, 0.0));
    assert_warned(&imported, "wood.png cannot be read");
}

#[test]
fn a_physical_material_keeps_its_layers() {
    let values = [
        ("transmission", 0.5),
        ("specularIOR", 1.25),
        ("coat", 0.75),
        ("coatRoughness", 0.125),
        ("thinFilmThickness", 300.0),
    ];
    let rows = values.map(|(key, it)| format!("P: \"Maya|{key}\", \"float\", \"\", \"\", {it}\n"));
    let arnold = r#"Implementation: 8, "Implementation::a", "" {
        Properties70: {
            P: "RenderAPI", "KString", "", "", "ARNOLD_SHADER_ID"
        }
    }
    BindingTable: 9, "BindingTable::a", "" {
    "#;
    let entries = values.map(|(key, _)| {
        format!("Entry: \"Maya|{key}\", \"FbxPropertyEntry\", \"{key}\", \"FbxSemanticEntry\"\n")
    });
    let text = TEXT
        .replace("P: \"DiffuseFactor", &format!("{}P: \"DiffuseFactor", rows.concat()))
        .replace("Video: 7", &format!("{arnold}{}}}\nVideo: 7", entries.concat()))
        .replace("C: \"OO\", 7, 6", "C: \"OO\", 4, 8\nC: \"OO\", 9, 8");
    let it = load("a.fbx", text).model.materials.remove(0);
    let read = [
        it.transmission,
        it.ior,
        it.clearcoat,
        it.clearcoat_roughness,
        it.iridescence_thickness_max,
    ];
    assert_eq!((read, it.iridescence), (values.map(|(_, value)| value), 1.0));
}

#[test]
fn a_texture_is_embedded_or_lies_where_downloads_put_it() {
    let png = picture([9, 8, 7, 255], Png);
    let content =
        format!("\"Clip\" {{\nContent: , \"{}\"", base64::prelude::BASE64_STANDARD.encode(&png));
    let embedded = TEXT.replace("\"Clip\" {", &content);
    for (text, place) in [(TEXT, "wood.png"), (TEXT, "Textures/Wood.png"), (&embedded, "other")] {
        let imported = try_files(&[("a.fbx", text.as_bytes()), (place, &png)]).unwrap();
        assert_eq!(imported.warnings, [""; 0]);
        let (wood, image) = (&imported.model.materials[1], &imported.model.images[0]);
        assert_eq!((wood.base_color, &*image.name, &*image.bytes), (Vec4::ONE, "wood.png", &*png));
        let texture_from_uv = wood.base_color_texture.unwrap().texture_from_uv;
        assert_eq!(texture_from_uv.transform_point2(Vec2::new(0.5, 0.75)), Vec2::new(1.0, 0.5));
    }
}

#[test]
fn what_is_hidden_or_bad_is_left_out() {
    for (old, new, triangles) in [
        ("\"Visibility\", \"\", \"A\", 1", "\"Visibility\", \"\", \"A\", 0", 2),
        ("Model::high", "Model::UCX_high", 2),
        ("0,100,0 }", "0,1.#IND,0 }", 2),
    ] {
        assert_eq!(
            load("a.fbx", TEXT.replace(old, new)).model.triangle_count(),
            triangles,
            "{new}"
        );
    }
    assert_refused("a.fbx", "<html>Not found</html>\n".repeat(9), "no FBX file");
}

#[test]
fn a_skin_a_blend_shape_and_their_curves_play() {
    let objects = r#"Objects: {
    Model: 10, "Model::bone", "LimbNode" {
    }
    Deformer: 11, "Deformer::", "Skin" {
    }
    Deformer: 12, "SubDeformer::", "Cluster" {
        Indexes: *2 { a: 1,2 }
        Weights: *2 { a: 1,1 }
        Transform: *16 { a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1 }
        TransformLink: *16 { a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1 }
    }
    Deformer: 13, "Deformer::", "BlendShape" {
    }
    Deformer: 14, "SubDeformer::lift", "BlendShapeChannel" {
        DeformPercent: 0
        FullWeights: *1 { a: 100 }
    }
    Geometry: 15, "Geometry::lift", "Shape" {
        Indexes: *1 { a: 3 }
        Vertices: *3 { a: 0,0,50 }
    }
    AnimationStack: 20, "AnimStack::slide", "" {
    }
    AnimationLayer: 21, "AnimLayer::", "" {
    }
    AnimationCurveNode: 22, "AnimCurveNode::T", "" {
    }
    AnimationCurveNode: 23, "AnimCurveNode::DeformPercent", "" {
    }
    AnimationCurve: 24, "AnimCurve::", "" {
        KeyTime: *2 { a: 0,46186158000 }
        KeyValueFloat: *2 { a: 0,100 }
        KeyAttrFlags: *1 { a: 4 }
        KeyAttrDataFloat: *4 { a: 0,0,0,0 }
        KeyAttrRefCount: *1 { a: 2 }
    }"#;
    let links = r#"Connections: {
    C: "OO", 10, 0
    C: "OO", 11, 1
    C: "OO", 12, 11
    C: "OO", 10, 12
    C: "OO", 13, 1
    C: "OO", 14, 13
    C: "OO", 15, 14
    C: "OO", 21, 20
    C: "OO", 22, 21
    C: "OO", 23, 21
    C: "OP", 22, 10, "Lcl Translation"
    C: "OP", 23, 14, "DeformPercent"
    C: "OP", 24, 22, "d|X"
    C: "OP", 24, 23, "d|DeformPercent""#;
    let text = TEXT.replace("Objects: {", objects).replace("Connections: {", links);
    let mut model = load("a.fbx", text.replace("    C: \"OO\", 1, 3\n", "")).model;
    let rig = std::sync::Arc::make_mut(model.rig.as_mut().unwrap());
    assert_eq!(
        (&*rig.clips[0].name, rig.clips[0].seconds, &*rig.weight_names[0]),
        ("slide", 1.0, "lift")
    );
    let mut pose = rig.rest();
    rig.clips[0].sample(0.5, &mut pose);
    rig.joints.iter_mut().zip(pose.joints).for_each(|(joint, now)| joint.rest = now);
    rig.values = pose.values;
    model.freeze();
    let placed = |point: &glam::Vec3| {
        model.placements[0]
            .model_from_mesh
            .transform_point3(model.meshes[0].origin + point.as_dvec3())
    };
    let expected = [[0.0, 0.0, 0.0], [1.5, 0.0, 0.0], [1.5, 0.0, -1.0], [0.0, 0.25, -1.0]];
    for (found, expected) in model.meshes[0].positions.iter().map(placed).zip(expected) {
        assert!(found.abs_diff_eq(expected.into(), 1e-5), "{found} for {expected:?}");
    }
}
