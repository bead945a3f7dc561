"""What the name of a clinical column says."""

import re

STAGE_NAME = r"stag|grade|\b[cp]?[tnm]\b"
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_GLUED = re.compile(
    r"(?<![a-z])(os|dss|dfs|pfs|pfi|dfi|rfs|efs|dmfs)(?=time|stat|event|cens|days|mos|months|years)",
    re.IGNORECASE,
)
_AFTER_BASELINE = re.compile(
    r"\b(os|dss|dfs|pfs|pfi|dfi|rfs|efs|dmfs|ttp|(?<!5 )fu|futime|fustat|cnsr|cens|censor\w*"
    r"|vital(?! capacity)\w*|death|dead|died|deceased|mortality|alive|surv"
    r"|\w*surviv(al|ed|or)\w*|(?<!stage )event|outcome|\w*follow ?up\w*|relaps\w*|recur\w*"
    r"|progress\w*|last (contact|known|visit|seen)|new (tumou?r|neoplasm)|form completion"
    r"|(disease|tumou?r|metastasis) free|(tumou?r|cancer|neoplasm|disease) status"
    r"|(overall|best) response)\b"
    r"|^(status|time|time (days|months|years))$|daysto(death|last)"
    r"|\b(time|days|weeks|months|years) to "
    r"(?!birth|(initial pathologic )?diagnosis|collection|index|sample)"
)
_KNOWN_AT_BASELINE = re.compile(r"\b(score|signature|family|history|prior)\b")


def words(name: object) -> str:
    """`OS.time`, `os_time`, `osTime` and `OStime` all give "os time"."""
    return " ".join(_WORD.findall(_GLUED.sub(r"\1 ", str(name)))).lower()


def after_baseline(name: object) -> bool:
    """Whether a column's name marks it as an endpoint or a follow-up field."""
    text = words(name)
    return bool(_AFTER_BASELINE.search(text)) and not _KNOWN_AT_BASELINE.search(text)
