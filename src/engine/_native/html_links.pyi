from typing import final

MAX_LINKS: int
MAX_LINK_BYTES: int

@final
class Links: ...
