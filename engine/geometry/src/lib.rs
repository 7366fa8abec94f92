//! Internal to Sastrugi: meshes, clusters and the .sgeo format.
