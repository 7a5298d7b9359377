"""Tests of short codes, of an import's pseudonyms, and of the redaction of an author's sentences."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yokelab import erase, import_tables
from yokelab.dataset.pseudonyms import assign_pseudonyms, is_short_code, read_key
from yokelab.dataset.sharing.redaction import redact_setting, redact_text
from yokelab.support.errors import InputError

PRIVATE_IDS = ["Quilla Zorn", "5f3a9c0d1e2b4a6c8d7e9f01", "A2XKQ7PL0W9RTZ", "48213", "qz@example.org"]
PRIVATE_IDS += [
    "qz_flanker_2031-03-05_14h22.01.123",
    "quilla1",
    "QZ",
    "20310305",
    "2031-03",
    "05.03.31",
    "张伟",
]


def test_is_short_code_accepts_only_codes():
    assert all(map(is_short_code, ["7", "P13", "S02", "sub-01", "P_01", "1001", "12b", "subject-3", "1.0"]))
    assert not any(map(is_short_code, [*PRIVATE_IDS, "young_1"]))
    assert is_short_code("young_1", ["young", "old"])


@given(st.dictionaries(st.text(), st.binary(max_size=1)), st.dictionaries(st.text(), st.binary(max_size=1)))
def test_assign_pseudonyms_is_unique_and_keeps_assigned_ones(first_seeds, second_seeds):
    first = assign_pseudonyms(first_seeds, {})
    second = assign_pseudonyms(second_seeds, first)
    assert first.items() <= second.items() and second.keys() == first_seeds.keys() | second_seeds.keys()
    assert len({*second.values()}) == len(second) and all(map(is_short_code, second.values()))


def test_import_tables_stores_stable_pseudonyms_and_erase_removes_them(tmp_path, directory_reader):
    def import_ids(ids, name, **settings):
        for text in ids:
            times = [400 + 7 * len(text) + ord(text[0]) % 97, 500]
            path = tmp_path / f"{text}.csv"
            pd.DataFrame({"subject": text, "rt": times}).to_csv(path, index=False)
        return import_tables(tmp_path / "*.csv", "rt", tmp_path / name, genuine=ids, **settings)

    first = import_ids(["P13", *PRIVATE_IDS[1:3]], "first")
    second = import_ids(["P13", *PRIVATE_IDS[:6]], "second")
    key = read_key(second.path).imported
    assert sorted(second.subjects) == sorted(["P13", *map(key.get, PRIVATE_IDS[:6])])
    assert read_key(first.path).imported.items() < key.items()
    assert not [text for text in (*key, ".csv") if text in str(directory_reader(second.path))]
    assert f"'48213' as {key['48213']}" in " ".join(second.account)
    with pytest.raises(InputError, match="other settings"):
        import_ids(["P13"], "first")

    erase(second.path, "Quilla Zorn", yes=True)
    remainder = str([directory_reader(tmp_path / name) for name in ("second", "second-private")])
    assert "Zorn" not in remainder and key["Quilla Zorn"] not in remainder and key["48213"] in remainder


@pytest.mark.parametrize(
    "text",
    [
        "2031-03-05",
        "5.3.2031",
        "03/05/31",
        "20310305",
        "5 March 2031",
        "Mar 5th, 2031",
        "14:22",
        "q@example.org",
        "/home/Quilla Zorn/data/a.csv",
        r"C:\Users\Quilla Zorn\a.csv",
        "~/zorn/a",
    ],
)
def test_redact_text_replaces_dates_paths_and_addresses(text):
    assert redact_text(f"see {text} for more") == "see [redacted] for more"


def test_redact_setting_keeps_ordinary_text_and_class_names():
    for text in ("yes/no, in m/s^2 or 1/s", "log(rt) / 2 + a / b", "from 0.5 to 12.25 s", "1.0.0"):
        assert redact_setting(text) == text
    assert redact_setting("/home/q z/zorn agent.py:Mine") == "file.py:Mine"
