//! Internal to Sastrugi: the frame graph.
