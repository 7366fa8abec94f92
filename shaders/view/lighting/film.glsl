// Interference in a thin film: Airy's reflectance for both polarizations, as a Fourier series in the
// phase. Each term's mean over the spectrum then has a closed form, as in Belcour and Barla (2017).
#ifndef VIEW_LIGHTING_FILM
#define VIEW_LIGHTING_FILM

// The colour of the spectrum `cos(2 pi path / wavelength)`, where that of 1 is white. The primaries'
// sensitivities are sums of four Gaussians over the wave number, from `tools/setup/lobe_fits.py`.
vec3 fringe_color(float path_um) {
    const mat4x3 WEIGHTS = mat4x3(1.3211, -0.303, 0.01, 0.6902, 0.4313, -0.1365, 0.0793, -0.1208, 1.1487, -1.0906, 0.9925, -0.0222);
    // No fringe is left by then.
    path_um = min(path_um, 10.0);
    vec4 fading = vec4(0.3395, 0.4718, 0.4936, 0.5662) * path_um;
    return WEIGHTS * (cos(vec4(10.3485, 11.1745, 13.9301, 11.6173) * path_um) * exp(-fading * fading));
}

// For one angle of the light in the air.
struct Film {
    float cosine;
    float ior2;
    // The index, times the cosine within the film.
    float inner;
    // For one, two and three times down and up.
    mat3 fringes;
};

Film film_of(float ior, float nm, float cosine) {
    float inner = sqrt(ior * ior - 1.0 + cosine * cosine), path_um = 2e-3 * nm * inner;
    return Film(cosine, ior * ior, inner, mat3(fringe_color(path_um), fringe_color(2.0 * path_um), fringe_color(3.0 * path_um)));
}

// For one polarization, from the admittances of the air, the film and what lies under it.
vec3 airy_reflectance(float air, float film, vec3 base, mat3 fringes) {
    float top = (air - film) / (air + film);
    vec3 bottom = (film - base) / (film + base), echo = -top * bottom;
    vec3 series = 1.0 + 2.0 * echo * (fringes[0] + echo * (fringes[1] + echo * fringes[2]));
    return 1.0 - (1.0 - top * top) * (1.0 - bottom * bottom) / max(1.0 - echo * echo, 1e-6) * series;
}

// As in glTF, what lies under the film has the real index that would reflect `base_f0` in the air.
vec3 film_reflectance(Film f, vec3 base_f0) {
    vec3 amplitude = min(sqrt(base_f0), 0.9999), ior = (1.0 + amplitude) / (1.0 - amplitude);
    vec3 base = sqrt(ior * ior - 1.0 + f.cosine * f.cosine);
    vec3 across = airy_reflectance(f.cosine, f.inner, base, f.fringes);
    vec3 in_plane = airy_reflectance(f.cosine, f.inner / f.ior2, base / (ior * ior), f.fringes);
    return clamp(0.5 * (across + in_plane), 0.0, 1.0);
}

#endif
