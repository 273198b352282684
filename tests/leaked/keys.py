"""Made-up keys. They are built at run time, so that none is in the source."""

import secrets
import string


def letters(count):
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(count))


def token():
    return "ghp_" + letters(36)


def password():
    """The digits keep chance from spelling words."""
    return "7".join(letters(3) for _ in range(5))


def pieces(key):
    """Its start, as a title would cut it, and its end."""
    return key[:14], key[-16:]


def placeholder(key):
    return "REDACTED".ljust(len(key), "_")


def listed(box, key):
    (secret,) = (one for one in box.json("secrets") if one["masked"].endswith(key[-4:]))
    return secret
