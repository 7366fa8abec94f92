//! Opens the `interior` sample in a window.

fn main() -> sastrugi::Result<()> {
    sastrugi_samples::viewer("interior")?.run()
}
