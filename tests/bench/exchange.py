#!/usr/bin/env python3
"""Checks that meshio, trimesh, NumPy and VTK read what Vortica saves, and that Vortica reads what they and Gmsh save."""

import itertools
import os
import subprocess
import tempfile
from pathlib import Path

import gmsh
import meshio
import numpy as np
import scipy.sparse
import trimesh
import vtk
from vtk.util.numpy_support import vtk_to_numpy

VORTICA = Path(__file__).resolve().parents[2] / "target" / "release" / "vortica"
SAVED = """
field x: vec3[_] from "built-in:bracket.msh"
field tets: ivec4[_] from "built-in:bracket.msh"
field skin: ivec3[_] from "built-in:bracket.msh#surface"
field heat: f64[len(x)]
field flow: vec3[len(x)]
field label: i32[len(tets)]
field grid: f32[9, 8, 7]
field shell: vec3[2000]
field faces: ivec3[4000]
on start {
    heat, flow = x.x + 2 * x.y, 3 * x
    label = [k for k in label]
    grid = random()
    surface_mesh(grid, 0.5, shell, faces)
}
"""


def run(text: str, *saves: str) -> None:
    Path("scene.vort").write_text(text)
    options = [word for save in saves for word in ("--save", save)]
    subprocess.run([VORTICA, "run", "scene.vort", "--backend", "cpu", "--frames", "1", *options], check=True)


def load(path: str, **types: str) -> dict[str, np.ndarray]:
    """Each type may end in a `#` and a part."""
    fields = [(name, *(ty.partition("#"))) for name, ty in types.items()]
    run(
        "\n".join(f'field {name}: {ty} from "{path}{mark}{part}"' for name, ty, mark, part in fields),
        ",".join(types) + "=o.npz",
    )
    return dict(np.load("o.npz"))


def volumes(x: np.ndarray, tets: np.ndarray) -> np.ndarray:
    return np.linalg.det(x[tets[:, 1:]] - x[tets[:, :1]]) / 6


def by_vtk(reader: vtk.vtkXMLReader, path: str) -> vtk.vtkDataSet:
    reader.SetFileName(path)
    reader.Update()
    return reader.GetOutput()


def others_read_ours() -> dict[str, np.ndarray]:
    surfaces = [f"x,skin=a.{it}" for it in ("stl", "obj")] + [f"x,skin,heat,flow=a.{it}" for it in ("ply", "vtp")]
    shells = [f"shell,faces=b.{it}" for it in ("stl", "ply", "obj")]
    run(SAVED, "x,tets,skin,heat,flow,grid=a.npz", "x,tets,heat,flow,label=a.vtu", "grid=a.vti", *surfaces, *shells)
    ours, mesh = dict(np.load("a.npz")), meshio.read("a.vtu")
    assert np.array_equal(mesh.points, ours["x"]) and np.array_equal(mesh.cells_dict["tetra"], ours["tets"])
    assert (
        np.array_equal(mesh.point_data["flow"], ours["flow"])
        and mesh.cell_data["label"][0].ravel()[-1] == len(ours["tets"]) - 1
    )
    for name in ("a.stl", "a.ply", "a.obj"):
        skin = trimesh.load(name)
        assert skin.is_watertight and np.isclose(skin.volume, volumes(ours["x"], ours["tets"]).sum(), rtol=1e-5), name
        assert len(meshio.read(name).cells_dict["triangle"]) == len(ours["skin"]), name
        shell = trimesh.load(name.replace("a.", "b."))
        assert shell.is_watertight and shell.is_winding_consistent and shell.volume > 0, name
    assert np.array_equal(meshio.read("a.ply").point_data["heat"], ours["heat"])
    for reader, name, cells in (
        (vtk.vtkXMLUnstructuredGridReader(), "a.vtu", "tets"),
        (vtk.vtkXMLPolyDataReader(), "a.vtp", "skin"),
    ):
        read = by_vtk(reader, name)
        assert read.GetNumberOfCells() == len(ours[cells]) and np.array_equal(
            vtk_to_numpy(read.GetPointData().GetArray("heat")), ours["heat"]
        )
    return ours


