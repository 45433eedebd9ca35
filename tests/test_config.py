import pytest

from engine.config import Settings, declarations, load_settings
from engine.errors import InputError

INTRANET = """
delay = 1
allow_addresses = ["10.20.0.0/16"]

[credentials."wiki.example.org"]
user = "ann"
password = "hunter2"
headers = { X-Api-Key = "hunter2" }
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_file_changes_the_defaults_and_flags_change_the_file(tmp_path, encoding, newline):
    (tmp_path / "engine.toml").write_text(INTRANET, encoding, newline=newline)
    settings = load_settings(tmp_path).override({"max_pages": 5})
    assert (settings.delay, settings.max_pages, settings.scope) == (1, 5, "prefix")
    assert settings.credentials["wiki.example.org"].headers == {"X-Api-Key": "hunter2"}
    assert "hunter2" not in repr(settings)


@pytest.mark.parametrize("line", ["max_page = 5", "delay = -1", 'scope = "site"', "delay = 1,5"])
def test_a_wrong_line_is_one_line_that_names_the_file(tmp_path, line):
    (tmp_path / "engine.toml").write_text(line)
    with pytest.raises(InputError, match=r"^[^\n]*engine\.toml[^\n]*$"):
        load_settings(tmp_path)


def test_every_setting_is_declared_and_secrets_are_marked():
    assert [one.name for one in declarations()] == list(Settings.__struct_fields__)
    assert {one.name for one in declarations() if one.secret} >= {"proxy", "credentials"}
