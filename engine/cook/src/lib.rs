//! Internal to Sastrugi: builds cluster hierarchies.
