import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.core.secrets import Masker

# Built from pieces, so that no scanner takes this file for a leak.
KEYS = ["sk-" + "ant-api03-" + "aB3" * 12, "sk-" + "x7" * 20, "AKIA" + "A1" * 8, "ghp_" + "a1" * 18, "AIza" + "b" * 35]
KEYS += ["eyJ" + "a1" * 8 + ".eyJ" + "b2" * 8 + ".c3c3"]


def nested(value, depth):
    for _ in range(depth):
        value = {"inner": json.dumps(value)}
    return value


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("depth", [0, 1, 2])
def test_a_key_is_masked_by_its_shape_at_any_depth(key, depth):
    assert Masker().data(nested({"note": f"use\n{key} now"}, depth)) == nested({"note": "use\n[masked] now"}, depth)


@pytest.mark.parametrize("name", ["api_key", "x-api-key", "apiKey", "password", "client_secret", "access_token"])
@pytest.mark.parametrize("value", ["plain", 'qu"ote', "back\\slash\\"])
@pytest.mark.parametrize("depth", [0, 1, 2])
def test_a_field_is_masked_by_its_name_and_its_neighbours_stay(name, value, depth):
    rest = {"max_tokens": 512, "input_tokens": "30", "model": "m"}
    assert Masker().data(nested({name: value, **rest}, depth)) == nested({name: "[masked]", **rest}, depth)


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_a_variables_value_is_masked_however_json_escapes_it(depth):
    masker = Masker({"DB_PASSWORD": 'pä"ss\\w0rd'})
    assert masker.data(nested({"log": 'tried pä"ss\\w0rd!'}, depth)) == nested({"log": "tried [masked]!"}, depth)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Authorization: Bearer abc123def456ghi789", "Authorization: Bearer [masked]"),
        ("postgres://app:hunter2@db/orders", "postgres://app:[masked]@db/orders"),
        ("GET /v1?api_key=abc123xyz&page=2", "GET /v1?api_key=[masked]&page=2"),
        ("Client(api_key='abcdef', retries=2)", "Client(api_key='[masked]', retries=2)"),
        ("{'token': 'f00dfeed1234f00dfeed'}", "{'token': '[masked]'}"),
        ("-----BEGIN PRIVATE KEY-----\n" + "Ab1" * 30 + "\n-----END", "-----BEGIN PRIVATE KEY-----[masked]-----END"),
    ],
)
def test_secrets_in_headers_addresses_and_code_are_masked(text, masked):
    assert Masker().text(text) == masked
    assert Masker().data([text]) == [masked]


@pytest.mark.parametrize(
    "text",
    [
        "a risk-assessment-framework-2024 and sk-learn-compatible-estimators",
        "Reset your password: open Settings. The token: a word. Bearer instruments are old.",
        'client = Client(api_key=os.environ["API_KEY"], password=password, access_token=settings.oauth2)',
        'secret = input("Password: ").strip("x")',
        '{"max_tokens": 512, "token": "the", "authorization": "approved", "key": "colour"}',
        '{"next_page_token": "f00dfeed1234f00dfeed", "password": {"type": "string"}, "api_key": null}',
        "sort by created_at at http://localhost:8000/a@b with the password postgres",
    ],
)
def test_ordinary_text_is_left_alone(text):
    masker = Masker({"SORT_KEY": "created_at", "DB_PASSWORD": "postgres", "MAX_TOKENS": "10000000"})
    assert masker.text(text) == text
    assert masker.data({"text": text}) == {"text": text}


def test_a_header_recorded_as_a_list_is_masked():
    assert Masker().data({"http.request.header.x-api-key": ["abc"]}) == {"http.request.header.x-api-key": ["[masked]"]}


PIECES = st.sampled_from(['"', "\\", "password", "api_key", ":", "=", " ", "'", "\n", KEYS[0], "12345678", "é"])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(PIECES, max_size=12).map("".join))
def test_masked_json_stays_valid_and_masking_twice_changes_nothing(text):
    masker = Masker({"PIN_SECRET": "12345678"})
    masked = masker.json(json.dumps({"text": text, "count": 12345678}).encode())
    assert json.loads(masked)["count"] == 12345678
    assert "12345678" not in json.loads(masked)["text"]
    assert masker.json(masked) == masked
