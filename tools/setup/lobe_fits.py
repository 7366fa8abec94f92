"""Prints the fitted constants of shaders/view/lighting, each with its error.

Usage: lobe_fits.py. It needs numpy, and mitsuba for the CIE 1931 observer.
"""

from collections.abc import Callable
from typing import Any

import mitsuba
import numpy as np

Array = Any


def minimize(residuals: Callable[[Array], Array], start: Array) -> Array:
    """Levenberg and Marquardt's least squares."""
    best, damping, unit = np.array(start, float), 1.0, np.eye(len(start))
    for _ in range(400):
        now = residuals(best)
        slopes = np.stack([residuals(best + 1e-6 * it) - now for it in unit], 1) / 1e-6
        step = np.linalg.solve(slopes.T @ slopes + damping * unit, slopes.T @ now)
        is_better = np.sum(residuals(best - step) ** 2) < np.sum(now**2)
        best = best - step if is_better else best
        damping = max(damping / 3, 1e-9) if is_better else damping * 4
    return best


def sheen_masking(cosine: Array, alpha: float) -> Array:
    rough = np.array([21.5473, 3.82987, 0.19823, -1.97760, -4.32054])
    smooth = np.array([25.3245, 3.32435, 0.16801, -1.27393, -4.85967])
    a, b, c, d, e = rough + (smooth - rough) * (1 - alpha) ** 2
    near = np.minimum(cosine, 1 - cosine)
    curve, middle = (a / (1 + b * x**c) + d * x + e for x in (near, 0.5))
    return np.exp(np.where(cosine < 0.5, curve, 2 * middle - curve))


def sheen_albedo(n_dot_v: float, roughness: float) -> float:
    steps, alpha = (np.arange(128) + 0.5) / 128, roughness**2
    n_dot_l, turn = np.meshgrid(steps**2, np.pi * steps)
    across = np.sqrt((1 - n_dot_l**2) * (1 - n_dot_v**2))
    v_dot_l = across * np.cos(turn) + n_dot_l * n_dot_v
    sine2 = np.maximum(1 - (n_dot_l + n_dot_v) ** 2 / (2 + 2 * v_dot_l), 0)
    density = (2 + 1 / alpha) * sine2 ** (0.5 / alpha) / (2 * np.pi)
    masking = 1 + sheen_masking(n_dot_l, alpha) + sheen_masking(n_dot_v, alpha)
    reflected = density / (4 * n_dot_v * masking)
    return float(np.mean(reflected * 4 * np.pi * np.sqrt(n_dot_l)))


def fit_sheen() -> None:
    grid = np.meshgrid(*(np.linspace(it**0.5, 1, 24) ** 2 for it in (0.03, 0.1)))
    n_dot_v, roughness = (it.ravel() for it in grid)
    albedo = np.vectorize(sheen_albedo)(n_dot_v, roughness)

    def errors(terms: Array) -> Array:
        x, y = np.sqrt(n_dot_v), roughness / (roughness + terms[9])
        powers = np.stack([y**i * x**j for i in range(3) for j in range(3)], 1)
        fitted = powers @ terms[:9] * np.exp(-terms[10] * n_dot_v / roughness)
        return (np.maximum(fitted, 0) - albedo) / np.maximum(albedo, 1)

    terms = minimize(errors, np.array([0.5] + [0.0] * 8 + [0.2, 1.0]))
    print("sheen:", terms.round(4))
    print(f"  off by at most {np.abs(errors(terms)).max():.4f}")


def ggx_albedo(long: float, short: float, n_dot_v: float, turn: float) -> float:
    """With a Fresnel term of 1, over visible normals."""
    count, alpha = 2048, np.array([long, short, 1])
    sine = np.sqrt(1 - n_dot_v**2)
    to_eye = np.array([sine * np.cos(turn), sine * np.sin(turn), n_dot_v])
    stretched = to_eye * alpha / np.linalg.norm(to_eye * alpha)
    z = (np.arange(count) + 0.5) / count * (1 + stretched[2]) - stretched[2]
    ring = np.sqrt(1 - z**2) * np.exp(1j * np.pi * (5**0.5 - 1) * np.arange(count))
    halfway = (np.stack([ring.real, ring.imag, z], 1) + stretched) * alpha
    halfway /= np.linalg.norm(halfway, axis=1)[:, None]
    to_light = 2 * (halfway @ to_eye)[:, None] * halfway - to_eye
    eye = np.linalg.norm(to_eye * alpha) / n_dot_v
    light = np.linalg.norm(to_light * alpha, axis=1) / np.maximum(to_light[:, 2], 1e-9)
    return float(np.mean((1 + eye) / (eye + light)))


def fit_grain() -> None:
    grid = np.meshgrid(
        np.array([0.1, 0.25, 0.4, 0.55, 0.7, 0.9]) ** 2,
        np.linspace(0.2, 1, 5) ** 2,
        [0.12, 0.25, 0.4, 0.6, 0.8, 1],
        np.linspace(0, np.pi / 2, 6),
    )
    short, strength2, n_dot_v, turn = (it.ravel() for it in grid)
    long = short + (1 - short) * strength2
    along, aside = (long * np.cos(turn)) ** 2, (short * np.sin(turn)) ** 2
    mean = np.sqrt((long**2 + short**2) / 2)
    slant2 = (1 - n_dot_v**2) * (along + aside) / mean**2
    cosine = n_dot_v / np.sqrt(n_dot_v**2 + slant2)
    lengthwise = (along - aside) / (along + aside) * (1 - cosine**2)
    parts = np.stack([np.ones_like(mean), cosine, mean, lengthwise], 1)
    albedo = np.vectorize(ggx_albedo)
    ratio = albedo(mean, mean, cosine, 0) / albedo(long, short, n_dot_v, turn)

    def errors(terms: Array) -> Array:
        return ratio * (1 + (long - short) ** 2 / mean * (parts @ terms)) - 1

    terms = minimize(lambda it: 1e3 * errors(it) ** 2, np.zeros(4))
    print("grain:", terms.round(3))
    print(f"  off by at most {np.abs(errors(terms)).max():.4f}")


def fit_film() -> None:
    mitsuba.set_variant("scalar_rgb")
    nm = np.arange(380.0, 781.0, 2.0)
    rgb = np.array([mitsuba.xyz_to_srgb(mitsuba.cie1931_xyz(it)) for it in nm])
    path_um = np.linspace(0, 5, 400)[:, None]
    fringes = np.cos(2e3 * np.pi * path_um / nm) @ (rgb / rgb.sum(0))

    def weights(terms: Array) -> Array:
        free = terms[8:].reshape(3, 3)
        return np.vstack([free, 1 - free.sum(0)])

    def errors(terms: Array) -> Array:
        bands = np.cos(terms[:4] * path_um) * np.exp(-((terms[4:8] * path_um) ** 2))
        return (bands @ weights(terms) - fringes).ravel()

    centres = 2e3 * np.pi / np.array([600, 545, 450, 500])
    terms = minimize(errors, np.concatenate([centres, [0.5] * 4, np.eye(3).ravel()]))
    print("film:", terms[:4].round(4), np.abs(terms[4:8]).round(4))
    print(weights(terms).round(4))
    print(f"  off by at most {np.abs(errors(terms)).max():.4f}")


if __name__ == "__main__":
    fit_sheen()
    fit_grain()
    fit_film()
