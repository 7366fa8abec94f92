//! Opens the `dry-ice` sample in a window.

fn main() -> sastrugi::Result<()> {
    sastrugi_samples::viewer("dry-ice")?.run()
}
