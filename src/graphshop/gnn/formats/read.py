"""Tells the formats apart."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from graphshop.gnn.formats.collections import read_linqs, read_tu
from graphshop.gnn.formats.columns import listed
from graphshop.gnn.formats.dataset import Dataset
from graphshop.gnn.formats.graphml import read_graphml
from graphshop.gnn.formats.molecules import SMILES, from_smiles
from graphshop.gnn.formats.node_tables import IDS, SOURCES, TARGETS, end_columns, from_tables, looked_up, with_first_row
from graphshop.runtime.errors import InputError
from graphshop.tables import Table, name_key, read_table, read_tables

_ROLES = {
    **dict.fromkeys(("edges", "edge", "edgelist", "links"), "edges"),
    **dict.fromkeys(("nodes", "node", "nodelist", "vertices"), "nodes"),
    "graphs": "graphs",
    "splits": "splits",
}
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_MATRICES = ("features.npz", "features.npy", "features.mtx")
_KNOWN = {name_key(name) for name in (*SOURCES, *TARGETS, *IDS, *SMILES, "label", "split") if len(name) > 1}


def read_dataset(
    path: str | os.PathLike[str],
    *,
    directed: bool | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Dataset:
    """A folder (tables, LINQS or TU), or a file: an edge list, a workbook of tables, a table of SMILES, or GraphML.

    Edges are undirected, unless `directed` or a GraphML file says otherwise.
    """
    path, options = Path(path), {"encoding": encoding, "decimal": decimal}
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")
    data = _read_folder(path, options) if path.is_dir() else _read_file(path, options)
    data.directed = data.directed if directed is None else directed
    return data


def read_pairs(path: str | os.PathLike[str], data: Dataset, **options: Any) -> np.ndarray:
    """2 x P: the nodes of `data` that an edge list names."""
    pairs = read_table(path, known=_is_known, **options)
    pairs = with_first_row(pairs, lambda: read_table(path, header=False, **options), data.node_ids)
    numbers = {name: number for number, name in enumerate(data.node_ids)}
    return np.stack([looked_up(pairs, end, numbers, "the graph") for end in end_columns(pairs, [])])


def _is_known(text: str) -> bool:
    return name_key(text) in _KNOWN


def _read_folder(folder: Path, options: dict[str, Any]) -> Dataset:
    try:
        files = sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith((".", "~$")))
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror}).") from error
    tabular = [file for file in files if file.suffix.lower() in _TABLES and not file.stem.upper().startswith("README")]
    paths: dict[str, Path] = {}
    for file in tabular:
        if (role := _role(file.stem)) and paths.setdefault(role, file) != file:
            raise InputError(f"{folder} has two tables of {role}: {paths[role].name} and {file.name}. Keep one.")
    if "edges" not in paths:
        others = [file for file in files if file.name.endswith(("_A.txt", ".content", ".graphml"))] or tabular
        if len(others) == 1 and not paths:
            return _read_file(others[0], options)
        found = listed(file.name for file in files) or "no files"
        raise InputError(f"{folder} needs edges.csv, NAME_A.txt (TU) or NAME.content (LINQS). It has {found}.")
    tables = {role: read_table(file, known=_is_known, **options) for role, file in paths.items()}
    node_ids = tables["nodes"].texts(tables["nodes"].find(*IDS) or 0) if "nodes" in tables else []
    tables["edges"] = with_first_row(
        tables["edges"], lambda: read_table(paths["edges"], header=False, **options), node_ids
    )
    unread = [f"{file} was not read." for file in tabular if file not in paths.values()]
    matrix = next((file for name in _MATRICES for file in files if file.name.lower() == name), None)
    return from_tables(tables, matrix, _notes(tables) + unread)


def _read_file(path: Path, options: dict[str, Any]) -> Dataset:
    if path.name.endswith("_A.txt"):
        return read_tu(path, **options)
    if path.suffix in (".content", ".cites"):
        return read_linqs(path.with_suffix(".content"), **options)
    if path.suffix.lower() in (".graphml", ".xml"):
        return read_graphml(path)
    first, *others = read_tables(path, known=_is_known, **options)
    if others:
        tables = {role: sheet for sheet in (first, *others) if (role := _role(sheet.name))}
        if "edges" not in tables:
            raise InputError(f'{path} has several sheets, and none is named "edges".')
        return from_tables(tables, None, _notes(tables))
    if (column := first.find(*SMILES)) is not None:
        return from_smiles(first, column, list(first.notes))
    if _role(path.stem) not in (None, "edges"):
        raise InputError(f"{path} holds no edges. Give the folder that has it beside edges.csv.")
    edges = with_first_row(first, lambda: read_table(path, header=False, **options))
    return from_tables({"edges": edges}, None, list(edges.notes))


def _role(name: str) -> str | None:
    """Of "edges", or of "roads_edges"."""
    return _ROLES.get(name_key(name)) or _ROLES.get(name_key(name.replace("-", "_").split("_")[-1]))


def _notes(tables: dict[str, Table]) -> list[str]:
    return [note for table in tables.values() for note in table.notes]
