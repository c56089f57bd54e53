import json

import pytest

from support.reports import CARD, OTHER_CARD
from whymem._redact import Redactor

# Made-up keys, in pieces so that no scanner takes this file for a leak.
BODY = "Zq7" + "xW2mK9pL4vB8nR1tY6cD3fH5"
SECRETS = [
    ("my key is {}.", "sk-" + BODY, "KEY"),
    ("use {} for deploys", "ghp_" + BODY, "KEY"),
    ("{}", "sk_" + "live_" + BODY, "KEY"),
    ("id {},", "AKIA" + "Q7XW2MK9PL4VB8NR", "KEY"),
    ("{}", "xoxb-" + "1234567890-" + BODY, "KEY"),
    ("cookie={}", "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiJhZGEifQ." + BODY, "KEY"),
    ("Authorization: Bearer {}", "abc123def456ghi789", "KEY"),
    ("OPENAI_API_KEY={}", "9f8e7d6c5b4a3928", "KEY"),
    ('{{"accessToken": "{}"}}', "9f8e7d6c5b4a3928", "KEY"),
    ("The staging API key is {} now", "9f8e7d6c5b4a39281706f5e4d3c2b1a0", "KEY"),
    ("paste {} there", BODY + "/aG7+kE0uS2jM", "KEY"),
    ("a\n{}\nb", "-----BEGIN RSA PRIVATE " + "KEY-----\nabc\n-----END RSA PRIVATE KEY-----", "KEY"),
    ("postgresql://app:{}@db/agent", "s3cret", "PASSWORD"),
    ("My password is {}.", "hunter2", "PASSWORD"),
    ("My password is {}.", "tulip", "PASSWORD"),
    ("The wifi password is {} and the door is open", "sunflower", "PASSWORD"),
    ("The password for the guest wifi is {}", "Tr0ub4dor&3", "PASSWORD"),
    ('The passphrase is "{}", she said', "correct horse battery staple", "PASSWORD"),
    ("I changed my password to {} today", "blue-Sky9", "PASSWORD"),
    ("log in with password {} please", "abc12345", "PASSWORD"),
    ("DB_PASSWORD={}", "opensesame", "PASSWORD"),
    ("Mein Passwort ist {}.", "Sommer2024!", "PASSWORD"),
    ("我的密码是{}。", "abc12345", "PASSWORD"),
    ("My PIN is {}.", "4821", "PASSWORD"),
    ("Card {}, expires 04/28", CARD, "CARD"),
    ("Card {} 04/28", "4111-1111-1111-1111", "CARD"),
    ("In 2026 {} was used", CARD, "CARD"),
    ("Amex {}.", "3782 822463 10005", "CARD"),
    ("卡号{}です", "5500000000000004", "CARD"),
    ("Pay {} today", "GB82 WEST 1234 5698 7654 32", "ACCOUNT"),
    ("Pay {}.", "DE89370400440532013000", "ACCOUNT"),
    ("It is {}.", "078-05-1120", "NATIONAL_ID"),
    ("My SSN is {}.", "078051120", "NATIONAL_ID"),
    ("NI {}", "AB 12 34 56 C", "NATIONAL_ID"),
    ("{}", "529.982.247-25", "NATIONAL_ID"),
    ("{}", "12345678Z", "NATIONAL_ID"),
    ("{}", "11010519491231002X", "NATIONAL_ID"),
    ("{}", "2341 2341 2346", "NATIONAL_ID"),
    ("{}", "2 55 08 14 168 025 38", "NATIONAL_ID"),
    ("{}", "046 454 286", "NATIONAL_ID"),
    ("{}", "811228-9874", "NATIONAL_ID"),
    ("Her passport number is {}.", "C03005988", "NATIONAL_ID"),
]
HARMLESS = [
    "Order 4111 1111 1111 1112 has shipped.",
    "Order 1234567890123452 and order 112-4567890-1234567",
    "529.982.247-26, 12345678A and 2341 2341 2347 fail their checks",
    "GB83 WEST 1234 5698 7654 32",
    "890c0c7a-5b58-49d9-a186-a1187f99503e and 41111111-1111-1111-a186-a1187f99503e",
    "commit 9f8e7d6c5b4a39281706f5e4d3c2b1a09f8e7d6c at 2026-03-01T10:00:00Z, or 1772359200000",
    "Call +44 20 7946 0958 or 415-555-0123.",
    "I forgot my password. The password is stored in the vault.",
    "The password was changed on 2026-03-01, and the password is wrong.",
    "The token limit is 128000, and the secret is patience.",
    "Her passport expires in March 2030.",
    "postgresql://reader:***@db/agent",
    "tests/report/TestTheQuickBrownFox2/JumpsOverTheLazyDog",
    "sk-learn-is-a-library-for-python",
]


