"""Prints the values that tests/tests/gpu/lobes/closed_forms.rs holds the renderer to.

Usage: lobe_references.py. It needs numpy and mitsuba.
"""

import mitsuba
import numpy as np


def brushed_highlights() -> None:
    """Mitsuba's radiance for each lux, off glass with roughness 0.4 and anisotropy 0.6."""
    alpha = {"alpha_u": 0.16 + 0.84 * 0.36, "alpha_v": 0.16}
    glass = {"type": "roughdielectric", "distribution": "ggx", "int_ior": 1.5}
    bsdf = mitsuba.load_dict(glass | alpha | {"ext_ior": 1.0})
    point = mitsuba.SurfaceInteraction3f()
    point.wi = np.array([0.3, 0.2, 1]) / np.linalg.norm([0.3, 0.2, 1])
    for x, y in [(-0.3, -0.2), (0.5, -0.2), (-1.0, -0.2), (-0.3, 0.1), (0.4, -0.6)]:
        to_light = np.array([x, y, 1]) / np.linalg.norm([x, y, 1])
        value = bsdf.eval(mitsuba.BSDFContext(), point, to_light)[0]
        # glTF has Schlick's curve in place of Fresnel's.
        cosine = np.sqrt(0.5 + 0.5 * np.dot(point.wi, to_light))
        value *= (0.04 + 0.96 * (1 - cosine) ** 5) / mitsuba.fresnel(cosine, 1.5)[0]
        print(f"([{x}, {y}], {value:.5f}),")


def film_colors() -> None:
    """A film's reflectance from its characteristic matrix, summed over the CIE 1931 observer."""
    nm = np.arange(380.0, 781.0)
    rgb = np.array([mitsuba.xyz_to_srgb(mitsuba.cie1931_xyz(it)) for it in nm])
    for film, thickness, base, degrees in [
        (1.33, 300.0, 1.0, 0.0),
        (1.33, 550.0, 1.0, 50.0),
        (1.22, 112.0, 1.5, 0.0),
        (1.8, 400.0, 1.5, 30.0),
        (2.0, 250.0, 5.0, 40.0),
    ]:
        indices = np.array([1, film, base])
        cosines = np.sqrt(1 - (np.sin(np.radians(degrees)) / indices) ** 2)
        phase = 2 * np.pi * film * thickness * cosines[1] / nm
        spectrum = np.zeros_like(nm)
        for air, inner, under in (indices * cosines, indices / cosines):
            electric = np.cos(phase) + 1j * np.sin(phase) * under / inner
            magnetic = 1j * np.sin(phase) * inner + np.cos(phase) * under
            amplitude = (air * electric - magnetic) / (air * electric + magnetic)
            spectrum += np.abs(amplitude) ** 2 / 2
        color = np.maximum(spectrum @ rgb / rgb.sum(0), 0).round(4).tolist()
        print(f"({[film, thickness, base, degrees]}, {color}),")


if __name__ == "__main__":
    mitsuba.set_variant("scalar_rgb")
    brushed_highlights()
    film_colors()
