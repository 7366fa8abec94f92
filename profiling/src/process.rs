//! What this process holds, as Linux tells it.

use anyhow::{Context, Result};

fn status(key: &str) -> Result<f64> {
    let text = std::fs::read_to_string("/proc/self/status")?;
    let value = text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next());
    Ok(value.with_context(|| format!("the process's status has no {key}"))?.parse()?)
}

pub fn resident_mib() -> Result<f64> {
    Ok(status("VmRSS:")? / 1024.0)
}

/// The most that has been resident so far.
pub fn peak_mib() -> Result<f64> {
    Ok(status("VmHWM:")? / 1024.0)
}

/// What has been allocated and not freed, by Rust and by the driver. The resident size also holds what
/// the allocator keeps for later.
#[allow(unsafe_code)]
pub fn heap_mib() -> f64 {
    // SAFETY: it takes no argument, and locks what it reads.
    let heap = unsafe { libc::mallinfo2() };
    (heap.uordblks + heap.hblkhd) as f64 / f64::from(1 << 20)
}

/// Of all its threads so far.
#[allow(unsafe_code)]
pub fn cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only fills `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

pub fn threads() -> Result<f64> {
    status("Threads:")
}

pub fn open_files() -> Result<f64> {
    Ok(std::fs::read_dir("/proc/self/fd")?.count() as f64)
}