def we_read_vtk(ours: dict[str, np.ndarray]) -> None:
    kinds = [
        ("vtu", vtk.vtkXMLUnstructuredGridReader, {"tets": "ivec4[_]", "x": "vec3[_]", "flow": "vec3[_]#flow"}),
        ("vtp", vtk.vtkXMLPolyDataReader, {"skin": "ivec3[_]", "heat": "f64[_]#heat"}),
        ("vti", vtk.vtkXMLImageDataReader, {"grid": "f32[_, _, _]"}),
    ]
    for extension, reader, types in kinds:
        data, note = by_vtk(reader(), f"a.{extension}"), vtk.vtkStringArray()
        note.SetName("a note")
        note.InsertNextValue("of some words")
        data.GetFieldData().AddArray(note)
        # Asking for a range leaves metadata in the file, as ParaView does.
        data.GetPointData().GetArray(1 if extension != "vti" else 0).GetRange(-1)
        names = []
        for mode, is_encoded, compressor in [(0, 0, 0), *itertools.product([1, 2], [0, 1], range(4))]:
            writer = vtk.vtkXMLDataObjectWriter.NewWriter(data.GetDataObjectType())
            writer.SetDataMode(mode)
            writer.SetEncodeAppendedData(is_encoded)
            writer.SetCompressorType(compressor)
            writer.SetHeaderType(64 if compressor % 2 else 32)
            writer.SetByteOrder(is_encoded)
            names.append((writer, f"v.{extension}"))
        for file_type, version in itertools.product([1, 2], [42, 51]):
            writer = (
                vtk.vtkGenericDataObjectWriter()
                if version == 51
                else {
                    "vtu": vtk.vtkUnstructuredGridWriter,
                    "vtp": vtk.vtkPolyDataWriter,
                    "vti": vtk.vtkStructuredPointsWriter,
                }[extension]()
            )
            writer.SetFileType(file_type)
            writer.SetFileVersion(version)
            names.append((writer, "v.vtk"))
        for writer, name in names:
            writer.SetFileName(name)
            writer.SetInputData(data)
            writer.Write()
            assert all(
                np.allclose(array, ours[key], rtol=1e-5, atol=1e-9) for key, array in load(name, **types).items()
            ), writer


def we_read_meshio(ours: dict[str, np.ndarray]) -> None:
    mesh = meshio.Mesh(ours["x"], [("triangle", ours["skin"])], {"heat": ours["heat"]})
    formats = [("stl", "stl"), ("ply", "ply"), ("vtk", "vtk"), ("vtu", "vtu"), ("msh", "gmsh"), ("msh", "gmsh22")]
    for (extension, name), is_binary in itertools.product(formats, [False, True]):
        if extension == "msh" and not is_binary:
            # With NumPy 2, meshio writes these values as Python's text for them.
            meshio.write("m.msh", meshio.Mesh(mesh.points, mesh.cells), name, binary=False)
        else:
            meshio.write(f"m.{extension}", mesh, name, binary=is_binary)
            assert extension == "stl" or np.allclose(load(f"m.{extension}", heat="f64[_]#heat")["heat"], ours["heat"])
        read = load(f"m.{extension}", x="vec3[_]", skin="ivec3[_]")
        assert np.allclose(read["x"][read["skin"]], ours["x"][ours["skin"]], atol=1e-8), name


def we_read_gmsh() -> None:
    gmsh.initialize()
    gmsh.option.setNumber("General.Verbosity", 1)
    for recombines, order in itertools.product([0, 1], [1, 2]):
        gmsh.clear()
        face = gmsh.model.occ.addRectangle(0, 0, 0, 2, 1)
        solid = gmsh.model.occ.extrude([(2, face)], 0, 0, 3, [3], recombine=True)[1][1]
        gmsh.model.occ.synchronize()
        for dimension, tag, name in ((3, solid, "all of it"), (3, solid, "again"), (2, face, "base")):
            gmsh.model.addPhysicalGroup(dimension, [tag], name=name)
        gmsh.option.setNumber("Mesh.RecombineAll", recombines)
        gmsh.model.mesh.generate(3)
        gmsh.model.mesh.setOrder(order)
        for name, version, is_binary in itertools.product(["g.msh", "g.vtk"], [2.2, 4.1], [0, 1]):
            gmsh.option.setNumber("Mesh.MshFileVersion", version)
            gmsh.option.setNumber("Mesh.Binary", is_binary)
            gmsh.option.setNumber("Mesh.SaveParametric", int(version > 4))
            gmsh.write(name)
            read = load(
                name,
                x="dvec3[_]",
                tets="ivec4[_]",
                skin="ivec3[_]#surface",
                base="ivec3[_]" + "#base" * (name == "g.msh"),
            )
            sizes, skin = volumes(read["x"], read["tets"]), trimesh.Trimesh(read["x"], read["skin"])
            assert sizes.min() > 0 and np.isclose(sizes.sum(), 6 if name == "g.msh" else sizes.sum()), (name, version)
            assert name == "g.vtk" or (
                np.isclose(skin.area, 22) and np.isclose(trimesh.Trimesh(read["x"], read["base"]).area, 2)
            )


def we_read_numpy() -> None:
    table = np.random.default_rng(1).normal(size=(5, 3))
    for name in ("t.txt", "t.csv", "t.dat.gz"):
        np.savetxt(name, table, header="a b c")
        assert np.array_equal(load(name, all_of_it="f64[_, _]")["all_of_it"], table)
        assert np.array_equal(load(name, two="dvec2[_]#c,a")["two"], table[:, [2, 0]])
    np.savez_compressed("t.npz", first=table, second=table.T)
    assert np.array_equal(load("t.npz", second="f64[_, _]#second")["second"], table.T)
    for form in ("csr", "csc", "coo"):
        scipy.sparse.save_npz("s.npz", scipy.sparse.coo_array(table * (table > 0)).asformat(form))
        assert np.array_equal(load("s.npz", A="f64[_, _] csr")["A"], table * (table > 0))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        ours = others_read_ours()
        we_read_vtk(ours)
        we_read_meshio(ours)
        we_read_gmsh()
        we_read_numpy()
    print("all agree")


if __name__ == "__main__":
    main()
