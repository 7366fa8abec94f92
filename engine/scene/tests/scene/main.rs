//! Scenes, textures and settings, without a device.

mod edits;
mod settings;
mod textures;
