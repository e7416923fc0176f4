"""Tells the formats apart."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from graphshop.gnn.formats.collections import read_linqs, read_tu
from graphshop.gnn.formats.columns import listed
from graphshop.gnn.formats.dataset import Dataset
from graphshop.gnn.formats.ends import SOURCES, TARGETS, Naming, stem, words
from graphshop.gnn.formats.gephi import with_gephi_columns
from graphshop.gnn.formats.graphml import read_graphml
from graphshop.gnn.formats.molecules import SMILES, from_smiles, with_second_header_row
from graphshop.gnn.formats.neo4j import from_neo4j, is_neo4j
from graphshop.gnn.formats.node_tables import GRAPHS, IDS, from_tables, looked_up, with_first_row
from graphshop.gnn.formats.ogb import ogb_folder, read_ogb
from graphshop.gnn.formats.rows import data_rows
from graphshop.gnn.formats.typed_tables import from_typed_tables
from graphshop.gnn.kinds import Relation
from graphshop.runtime.errors import InputError
from graphshop.tables import Table, name_key, read_table, read_tables

_ROLES = {
    **dict.fromkeys(("edges", "edge", "edgelist", "links"), "edges"),
    **dict.fromkeys(("nodes", "node", "nodelist", "vertices"), "nodes"),
    "graphs": "graphs",
    "splits": "splits",
}
TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_MATRICES = ("features.npz", "features.npy", "features.mtx")
_KNOWN = {name_key(name) for name in (*SOURCES, *TARGETS, *IDS, *SMILES, "label", "split") if len(name) > 1}
# Questions and answers that are kept beside the data must not become edges of it.
NOT_DATA = re.compile(r"readme|licen[sc]e|prediction|suggestion|recommendation|explanation|^pairs", re.IGNORECASE)

# Tables by the name of their file or sheet. Each is read when it is first needed, and takes `header=False`.
Loaders = Mapping[str, Callable[..., Table]]


def read_dataset(
    path: str | os.PathLike[str],
    *,
    directed: bool | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    kinds: Mapping[str, str] | None = None,
    one_kind: bool = False,
) -> Dataset:
    """A folder (tables, Neo4j, OGB, LINQS or TU), or a file: an edge list, a workbook, a table of SMILES, or GraphML.

    Edges are undirected, unless `directed` or the file says otherwise. The names of an edge table's columns tell the
    kinds of its nodes. `kinds` overrules them, by column, and with `one_kind` an edge list has a single kind.
    """
    path, options = Path(path), {"encoding": encoding, "decimal": decimal}
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")
    if kinds and one_kind:
        raise InputError("Give --kind or --one-kind, not both.")
    chosen = None if one_kind else dict(kinds or {})
    data = _read_folder(path, options, chosen) if path.is_dir() else _read_file(path, options, chosen)
    data.directed = data.directed if directed is None else directed
    if kinds and not data.reading:
        raise InputError(f"--kind is for an edge list, or a table for each kind of node, and {path} is neither.")
    if one_kind and data.graph.kinds:
        raise InputError(f"{path} has several kinds of node or edge, and cannot be read as having one.")
    return data


def read_pairs(
    path: str | os.PathLike[str], data: Dataset, relation: Relation | None = None, **options: Any
) -> np.ndarray:
    """2 x P: the nodes of `data` that an edge list names. In a typed graph they are of the relation's kinds."""
    pairs = _table(path, **options)
    pairs = with_first_row(pairs, lambda: _table(path, header=False, **options), data.node_ids)
    headings = set(map(name_key, pairs.header))
    naming = Naming(
        {key: kind for key, kind in data.reading.get("kinds", {}).items() if name_key(key) in headings}, [pairs]
    )
    ends = naming.ends(pairs)
    assert ends is not None
    kinds = (None, None) if relation is None else (relation.sender, relation.receiver)
    if (
        relation is not None
        and kinds[0] != kinds[1]
        and stem(naming.kind(pairs.header[ends[0]])) == stem(relation.receiver)
    ):
        ends = ends[1], ends[0]
    found = zip(ends, kinds, strict=True)
    return np.stack(
        [looked_up(pairs, end, data.numbers(kind), f"the graph's {kind or 'node'} ids") for end, kind in found]
    )


