import pytest

from whymem._model.passwords import without_secrets, without_url_passwords


@pytest.mark.parametrize(
    "url",
    [
        *("postgresql://ada:{}@db/agent", "postgresql:/ada:{}@db/agent", "redis://:{}@db:6379/0"),
        *("postgresql://db:5432/agent?password={}&sslmode=require", "https://db/v1?api_key={}"),
    ],
)
@pytest.mark.parametrize("secret", ["tulip", "made/up#9", "made@up", "made&up;9"])
def test_a_url_is_masked_alike_alone_and_in_a_sentence(url, secret):
    assert without_secrets(url.format(secret)) == url.format("***")
    sentence = f"cannot open `{url}`; write to ada@example.org"
    assert without_url_passwords(sentence.format(secret)) == sentence.format("***")


@pytest.mark.parametrize("secret", ["two words", "password", "123/abc"])
def test_a_url_alone_loses_any_password(secret):
    assert without_secrets(f"mysql://ada:{secret}@db/agent") == "mysql://ada:***@db/agent"


@pytest.mark.parametrize("text", ["write it as scheme://user:password@host:port", "see https://example.com:8080/@ada"])
def test_advice_and_ports_stay_in_a_sentence(text):
    assert without_url_passwords(text) == text
