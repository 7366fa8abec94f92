//! Opens the `bricks` sample in a window.

fn main() -> sastrugi::Result<()> {
    sastrugi_samples::viewer("bricks")?.run()
}
