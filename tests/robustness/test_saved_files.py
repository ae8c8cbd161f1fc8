"""A workspace's files as other systems save them."""

import pytest

import evalkit as ek

TABLE = "id\tquestion\r\n007\tOù est ma commande ? 日本\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_excels_unicode_text_and_powershells_files_read_like_utf_8(encoding, tmp_path):
    files = {"cases.txt": TABLE, ".env": "CITY=Zürich\r\n", "plan.yaml": "goal: Ça va ?\r\n"}
    files["evalkit.toml"] = 'env_file = ".env"\r\n'
    for name, text in files.items():
        (tmp_path / name).write_bytes(f"\ufeff{text}".encode(encoding))
    ws = ek.Workspace(tmp_path)
    assert ek.read_cases(tmp_path / "cases.txt") == [ek.Case(test_id="007", query="Où est ma commande ? 日本")]
    assert (ws.variables, ws.plan.goal) == ({"CITY": "Zürich"}, "Ça va ?")


def test_an_encoding_that_could_only_be_guessed_is_refused_with_the_cure(tmp_path):
    (tmp_path / "cases.csv").write_bytes("question\nWhere is it?\nIt’s £5\n".encode("cp1252"))
    with pytest.raises(ek.EvalkitError, match=r"cases\.csv, line 3: .*CSV UTF-8"):
        ek.read_cases(tmp_path / "cases.csv")


def test_a_setting_that_toml_cannot_hold_is_refused(tmp_path):
    with pytest.raises(ek.EvalkitError, match="stubs cannot be saved"):
        ek.Workspace(tmp_path, stubs={"send": {"id": None}})
