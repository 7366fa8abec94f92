//! Internal to Sastrugi: what there is to draw, and what changed.
