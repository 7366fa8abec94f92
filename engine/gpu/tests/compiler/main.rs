//! The shader compiler, its reflection and its cache. None of this needs a device.

use std::path::Path;
use std::sync::Arc;

use sastrugi_gpu::{BindingKind, Compiled, Compiler, Effect, ProgramDesc};

fn compiler(cache: Option<&Path>, debug_info: bool, files: &[(&str, &str)]) -> Compiler {
    let files: Vec<_> =
        files.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect();
    let find = move |wanted: &str| {
        files.iter().find(|(path, _)| path == wanted).map(|(_, text)| text.clone().into())
    };
    Compiler::new(cache.map(Path::to_owned), debug_info, Arc::new(find))
}

fn desc(stages: &[&str]) -> ProgramDesc {
    ProgramDesc {
        name: "test".into(),
        stages: stages.iter().map(|path| path.to_string()).collect(),
        ..Default::default()
    }
}

fn compute(body: &str) -> Result<Compiled, String> {
    let source = format!("#version 460\n#extension GL_EXT_nonuniform_qualifier : require\n{body}");
    compiler(None, false, &[("a.comp", &source)])
        .compile(&desc(&["a.comp"]))
        .map_err(|error| error.to_string())
}

#[test]
fn reflection_lists_what_the_code_does() {
    let compiled = compute(
        "layout(local_size_x = 8, local_size_y = 4) in;
        layout(std430) buffer VisibleClusters { uint count; uint list[]; };
        layout(std430) buffer Counters { uint total; };
        layout(std430) buffer Geometry__words { uint words[]; } geometry[3];
        layout(std430) buffer Unused { uint unused; };
        layout(std430) buffer DeadCode { uint dead; };
        layout(std140) uniform View { uint first; };
        layout(rgba16f) uniform image3D froxels;
        layout(r32ui) uniform uimage2D heights;
        uniform sampler2D history;
        void put(uint value) { list[atomicAdd(count, 1)] = value; }
        void main() {
            uint copy[2] = uint[2](geometry[1].words[first], 0);
            copy[first] = 1;
            put(copy[first ^ 1]);
            if (false) dead = 1;
            atomicAdd(total, imageAtomicMax(heights, ivec2(0), 1));
            imageStore(froxels, ivec3(0), texelFetch(history, ivec2(0), 0));
        }",
    )
    .unwrap();
    use {BindingKind::*, Effect::*};
    let found = compiled
        .interface()
        .bindings
        .iter()
        .map(|each| (each.name.as_str(), each.kind, each.count, each.effect));
    let expected = [
        ("counters", StorageBuffer, 1, Atomic),
        ("geometry", StorageBuffer, 3, Load),
        ("view", UniformBuffer, 1, Load),
        ("visible_clusters", StorageBuffer, 1, Store),
        ("froxels", StorageImage, 1, Store),
        ("heights", StorageImage, 1, Atomic),
        ("history", SampledImage, 1, Load),
    ];
    assert_eq!(found.collect::<Vec<_>>(), expected);
    assert_eq!(compiled.workgroup_size(), [8, 4, 1]);
}

