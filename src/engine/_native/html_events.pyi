from collections.abc import Callable
from typing import Literal

def read_tokens(
    markup: bytes,
    receive: Callable[[str, str, dict[str, str]], object],
    *,
    xml: bool = False,
    content: Literal["data", "rcdata", "rawtext", "script", "plaintext", "cdata"] = "data",
    last_start: str = "",
) -> None: ...
