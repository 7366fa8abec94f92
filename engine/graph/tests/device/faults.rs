//! Frames that overrun a buffer, hang, or lose the device.

use std::time::Duration;

use sastrugi_gpu::{Device, DeviceOptions, Error, Fault};
use sastrugi_graph::{Executor, Graph};

use crate::rig::{BUSY, Rig, on_one_queue, options, take};

#[test]
fn bounds_checks_name_the_pass_and_the_buffer_of_an_overrun() {
    let device = Device::new(&DeviceOptions { robustness: true, ..options(false) }).unwrap();
    let mut rig = Rig { executor: Executor::new(device.clone()).unwrap(), device };
    let program = rig.compute(
        "struct Pair { uint words[2]; };
        layout(std430) readonly buffer Loaded { uint before; Pair loaded[]; };
        layout(std430) writeonly buffer Stored { uint stored[]; };
        layout(std430) buffer Counted { uint counted[]; };
        layout(push_constant) uniform Constants { uvec3 at; };
        void main() { stored[at.y] = 7 | loaded[at.x].words[1] & atomicAdd(counted[at.z], 1); }",
    );
    for (at, overrun) in [
        ([0u32, 3, 3], None),
        ([1, 3, 3], Some("test/loaded")),
        ([0, 4, 3], Some("test/stored")),
        ([0, 3, u32::MAX], Some("test/counted")),
    ] {
        let mut graph = Graph::new();
        let loaded = graph.upload("test/loaded", &[0u32; 4]);
        let [mut stored, mut counted] =
            ["test/stored", "test/counted"].map(|it| graph.buffer(it, 16));
        let pass = graph.compute("test/touch", &program).constants(at).read("loaded", &loaded);
        pass.write("stored", &mut stored).atomic("counted", &mut counted).dispatch([1; 3]);
        let ticket = graph.read_buffer("test/read", &stored);
        let known = rig.device.validation_messages().len();
        assert_eq!(take::<u32>(&mut rig.run(graph), &ticket)[3] == 7, at[1] == 3);
        let expected = overrun.map(|name| format!("pass test/touch went beyond the end of {name}"));
        assert_eq!(rig.device.validation_messages()[known..], Vec::from_iter(expected));
    }
}

/// Submits ever longer frames until a wait with no patience gives one up, which is then running.
fn hang(rig: &mut Rig) -> Error {
    let busy = rig.compute(BUSY);
    let frame = |groups: u32, rounds: u32| {
        let mut graph = Graph::new();
        let mut state = graph.buffer("test/state", 1 << 23);
        graph.keep(&state);
        for (name, rounds) in [("test/before", 0), ("test/slow", rounds), ("test/after", 0)] {
            let pass = graph.compute(name, &busy).write("state", &mut state).constants(rounds);
            pass.dispatch([if rounds == 0 { 1 } else { groups }, 1, 1]);
        }
        graph
    };
    // The driver may build the program only now.
    rig.run(frame(1, 1));
    rig.executor.set_timeout(Duration::ZERO);
    // A software driver ends any loop after 65,535 turns, so workgroups are added first.
    let given_up = (4..32u32).find_map(|power| {
        let [groups, rounds] = [1 << (power + 6).min(15), 1 << (power + 6).clamp(15, 31)];
        rig.executor.submit(frame(groups, rounds)).unwrap();
        rig.executor.wait_idle().err()
    });
    given_up.expect("no frame was given up")
}

#[test]
fn a_hung_frame_and_a_lost_device_name_the_running_pass() {
    on_one_queue(|rig| {
        assert!(matches!(hang(rig), Error::Hung { running, .. } if running == "pass test/slow"));
        rig.device.inject(Some(Fault::Lost(0)));
        let lost = rig.executor.wait_idle().unwrap_err();
        rig.device.inject(None);
        assert_eq!(lost.to_string(), "the GPU device was lost in pass test/slow");
        rig.executor.set_timeout(Duration::from_secs(600));
        rig.drain();
    });
}
