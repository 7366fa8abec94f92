// Keeps the Vulkan driver loaded until the leak checker has looked, or all that its globals hold
// would look leaked. Loaders before 1.3.259 have no switch for that.
int dlclose(void *library) {
    (void)library;
    return 0;
}
