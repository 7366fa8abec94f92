"""Path-traces the scenes in tests/light with Mitsuba, and writes an EXR beside each.

Usage: light_references.py CORPUS [NAME]... It needs numpy, mitsuba and meshoptimizer.
A pixel of a reference is the mean of 8x8 pixels of a picture of 512x384.
"""

import json
import struct
import sys
import tomllib
from pathlib import Path
from typing import Any

import meshoptimizer
import mitsuba
import numpy as np

Table = dict[str, Any]

FOLDER = Path(__file__).parents[2] / "tests" / "light"
SIZE = (64, 48)
SAMPLES = 16384


def rgb(value: list[float] | float) -> Table:
    return {"type": "rgb", "value": value}


def cube(instance: Table, material: Table) -> Table:
    """The scenes' materials are Lambert's, apart from a perfect mirror."""
    placed = mitsuba.ScalarTransform4f().translate(instance["position"])
    matte = {"type": "diffuse", "reflectance": rgb(material["base_color"])}
    shape = {
        "type": "cube",
        "to_world": placed.scale([side / 2 for side in instance["scale"]]),
        "bsdf": {"type": "conductor"} if material.get("metallic") else matte,
    }
    if "emissive" in material:
        shape["emitter"] = {"type": "area", "radiance": rgb(material["emissive"])}
    return shape


def paint(factors: Table) -> Table:
    """glTF's dielectric, with the Fresnel term that it has head on."""
    color = factors.get("baseColorFactor", [1, 1, 1])[:3]
    alpha = factors["roughnessFactor"] ** 2
    mixed = {
        "type": "blendbsdf",
        "weight": 0.04,
        "first": {"type": "diffuse", "reflectance": rgb(color)},
        "second": {"type": "roughconductor", "distribution": "ggx", "alpha": alpha},
    }
    return {"type": "twosided", "bsdf": mixed}


def apartment(corpus: Path) -> list[Any]:
    """Its one mesh has compressed buffers of normals, positions and indices."""
    data = (corpus / "gltf/models/apartment.glb").read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    gltf, binary = json.loads(data[20 : 20 + length]), data[28 + length :]
    views = []
    for view in gltf["bufferViews"]:
        own = view["extensions"]["EXT_meshopt_compression"]
        part = binary[own["byteOffset"] :][: own["byteLength"]]
        if own["mode"] == "TRIANGLES":
            views.append((meshoptimizer.decode_index_buffer(own["count"], 4, part), 2))
        else:
            views.append(
                (meshoptimizer.decode_vertex_buffer(own["count"], 12, part), 12)
            )

    def read(index: int) -> Any:
        accessor = gltf["accessors"][index]
        values, stride = views[accessor["bufferView"]]
        return values[accessor["byteOffset"] // stride :][: accessor["count"]].ravel()

    meshes = []
    for primitive in gltf["meshes"][0]["primitives"]:
        positions, faces = (
            read(primitive["attributes"]["POSITION"]),
            read(primitive["indices"]),
        )
        properties = mitsuba.Properties()
        factors = gltf["materials"][primitive["material"]]["pbrMetallicRoughness"]
        properties["bsdf"] = mitsuba.load_dict(paint(factors))
        mesh = mitsuba.Mesh(
            "part", len(positions) // 3, len(faces) // 3, props=properties
        )
        parameters = mitsuba.traverse(mesh)
        parameters["vertex_positions"], parameters["faces"] = positions, faces
        parameters.update()
        meshes.append(mesh)
    return meshes


def emitters(scene: Table) -> list[Table]:
    sun, sky = scene["sun"], scene["sky"]
    found = [
        {
            "type": "point",
            "position": lamp["position"],
            "intensity": rgb(lamp["intensity"]),
        }
        for lamp in scene.get("lights", [])
    ]
    if sun["intensity"]:
        lux = rgb(sun["intensity"])
        found.append(
            {"type": "directional", "direction": sun["direction"], "irradiance": lux}
        )
    if sky["intensity"]:
        found.append({"type": "constant", "radiance": rgb(sky["intensity"])})
    return found


def render(path: Path, corpus: Path) -> None:
    scene = tomllib.loads(path.read_text())
    if "apartment" in scene["models"]:
        shapes = apartment(corpus)
    else:
        shapes = [
            cube(it, scene["materials"][it["material"]]) for it in scene["instances"]
        ]
    camera = scene["camera"]
    film = {
        "type": "hdrfilm",
        "width": SIZE[0],
        "height": SIZE[1],
        "rfilter": {"type": "box"},
    }
    sensor = {
        "type": "perspective",
        "fov": camera["fov_y"],
        "fov_axis": "y",
        "to_world": mitsuba.ScalarTransform4f().look_at(
            camera["position"], camera["target"], [0, 1, 0]
        ),
        "film": film,
    }
    parts = {
        f"part{at}": part for at, part in enumerate([*shapes, *emitters(scene), sensor])
    }
    whole = mitsuba.load_dict({"type": "scene", "integrator": {"type": "path"}} | parts)
    picture = np.array(mitsuba.render(whole, spp=SAMPLES)).astype(np.float16)
    mitsuba.Bitmap(picture).write(str(path.with_suffix(".exr")))


if __name__ == "__main__":
    mitsuba.set_variant("scalar_rgb")
    for name in sys.argv[2:] or sorted(it.stem for it in FOLDER.glob("*.toml")):
        render(FOLDER / f"{name}.toml", Path(sys.argv[1]))
