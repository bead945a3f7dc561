"""Lists of mutations (MAF) as a view: 1 where a sample has a non-silent change in a gene."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from idcore.errors import IdcoreError
from idcore.io.files import File, blaming
from idcore.io.formats import Opened, open_sheet
from idcore.io.layout import find
from idcore.io.layouts import MUTATIONS, recognise
from idcore.io.limits import check_shape
from idcore.io.listings import lists_sequenced, sequenced_in, whose_files
from idcore.io.matrix import Matrix
from idcore.io.names import is_summary, some, word
from idcore.io.numbers import is_missing
from idcore.io.settings import ReadOptions
from idcore.io.streaming import labels_of, read_columns
from idcore.io.table import Table
from idcore.io.variants import GENES, NON_SILENT, SILENT, TUMOURS, effect_columns
from idcore.progress import Progress, span


def read_mutations(
    files: Sequence[File],
    listings: Sequence[File],
    options: ReadOptions,
    dtype: type[np.floating],
    progress: Progress,
) -> Matrix:
    """The samples are those with any mutation, and those that are listed as sequenced."""
    listed = whose_files(files, listings)
    genes_of: dict[str, set[str]] = {}
    patients, silent = {}, set()
    for done, file in enumerate(files):
        own = span(progress, done / len(files), (done + 1) / len(files))
        with blaming(file.name), open_sheet(file, options.sheet, own) as opened:
            found, classes = _mutated(opened, own)
        silent |= classes
        if file in listed and len(found) < 2:  # one sample's file, perhaps with no mutation
            sample, patient, _ = listed[file]
            found, patients[sample] = {sample: set().union(*found.values())}, patient
        for sample, genes in found.items():
            genes_of.setdefault(sample, set()).update(genes)
    for file in filter(lists_sequenced, listings):
        with file.open() as stream:
            sequenced = sequenced_in(stream.read().decode(errors="replace"))
        if not genes_of.keys().isdisjoint(sequenced):  # or it is another study's
            genes_of |= {sample: set() for sample in sequenced if sample not in genes_of}
    columns = {gene: at for at, gene in enumerate(sorted(set().union(*genes_of.values())))}
    if not columns:
        found_only = f" It has only {some(sorted(silent))}." if silent else ""
        raise IdcoreError(f"{files[0].name} lists no mutation that changes a protein.{found_only}")
    check_shape(files[0].name, len(genes_of), len(columns))
    values = np.zeros((len(genes_of), len(columns)), dtype)
    for row, genes in zip(values, genes_of.values(), strict=True):
        row[[columns[gene] for gene in genes]] = 1
    notes = ["A gene is 1 where the sample has a mutation in it, and otherwise 0."]
    if not effect_columns(opened.sheet):
        notes.append("No column says which mutations are silent, so all were counted.")
    if silent:
        notes.append(
            f"These kinds were not counted, as silent or unclear: {some(sorted(silent), 12)}."
        )
    if none := [sample for sample, genes in genes_of.items() if not genes]:
        notes.append(f"Sequenced, but without such a mutation, and so all 0: {some(none)}.")
    return Matrix(
        files[0].name,
        values,
        list(genes_of),
        list(columns),
        MUTATIONS,
        opened.format,
        notes=notes,
        sheets=opened.sheets,
        part=opened.part,
        patients=patients,
    )


def with_genes(table: Table, genes: pd.Index) -> Table:
    """In a view of mutations, a gene that no sample has changed is 0, not missing."""
    if not table.layout.startswith(MUTATIONS.name):
        return table
    columns = table.values.columns.union(genes, sort=False)
    return replace(table, values=table.values.reindex(columns=columns, fill_value=0))


def _mutated(opened: Opened, progress: Progress) -> tuple[dict[str, set[str]], set[str]]:
    """Each sample's changed genes, and the classes of mutation that did not count."""
    sheet = opened.sheet
    if recognise(sheet) is not MUTATIONS:
        raise IdcoreError(f"{sheet.name} is no list of mutations. Give it as a view of its own.")
    words = [word(name) for name in sheet.header]
    columns = [min(find(TUMOURS, words)), min(find(GENES, words)), *effect_columns(sheet)]
    cells = read_columns(opened, columns, (), progress)
    samples, genes, *classes = (labels_of(cells[column]) for column in columns)
    named = ~samples.where(lambda name: name in ("", sheet.header[columns[0]]) or is_summary(name))
    counted = named & ~genes.where(lambda gene: is_missing(gene) or gene == "Unknown")
    silent = set()
    if classes:
        changed = np.any([effects.where(NON_SILENT.search) for effects in classes], axis=0)
        counted &= changed
        silent = set(classes[0].only(named & ~changed).names) - {""}
        unclear = named & ~changed & ~classes[0].where(SILENT.search)
        if 5 * unclear.sum() > named.sum():
            raise IdcoreError(
                f"In {sheet.name}, {some(classes[0].only(unclear).names)} do not say whether a "
                "mutation changes the protein. Add a column Variant_Classification, with values "
                "such as Missense_Mutation and Silent."
            )
    everyone = [*samples.only(named).names, *sequenced_in("\n".join(sheet.comments))]
    found: dict[str, set[str]] = {sample: set() for sample in everyone}
    for sample, gene in zip(
        samples.codes[counted].tolist(), genes.codes[counted].tolist(), strict=True
    ):
        found[samples.names[sample]].add(genes.names[gene])
    return found, silent
