"""The report: one HTML file that needs no network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.resources import files

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs

from idcore.cohort.account import account
from idcore.cohort.cohort import Cohort
from idcore.io.text import with_index
from idcore.plots import data
from idcore.plots.style import colours
from idcore.report.command import repeat_command
from idcore.report.methods import methods_text
from idcore.result import Panel
from idcore.study.study import Study

# The answer comes before the steps that led to it.
FIRST = {"evaluation": "Verdict", "quick_evaluation": "Verdict", "evidence": "Evidence"}


@dataclass
class Section:
    title: str
    answers: Sequence[str]
    tables: Sequence[pd.DataFrame]
    notes: Sequence[str]
    panels: Sequence[Panel]


def report_html(study: Study) -> str:
    """Of the results that the study has run or opened."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["cell"] = _cell
    template = (files("idcore.report") / "report.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        sections=list(_sections(study)),
        methods=methods_text(study),
        command=repeat_command(study),
        plotly_js=get_plotlyjs(),
    )


def _sections(study: Study) -> Iterator[Section]:
    sections = {
        name: Section(
            FIRST.get(name, study.stages[name].title),
            list(result.sentences()),
            [with_index(table).astype(object) for table in result.overviews()],
            [*result.legend(), *result.cautions],
            result.panels(study),
        )
        for name, result in study.finished().items()
    }
    yield from (sections.pop(name) for name in FIRST if name in sections)
    yield _data(study.cohort)
    yield from sections.values()


def _data(cohort: Cohort) -> Section:
    colour = colours(cohort.views)
    panels = [Panel("Which samples have which views", "", partial(data.presence, cohort))]
    for name, view in cohort.views.items():
        draw = partial(data.distribution, view, colour[name])
        panels.append(Panel(f"{name}, before and after cleaning", "", draw))
    return Section("Data", [cohort.summary], [], account(cohort)[1:], panels)


def _cell(value: object) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:.3g}" if isinstance(value, float) and abs(value) < 1000 else str(value)
