//! Internal to Sastrugi: reads model files.
