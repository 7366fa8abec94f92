//! Opens the `crowd` sample in a window.

fn main() -> sastrugi::Result<()> {
    sastrugi_samples::viewer("crowd")?.run()
}
