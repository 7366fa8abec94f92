//! The frame graph on a device, under validation, on one queue and on two.

#[cfg(target_os = "linux")]
mod capture;
mod compute;
mod draws;
mod faults;
mod lasting;
mod mistakes;
mod profiling;
mod rig;
mod textures;
#[cfg(target_os = "linux")]
mod window;
