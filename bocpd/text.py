"""Users' text on its way to a table or a terminal."""


def one_line(text: str) -> str:
    """Line breaks would end a row, and control characters would drive a terminal."""
    return "".join(c if c.isprintable() else " " for c in text)
