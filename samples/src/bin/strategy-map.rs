//! Opens the `strategy-map` sample in a window.

fn main() -> sastrugi::Result<()> {
    sastrugi_samples::viewer("strategy-map")?.run()
}