def _table(path: str | os.PathLike[str], **options: Any) -> Table:
    return data_rows(read_table(path, known=_is_known, **options))


def _is_known(text: str) -> bool:
    return name_key(text) in _KNOWN or (len(found := words(text)) > 1 and found[-1] == "id")


def _read_folder(folder: Path, options: dict[str, Any], kinds: dict[str, str] | None) -> Dataset:
    try:
        files = sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith((".", "~$")))
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror}).") from error
    if (raw := ogb_folder(folder)) is not None:
        return read_ogb(raw)
    tabular = [file for file in files if file.suffix.lower() in TABLES and not file.stem.upper().startswith("README")]
    roles = {_role(file.stem) for file in tabular} - {None}
    others = [file for file in files if file.name.endswith(("_A.txt", ".content", ".graphml"))]
    if not roles and len(others or tabular) == 1:
        return _read_file((others or tabular)[0], options, kinds)
    if "edges" not in roles and (len(tabular) < 2 or len(others) > 1):
        found = listed(file.name for file in files) or "no files"
        raise InputError(f"{folder} needs a table of edges, NAME_A.txt (TU) or NAME.content (LINQS). It has {found}.")
    by_name: dict[str, Path] = {}
    for file in tabular:
        if by_name.setdefault(file.stem, file) != file:
            raise InputError(
                f"{folder} has two tables of {file.stem}: {by_name[file.stem].name} and {file.name}. Keep one."
            )
    loaders = {name: cache(partial(_table, file, **options)) for name, file in by_name.items()}
    matrix = next((file for name in _MATRICES for file in files if file.name.lower() == name), None)
    data, unread = _read_tables(loaders, matrix, kinds)
    strays = [file for file in files if file.suffix.lower() in (".npz", ".npy", ".mtx") and file != matrix]
    data.notes += [f"{file} was not read." for file in [*map(by_name.__getitem__, unread), *strays]]
    return data


def _read_file(path: Path, options: dict[str, Any], kinds: dict[str, str] | None) -> Dataset:
    if path.name.endswith("_A.txt"):
        return read_tu(path, **options)
    if path.suffix in (".content", ".cites"):
        return read_linqs(path.with_suffix(".content"), **options)
    if path.suffix.lower() in (".graphml", ".xml"):
        return read_graphml(path)
    first, *others = map(data_rows, read_tables(path, known=_is_known, **options))
    if others:
        data, unread = _read_tables({t.name: partial(_sheet, path, options, t) for t in (first, *others)}, None, kinds)
        data.notes += [f'{path}, sheet "{name}" was not read.' for name in unread]
        return data
    first = with_second_header_row(first)
    if (column := first.find(*SMILES)) is not None:
        return from_smiles(first, column, _notes([first]))
    if _role(path.stem) not in (None, "edges"):
        raise InputError(f"{path} holds no edges. Give the folder that has it beside edges.csv.")
    return _read_tables({"edges": partial(_sheet, path, options, first)}, None, kinds)[0]


def _sheet(path: Path, options: dict[str, Any], table: Table, header: bool | None = None) -> Table:
    if header is None:
        return table
    return data_rows(next(sheet for sheet in read_tables(path, header=header, **options) if sheet.name == table.name))