#[test]
fn struct_layouts_and_constant_sizes_are_exact() {
    let compiled = compute(
        "struct Sphere { vec3 centre; float radius; };
        struct Node { uint first; Sphere bounds; uint children[3]; };
        struct Pair { uint a; uint b; };
        layout(std430) buffer Nodes { uint count; Node nodes[]; } chunks[2];
        layout(push_constant) uniform Constants { vec3 offset; Pair pair; };
        void main() { chunks[1].nodes[pair.a].first = 1; }",
    )
    .unwrap();
    let offsets = |name| compiled.struct_offsets(name).map(|members| format!("{members:?}"));
    assert_eq!(offsets("Node").unwrap(), r#"[("first", 0), ("bounds", 16), ("children", 32)]"#);
    assert_eq!(offsets("Sphere").unwrap(), r#"[("centre", 0), ("radius", 12)]"#);
    assert_eq!(offsets("Constants").unwrap(), r#"[("offset", 0), ("pair", 12)]"#);
    assert_eq!(offsets("Absent"), None);
    assert_eq!(compiled.struct_stride("Node"), Some(48));
    assert_eq!(compiled.constant_bytes(), 20);

    for (last, read, bytes) in [
        ("uint v", "v", 8),
        ("uint v[3]", "v[1]", 16),
        ("mat3x4 v", "uint(v[1].x)", 64),
        ("uvec3 v", "v.y", 28),
    ] {
        let block = format!("layout(push_constant) uniform Constants {{ uint first; {last}; }};");
        let compiled = compute(&format!(
            "{block} buffer Out {{ uint word; }}; void main() {{ word = {read}; }}"
        ));
        assert_eq!(compiled.unwrap().constant_bytes(), bytes, "{last}");
    }
}

#[test]
fn what_passes_cannot_bind_is_refused() {
    for (declaration, read, expected) in [
        ("layout(push_constant) uniform Constants { uint a[33]; };", "a[0]", "132 bytes"),
        ("buffer Open { uint a; } open[];", "open[word].a", "Open needs a fixed size"),
        ("layout(set = 2) buffer Far { uint a; };", "a", "Far names a set"),
        (
            "uniform usamplerBuffer texels;",
            "texelFetch(texels, 0).x",
            "texels is a kind of resource",
        ),
    ] {
        let message = compute(&format!(
            "{declaration} buffer Out {{ uint word; }}; void main() {{ word = {read}; }}"
        ));
        assert!(message.as_ref().is_err_and(|text| text.contains(expected)), "{:?}", message.err());
    }
}

#[test]
fn errors_give_the_file_and_line() {
    let main = "#version 460\n#include \"lib/user.glsl\"\nvoid main() {}";
    for (included, expected) in [
        ("\u{feff}// fine\r\n\r\nfloat f() { return nope; }", "lib/user.glsl:3: error: 'nope'"),
        ("#include \"lib/absent.glsl\"\n", "lib/absent.glsl: no such shader file"),
        ("#include \"lib/user.glsl\"\n", "include itself"),
        ("f\0l\0o\0", "zero byte"),
    ] {
        let compiler = compiler(None, false, &[("a.comp", main), ("lib/user.glsl", included)]);
        let message = compiler.compile(&desc(&["a.comp"])).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let compiler =
        compiler(None, false, &[("a.frag", "#version 460\nvoid main() {}"), ("a.glsl", "")]);
    for stages in [&[][..], &["a.frag"], &["a.glsl"], &["absent.comp"]] {
        assert!(compiler.compile(&desc(stages)).is_err(), "{stages:?}");
    }
    let expanded = compiler
        .preprocess("user.glsl", "// gone\n#if 0\nhidden\n#endif\n#define A shown\nA")
        .unwrap();
    assert!(
        expanded.contains("shown") && !expanded.contains("hidden") && !expanded.contains("gone"),
        "{expanded}"
    );
    assert!(
        compiler
            .preprocess("user.glsl", "\n#error stop\n")
            .unwrap_err()
            .to_string()
            .contains("user.glsl:2")
    );
}

#[test]
fn source_is_embedded_only_on_request() {
    let files = [
        ("a.comp", "#version 460\n#include \"b.glsl\"\nvoid main() {}"),
        ("b.glsl", "// a telltale remark\n"),
    ];
    for debug_info in [false, true] {
        let compiled = compiler(None, debug_info, &files).compile(&desc(&["a.comp"])).unwrap();
        let bytes: Vec<u8> = compiled
            .stages()
            .flat_map(|(_, words)| words)
            .flat_map(|word| word.to_le_bytes())
            .collect();
        assert_eq!(String::from_utf8_lossy(&bytes).contains("telltale"), debug_info);
    }
}

#[test]
fn the_cache_follows_every_input_and_survives_damage() {
    let dir = tempfile::tempdir().unwrap();
    let main = "#version 460\n#include \"size.glsl\"\nlayout(local_size_x = X, local_size_y = Y) in;\nvoid main() {}";
    let size = |included: &str, y: &str, generated: Option<&str>| {
        let mut desc = desc(&["a.comp"]);
        desc.defines.push(("Y".into(), y.into()));
        desc.files.extend(generated.map(|text| ("deep.glsl".into(), text.into())));
        let files =
            [("a.comp", main), ("size.glsl", "#include \"deep.glsl\"\n"), ("deep.glsl", included)];
        compiler(Some(dir.path()), false, &files).compile(&desc).unwrap().workgroup_size()
    };
    assert_eq!(size("#define X 2\n", "1", None), [2, 1, 1]);
    let entry = std::fs::read_dir(dir.path()).unwrap().next().unwrap().unwrap().path();
    let good = std::fs::read(&entry).unwrap();

    let file = std::fs::File::options().write(true).open(&entry).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(size("#define X 2\n", "1", None), [2, 1, 1]);
    assert_eq!(
        std::fs::metadata(&entry).unwrap().modified().unwrap(),
        std::time::UNIX_EPOCH,
        "a hit writes nothing"
    );

    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    for damaged in [&flipped[..], &good[..good.len() / 2], &[]] {
        std::fs::write(&entry, damaged).unwrap();
        assert_eq!(size("#define X 2\n", "1", None), [2, 1, 1]);
        assert_eq!(std::fs::read(&entry).unwrap(), good);
    }
    assert_eq!(size("#define X 3\n", "1", None), [3, 1, 1]);
    assert_eq!(size("#define X 3\n", "5", None), [3, 5, 1]);
    assert_eq!(size("#define X 3\n", "5", Some("#define X 7\n")), [7, 5, 1]);
    assert_eq!(size("#define X 3\n", "5", Some("#define X 8\n")), [8, 5, 1]);
}
