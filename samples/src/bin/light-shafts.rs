//! Opens the `light-shafts` sample in a window.

fn main() -> sastrugi::Result<()> {
    sastrugi_samples::viewer("light-shafts")?.run()
}
