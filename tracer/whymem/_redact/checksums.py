"""Whether a run of characters can be a real card, account or national id number."""

import re

_ISSUERS = r"4(\d{12}|\d{15}|\d{18})|(5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|35\d{14,17}|6\d{15,18}|81\d{14}"
# Verhoeff's permutation, which is applied once more at each index.
_VERHOEFF = (1, 5, 7, 6, 2, 8, 3, 0, 9, 4)


def _digits(value: str) -> list[int]:
    return [int(item) for item in value if item.isdecimal()]


def _joined(digits: list[int]) -> str:
    return "".join(map(str, digits))


def _weighted(digits: list[int], weights: range | tuple[int, ...] | list[int]) -> int:
    return sum(digit * weight for digit, weight in zip(digits, weights, strict=False))


def luhn(value: str) -> bool:
    digits = _digits(value)[::-1]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def card(value: str) -> bool:
    return bool(re.fullmatch(_ISSUERS, _joined(_digits(value)))) and luhn(value)


def iban(value: str) -> bool:
    plain = value.replace(" ", "")
    return 15 <= len(plain) <= 34 and int("".join(str(int(item, 36)) for item in plain[4:] + plain[:4])) % 97 == 1


def us_ssn(value: str) -> bool:
    plain = _joined(_digits(value))
    return plain[:3] not in ("000", "666") and plain[3:5] != "00" and plain[5:] != "0000"


def brazil_cpf(value: str) -> bool:
    digits = _digits(value)
    return all(_weighted(digits, range(size + 1, 1, -1)) * 10 % 11 % 10 == digits[size] for size in (9, 10))


def spain_dni(value: str) -> bool:
    number = int(value[:-1].replace("-", "").translate(str.maketrans("XYZ", "012")))
    return "TRWAGMYFPDXBNJZSQVHLCKE"[number % 23] == value[-1]


def france_nir(value: str) -> bool:
    number = int(_joined(_digits(value)))
    return 97 - number // 100 % 97 == number % 100


def china_id(value: str) -> bool:
    total = _weighted(_digits(value[:17]), [pow(2, 17 - index, 11) for index in range(17)])
    return "10X98765432"[total % 11] == value[-1].upper()


def india_aadhaar(value: str) -> bool:
    check = 0
    for index, digit in enumerate(_digits(value)[::-1]):
        for _ in range(index % 8):
            digit = _VERHOEFF[digit]
        # Multiplication in the dihedral group of order ten.
        turn = (check + digit if check < 5 else check - digit) % 5
        check = turn + 5 * ((check < 5) != (digit < 5))
    return check == 0
