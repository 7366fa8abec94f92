use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value;

use crate::{Folder, SCENE};

fn pass_names(report: &Value) -> Vec<&str> {
    let passes = report["passes"].as_array().unwrap();
    assert!(passes.len() > 5);
    passes.iter().map(|pass| pass["name"].as_str().unwrap()).collect()
}

/// Both sides come from the same frame's timestamps, so a busy machine stretches them alike.
#[test]
fn pass_times_add_up_to_the_frames() {
    let folder = Folder::new();
    folder.ok("render square.obj -o a.png --size 640x360 --frames 9 --set gpu.async_compute=false --trace t.json");
    let mut frames = BTreeMap::<u64, [f64; 2]>::new();
    for event in folder.json("t.json")["traceEvents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["cat"] == "gpu")
    {
        let sums = frames.entry(event["args"]["frame"].as_u64().unwrap()).or_default();
        sums[usize::from(event["name"] == "frame")] += event["dur"].as_f64().unwrap();
    }
    let mut shares: Vec<_> = frames.values().map(|[passes, frame]| passes / frame).collect();
    shares.sort_by(f64::total_cmp);
    assert!(shares.len() >= 9 && (0.9..=1.1).contains(&shares[shares.len() / 2]), "{shares:?}");

    folder.ok("render square.obj -o a.png --size 16x16 --set gpu.profiling=false --report r.json");
    assert_eq!(folder.json("r.json")["passes"], serde_json::json!([]));
}

#[test]
fn a_trace_has_cpu_and_gpu_on_one_clock() {
    let folder = Folder::new();
    folder.ok("render scene.toml -o a.png --size 64x64 --frames 3 --trace t.json --report r.json");
    let trace = folder.json("t.json");
    let events = trace["traceEvents"].as_array().unwrap();
    let spans: Vec<_> = events.iter().filter(|event| event["ph"] == "X").collect();
    let start = |span: &Value| span["ts"].as_f64().unwrap();
    let end = |span: &Value| start(span) + span["dur"].as_f64().unwrap();
    let last = |name: &str| *spans.iter().rfind(|span| span["name"] == name).expect(name);

    // A frame runs between its submission and the end of the wait for it, give or take calibration.
    const SLACK_US: f64 = 5000.0;
    for name in pass_names(&folder.json("r.json")) {
        assert!(start(last(name)) > start(last("graph/submit")) - SLACK_US, "{name}");
        assert!(end(last(name)) < end(last("engine/wait")) + SLACK_US, "{name}");
    }
    for span in &spans {
        let names_its_lane =
            |event: &Value| event["name"] == "thread_name" && event["tid"] == span["tid"];
        assert!(events.iter().any(names_its_lane), "{span}");
    }
}

#[test]
fn the_graph_shows_every_pass() {
    let folder = Folder::new();
    folder.ok("render scene.toml -o a.png --size 16x16 --frames 3 --report r.json");
    let dot = folder.ok("graph scene.toml --size 16x16");
    assert!(dot.starts_with("digraph"));
    pass_names(&folder.json("r.json"))
        .iter()
        .for_each(|name| assert!(dot.contains(name), "{name}"));
}

#[test]
fn a_capture_replays_with_every_pass_and_the_same_picture() {
    let folder = Folder::new();
    folder.write("lift.glsl", "vec3 world_position_offset(Vertex v) { return vec3(0, -0.5, 0); }");
    folder.write(
        "hook.toml",
        SCENE.replace("[materials.glow]", "[materials.glow]\nshader = 'lift.glsl'"),
    );
    // The Khronos layer would report on RenderDoc's own calls.
    folder.ok("render hook.toml -o a.png --size 48x32 --set gpu.validation=false --capture a.rdc --report r.json");

    folder.write("replay.py", include_str!("replay.py"));
    // The system's Python, for which the package installs the module.
    let mut python = Command::new("/usr/bin/python3");
    python.args(["replay.py", "a.rdc", "post/display", "pixels"]).current_dir(folder.path(""));
    let output = python.output().expect("this test needs Python");
    assert!(
        output.status.success(),
        "this test needs python3-renderdoc:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );

    let replay: Value = serde_json::from_slice(&output.stdout).unwrap();
    let regions: Vec<_> =
        replay["regions"].as_array().unwrap().iter().map(|path| path.as_str().unwrap()).collect();
    pass_names(&folder.json("r.json"))
        .iter()
        .for_each(|name| assert!(regions.contains(name), "{name} in {regions:?}"));
    assert!(
        regions.iter().any(|path| path.starts_with("visibility/") && path.ends_with("/glow")),
        "{regions:?}"
    );

    let picture = image::open(folder.path("a.png")).unwrap().into_rgba8().into_raw();
    assert!(
        picture.chunks(4).any(|pixel| pixel[0] > 150)
            && picture.chunks(4).any(|pixel| pixel[0] < 3)
    );
    assert!(folder.read("pixels") == picture, "the replayed picture differs");
}

#[test]
fn without_renderdoc_the_flag_says_how_to_get_it() {
    let folder = Folder::new();
    let mut command = folder.command("render scene.toml -o a.png --capture a.rdc");
    let output = command
        .env("VK_IMPLICIT_LAYER_PATH", folder.path(""))
        .env("VK_LOADER_LAYERS_DISABLE", "~implicit~")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("renderdoc.org"));
    assert_eq!(folder.names(), ["scene.toml", "square.obj"]);
}