def _read_tables(loaders: Loaders, matrix: Path | None, kinds: dict[str, str] | None) -> tuple[Dataset, list[str]]:
    """The data, and the names of the tables that were left out. With `kinds` of None, all nodes are of one kind."""
    roles = {name: role for name in loaders if (role := _role(name))}
    by_role = {role: name for name, role in roles.items()}
    is_plain = "edges" in by_role and len(by_role) == len(roles)  # edges.csv, and at most one of each other role
    if (
        is_plain
        and (kinds is None or (not kinds and (len(roles) > 1 or matrix)))
        and not is_neo4j(loaders[by_role["edges"]]())
    ):
        return _plain(loaders, by_role, matrix), [name for name in loaders if name not in roles]

    tables, notes = {}, []
    for name in (name for name in loaders if not NOT_DATA.search(name) or name in roles):
        try:
            tables[name] = loaders[name]()
        except InputError as error:
            if not is_plain or name in roles:
                raise
            notes.append(f"A table was left out: {error.problems[0]}")
    unread = [name for name in loaders if NOT_DATA.search(name) and name not in roles]
    if any(map(is_neo4j, tables.values())):
        headed = _with_header_files(tables, loaders)
        used = [table for table in headed.values() if is_neo4j(table)]
        unread += [name for name, table in headed.items() if not is_neo4j(table)]
        return from_neo4j(used, notes + _notes(used)), unread

    edge_lists = [name for name in tables if roles.get(name) == "edges"]
    tables |= {name: with_first_row(tables[name], partial(loaders[name], header=False)) for name in edge_lists}
    naming = Naming(kinds or {}, tables.values())
    if is_plain and not kinds and _stands_alone(tables[by_role["edges"]], naming):
        return _plain(loaders, by_role, matrix), [name for name in loaders if name not in roles]
    if parts := [name for name in tables if {"train", "valid", "val", "test"} & set(words(name))]:
        raise InputError(f'{listed(parts)}: give the parts of a split as one table, with a column "split".')
    if matrix is not None:
        notes.append(f"{matrix} was not read: it goes with a single nodes.csv.")
    lists = [tables[name] for name in edge_lists]
    data = from_typed_tables(list(tables.values()), naming, lists, notes + _notes(list(tables.values())))
    data.reading = {"kinds": kinds or {}}
    return data, unread


def _stands_alone(edges: Table, naming: Naming) -> bool:
    """Whether an edge list is one of plain nodes, about which no other table can have anything to say."""
    ends = naming.ends(edges)
    assert ends is not None
    return edges.find(*GRAPHS) is not None or (naming.tables == 1 and len(set(naming.end_kinds(edges, ends))) == 1)


def _plain(loaders: Loaders, by_role: dict[str, str], matrix: Path | None) -> Dataset:
    tables = {role: loaders[name]() for role, name in by_role.items()}
    node_ids = tables["nodes"].texts(tables["nodes"].find(*IDS) or 0) if "nodes" in tables else []
    tables["edges"] = with_first_row(tables["edges"], partial(loaders[by_role["edges"]], header=False), node_ids)
    return with_gephi_columns(from_tables(tables, matrix, _notes(list(tables.values()))))


def _with_header_files(tables: dict[str, Table], loaders: Loaders) -> dict[str, Table]:
    """Neo4j's header may be a file of its own, such as movies-header.csv beside movies-part1.csv."""
    headers = {name: table for name, table in tables.items() if is_neo4j(table) and not len(table)}
    prefixes = {
        re.sub(r"[-_. ]*headers?[-_. ]*", "", name, flags=re.IGNORECASE): table for name, table in headers.items()
    }
    found = {}
    for name, table in tables.items():
        prefix = max((prefix for prefix in prefixes if name.startswith(prefix)), key=len, default=None)
        if prefix is not None and not is_neo4j(table):
            header, rows = prefixes[prefix].header, loaders[name](header=False)
            # A column that is blank throughout is absent from the table, and the others are named by their place.
            cells = {int(words(label)[-1]) - 1: column for label, column in zip(rows.header, rows.columns, strict=True)}
            if max(cells) >= len(header):
                raise InputError(f"{rows.source} has more columns than {prefixes[prefix].source} names.")
            columns = [cells.get(at, [""] * len(rows)) for at in range(len(header))]
            table = replace(rows, name=prefix or rows.name, header=header, columns=columns, has_header=True)
        if name not in headers:
            found[name] = table
    return found


def _role(name: str) -> str | None:
    """Of "edges", "roads_edges", or Gephi's "roads [Edges]"."""
    return _ROLES.get(name_key(name)) or _ROLES.get(name_key(re.split(r"[-_\[]", name)[-1]))


def _notes(tables: list[Table]) -> list[str]:
    return [note for table in tables for note in (*table.warnings, *table.notes)]
