"""The errors that users can expect. Each message is one line: the cause, then the cure."""


class EngineError(Exception):
    """Something that the user can put right."""


class InputError(EngineError, ValueError):
    """A setting, argument, record or input file is wrong."""


class SeedError(EngineError):
    """A seed is mistyped, unreachable or forbidden."""


class DamagedError(EngineError):
    """A stored file is missing or does not match its checksum."""


class FormatError(EngineError):
    """A stored file was written by a newer version of Engine."""

    def __init__(self, file: object, version: int) -> None:
        super().__init__(file, version)

    def __str__(self) -> str:
        return "{} has format version {}, which is too new; upgrade Engine to open it".format(
            *self.args
        )


class BusyError(EngineError):
    """Another process is writing to the data folder."""
