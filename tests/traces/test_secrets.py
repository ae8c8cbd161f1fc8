import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.core.secrets import Masker

# Built from pieces, so that no scanner takes this file for a leak.
KEYS = ["sk-" + "ant-api03-" + "aB3" * 12, "sk-" + "x7" * 20, "AKIA" + "A1" * 8, "ghp_" + "a1" * 18, "AIza" + "b" * 35]
KEYS += ["eyJ" + "a1" * 8 + ".eyJ" + "b2" * 8 + ".c3c3"]
NAMES = {"TENANT_KEY": "customerId", "CACHE_KEY": "orders-by-customer", "END_TOKEN": "<|endoftext|>"}
NAMES |= {"S3_KEY": "reports/2024/q1.csv"}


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
        ("authorization: bearer abc123", "authorization: bearer [masked]"),
        ("Authorization: Basic dXNlcjpwdw==", "Authorization: Basic [masked]"),
        ("postgres://app:p@$$word@db/orders", "postgres://app:[masked]@db/orders"),
        ("GET /v1?key=Zx81kd92Lq0aB7fk20dkQ&page=2", "GET /v1?key=[masked]&page=2"),
        ("GET /login?password=letmein&user=2", "GET /login?password=[masked]&user=2"),
        ("DEBUG=1\nDB_PASSWORD=letmein\n", "DEBUG=1\nDB_PASSWORD=[masked]\n"),
        ("{'cookie': 'a=b; c=d; id=Zx81kd92Lq0aB7fk20'}", "{'cookie': '[masked]'}"),
        ("[(b'x-api-key', b'Zx81kd92')]", "[(b'x-api-key', b'[masked]')]"),
        (
            '{"name": "Authorization", "value": "Basic dXNlcjpwdw=="}',
            '{"name": "Authorization", "value": "Basic [masked]"}',
        ),
        ("cli --api-key Zx81kd92 --verbose", "cli --api-key [masked] --verbose"),
        (r"sent a1\/b2+c3 and Bearer Zx81\/kd92Lq0a", "sent [masked] and Bearer [masked]"),
        ("wrong password s3cret/pw", "wrong password [masked]"),
        ("login(password='two words')", "login(password='[masked]')"),
        ('{"api_key": "cut-short-by-a-lim', '{"api_key": "[masked]'),
        ("tried hunter2 and a1%2Fb2%2Bc3", "tried [masked] and [masked]"),
        (
            "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n" + "Ab1" * 30 + "\n-----END",
            "-----BEGIN RSA PRIVATE KEY-----[masked]-----END",
        ),
        ("-----BEGIN PRIVATE KEY-----\n" + "Ab1" * 30 + "\n-----END", "-----BEGIN PRIVATE KEY-----[masked]-----END"),
    ],
)
def test_secrets_in_headers_addresses_and_code_are_masked(text, masked):
    masker = Masker({"DB_PASSWORD": "hunter2", "SHOP_TOKEN": "a1/b2+c3", "DB": "mysql://app:s3cret%2Fpw@db"})
    assert masker.text(text) == masked
    assert masker.data([text]) == [masked]


@pytest.mark.parametrize(
    "text",
    [
        "a risk-assessment-framework-2024 and sk-learn-compatible-estimators",
        "Reset your password: open Settings. The token: a word. Bearer instruments are old.",
        'client = Client(api_key=os.environ["API_KEY"], password=password, access_token=settings.oauth2)',
        'secret = input("Password: ").strip("x")',
        '{"max_tokens": 512, "token": "the", "authorization": "approved", "key": "colour"}',
        '{"next_page_token": "f00dfeed1234f00dfeed", "password": {"type": "string"}, "api_key": null}',
        "Pass --api-key YOUR_API_KEY or --token --verbose, and allow ['Authorization', 'Content-Type'].",
        "sort by created_at at http://localhost:8000/a@b with the password postgres",
        "customerId, orders-by-customer, <|endoftext|> and reports/2024/q1.csv",
        "Bearer Authentication at http://localhost:3000?email=a@b.com with hf_hub_download_with_a_very_long_name_here",
        "-----END PRIVATE KEY----- is the last line of such a file, and this sentence is no part of it",
    ],
)
def test_ordinary_text_is_left_alone(text):
    masker = Masker({"SORT_KEY": "created_at", "DB_PASSWORD": "postgres", "MAX_TOKENS": "10000000", **NAMES})
    assert masker.text(text) == text
    assert masker.data({"text": text}) == {"text": text}


@pytest.mark.parametrize("depth", [0, 1])
@pytest.mark.parametrize(
    "arguments",
    [
        {"key": "Zx81kd92Lq0aB7fk20dkQ", "idempotency_key": "Zx81kd92Lq0aB7fk20dkQ"},
        {"token": "0x6B175474E89094C44Da98b954EedeAC495271d0F"},
        {"token": "spring-sale-2024-coupon", "cookie": "chocolate-chip-12-pack"},
        {"NextContinuationToken": "Zx81kd92Lq0aB7fk20dkQ", "pagination_token": "Zx81kd92Lq0aB7fk20dkQ"},
        {"reset_password": "yes", "required": ["password", "city", "api_key", "address1"]},
    ],
)
def test_a_tools_ordinary_arguments_are_left_alone(arguments, depth):
    assert Masker().data(nested(arguments, depth)) == nested(arguments, depth)


def test_a_secret_is_found_in_any_of_a_documents_objects():
    clean = [{"note": "ends in },{", "n": 1}, {"note": '},{"a'}]
    assert Masker().data([*clean, {"password": 'a},{"b'}, "next"]) == [*clean, {"password": "[masked]"}, "next"]


def test_a_header_recorded_as_a_list_is_masked():
    assert Masker().data({"http.request.header.x-api-key": ["abc"]}) == {"http.request.header.x-api-key": ["[masked]"]}


def test_any_item_of_a_header_recorded_as_a_list_is_masked():
    assert Masker().data({"cookie": ["a=b", "id=Zx81kd92Lq0aB7fk20"]}) == {"cookie": ["a=b", "[masked]"]}


def test_the_name_of_the_next_field_is_not_taken_for_a_headers_value():
    masked = Masker().data({"header": "Authorization", "accessToken": "plain"})
    assert masked == {"header": "Authorization", "accessToken": "[masked]"}


def test_a_header_recorded_as_a_pair_is_masked():
    assert Masker().data([["X-Api-Key", "Zx81kd92"], ["Age", "1"]]) == [["X-Api-Key", "[masked]"], ["Age", "1"]]
    assert Masker().data({"name": "X-Api-Key", "value": "Zx81kd92"}) == {"name": "X-Api-Key", "value": "[masked]"}


PIECES = st.sampled_from(['"', "\\", "password", "api_key", ":", "=", " ", "'", "\n", KEYS[0], "12345678", "é"])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(PIECES, max_size=12).map("".join))
def test_masked_json_stays_valid_and_masking_twice_changes_nothing(text):
    masker = Masker({"PIN_SECRET": "12345678"})
    masked = masker.json(json.dumps({"text": text, "count": 12345678}).encode())
    assert json.loads(masked)["count"] == 12345678
    assert "12345678" not in json.loads(masked)["text"]
    assert masker.json(masked) == masked


def test_a_short_secret_is_masked_where_it_is_the_key_of_a_dict():
    assert Masker({"SHOP_API_KEY": "qq-8f7e6d5c"}).data({"calls": {"qq-8f7e6d5c": 3}}) == {"calls": {"[masked]": 3}}
