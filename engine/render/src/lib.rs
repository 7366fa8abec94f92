//! Internal to Sastrugi: the passes of a frame.
