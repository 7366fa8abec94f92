use glam::{Affine2, DAffine3, DVec3, Vec2, Vec3, Vec4};

use super::container::{self, Container, NewSection, REQUIRED};
use super::*;
use crate::cluster::{Level, NO_PAGE, Node, ROOT_ERROR};
use crate::vertex::{self, VertexFormat};
use crate::*;

/// Written by the first release from [`sample`]. Never replace it.
const VERSION_1: &[u8] = include_bytes!("version-1.sgeo");
const TAGS: [Tag; 6] = [MODEL, MATERIALS, LIGHTS, MESHES, IMAGES, PAGES];
const FORMAT: VertexFormat =
    VertexFormat { normals: true, tangents: true, colors: true, uv_sets: 2 };

/// The vertex of a bumpy 4 by 4 sheet at a position, with every attribute.
fn vertex_at(x: u32, y: u32) -> Vec<u32> {
    let at = Vec2::new(x as f32, y as f32);
    let mut words = vec![x * 100, y * 100, x * y % 3 * 7];
    words.push(vertex::pack_direction((at - 1.0).extend(0.0 - at.x * at.y), 11));
    words.push(vertex::pack_tangent(Vec4::new(1.0, at.x, 0.0, 1.5 - at.y), 16));
    words.extend(vertex::pack_color((at / 3.0).extend(0.25).extend(1.0)));
    words.extend([at.x / 4.0, at.y / -4.0, at.x / 3.0, 1e9].map(f32::to_bits));
    words
}

fn sheet_triangles() -> Vec<[u8; 3]> {
    [0, 1, 2, 4, 5, 6, 8, 9, 10]
        .into_iter()
        .flat_map(|i| [[i, i + 1, i + 4], [i + 1, i + 5, i + 4]])
        .collect()
}

/// That sheet as two groups under a branch, and a root of one triangle.
fn sample() -> CookedModel {
    let vertices: Vec<u32> = (0..16).flat_map(|index| vertex_at(index % 4, index / 4)).collect();
    let (triangles, lod_sphere) = (sheet_triangles(), Vec4::new(150.0, 150.0, 7.0, 220.0));
    let source = PageCluster {
        vertices: &vertices,
        triangles: &[],
        material: 1,
        error: 0.0,
        lod_sphere,
        finer_page: NO_PAGE,
    };
    let root =
        PageCluster { triangles: &[[0, 3, 12]], material: 0, error: 9.0, finer_page: 1, ..source };
    let halves =
        [&triangles[..12], &triangles[12..]].map(|triangles| PageCluster { triangles, ..source });
    let (center, extent) = (lod_sphere.truncate(), lod_sphere.truncate());
    let node = |error, page, first, count| Node {
        center,
        extent,
        lod_sphere,
        error,
        page,
        first,
        count,
        ..Node::default()
    };
    let mut mesh = CookedMesh {
        name: "sheet".into(),
        grid_origin: DVec3::new(-2.0, 4e6, 0.5),
        grid_step: 0.25,
        center,
        extent,
        lod_sphere,
        source_triangles: 18,
        cluster_count: 3,
        root_clusters: 1,
        root_triangles: 1,
        depth: 2,
        levels: vec![
            Level { root: 2, max_error: 9.0, min_cluster_error: 0.0 },
            Level { root: 3, max_error: ROOT_ERROR, min_cluster_error: 9.0 },
        ],
        nodes: vec![
            node(9.0, 1, 0, 1),
            node(9.0, 1, 1, 1),
            node(9.0, NO_PAGE, 0, 2),
            node(ROOT_ERROR, 0, 0, 1),
        ],
        root_pages: 1,
        ..CookedMesh::default()
    };
    mesh.set_pages(vec![EncodedPage::new(FORMAT, &[root]), EncodedPage::new(FORMAT, &halves)], 2);
    let sampler = Sampler {
        wrap: [Wrap::Clamp, Wrap::Mirror],
        mag: Filter::Nearest,
        min: Filter::Linear,
        mip: None,
    };
    let texture = |scale| {
        let texture_from_uv = Affine2::from_cols_array(&[scale, 2.0, 3.0, 4.0, 5.0, 6.0]);
        Some(TextureRef { image: 0, sampler, uv_set: 1, texture_from_uv })
    };
    let material = ModelMaterial {
        name: "Blätter".into(),
        base_color: Vec4::new(0.1, 0.2, 0.3, 0.4),
        metallic: 0.5,
        roughness: 0.6,
        emissive: Vec3::new(7.0, 8.0, 9.0),
        normal_scale: 1.1,
        occlusion_strength: 0.7,
        alpha_mode: AlphaMode::Mask,
        alpha_cutoff: 0.8,
        two_sided: true,
        translucency: 0.9,
        base_color_texture: texture(1.0),
        metallic_roughness_texture: texture(2.0),
        normal_texture: texture(3.0),
        occlusion_texture: texture(4.0),
        emissive_texture: texture(5.0),
        ..ModelMaterial::default()
    };
    let plain =
        ModelMaterial { alpha_mode: AlphaMode::Blend, emissive_texture: None, ..material.clone() };
    let model_from_mesh = DAffine3::from_cols_array(&std::array::from_fn(|index| index as f64));
    let light = |(kind, range)| ModelLight {
        kind,
        position: DVec3::new(1.0, 2e6, 3.0),
        direction: Vec3::new(0.6, 0.0, -0.8),
        color: Vec3::new(0.1, 0.2, 0.3),
        intensity: 40.0,
        range,
    };
    let spot = ModelLightKind::Spot { inner_cone: 10.0, outer_cone: 20.0 };
    let kinds =
        [(ModelLightKind::Point, Some(5.0)), (spot, None), (ModelLightKind::Directional, None)];
    CookedModel {
        rig: None,
        lights: kinds.map(light).into(),
        cameras: Vec::new(),
        nodes: Vec::new(),
        variants: Vec::new(),
        meshes: vec![mesh],
        placements: vec![Placement { mesh: 0, model_from_mesh }],
        materials: [material, plain].into(),
        images: vec![EncodedImage { name: "bark".into(), bytes: [1, 2, 3].into() }.into()],
        bounds: Bounds { min: DVec3::new(-1.0, -2.0, -3.0), max: DVec3::new(4.0, 5.0, 6.0) },
    }
}

