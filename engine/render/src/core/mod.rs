//! What every feature builds on: the context in which it declares passes, programs, tables, the
//! tuning table, each view's camera and jitter, and readbacks.

pub mod changes;
pub mod context;
mod cuts;
pub mod frame_view;
pub mod input;
pub mod jitter;
pub mod jobs;
pub mod keepers;
pub mod layout;
pub mod limits;
mod pose;
pub mod programs;
pub mod readbacks;
pub mod stats;
pub mod table;
pub mod tracker;
pub mod tuning;
pub mod workers;
