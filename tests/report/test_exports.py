import html
import io
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest

import idcore
from idcore.io.text import csv_bytes, distinct_stems
from idcore.reduce import STEPS
from idcore.report.methods import methods_text
from idcore.report.names import file_names
from idcore.report.page import report_html
from idcore.report.workbook import workbook_bytes


@pytest.fixture(scope="module")
def exported(finished, tmp_path_factory):
    idcore.export(finished, folder := tmp_path_factory.mktemp("export") / "out")
    return folder


def test_view_names_cannot_leave_the_folder(exported):
    assert [path.name for path in exported.parent.iterdir()] == ["out"]
    assert all(path.is_file() for path in exported.iterdir())
    assert len(list(exported.glob("*.rnk"))) == len(list(exported.glob("reduced_*.csv"))) == 4


def test_names_that_differ_only_in_unsafe_ways_stay_apart():
    assert distinct_stems(["a/b", "a:b", "A_B", ".."]) == ["a_b", "a_b_2", "A_B_3", "unnamed"]
    assert distinct_stems(["aux", "CON.1", "control"]) == ["aux_", "CON_.1", "control"]


def test_formulas_stay_text_in_csv():
    table = pd.DataFrame({"=a": ["@x", "-1.5", "-x", None], "n": [-1.5, np.nan, 2, 3]})
    back = pd.read_csv(io.BytesIO(csv_bytes(table)), dtype={"'=a": str})
    assert back["'=a"].tolist()[:3] == ["'@x", "-1.5", "'-x"]
    pd.testing.assert_series_equal(back["n"], table["n"])


def test_the_workbook_holds_text_as_text(exported):
    book = openpyxl.load_workbook(exported / "tables.xlsx", read_only=True)
    cells = [cell for row in book["subtypes"].rows for cell in row]
    assert {"=1+1", "**x**"} <= {cell.value for cell in cells}
    assert "f" not in {cell.data_type for cell in cells}
    tricky = workbook_bytes({"a": pd.DataFrame({"x": ["{=1+1}", "http://example.org"]})})
    sheet = openpyxl.load_workbook(io.BytesIO(tricky))["a"]
    assert (sheet["A2"].data_type, sheet["A3"].hyperlink) == ("s", None)


def test_the_methods_text_tells_only_what_was_done(small, study_of):
    protein = small.views["protein"].copy()
    protein.iloc[:3, 0] = np.nan
    study = study_of(replace(small, views={"protein": protein}), fusion={"method": "concat"})
    assert "3 missing values were filled" in methods_text(study)
    assert "holdouts" not in methods_text(study)
    study.evaluation()
    for fact in ("Concatenation", "20 trees", "5 stratified", "training part alone", "numpy"):
        assert fact in methods_text(study)
    assert "filled" not in methods_text(study_of(small))


def test_the_methods_text_names_the_methods_that_really_ran(small, study_of):
    clinical = small.clinical[3:].copy()
    clinical.loc[clinical.index[:2], "os_days"] = np.nan
    protein = replace(small, views={"protein": small.views["protein"]}, clinical=clinical)
    study = study_of(protein, reduction={"size": "hd2"}, evaluation={"holdouts": 1})
    study.evaluation()
    text = methods_text(study)
    for fact in ("protein by PCA to", "(HD2)", "left out: 3 (", "missing for 2 of 67", "ridge"):
        assert fact in text
    for unused in ("Randomized", "Halko", "95%", STEPS["rcur"].citation):
        assert unused not in text


def test_the_report_draws_every_figure_offline(exported, browser):
    context = browser.new_context(offline=True)
    page, requests, errors = context.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((exported / "report.html").as_uri())
    plots = page.locator(".plot").all()
    assert len(plots) > 25
    assert page.locator(".plot:has(svg)").count() < 5
    for plot in plots:
        plot.evaluate("plot => plot.scrollIntoView()")
        plot.locator(".trace, .hm").first.wait_for(state="attached")
    assert "<b>x</b> has " in page.inner_text("body")
    assert page.locator("body b, body img").count() == 0
    assert page.locator(".plot text", has_text="<b>x</b>").count() > 0
    for kind, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG")):
        with page.expect_download() as download:
            page.get_by_role("button", name=kind).first.click()
        assert download.value.path().read_bytes().startswith(start)
    with page.expect_download(timeout=120_000) as download:
        page.get_by_role("button", name="Save all figures").click()
    with zipfile.ZipFile(download.value.path()) as saved:
        *names, legends = saved.namelist()
        assert len(names) == len(plots)
        for name in names:
            assert ElementTree.fromstring(saved.read(name)).tag.endswith("svg")
            assert "/" not in name
            assert name in saved.read(legends).decode()
        assert b"Clinical only" in saved.read(names[0])
    assert [url for url in requests if url.startswith("http")] == errors == []
    context.close()


def test_the_names_that_are_checked_before_the_work_cover_the_files(finished, exported):
    written = {path.name for path in exported.glob("[!.]*")}
    assert written <= set(file_names(finished))


def test_export_writes_what_this_study_ran_and_not_what_the_cache_holds(small, study_of, tmp_path):
    def files(folder):
        (study := study_of(small)).fused()
        idcore.export(study, tmp_path / folder)
        return sorted(path.name for path in (tmp_path / folder).iterdir())

    before = files("before")
    study_of(small).subtypes()
    assert files("after") == before


def test_the_report_says_all_that_each_result_says(finished):
    text = html.unescape(report_html(finished))
    for result in finished.finished().values():
        for sentence in (*result.sentences(), *result.cautions, *result.methods()):
            assert sentence in text