#[test]
fn version_1_opens_whole() {
    let model = CookedModel::from_bytes(VERSION_1).unwrap();
    assert_eq!(format!("{model:?}"), format!("{:?}", sample()));
    assert_eq!(model.meshes[0].cut_at_error(9.0).unwrap().triangles.len(), 1);

    let cut = model.meshes[0].cut_at_error(0.0).unwrap();
    let cell = |vertex: usize| (cut.positions[vertex] / 25.0).as_uvec3();
    for index in 0..cut.positions.len() {
        let words = vertex_at(cell(index).x, cell(index).y);
        assert_eq!(cut.positions[index].z, words[2] as f32 / 4.0);
        assert_eq!(cut.normals[index], vertex::unpack_direction(words[3]));
        assert_eq!(cut.tangents[index], vertex::unpack_tangent(words[4]));
        assert_eq!(cut.colors[index], vertex::unpack_color(&words[5..]));
        let uvs = [cut.uv_sets[0][index], cut.uv_sets[1][index]];
        assert_eq!(bytemuck::cast_slice::<Vec2, u32>(&uvs), &words[7..]);
    }
    let number = |vertex: u32| (cell(vertex as usize).x + 4 * cell(vertex as usize).y) as u8;
    let found: Vec<_> = cut.triangles.iter().map(|triangle| triangle.map(number)).collect();
    let is_found =
        |&[a, b, c]: &[u8; 3]| [[a, b, c], [b, c, a], [c, a, b]].iter().any(|t| found.contains(t));
    assert!(found.len() == 18 && sheet_triangles().iter().all(is_found));
}

fn message(bytes: impl Into<Vec<u8>>) -> String {
    CookedModel::from_bytes(bytes).unwrap_err().to_string()
}

fn container(file: &[u8]) -> Container {
    Container::read(&Source::Memory(Arc::new(file.to_vec())), &TAGS).unwrap()
}

/// The sample with a compressed texture.
fn textured() -> CookedModel {
    let mut model = sample();
    let levels = (0..).zip([64, 16, 16]).map(|(value, bytes)| Stored::new(vec![value; bytes]));
    let texture = CookedTexture { is_srgb: true, size: [6, 5], levels: levels.collect() };
    model.images[0].textures.push(texture);
    model.images.push(EncodedImage { name: "moss".into(), bytes: [4, 5].into() }.into());
    model
}

