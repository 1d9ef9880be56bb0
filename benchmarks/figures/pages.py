"""Writing figures into a page."""

import re
from collections.abc import Mapping

from ..gate.tools import GateError


def replace_blocks(text: str, blocks: Mapping[str, str]) -> str:
    """Put each block between its `<!-- name -->` and `<!-- /name -->`."""
    for name, block in blocks.items():
        opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
        found = re.search(f"{opening}.*?{closing}", text, re.DOTALL)
        if not found:
            raise GateError(f"a page lacks the markers {opening} and {closing}: add them")
        text = f"{text[: found.start()]}{opening}\n\n{block}\n\n{closing}{text[found.end() :]}"
    return text
