"""Keeps the settings that shape the index with the data, in engine.toml."""

from pathlib import Path

from engine.config import FILE_NAME, Settings, declarations, load_settings
from engine.store import files


def remember_sticky(data: Path, settings: Settings) -> None:
    """Write those that differ from the file's, leaving the user's other lines as they are."""
    stored = load_settings(data)
    values = {each.name: getattr(settings, each.name) for each in declarations() if each.sticky}
    changed = {name: value for name, value in values.items() if value != getattr(stored, name)}
    if changed:
        import tomlkit

        path = data / FILE_NAME
        document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
        document.update(changed)
        with files.replacing(path) as file:
            file.write(document.as_string().encode())