/// The required sections of a model's file, and one that no release knows.
fn with_unknown_section(model: &CookedModel, flags: u32) -> Vec<u8> {
    let file = model.to_bytes();
    let old = container(&file);
    let section = |tag, flags, bytes: &[u8]| NewSection::records(tag, flags, Writer(bytes.into()));
    let mut sections = vec![section(*b"SDF0", flags, b"later")];
    sections.extend(TAGS.map(|tag| section(tag, REQUIRED, &file[old.range(tag).unwrap()])));
    let mut bytes = Vec::new();
    container::write(&mut bytes, &sections).unwrap();
    bytes
}

#[test]
fn textures_come_back_and_a_reader_may_skip_them() {
    let mut model = textured();
    let file = model.to_bytes();
    let read = CookedModel::from_bytes(file.clone()).unwrap();
    assert_eq!(format!("{read:?}"), format!("{model:?}"));
    assert_eq!(*read.images[0].textures[0].levels[2].read().unwrap(), [2; 16]);
    assert_eq!(*read.images[1].file.read().unwrap(), [4, 5]);

    container(&file).section(IMAGES).unwrap();
    let skipped = CookedModel::from_bytes(with_unknown_section(&model, 0)).unwrap();
    model.images[0].textures.clear();
    assert_eq!(format!("{skipped:?}"), format!("{model:?}"));
}

#[test]
fn saving_an_old_file_adds_what_streaming_needs() {
    let old = Sgeo::new(&Source::Memory(Arc::new(VERSION_1))).unwrap();
    assert_eq!(old.summary().unwrap(), None);
    let model = old.model().unwrap();
    assert!(model.meshes[0].page_parents(1).eq([0]));
    assert_eq!(model.to_bytes(), sample().to_bytes());
}

#[test]
fn opening_reads_nothing_that_grows_with_the_geometry_or_the_images() {
    let mut file = textured().to_bytes();
    let sections = container(&file);
    for tag in [MODEL, MESHES, PARENTS, IMAGES, TEXTURES, PAGES] {
        file[sections.range(tag).unwrap()].fill(0xff);
    }
    let opened = Sgeo::new(&Source::Memory(Arc::new(file))).unwrap();
    assert_eq!(opened.summary().unwrap(), Some(Summary::of(&sample())));
    assert_eq!(opened.without_meshes().unwrap().materials, sample().materials);
    assert!(opened.model().is_err());
}

#[test]
fn every_field_of_the_material_table_is_stored() {
    let mut model = sample();
    let material = &mut std::sync::Arc::make_mut(&mut model.materials)[1];
    let texture = material.normal_texture;
    material.set_factors(std::array::from_fn(|index| Vec4::splat(2.0 + index as f32 / 64.0)));
    material.standard_textures_mut().into_iter().for_each(|slot| *slot = texture);
    assert_eq!(CookedModel::from_bytes(model.to_bytes()).unwrap().materials, model.materials);
}

#[test]
fn unknown_sections_are_skipped_unless_required() {
    CookedModel::from_bytes(with_unknown_section(&sample(), 0)).unwrap().verify().unwrap();
    assert!(
        message(with_unknown_section(&sample(), REQUIRED))
            .contains("newer Sastrugi: it needs the section \"SDF0\"")
    );
}

#[test]
fn wrong_newer_and_cut_off_files_say_so() {
    let mut file = sample().to_bytes();
    assert!(message([]).contains("not a .sgeo") && message(*b"glTF").contains("not a .sgeo"));
    (1..file.len()).for_each(|length| assert!(message(&file[..length]).contains("cut off")));
    file[8] = 2;
    assert!(message(file).contains("newer Sastrugi: its format is version 2"));
}

#[test]
fn every_flipped_bit_is_noticed_or_never_read() {
    let file = textured().to_bytes();
    let [pages, images] = [PAGES, IMAGES].map(|tag| container(&file).range(tag).unwrap());
    for bit in 0..file.len() * 8 {
        let mut damaged = file.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        let opened = Sgeo::new(&Source::Memory(Arc::new(damaged)));
        match opened.and_then(|opened| opened.summary().and_then(|_| opened.model())) {
            Ok(model) if pages.contains(&(bit / 8)) => {
                assert!(model.verify().is_err() && model.check_sums().is_err());
            }
            // The index repeats the images' names and lengths.
            Ok(model) if model.check_sums().is_ok() => {
                assert!(images.contains(&(bit / 8)) && model.to_bytes() == file);
            }
            Ok(_) => {}
            Err(_) => assert!(!pages.contains(&(bit / 8)), "opening must not read pages"),
        }
    }
}

