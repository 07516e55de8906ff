"""What a column's name suggests. Its values must still bear that out."""

import re

SUBJECT = (
    "user|subj|customer|client|patient|subject|participant|respondent|student|employee|visitor|member"
    "|person|session|account|household|animal|mouse|rat|donor|player|shopper|subscriber"
)
STUDIED = "subj|subject|participant|patient|respondent|customer"  # never the name of an amount
DEAL = "order|invoice|ticket|transaction|booking"  # alone, the name of an id or of an amount
RECORD = f"{SUBJECT}|{DEAL}|serial|case|record|sample|primary"
MEASURED = r".*\b(per|count|ratio|rate|length|size|score|total|mean|avg)\b"
INDEX_NAME = re.compile(r"unnamed: \d+(\.\d+)?|index|level 0|index level \d+")
ID_NAME = re.compile(
    rf"(?!{MEASURED})((.* )?(id|uuid|guid)|id .*|idx|pk|uid|{STUDIED}"
    r"|row ?(id|names?|num|number|index)?"
    rf"|({RECORD}|item|movie)id|(.* )?({RECORD}) ?(no|nr|num|number|key|#)\.?)"
)
DEAL_NAME = re.compile(DEAL)
NUMBERING_NAME = re.compile(r"(.* )?(no|nr|num|number|key|index|idx|#)\.?")
SUBJECT_NAME = re.compile(
    rf"(?!{MEASURED})(.* )?({SUBJECT}|e ?mail|ip( addr(ess)?)?|cookie)"
    r"( ?(id|uuid|name|no|nr|num|number|key|#))?"
)
DATE_NAME = re.compile(
    r"(?!.*\b(to|per|by) date)(.* )?(date|datetime|timestamp|epoch)( (key|utc|unix|[mun]?s))?"
    r"|(date|timestamp) .*|.* at"
)
TIME_NAME = re.compile(r"t|ts|(time|year|month|week|day|period|step|seconds)( ?[(\[].*| m?s)?")
PERIOD_NAME = re.compile(r"t|year|month|week|day|period|step")
REPLICATE_NAME = re.compile(r"(run|rep|repeat|repetition|replicate|trial|iteration|attempt)( \w+)?")
OTHER_DATES = re.compile(r"(?i)birth|born|dob|expir|due|until|deadline")  # than when a row happened
UNIX_NAME = re.compile(r"(.* )?(time|ts|unixtime|created|updated)( [mun]?s)?")


def spelled(name: str) -> str:
    """The name in lower-case words: PassengerId and passenger_id are "passenger id"."""
    return " ".join(re.sub("(?<=[a-z])(?=[A-Z])|(?<=.)[-_.](?=\\D)|_", " ", name).lower().split())


def is_time_name(name: str) -> bool:
    return any(pattern.fullmatch(spelled(name)) for pattern in (TIME_NAME, DATE_NAME, UNIX_NAME))


def is_id_name(name: str) -> bool:
    patterns = ID_NAME, INDEX_NAME, SUBJECT_NAME, DEAL_NAME
    return any(pattern.fullmatch(spelled(name)) for pattern in patterns)


def may_be_key(name: str) -> bool:
    return is_id_name(name) or is_time_name(name) or bool(re.search("(?i)date|time|when|day", name))
