"""How features are spelt."""

import re

ENSEMBL_VERSION = re.compile(r"^(ENS[A-Z]*[GTP]\d+)\.\d+$")


def without_version(feature: str) -> str:
    return ENSEMBL_VERSION.sub(r"\1", feature)
