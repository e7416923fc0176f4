"""A table with a SMILES column: a graph of heavy atoms for each row."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from graphshop.gnn.formats.columns import Column, Columns, columns_of, table_rows
from graphshop.gnn.formats.dataset import Dataset
from graphshop.gnn.formats.ends import words
from graphshop.gnn.graph import Graph
from graphshop.runtime.errors import InputError, require
from graphshop.tables import Table, name_key
from graphshop.tables.cells import cell_text

SMILES = ("smiles", "canonical smiles", "isomeric smiles", "smiles string", "smi", "mol")
_LONGEST = 5000
_SPELLING = re.compile(r"(?=.*[A-Za-z])(\[[^]]+]|Cl|Br|[BCNOPSFIbcnops*\d()=#$%+./\\:@-])+")
_SAMPLE = 50

# Saved models name these columns and their values, so the present ones must stay as they are.
_ATOM = {
    "element": "GetSymbol",
    "degree": "GetDegree",
    "charge": "GetFormalCharge",
    "hydrogens": "GetTotalNumHs",
    "hybridisation": "GetHybridization",
    "aromatic": "GetIsAromatic",
    "in ring": "IsInRing",
}
_BOND = {"bond": "GetBondType", "conjugated": "GetIsConjugated", "ring bond": "IsInRing"}

# Quantities that are computed from the structure. A network would learn them well, to no purpose.
_DESCRIPTOR = re.compile(
    r"\b(predicted|pred|calc|calculated|computed|estimated|mw|molwt|(mol\w*|formula) (weight|wt|mass|log ?p|mr)|"
    r"exact (mass|mol)|num|number|count|rings?|degree|donors?|acceptors?|hb[ad]|rotatable|heavy atoms?|t?psa|"
    r"surface area|[acx] ?log ?p|qed|fraction csp|complexity|balaban|bertz|labute|valence electrons)\b"
)
_MEASURED = re.compile(r"\b(measured|exp|expt|experimental|observed)\b")


def with_second_header_row(table: Table) -> Table:
    """Where a row of headings such as "Compound" and "Assay" stands over the row that names the SMILES column.

    The lower headings count. The upper ones fill their gaps, and tell apart those that repeat.
    """
    if len(table) < 2 or table.find(*SMILES) is not None:
        return table
    lower = [cell_text(column[0]) for column in table.columns]
    column = replace(table, header=tuple(lower)).find(*SMILES)
    below = [] if column is None else [cell_text(cell) for cell in table.columns[column][1:_SAMPLE] if cell != ""]
    if sum(bool(_SPELLING.fullmatch(text)) for text in below) <= len(below) / 2:  # "smiles" can be a node, too
        return table
    header = tuple(
        f"{above} {name}".strip() if not name or lower.count(name) > 1 else name
        for above, name in zip(table.header, lower, strict=True)
    )
    note = f"{table.where(0)} was read as the second row of the header."
    return replace(table_rows(table, range(1, len(table))), header=header, notes=(*table.notes, note))


def from_smiles(table: Table, column: int, notes: list[str]) -> Dataset:
    """A row that cannot be read becomes a graph without nodes, which training leaves out."""
    require("rdkit", extra="chem")
    from rdkit import Chem, rdBase

    atoms: list[Any] = []
    bonds: list[Any] = []
    ends, index, texts = [], [], table.texts(column)
    for row, text in enumerate(texts):
        with rdBase.BlockLogs():
            # RDKit would take whatever follows a space for the molecule's name.
            whole = len(text) <= _LONGEST and text.isascii() and len(text.split(" |")[0].split()) == 1
            molecule = Chem.MolFromSmiles(text) if whole else None
        if molecule is None:
            notes.append(f'{table.where(row, column)}: "{text[:60]}" is not a readable molecule, and was left out.')
            continue
        for bond in map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())):
            ends.append((len(atoms) + bond.GetBeginAtomIdx(), len(atoms) + bond.GetEndAtomIdx()))
            bonds.append([getattr(bond, read)() for read in _BOND.values()])
        for atom in map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms())):
            atoms.append([getattr(atom, read)() for read in _ATOM.values()])
            index.append(row)
    if not atoms:
        raise InputError(*notes[:3], f"{table.source} has no readable molecule.")
    named = [at for at, name in enumerate(table.header) if at != column and _is_id(name)]
    return Dataset(
        Graph(np.array(ends, np.int64).T, len(atoms), graph_index=index, num_graphs=len(table)),
        nodes=_categories(table, list(_ATOM), atoms),
        edges=_categories(table, list(_BOND), bonds),
        graphs=_descriptors_aside(columns_of(table, without=[column, *named])),
        graph_ids=Column(table, named[0]).names if named else texts,
        notes=notes,
    )


def atom_names(data: Dataset) -> list[str]:
    """Such as O3, for an oxygen that is the third atom of its SMILES. Data of any other origin has none."""
    if list(data.nodes) != list(_ATOM):
        return []
    owners = data.graph.graph_index.numpy()
    places = np.arange(len(owners)) - np.searchsorted(owners, owners) + 1
    return [f"{element}{place}" for element, place in zip(data.nodes["element"].names, places.tolist(), strict=True)]


def _descriptors_aside(columns: Columns) -> Columns:
    """Columns that are computed from the molecule are no labels, unless there is nothing else."""
    names = {name: " ".join(words(name)) for name in columns}
    measured = [name for name in columns if _MEASURED.search(names[name]) and columns[name].is_numeric]
    computed = [name for name in columns if _DESCRIPTOR.search(names[name]) and name not in measured]
    if not any(
        column.is_numeric or len(column.counts) == 2 for name, column in columns.items() if name not in computed
    ):
        return columns
    return {
        name: replace(column, aside="a descriptor" * (name in computed), is_label=name in measured)
        for name, column in columns.items()
    }


def _is_id(name: str) -> bool:
    known = ("id", "molid", "cid", "name", "moleculename", "compoundname", "compound", "molecule", "index", "column1")
    return name_key(name) in (*known, "unnamed0") or name.lower().endswith((" id", "_id", "-id"))


def _categories(table: Table, names: list[str], rows: list[Any]) -> Columns:
    columns = [[str(row[at]) for row in rows] for at in range(len(names))]
    return columns_of(Table(table.name, table.source, tuple(names), columns, range(len(rows))), categorical=True)
