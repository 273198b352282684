"""Writes logs, dumps and mail about Faker's people to a folder, and prints where each detail is."""

import json
import random
import re
import sys
from collections.abc import Callable
from pathlib import Path

from faker import Faker

BANKS = ("en_GB", "de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "pl_PL")
LOCALES = (*BANKS, "en_US", "pt_BR", "sv_SE", "en_IN", "ja_JP")
BYTES = 5_000_000
RECORDS = {
    "log": (
        '$ip - - [$time] "GET /$path HTTP/1.1" 200 $n "-" "$agent"',
        '{"at":"$time","id":"$id","user":"$email","remote":"$ip","phone":"$phone","ms":$n}',
        "$time WARN billing: charge $id declined, card=$card iban=$iban amount=$n",
        "$time DEBUG request $id\n> Cookie: theme=dark; visitor=$cookie\n> Accept: */*",
        "$time INFO worker $n finished /$path in $n ms, trace $id",
        "$time INFO cache: $n hits and $n misses for /$path. $words",
    ),
    "dump": (
        "INSERT INTO customers VALUES ($n,'$name','$email','$phone','$card','$iban','$ip');",
        "$n,$name,$email,$phone,$iban,$card,$time",
        '{"name": "$name", "mobile": "$phone", "cookie": "uid=$cookie", "cardNumber": "$card"}',
    ),
    "mail": (
        "Received: from mx ([$ip]); $time\nFrom: $name <$email>\n\n$words Please refund "
        "$card to $iban. You can reach me on $phone.\n-- \n$name\nTel. $phone\n",
    ),
}


def in_fours(text: str) -> str:
    return random.choice([text, " ".join(re.findall("....?.?.?$|....", text))])


def main(folder: Path, seed: int) -> None:
    Faker.seed(seed)
    random.seed(seed)
    people = {locale: Faker(locale) for locale in LOCALES}
    plain = people["en_US"]

    def anyone() -> Faker:
        return people[random.choice(LOCALES)]

    def ipv6() -> str:
        return "2a02:" + plain.ipv6().partition(":")[2]

    details: dict[str, Callable[[], str]] = {
        "email": lambda: anyone().email(safe=False),
        # An extension is no part of the number.
        "phone": lambda: anyone().phone_number().split("x")[0],
        "card": lambda: in_fours(plain.credit_card_number()),
        "iban": lambda: in_fours(people[random.choice(BANKS)].iban()),
        "ip": lambda: plain.ipv4_public() if random.random() < 0.9 else ipv6(),
        "cookie": lambda: plain.sha1()[: random.randint(16, 40)],
    }
    rest: dict[str, Callable[[], str]] = {
        "time": plain.iso8601,
        "path": plain.uri_path,
        "n": lambda: str(random.randint(1, 99999)),
        "agent": plain.user_agent,
        "id": lambda: str(plain.uuid4()),
        "name": lambda: anyone().name(),
        "words": plain.sentence,
    }
    truth: dict[str, list[tuple[str, int, int]]] = {}
    for name, records in RECORDS.items():
        text, places = bytearray(), truth.setdefault(str(folder / name), [])
        while len(text) < (BYTES if name == "log" else BYTES // 10):
            for index, part in enumerate(re.split(r"\$([a-z]+)", random.choice(records) + "\n")):
                start = len(text)
                text += ((details | rest)[part]() if index % 2 else part).encode()
                if index % 2 and part in details:
                    places.append((part, start, len(text)))
        (folder / name).write_bytes(text)
    json.dump(truth, sys.stdout)


main(Path(sys.argv[1]), int(sys.argv[2]))
