//! Opens the `forest` sample in a window.

fn main() -> sastrugi::Result<()> {
    sastrugi_samples::viewer("forest")?.run()
}
