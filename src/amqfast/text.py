"""Keeping other people's text as text, in terminals and selectors."""


def printable(value: object) -> str:
    """Other people's text on one line, with whatever a terminal would act on escaped."""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def quoted(value: object) -> str:
    """A string literal, for selectors and for Artemis's filters."""
    return "'" + str(value).replace("'", "''") + "'"
