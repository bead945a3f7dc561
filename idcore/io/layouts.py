"""What portals and pipelines write, each described in one row."""

import re
from dataclasses import dataclass

from idcore.io.names import word
from idcore.io.settings import Axis
from idcore.io.sheet import Sheet


@dataclass(frozen=True)
class Layout:
    """Patterns match the `word` of a header, except `values`, which match it as it is written."""

    name: str
    sign: str = "(?!)"  # found in the header's words, each with a space on both sides
    samples_in: Axis | None = "columns"
    ids: tuple[str, ...] = ()  # the column of IDs, best first
    values: tuple[str, ...] = ()  # the columns of values, best first; a group names the sample
    measures: tuple[str, ...] = ()  # the same, under a second header row
    flags: tuple[tuple[str, str], ...] = ()  # columns that mark rows for dropping, and why
    zero_is_missing: bool = False
    counts: bool = False  # of reads, though they may be estimates with fractions
    one_sample: bool = False  # named after its file
    one_row_a_patient: bool = False


TABLE = Layout("table", samples_in=None)
GEO = Layout("GEO series matrix")
GCT = Layout("GCT")
STAR = Layout("STAR counts", one_sample=True)
COUNTS = Layout("one sample's counts", one_sample=True)
MUTATIONS = Layout("mutations (MAF)", r"^(?=.* (hugosymbol|gene) ).* tumorsamplebarcode ", "rows")
SAMPLE_SHEET = Layout("GDC sample sheet", r"^ fileid filename .* sampleid ", "rows", ("sampleid",))

_LAYOUTS = (
    MUTATIONS,
    Layout(
        "Firehose",
        r"^ (hybridizationref |compositeelementref |sampleref (tcga|target))",
        measures=("readspermillion.*", "normalizedcount", "betavalue", "rpkm", "rawcounts?", ".*"),
    ),
    Layout("cBioPortal", r"^ (hugosymbol|entrezgeneid|entitystableid) "),
    Layout("featureCounts", r" geneid chr start end strand length ", ids=("geneid",)),
    Layout("LinkedOmics", r"^ attribname "),
    Layout(
        "MaxQuant",
        r" majorityproteinids | lfqintensity\w| proteinids .* intensity\w",
        ids=("proteinids", "majorityproteinids"),
        values=(
            r"LFQ[ ._]intensity[ ._](.+)",
            r"Reporter[ ._]intensity[ ._]corrected[ ._](.+)",
            r"Intensity[ ._](.+)",
        ),
        flags=(
            ("reverse", "decoy (reversed sequence)"),
            ("(potential)?contaminant", "potential contaminant"),
            ("onlyidentifiedbysite", "only identified by site"),
        ),
        zero_is_missing=True,
    ),
    Layout("GDC STAR counts", r" geneid .*unstranded ", values=("unstranded",), one_sample=True),
    Layout(
        "GDC miRNA counts",
        r"^ mirnaid readcount readspermillion",
        values=("reads_per_million.*",),
        one_sample=True,
    ),
    Layout(
        "RSEM",
        r" effectivelength expectedcount ",
        values=("expected_count",),
        counts=True,
        one_sample=True,
    ),
    Layout(
        "Salmon",
        r" effectivelength tpm numreads ",
        values=("NumReads",),
        counts=True,
        one_sample=True,
    ),
    Layout(
        "kallisto", r" efflength estcounts ", values=("est_counts",), counts=True, one_sample=True
    ),
    SAMPLE_SHEET,
    Layout(
        "GDC clinical",
        r"^(?!.* sample(id)? )(?=.* (cases)?caseid ).* (cases?)?submitterid ",
        "rows",
        ids=("(cases?)?submitterid",),
        one_row_a_patient=True,
    ),
)


def recognise(sheet: Sheet) -> Layout:
    if sheet.gct:
        return GCT
    if any(line.lstrip('"').startswith("!Sample_") for line in sheet.comments):
        return GEO
    if not any(sheet.header):
        if len(sheet.header) == 4 and any(row[0].startswith("N_") for row in sheet.head):
            return STAR
        return COUNTS if len(sheet.header) == 2 else TABLE
    words = f" {' '.join(map(word, sheet.header[:300]))} "
    for layout in _LAYOUTS:
        if re.search(layout.sign, words) and (
            not layout.values or find(layout.values, sheet.header)
        ):
            return layout
    return TABLE


def find(patterns: tuple[str, ...], names: list[str]) -> dict[int, re.Match[str]]:
    """The matches, by position, of the first pattern that matches any name."""
    for pattern in patterns:
        matches = enumerate(map(re.compile(pattern, re.IGNORECASE).fullmatch, names))
        if found := {position: match for position, match in matches if match}:
            return found
    return {}
