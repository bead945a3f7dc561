"""The Data page's list of files: dropping them, and saying how each is read."""

from typing import Any

import streamlit as st

from idcore.errors import IdcoreError
from idcore.io.settings import ReadOptions
from idcore.io.table import Table
from idcore.io.templates import templates
from idcore.ui import uploads, widgets
from idcore.ui.choices import Upload
from idcore.ui.workspace import Workspace

DROPS, TAKEN, DROP_ERROR = "drops", "taken", "drop_error"
ROLES = {"view": "Omics view", "clinical": "Clinical table"}
AXES = {"rows": "Samples in rows", "columns": "Samples in columns"}
WIDTHS = [4, 2.2, 2, 2.6, 0.6]


def drop_zone(workspace: Workspace) -> None:
    key = f"drop {st.session_state.setdefault(DROPS, 0)}"

    def take() -> None:
        st.session_state[DROPS] += 1  # a new key empties the widget; the files are listed below it
        taken = st.session_state.setdefault(TAKEN, set())  # the browser can report a drop twice
        files = [file for file in st.session_state.get(key, ()) if file.file_id not in taken]
        taken.update(file.file_id for file in files)
        try:
            uploads.add_tables(workspace, files)
        except IdcoreError as error:
            st.session_state[DROP_ERROR] = error

    st.file_uploader(
        "Drop your omics tables and your clinical table, all at once if you like",
        accept_multiple_files=True,
        key=key,
        on_change=take,
        help="CSV, TSV, Excel, Parquet, .h5ad or .h5mu; plain, gzipped or zipped; as they come "
        "from TCGA portals, GEO, featureCounts or MaxQuant.",
    )
    if error := st.session_state.pop(DROP_ERROR, None):
        widgets.problem(error)
    if not workspace.choices.uploads:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Templates:", width="content")
            for name, content in templates().items():
                st.download_button(name, content, name, on_click="ignore", type="tertiary")


def file_list(workspace: Workspace) -> None:
    tables = workspace.reading.tables
    for key, upload in workspace.choices.uploads.items():
        table, address = tables and tables.of(upload), ("uploads", key)
        about, name, role, reading, remove = st.columns(WIDTHS, vertical_alignment="center")
        with about:
            files = len(upload.paths)
            title = upload.paths[0].name if files == 1 else f"{files} files, one a sample"
            widgets.heading(title, _described(upload, table) if table else "")
        hidden: dict[str, Any] = {"label_visibility": "collapsed"}
        if upload.role == "view":
            with name:
                widgets.bound(workspace, (*address, "name"), st.text_input, "Name", **hidden)
        with role:
            widgets.choose_from(
                workspace,
                (*address, "role"),
                "Role",
                ROLES,
                then=lambda: workspace.choose(("cohort",), None),
                **hidden,
            )
        with reading:
            found = AXES[table.samples_in] if table else "Samples in rows or columns"
            axis = (*address, "options", "samples_in")
            widgets.choose_from(
                workspace, axis, "Samples", AXES, index=None, placeholder=found, **hidden
            )
            if table and len(table.sheets) > 1:
                sheet, read = (*address, "options", "sheet"), f"Sheet: {table.part}"
                widgets.optional(workspace, sheet, "Sheet", table.sheets, read, **hidden)
            elif upload.options.sheet:
                undo = (*address, "options", "sheet"), None
                st.button(
                    "Undo the choice of sheet", f"undo {key}", on_click=workspace.choose, args=undo
                )
        remove.button(
            ":material/delete:",
            f"remove {key}",
            help="Remove this file",
            on_click=uploads.remove,
            args=(workspace, key),
            type="tertiary",
        )
        if table and "GEO" in table.layout and not (tables and tables.clinical):
            st.button(
                "Use its sample annotations as the clinical table",
                f"annotations {key}",
                on_click=uploads.add,
                args=(workspace, upload.replace(role="clinical")),
            )
        if table and len(table.sheets) > 1:
            _offer_sheets(workspace, key, table)


def _offer_sheets(workspace: Workspace, key: str, table: Table) -> None:
    """A workbook can hold several views, and the clinical table too."""
    upload, menu = workspace.choices.uploads[key], f"another sheet {key}"

    def add() -> None:
        sheet, st.session_state[menu] = st.session_state[menu], None
        options = ReadOptions(sheet=sheet)
        uploads.add(workspace, Upload(name=sheet, paths=upload.paths, options=options))

    st.selectbox(
        "Another sheet",
        [sheet for sheet in table.sheets if sheet != table.part],
        None,
        key=menu,
        on_change=add,
        placeholder="Add another of its sheets",
        label_visibility="collapsed",
        width=300,
    )


def _described(upload: Upload, table: Table) -> str:
    samples, columns = table.values.shape
    kind = "features" if upload.role == "view" else "columns"
    return f"{samples:,} samples × {columns:,} {kind} · {table.layout}"
