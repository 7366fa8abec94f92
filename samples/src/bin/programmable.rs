//! Opens the `programmable` sample in a window.

fn main() -> sastrugi::Result<()> {
    sastrugi_samples::viewer("programmable")?.run()
}
