//! A RenderDoc capture, replayed with RenderDoc's Python module.

use std::process::Command;

use sastrugi_gpu::{Device, DeviceOptions, Error};
use sastrugi_graph::{Executor, Graph};

use crate::rig::{ADD, Rig, has_program};

const PYTHON: &str = "/usr/bin/python3";
const CAPTURE_PATH: &str = "SASTRUGI_TEST_CAPTURE";

fn capture(path: &std::path::Path) {
    let without = Device::new(&DeviceOptions::default()).unwrap().begin_capture(path);
    assert!(matches!(without, Err(Error::Capture(text)) if text.contains("renderdoc.org")));

    let device = Device::new(&DeviceOptions {
        capture: true,
        shader_debug_info: true,
        ..Default::default()
    })
    .unwrap();
    let mut rig = Rig { executor: Executor::new(device.clone()).unwrap(), device };
    let add = rig.compute(ADD);
    let result = rig.device.create_buffer("test/result", 256).unwrap();
    let mut graph = Graph::new();
    let first = graph.upload("test/first", &[30u32; 64]);
    let (mut middle, mut result) = (graph.buffer("test/middle", 256), graph.import_buffer(&result));
    let pass = graph.compute("visibility/cull/early", &add).constants(10u32);
    pass.read("source", &first).write("target", &mut middle).dispatch([4, 1, 1]);
    let mut batch = graph
        .pass("visibility/raster")
        .read("source", &middle)
        .write("target", &mut result)
        .batch();
    batch.dispatch("flag/\"red\"", &add, 2u32, [4, 1, 1]);
    batch.dispatch("fence", &add, 0u32, [0, 1, 1]);
    drop(batch);

    assert!(rig.device.begin_capture(&path.join("no folder.rdc")).is_err());
    rig.device.begin_capture(path).unwrap();
    rig.run(graph);
    assert_eq!(rig.device.end_capture().unwrap(), path);
    assert!(rig.device.end_capture().is_err());
}

#[test]
fn a_capture_has_nested_labels_names_source_and_results() {
    if let Some(path) = std::env::var_os(CAPTURE_PATH) {
        return capture(path.as_ref());
    }
    if !has_program(PYTHON, &["-c", "import renderdoc"]) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a frame é.rdc");
    // RenderDoc would stay loaded under the other tests, so this test runs again in a process of its own.
    let captured = Command::new(std::env::current_exe().unwrap())
        .arg("capture::")
        .env(CAPTURE_PATH, &path)
        .output()
        .unwrap();
    assert!(captured.status.success(), "{captured:?}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);

    let replayed =
        Command::new(PYTHON).args(["-c", include_str!("replay.py")]).arg(&path).output().unwrap();
    assert!(replayed.status.success(), "{replayed:?}");
    let expected = [
        "visibility > visibility/cull > visibility/cull/early: source",
        "visibility > visibility/raster > flag/\"red\": source",
        "visibility > visibility/raster > fence: source",
        "test/result starts with 42",
    ];
    assert_eq!(String::from_utf8_lossy(&replayed.stdout).lines().collect::<Vec<_>>(), expected);
}