#[test]
fn false_pages_with_true_checksums_stay_in_range() {
    let mut mesh = sample().meshes.remove(0);
    let bytes = |page| mesh.pages.stored().nth(page).unwrap().read().unwrap().to_vec();
    let page = bytes(1);
    let root = EncodedPage {
        bytes: bytes(0),
        clusters: 1,
        decoded_bytes: mesh.page_bytes[0],
        finer_pages: vec![1],
    };
    let (decoded_bytes, mut refused) = (mesh.page_bytes[1], 0);
    for (bit, mask) in (0..page.len() * 8).flat_map(|bit| [(bit, 1u8), (bit, 0xff)]) {
        let mut bytes = page.clone();
        bytes[bit / 8] ^= mask << (bit % 8);
        let page = EncodedPage { bytes, clusters: 2, decoded_bytes, finer_pages: Vec::new() };
        mesh.set_pages(vec![root.clone(), page], 2);
        let Ok(cut) = mesh.cut_at_error(0.0) else {
            refused += 1;
            continue;
        };
        assert!(cut.triangles.as_flattened().iter().all(|&v| (v as usize) < cut.positions.len()));
        assert!(cut.triangle_materials.iter().all(|&material| material < 2));
        assert!(cut.uv_sets.iter().flatten().all(|uv| uv.is_finite()));
    }
    assert!(refused > 100);
}

#[test]
fn false_tables_with_true_checksums_are_refused() {
    let refuses = |cause: &str, spoil: fn(&mut CookedModel)| {
        let mut model = sample();
        spoil(&mut model);
        let message = message(model.to_bytes());
        assert!(message.contains(cause), "{message}");
    };
    refuses("do not form trees", |model| model.meshes[0].nodes[2].first = 1);
    refuses("do not form trees", |model| model.meshes[0].levels[0].root = 9);
    refuses("children do not exist", |model| model.meshes[0].nodes[2].first = u32::MAX);
    refuses("count is out of range", |model| model.meshes[0].nodes[2].count = 9);
    refuses("clusters do not exist", |model| model.meshes[0].nodes[1].first = 2);
    refuses("clusters do not exist", |model| model.meshes[0].nodes[1].page = 2);
    refuses("belongs to no level", |model| model.meshes[0].levels[0].root = 0);
    refuses("no root", |model| model.meshes[0].nodes[3].error = 10.0);
    refuses("not finite", |model| model.meshes[0].nodes[0].center.x = f32::NAN);
    refuses("step is out of range", |model| model.meshes[0].grid_step = 0.0);
    refuses("size is out of range", |model| model.meshes[0].page_bytes[0] = 1 << 30);
    refuses("mesh does not exist", |model| model.placements[0].mesh = 1);
    refuses("is another's", |model| {
        model.nodes.push(crate::NamedNode { placements: vec![0, 0], ..Default::default() });
    });
    refuses("parent does not come before", |model| {
        model.nodes.push(crate::NamedNode { parent: Some(0), ..Default::default() });
    });
    refuses("a light is out of range", |model| model.lights[0].intensity = -1.0);
    refuses("parents do not come before", |model| {
        model.meshes[0].pages.parents = Some([vec![], vec![1]].into());
    });
    refuses("texture lies outside", |model| {
        model.images = textured().images;
        model.images[0].textures[0].size = [9, 5];
    });
    refuses("image does not exist", |model| model.images.clear());
}

#[test]
fn saving_replaces_a_file_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.sgeo");
    assert!(matches!(CookedModel::open(&path), Err(SgeoError::Io(_))));
    sample().save(&path).unwrap();
    let opened = CookedModel::open(&path).unwrap();
    CookedModel::default().save(&path).unwrap();
    assert!(CookedModel::open(&path).unwrap().meshes.is_empty());
    assert_eq!(opened.to_bytes(), sample().to_bytes());

    let blocked = folder.path().join("folder.sgeo");
    std::fs::create_dir(&blocked).unwrap();
    assert!(sample().save(&blocked).is_err() && CookedModel::open(&blocked).is_err());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
}