@pytest.mark.parametrize(("sentence", "secret", "kind"), SECRETS)
def test_secret_is_masked_and_its_sentence_kept(sentence, secret, kind):
    assert Redactor().mask(sentence.format(secret)) == sentence.format(f"[{kind}_1]")


@pytest.mark.parametrize("text", HARMLESS)
def test_look_alike_stays_readable(text):
    assert Redactor().mask(text) == text


def test_one_value_keeps_its_token_however_it_is_spaced_and_two_differ():
    redactor = Redactor()
    assert redactor.mask(f"{CARD}, not {OTHER_CARD}") == "[CARD_1], not [CARD_2]"
    assert redactor.mask(CARD.replace(" ", "")) == "[CARD_1]"


def test_both_passwords_of_a_change_are_masked():
    assert Redactor().mask("The password changed from abc123 to xyz789.") == (
        "The password changed from [PASSWORD_1] to [PASSWORD_2]."
    )


def test_known_secret_is_masked_where_nothing_introduces_it():
    redactor = Redactor()
    redactor.learn("My password is hunter2.")
    assert redactor.mask("Try hunter2, not hunter22.") == "Try [PASSWORD_1], not hunter22."


def test_secret_that_a_sentence_cut_short_or_split_into_words_is_masked():
    redactor = Redactor()
    redactor.learn(f"The card is {OTHER_CARD}")
    assert redactor.mask_derived('m1 ("The card is 5500 0000 00…")') == 'm1 ("The card is [CARD_1]…")'
    assert redactor.mask_derived("shares card, 5500, 0004", all_quoted=True) == "shares card, [CARD_1]"


def test_masking_again_changes_nothing_and_reuses_no_token():
    once = Redactor().mask(f"password: hunter2, card {CARD}")
    assert Redactor().mask(f"{once} and {OTHER_CARD}") == f"{once} and [CARD_2]"


def test_field_named_as_a_secret_is_masked():
    data = {"extra": {"api_key": "abcdefgh", "card": 4111111111111111, "tokens": 1200, "note": ["abcdefgh"]}}
    masked = {"extra": {"api_key": "[KEY_1]", "card": "[CARD_1]", "tokens": 1200, "note": ["[KEY_1]"]}}
    assert Redactor().mask_data(data) == masked


def test_stranger_has_one_pseudonym_in_every_spelling():
    redactor = Redactor()
    redactor.add_stranger({"user": "tomas.berg@example.com"})
    redactor.add_stranger({"user": "bo"})
    text = "Tomas (TOMAS.BERG@example.com) gave Bo's book to m_bo_1."
    assert redactor.mask(text) == "stranger-1 (stranger-1) gave stranger-2's book to m_stranger-2_1."


def test_short_numeric_stranger_does_not_mask_dates():
    redactor = Redactor()
    redactor.add_stranger({"user": "7"})
    assert redactor.mask("user=7 on 7 March, user=70") == "user=stranger-1 on 7 March, user=70"


