//! A device and an executor that fail the test on any validation message.

use std::sync::Arc;

use sastrugi_gpu::{Compiler, Device, DeviceOptions, Program, ProgramDesc, RasterState};
use sastrugi_graph::{Executor, FinishedFrame, Graph, Readback};

const HEADER: &str = "#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_image_int64 : require
#ifdef STAGE_MESH
#extension GL_EXT_mesh_shader : require
#endif
";

/// Adds a constant to each of 64 words.
pub const ADD: &str = "layout(local_size_x = 16) in;
layout(std430) readonly buffer Source { uint source[]; };
layout(std430) writeonly buffer Target { uint target[]; };
layout(push_constant) uniform Constants { uint amount; };
void main() { target[gl_GlobalInvocationID.x] = source[gl_GlobalInvocationID.x] + amount; }";

/// Takes time in proportion to its constant.
pub const BUSY: &str = "layout(local_size_x = 64) in;
layout(std430) buffer State { uint state[]; };
layout(push_constant) uniform Constants { uint rounds; };
void main() {
    uint value = state[gl_GlobalInvocationID.x];
    for (uint round = 0; round < rounds; round++) value = (value ^ value >> 7) * 2654435761u + round;
    state[gl_GlobalInvocationID.x] = value;
}";

pub struct Rig {
    pub device: Arc<Device>,
    pub executor: Executor,
}

pub fn options(two_queues: bool) -> DeviceOptions {
    let has_own = || sastrugi_gpu::survey().unwrap()[0].caps.async_queue;
    let layer = (two_queues && !has_own()).then(|| "VK_LAYER_SASTRUGI_two_queues".to_owned());
    DeviceOptions {
        validation: true,
        async_compute: two_queues,
        extra_layers: Vec::from_iter(layer),
        ..Default::default()
    }
}

/// Runs `test`, and then closes the device, so that leaks are reported too.
pub fn with(options: &DeviceOptions, test: impl FnOnce(&mut Rig)) {
    let device = Device::new(options).unwrap();
    assert_eq!(device.caps().async_queue, options.async_compute);
    let (log, alive) = (device.validation_log().clone(), Arc::downgrade(&device));
    test(&mut Rig { executor: Executor::new(device.clone()).unwrap(), device });
    assert_eq!(alive.strong_count(), 0, "something keeps the device alive");
    assert_eq!(log.messages(), [""; 0]);
}

pub fn on_one_queue(test: impl FnOnce(&mut Rig)) {
    with(&options(false), test);
}

pub fn on_one_queue_and_two(test: impl Fn(&mut Rig)) {
    with(&options(false), &test);
    with(&options(true), &test);
}

impl Rig {
    pub fn compute(&self, source: &str) -> Arc<Program> {
        self.program(&[("test.comp", source)], RasterState::default())
    }

    pub fn program(&self, stages: &[(&str, &str)], raster: RasterState) -> Arc<Program> {
        let desc = ProgramDesc {
            name: "test".into(),
            stages: stages.iter().map(|(path, _)| path.to_string()).collect(),
            files: stages
                .iter()
                .map(|(path, text)| (path.to_string(), format!("{HEADER}{text}")))
                .collect(),
            raster,
            ..Default::default()
        };
        let compiler =
            Compiler::new(None, self.device.options().shader_debug_info, Arc::new(|_| None))
                .with_bounds_checks(self.device.options().robustness);
        Program::new(&self.device, &compiler.compile(&desc).unwrap()).unwrap()
    }

    /// Waits for everything, and gives the frames.
    pub fn drain(&mut self) -> Vec<FinishedFrame> {
        self.executor.wait_idle().unwrap();
        self.executor.finished().unwrap()
    }

    pub fn run(&mut self, graph: Graph) -> FinishedFrame {
        self.executor.submit(graph).unwrap();
        self.drain().pop().unwrap()
    }
}

pub fn take<T: bytemuck::Pod>(frame: &mut FinishedFrame, ticket: &Readback) -> Vec<T> {
    bytemuck::pod_collect_to_vec(&frame.take(ticket).unwrap())
}

/// Whether a program that a test drives is here. A bundle may run without it; in a checkout, its absence is a failure.
pub fn has_program(name: &str, arguments: &[&str]) -> bool {
    let works = std::process::Command::new(name)
        .args(arguments)
        .output()
        .is_ok_and(|output| output.status.success());
    let in_checkout = std::env::var_os("CARGO_MANIFEST_DIR").is_some();
    assert!(
        works || !in_checkout,
        "`{name} {}` fails; `tools/dev test` installs it",
        arguments.join(" ")
    );
    if !works {
        eprintln!("left out: this test needs {name}");
    }
    works
}
