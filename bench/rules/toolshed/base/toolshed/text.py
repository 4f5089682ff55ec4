from .errors import Refused


def clean(value):
    """What was typed, without stray white space."""
    if not isinstance(value, str) or not value.strip():
        raise Refused("bad-text", "Please type something.")
    return " ".join(value.split())


def fold(value):
    return value.casefold()
