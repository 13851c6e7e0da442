"""Showing names and causes that other people wrote."""


def printable(value: object) -> str:
    """Other people's text on one line, with whatever a terminal would act on escaped."""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
