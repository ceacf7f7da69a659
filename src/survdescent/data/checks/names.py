"""What columns are commonly called. A name only raises a suspicion, which the data then bear out or not."""

import re
import unicodedata

_SUBJECT = (
    r"(patient|paciente|pat|pt|subject|subj|usubj|participant|person|individual|case|record|study|submitter"
    r"|case submitter|bcr patient|unique subject|p)"
)
_NUMBER = r"(id|ids|identifier|no|num|nr|number|code|barcode|uuid)"


def words(name: str) -> str:
    """`daysToDeath`, `DAYS_TO_DEATH` and `Óbito` as plain lower-case words."""
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return " ".join(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", unaccented).lower()))


def _has(name: str, pattern: str) -> bool:
    return bool(re.search(rf"\b({pattern})\b", words(name)))


def is_subject(name: str) -> bool:
    """`patient_id` or `USUBJID`, but not `site_id`."""
    pattern = rf"(cases )?{_SUBJECT} ?{_NUMBER}|id ?{_SUBJECT}|id|mrn|seqn|eid|patient|subject|participant"
    return bool(re.fullmatch(pattern, words(name)))


def may_name_a_set(name: str) -> bool:
    """`case_id` may be a matched set, and CDISC's SUBJID counts from 1 in each site."""
    return _has(name, "case|study|subjid")


def is_identifier(name: str) -> bool:
    return _has(name, "id|identifier|uuid|mrn|patid|ptid|pid|u?subjid|row ?names?|unnamed")


def is_date(name: str) -> bool:
    """CDISC's dates end in DT."""
    return _has(name, "date|dob|dod|datum|fecha|dt|(a|start|rand|trts|trte|dth|lstalv)dt")


def is_entry(name: str) -> bool:
    entry = r"entry|enter|entered|enrol\w*|recruit\w*|inclusion|truncation|left trunc\w*|age ?in|agein"
    return _has(name, entry) or bool(re.fullmatch(r"(t|time|age)? ?(start|begin)( time| age)?", words(name)))


def is_visit(name: str) -> bool:
    """A visit's number or date, such as CDISC's AVISITN or REDCap's redcap_repeat_instance."""
    pattern = r"a?(visit|wave) ?(n|no|nr|num|number|day|date|time|month|week)?|redcap repeat instance"
    return bool(re.fullmatch(pattern, words(name)))


def is_count(name: str) -> bool:
    """The column of a frequency table that counts subjects."""
    subjects = "patients|subjects|persons|people|cases|obs"
    pattern = rf"counts?|freq|frequency|f ?weight|n|anzahl|((n|no|num|number) (of )?)?({subjects})"
    return bool(re.fullmatch(pattern, words(name)))


def is_laterality(text: str) -> bool:
    return bool(re.fullmatch("left|right|l|r|od|os", words(text)))


def is_age(name: str) -> bool:
    return _has(name, "age")


def names_the_endpoint(name: str) -> bool:
    """A column that says which endpoint a row is of, as CDISC's PARAMCD does."""
    return bool(re.fullmatch("paramcd|param|etype|endpoint|end point", words(name)))


def means_no_event(text: str) -> bool:
    pattern = r"(?<!li)[cz]ens|cnsr|alive|living|surviv(ed|or)|viv[oa]|lebt|free|no.?event"
    return bool(re.search(pattern, text.casefold()))


def means_death(text: str) -> bool:
    return _has(text, "dead|death|died|deceased") and not _has(text, "no|not")


def is_endpoint(name: str) -> bool:
    """A column that is only known after follow-up."""
    endpoint = (
        r"os|dss|dfs|dfi|pfs|pfi|rfs|efs|dmfs|ttp|survival|(vital|tumou?r|disease|cancer) status|death|dead"
        r"|died|deceased|alive|obito|mortality|relapsed?|recur|recurrences?|recurred|progress(ion|ed)"
        r"|cens(?!us)[a-z]*|cnsr|follow ?up|(fu|surv) ?(time|stat)|(d|r|p|os|rfs)time|last (contact|known)"
        r"|new tumor event|cod|trtdur|evntdesc|cnsdtdsc|dth[a-z]+|best (overall )?response|outcome"
    )
    return _has(name, endpoint) and not _has(
        name, "prior|previous|history|family|baseline|score|risk|predicted"
    )
