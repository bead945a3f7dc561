"""Patterns for the names of event, time and date columns. They match a name's `words`."""

import re

import pandas as pd

from idcore.io.column_names import words

OVERALL = r"(os|overall survival)"
OTHER = (
    r"(dss|dfs|pfs|pfi|dfi|rfs|efs|dmfs|disease (free|specific)|event free|metastasis free"
    r"|relapse|recurrence|progression)"
)
NOT_OTHER = rf"(?!.*\b({OTHER}|new|adverse|stage)\b)"
UNITS = {
    "days": r"days?|d",
    "weeks": r"weeks?|wks?",
    "months": r"months?|mos?|mon|mths?|m",
    "years": r"years?|yrs?|y",
}
UNIT = f"({'|'.join(UNITS.values())})"
_PLURAL = f"({'|'.join(UNITS)})"
_SURVIVING = r"(cens|censor\w*|cnsr|alive|survived|survival)"
# Likeliest first.
EVENT_NAMES = (
    rf"{OVERALL}( .*)?",
    rf"{NOT_OTHER}(.* )?(vital|survival) ?(status|event)( .*)?",
    rf"{NOT_OTHER}(.* )?(os|death|dead|died|deceased|mortality|exitus|dthfl|event|fustat)( .*)?",
    rf"{NOT_OTHER}(status( .*)?|outcome|(.* )?{_SURVIVING}( .*)?"
    r"|(.* )?(follow ?up|fu|last( known)?|patient|life) status)",
    rf"(.* )?{OTHER}( .*)?",
)
OVERALL_TIME = rf"{OVERALL}( in)? (time|{UNIT})( .*)?|(t|time|{UNIT}) {OVERALL}( .*)?|{OVERALL}"
SURVIVAL_TIME = rf"{NOT_OTHER}(.* )?surv(ival)?( ?time)?( .*)?"
ANY_TIME = (
    rf"(fu ?|observation )?(time|t)( to event)?( in)?( {UNIT})?|duration"
    rf"|{_PLURAL}( (since|from|after) (diagnosis|surgery))?"
)
TO_DEATH = rf"(.* )?((time|{_PLURAL}) (to )?death|death (time|{_PLURAL}))( .*)?"
FOLLOW_UP = (
    r"(.* )?(follow ?up|(?<!5 )(last|do?l|l)?f ?up?|dolc|lstalvdt|censor(ing)? (date|dt)"
    r"|last ?(contact|(known )?alive|seen|visit|news|review|obs\w*|appointment))( .*)?"
)
TIME_NAMES = (OVERALL_TIME, SURVIVAL_TIME, TO_DEATH, FOLLOW_UP, rf"{OTHER} (time|{UNIT})( .*)?")
DEATH_DATE = r"(?!.*\bcause\b)(.* )?(death|died|deceased|dod|dthdt)( .*)?"
END_DATE = rf"(date )?({OVERALL}|end|event|status|outcome)( date)?"  # for the dead and the living
START_DATES = (
    r"(?!.*\b(relapse|recurrence|progression)\b)(.* )?(diagnosis|diagnosed|(do ?)?dx|diag)( .*)?",
    r"(.* )?(randomi[sz]\w+|randdt|enrol\w+|inclusion|entry|baseline|index|registration)( .*)?",
    r"(.* )?(surgery|op|operation|resection|biopsy|sampl\w+|collection|start)( .*)?",
)

# The names of each endpoint. Both kinds of death are timed alike.
_ENDPOINTS = {
    "death": r"os|dss|overall survival|disease specific|vital|death|dead|died",
    "progression-free": r"pfs|pfi|progression free",
    "disease-free": r"dfs|dfi|disease free",
    "relapse-free": r"rfs|(relapse|recurrence) free",
    "event-free": r"efs|event free",
    "metastasis-free": r"dmfs|metastasis free",
    "relapse": r"relapse|recurrence|progression",
}


def named(table: pd.DataFrame, pattern: str) -> list[str]:
    """The columns whose names fit, the shortest first."""
    names = [name for name in table.columns.unique() if re.fullmatch(pattern, words(name))]
    return sorted((n for n in names if table[n].ndim == 1), key=lambda n: (len(str(n)), str(n)))


def endpoint_of(name: str) -> str | None:
    """A name such as "relapse or death" counts as relapse."""
    found = [key for key, own in _ENDPOINTS.items() if re.search(rf"\b({own})\b", words(name))]
    return min(found, key=lambda key: key == "death", default=None)


def differ_in_endpoint(event: str, time: str) -> bool:
    """Whether the names say that the time is not this event's, as with PFS_STATUS and OS_MONTHS."""
    both = {endpoint_of(event), endpoint_of(time)}
    if None in both or len(both) == 1:
        return False
    return "death" in both or "relapse" not in both
