//! Internal to Sastrugi: the GLSL sources.
