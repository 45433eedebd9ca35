from typing import Self, final

from typing_extensions import Buffer

@final
class DocumentSet:
    def __new__(cls, documents: int, members: Buffer | None = None) -> Self: ...
