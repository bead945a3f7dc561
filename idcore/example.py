"""The real cohort that comes with idcore."""

import shutil
from pathlib import Path

from idcore.bundled import EXAMPLE_FOLDER, views_in
from idcore.cohort.build import build_cohort
from idcore.cohort.cohort import Cohort
from idcore.demo import SETTINGS
from idcore.errors import IdcoreError
from idcore.io.read import load_clinical, load_view

CREDIT = (
    "Real example: uveal melanoma, from The Cancer Genome Atlas Research Network (Robertson et "
    "al., Cancer Cell 2017), by way of Broad GDAC Firehose, RTCGA and cBioPortal."
)


def real_example(copy_to: str | Path | None = None) -> Cohort:
    """80 patients with uveal melanoma, from The Cancer Genome Atlas (Robertson et al. 2017).

    The views are mRNA, miRNA, copy number and methylation, and the outcome is overall survival.
    The README among its files has the credit, the licences and what was changed.

    Parameters
    ----------
    copy_to : str or Path, optional
        A new folder that also gets the files, to try the command line or the Data page on.

    Examples
    --------
    >>> idcore.real_example().summary
    'The cohort has 80 samples and 4 views; 23 had the event (os_event is 1).'
    """
    if copy_to is not None:
        if (folder := Path(copy_to).expanduser()).exists():
            raise IdcoreError(f"{folder} exists already. Name a new folder.", file=folder.name)
        shutil.copytree(EXAMPLE_FOLDER, folder)
    views = {name: load_view(path) for name, path in views_in(EXAMPLE_FOLDER).items()}
    return build_cohort(views, load_clinical(EXAMPLE_FOLDER / "clinical.csv"), SETTINGS)