@pytest.mark.parametrize(
    "sentence",
    [
        *("DB_PASS={} and more", "export SMTP_PW='{}'", '{{"dbPass": "{}"}}', "db_pass: {}", "user=ada pass={}"),
        *("mysql -u root -p{}; ls", "mysqldump -h db -p'{}' shop", "sshpass -p {} ssh db", "redis-cli -h c -a {} ping"),
        *("curl -u ada:{} x", 'curl -s --user "ada:{}" x', "docker login -u ada -p {}", "tool --password {} go"),
        *("CREATE USER ada IDENTIFIED BY '{}'", "sqlcmd -U sa -P {}", "openssl rsa -passin pass:{}9"),
    ],
)
def test_a_password_in_a_setting_or_a_command_is_masked(sentence):
    masked = Redactor().mask(sentence.format("opensesame"))
    assert masked == sentence.replace("{}9", "{}").format("[PASSWORD_1]")


@pytest.mark.parametrize(
    "text",
    [
        *("mysql -u root -p shop", "mkdir -p build2", "docker run -p 8080:80 -u 1000:1000 web", "DB_PASS=$DB_SECRET"),
        *("bypass=cache", "First pass: tidy the text", "pass=true", "curl -u ada https://example.com"),
    ],
)
def test_what_only_looks_like_a_setting_or_an_option_is_left(text):
    assert Redactor().mask(text) == text


def test_a_field_with_a_short_name_for_a_password_is_masked():
    assert Redactor().mask_data({"db_pass": "Fig-Jam", "compass": "north"}) == {
        "db_pass": "[PASSWORD_1]",
        "compass": "north",
    }


@pytest.mark.parametrize(
    ("question", "reply", "shown"),
    [
        ("What is your wifi password?", "Plum-Tree-8841", "[PASSWORD_1]"),
        ("Thanks. Please enter the password for the router.", "Sure, it's sunflower.", "Sure, it's [PASSWORD_1]."),
        ("And the passphrase?", "correct horse battery staple", "[PASSWORD_1]"),
        ("What's your PIN?", "I think 4821, or was", "I think [PASSWORD_1], or was"),
        ("Wie lautet dein Passwort?", "Sommer2024", "[PASSWORD_1]"),
        ("Could you paste your API key?", "here: 9f8e7d6c5b4a", "here: [KEY_1]"),
        ("What is your passport number?", "C03005988", "[NATIONAL_ID_1]"),
        ("What is your password?", "I forgot it", None),
        ("What is your password?", "No thanks.", None),
        ("What is your password policy?", "Strict", None),
        ("When did you change your password?", "2024", None),
        ("Password saved.", "Great", None),
        ("What is your locker number?", "4821", None),
    ],
)
def test_a_reply_is_a_secret_when_the_question_asked_for_one(question, reply, shown):
    redactor = Redactor()
    redactor.learn_replies([(question, reply)])
    assert redactor.mask(reply) == (shown or reply)


def test_a_summary_quotes_no_part_of_a_secret_whose_words_are_in_the_open():
    redactor = Redactor()
    redactor.learn(["Plum-Tree-8814", "I planted a plum tree.", "The password is Plum-Tree-8814."])
    assert redactor.mask_derived('has "Tree-8814", not "tree"') == 'has "[PASSWORD_1]", not "tree"'


MARKED_UP = [
    *("**Password:** {}", "**Password**: {}", "- __Password__: `{}`", "Password: **{}**", "the password is *{}*."),
    *("`password`: {}", "<b>Password:</b> {}<br>", "\x1b[1mpassword:\x1b[0m {}", "password:\n  {}\nuser: ada"),
    *("| password | {} |", "| **Password** | `{}` |", "|password|{}|", "| wifi password   | {} (guests) |"),
    *("| user | password | role |\n|---|---|---|\n| ada | {} | admin |", "user,password\nada,{}\n", "password\t{}"),
    *("<password>{}</password>", '<w:Password Type="text">\n  {}\n</w:Password>', "<pwd><![CDATA[{}]]></pwd>"),
    *("<tr><td>Password</td><td>{}</td></tr>", '<add key="DbPassword" value="{}"/>', "<li>Password: {}</li>"),
    *("<key>password</key>\n<string>{}</string>", '{{"name": "password", "value": "{}"}}', "password    = {}"),
    *("- name: DB_PASSWORD\n  value: {}", "&quot;password&quot;: &quot;{}&quot;", "İİ **db_pass**: {}"),
]


@pytest.mark.parametrize("depth", range(3))
@pytest.mark.parametrize("sentence", [text for text in MARKED_UP if "ada," not in text and "---" not in text])
def test_labelled_secret_is_found_through_markup_and_in_json_within_json(sentence, depth):
    text, wanted = sentence.format("Sunfl0wer90"), sentence.format("[PASSWORD_1]")
    for _ in range(depth):
        text, wanted = (json.dumps({"result": item}, ensure_ascii=False) for item in (text, wanted))
    assert Redactor().mask(text) == wanted


@pytest.mark.parametrize("sentence", [text for text in MARKED_UP if "ada," in text or "---" in text])
def test_secret_is_found_under_its_columns_heading(sentence):
    assert Redactor().mask(sentence.format("tulip")) == sentence.format("[PASSWORD_1]")


@pytest.mark.parametrize(
    ("sentence", "secret", "kind"),
    [
        ("iban {}", "gb82west12345698765432", "ACCOUNT"),
        ("pay {} and tell me", "de89 3704 0044 0532 0130 00", "ACCOUNT"),
        ("| PIN | {} |", "4821", "PASSWORD"),
        ("<passport>{}</passport>", "C03005988", "NATIONAL_ID"),
        ("postgresql://app:{}@db/agent", "made/up#9", "PASSWORD"),
        ("postgresql://db/agent?password={}&sslmode=require", "made&up;9", "PASSWORD"),
    ],
)
def test_secret_is_masked_as_people_type_it(sentence, secret, kind):
    assert Redactor().mask(sentence.format(secret)) == sentence.format(f"[{kind}_1]")


@pytest.mark.parametrize(
    "text",
    [
        *("| password | must have 12 characters |", "Password: reset link sent", "password: <your-password>"),
        *("<th>password</th><th>role</th>", "https://example.com:8080/@ada"),
    ],
)
def test_markup_around_a_label_alone_is_left(text):
    assert Redactor().mask(text) == text


@pytest.mark.parametrize(("sentence", "secret", "kind"), SECRETS)
def test_secret_is_found_far_into_a_long_text(sentence, secret, kind):
    padding = "Nothing to see here. " * 200
    masked = Redactor().mask(f"{padding}\n{sentence.format(secret)}\n{padding}")
    assert masked == f"{padding}\n{sentence.format(f'[{kind}_1]')}\n{padding}"


def test_each_of_many_known_secrets_is_found_again():
    redactor = Redactor()
    redactor.learn([f"password: tulip{number}x" for number in range(300)])
    assert redactor.mask("Try TULIP7x, then tulip299x.") == "Try [PASSWORD_8], then [PASSWORD_300]."


@pytest.mark.parametrize(
    "text",
    [
        *("password rules are strict", "Our password policy is lax.", "The password length is twelve."),
        *("The password complexity requirements for admins are tough.", "My password manager is Bitwarden."),
    ],
)
def test_what_is_said_of_a_passwords_rules_is_no_secret(text):
    assert Redactor().mask(text) == text


@pytest.mark.parametrize(
    ("sentence", "secret"),
    [
        ("password wifi is {}", "tulip"),
        ("The password I use is {}.", "tulip"),
        ("password manager: {}", "tulip"),
        ("The code for my password manager is {}.", "tulip"),
        ("My password manager login is {}.", "tulip"),
        ("The password for the manager is {}.", "tulip"),
        ("The password rules are strict, so mine is {}.", "Tulip-99"),
        ("The password rules are strict, so my password is {}.", "tulip"),
        ("My password manager is {}.", "hunter2"),
        ('The password standard is "{}".', "tulip"),
    ],
)
def test_a_secret_beside_such_words_is_still_masked(sentence, secret):
    assert Redactor().mask(sentence.format(secret)) == sentence.format("[PASSWORD_1]")
