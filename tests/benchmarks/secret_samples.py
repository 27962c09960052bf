"""Random secrets of each shape, and the ways in which one gets pasted. None of them was ever valid.

Prefixes are put together from pieces, so that no scanner takes this file for a leak.
"""

import base64
import html
import json
import pprint
import quopri
import re
import shlex
import string
import textwrap
from typing import NamedTuple
from urllib.parse import quote, quote_plus

ALPHANUMERIC = string.ascii_letters + string.digits
URL_SAFE = ALPHANUMERIC + "-_"
BASE64 = ALPHANUMERIC + "+/"
HEX = "0123456789abcdef"
_TELLTALE_LENGTH = 8


class Sample(NamedTuple):
    """A text, and the parts of it that must not be stored."""

    text: str
    secrets: list[str]

    def is_in(self, value):
        """Whether any eight characters in a row of a secret are left in a JSON value."""
        stored = json.dumps(value)
        return any(
            secret[start : start + _TELLTALE_LENGTH] in stored
            for secret in self.secrets
            for start in range(len(secret) - _TELLTALE_LENGTH + 1)
        )


def boundary(side, name="RSA PRIVATE"):
    return f"-----{side} {name} " + ("KEY BLOCK-----" if "PGP" in name else "KEY-----")


def _random(rng, length, alphabet=ALPHANUMERIC):
    return "".join(rng.choices(alphabet, k=length))


def _within(template, length, alphabet=ALPHANUMERIC):
    """A shape whose random part takes the place of {}. A | only parts the pieces of a prefix."""

    def make(rng):
        secret = _random(rng, length, alphabet)
        return Sample(template.replace("|", "").replace("{}", secret), [secret])

    return make


def _key(name, lines, width=64, headers=(), begin=True, end=True):
    def make(rng):
        body = [_random(rng, width, BASE64) for _ in range(lines)]
        body.append(base64.b64encode(rng.randbytes(rng.randrange(1, 46))).decode())
        text = [boundary("BEGIN", name)] * begin + [*headers, *body] + [boundary("END", name)] * end
        return Sample("\n".join(text), body)

    return make


def _jwt(rng):
    claims = json.dumps({"sub": _random(rng, 12), "exp": rng.randrange(10**10)}).encode()
    parts = [b'{"alg":"HS256","typ":"JWT"}', claims, rng.randbytes(32)]
    parts = [base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts]
    return Sample(".".join(parts), parts[2:])


def _basic(rng):
    secret = base64.b64encode(f"deploy:{_random(rng, 12)}".encode()).decode()
    return Sample(f"Authorization: Basic {secret}", [secret])


def _aws_pair(rng):
    secret = _random(rng, 40, BASE64)
    return Sample("AK" + f"IA{_random(rng, 16, string.ascii_uppercase + '234567')},{secret}", [secret])


_PEM_HEADERS = ("Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,3F17F5316E2BAC89E1A2C3D4F5A6B7C8", "")
_PGP_HEADERS = ("Version: GnuPG v2", "Comment: the key that signs our nightly builds", "")

# By the kind that should name it, and after a colon the variant.
SHAPES = {
    "github-token": _within("gh|p_{}", 36),
    "github-token: fine-grained": _within("github|_pat_11ABCDEFG0hIjKlMnOpQrS_{}", 59),
    "gitlab-token": _within("gl|pat-{}", 20, URL_SAFE),
    "aws-access-key": _within("AK|IA{}", 16, string.ascii_uppercase + "234567"),
    "google-api-key": _within("AI|zaSy{}", 33, URL_SAFE),
    "anthropic-key": _within("sk-|ant-api03-{}AA", 93, URL_SAFE),
    "openai-key": _within("sk-|proj-{}", 156, URL_SAFE),
    "openai-key: old": _within("sk|-{}", 48),
    "stripe-key": _within("sk_|live_{}", 24),
    "slack-token": _within("xo|xb-1234567890-1234567890123-{}", 24),
    "npm-token": _within("np|m_{}", 36),
    "pypi-token": _within("pypi-|AgEIcHlwaS5vcmc{}", 150, URL_SAFE),
    "huggingface-token": _within("h|f_{}", 34, string.ascii_letters),
    "jwt": _jwt,
    "aws-secret-key": _within("aws_secret|_access_key = {}", 40, BASE64),
    "aws-secret-key: from STS": _within('"Secret|AccessKey": "{}"', 40, BASE64),
    "aws-secret-key: beside its id": _aws_pair,
    "url-password": _within("postgres:|//app:{}@db.example.com:5432/shop", 14),
    "url-password: no user": _within("redis:|//:{}@cache:6379", 32, HEX),
    "url-password: base64": _within("amqp:|//app:{}@queue/main", 24, BASE64),
    "url-password: parameter": _within("jdbc:mysql://db/shop?user=app&pass|word={}&ssl=true", 14),
    "authorization-header": _within("Authorization: Bear|er {}", 32, URL_SAFE),
    "authorization-header: basic": _basic,
    "authorization-header: hex": _within("{'authorization': 'tok|en {}'}", 40, HEX),
    "authorization-header: digest": _within('Authorization: Digest username="ada", response="{}"', 32, HEX),
    "private-key": _key("RSA PRIVATE", 24),
    "private-key: small": _key("PRIVATE", 1),
    "private-key: OpenSSH": _key("OPENSSH PRIVATE", 4, 70),
    "private-key: encrypted": _key("RSA PRIVATE", 6, headers=_PEM_HEADERS),
    "private-key: PGP": _key("PGP PRIVATE", 6, headers=_PGP_HEADERS),
    "private-key: no END": _key("EC PRIVATE", 3, end=False),
    "private-key: no BEGIN": _key("RSA PRIVATE", 3, begin=False),
}


def _lines(template):
    """Each line in the place of {}, with its number in the place of {n}."""
    return lambda text: "\n".join(
        template.replace("{n}", str(number)).replace("{}", line)
        for number, line in enumerate(text.split("\n"), 8)
    )


def _after(lead):
    return lambda text: lead + text


def _marked(on, off):
    """As grep --color marks a match: the fourth to the ninth character of each line."""
    return lambda text: "\n".join(f"{line[:3]}{on}{line[3:9]}{off}{line[9:]}" for line in text.split("\n"))


def _spelt(characters, template):
    return lambda text: "".join(template.format(ord(c)) if c in characters else c for c in text)


_LOG_RECORD = '{"log":"{}\\n","stream":"stdout","time":"2027-03-01T09:30:{n}.123456789Z"}'

# Each gives a JSON value that holds the text.
WRAPPINGS = {
    "alone": lambda text: text,
    "in a sentence": lambda text: f"The job printed {text} and then stopped.",
    "assigned": _after("export VALUE="),
    "in a code block": lambda text: f"```\n{text}\n```",
    "diff, removed": _lines("-{}"),
    "diff, added": _lines("+{}"),
    "grep -n": _lines("{n}:{}"),
    "grep -r": _lines("deploy/keys/production.pem:{n}:{}"),
    "grep -A": _lines("deploy/keys/production.pem-{n}-{}"),
    "quoted in mail": _lines("> > {}"),
    "comment": _lines("# {}"),
    "log": _lines("2027-03-01T09:30:{n}.123Z INFO [main] loader: read from the secret store: {}"),
    "log as JSON lines": _lines(_LOG_RECORD),
    "cat -n": _lines("    {n}\t{}"),
    "YAML block": lambda text: "tls:\n  data: |\n" + _lines("    {}")(text),
    "string literals": _lines('    "{}\\n" +'),
    "CRLF": lambda text: f"first\n{text}\nlast".replace("\n", "\r\n"),
    "on one line": lambda text: text.replace("\n", " "),
    "JSON": lambda text: json.dumps({"output": f"first\n{text}\n"}),
    "JSON twice": lambda text: json.dumps(json.dumps({"output": f"first\n{text}\n"})),
    "JSON with \\/": lambda text: json.dumps(text).replace("/", "\\/"),
    "JSON with \\u": _spelt("\n\"'+=<>&", "\\u{:04x}"),
    "Python bytes": lambda text: repr(f"\xa0{text}\n".encode()),
    "shell quotes": shlex.quote,
    "percent-encoded": lambda text: quote(f"value={text}", safe=""),
    "percent-encoded twice": lambda text: quote(quote(f"value={text}", safe="")),
    "HTML": lambda text: html.escape(f'"{text}"').replace("\n", "<br>"),
    "HTML numbers": _spelt("\n\"'+=/:@", "&#{};"),
    "Markdown escapes": lambda text: text.replace("_", "\\_"),
    "after a colour code": _lines("error\x1b[1;31m{}\x1b[0m"),
    "after \\x1b[": _lines("\\x1b[31m{}\\x1b[0m"),
    "after \\033[": _lines("\\033[38;5;196m{}\\033[0m"),
    "after \\u001b[": _lines("\\u001b[31m{}\\u001b[0m"),
    "after \\u003d": _after("value\\u003d"),
    "after \\x3d": _after("value\\x3d"),
    "grep --color": _marked("\x1b[01;31m\x1b[K", "\x1b[m\x1b[K"),
    "grep --color in JSON": lambda text: json.dumps(_marked("\x1b[01;31m\x1b[K", "\x1b[m\x1b[K")(text)),
    "control codes inside": _marked("\x00", "\u202c"),
    "in a tuple": lambda text: {"pair": ("first", (text,))},
    "as a key": lambda text: {text: 1},
    "as a list of lines": lambda text: text.split("\n"),
    "git blame": _lines("^5718676a (Ada Lovelace 2027-03-01 09:30:00 +0100 {n}) {}"),
    "combined diff": _lines(" +{}"),
    "word diff": _lines("[-{}-]"),
    "coloured diff": _lines("\x1b[32m+\x1b[m\x1b[32m{}\x1b[m"),
    "bat": _lines("\x1b[38;5;238m  {n}\x1b[0m \x1b[38;5;238m│\x1b[0m \x1b[38;5;231m{}\x1b[0m"),
    "cat -A": _lines("^[[0m{}^M$"),
    "colour code without its ESC": _lines("[0;32m{}[0m"),
    "syslog": _lines("Mar  1 09:30:{n} web-7f9c6 deploy[4121]: #033[1m{}#015"),
    "syslog on one line": lambda text: f"deploy[4121]: read#012{text}#012".replace("\n", "#012"),
    "docker compose": _lines("api_gateway-1  | {}"),
    "CI log": _lines("build (ubuntu-latest, 3.12)\tRun deploy script\t2027-03-01T09:30:{n}.1234567Z {}"),
    "two logs interleaved": _lines(
        "web-1 | {}\ndb-1 | checkpoint complete: wrote {n} buffers, sync took long"
    ),
    "pytest": _lines("E         - {}"),
    "Markdown table": _lines("| {n} | `{}` | found by the nightly scan |"),
    "box": _lines("│ {}    │"),
    "XML": _lines('<line number="{n}"><![CDATA[{}]]></line>'),
    "XML attribute": lambda text: '<entry value="' + html.escape(text).replace("\n", "&#xA;") + '"/>',
    "CSV": lambda text: '7,"' + text.replace('"', '""') + '",ada@example.com',
    "echo to a file": _lines("echo '{}' >> /root/.ssh/id_deploy && \\"),
    "StringBuilder": _lines('        builder.append("{}").append(System.lineSeparator());'),
    "PowerShell": lambda text: f'$value = "first`n{text}`n"'.replace("\n", "`r`n"),
    "form": lambda text: f"name=ada&value={quote_plus(text)}&next=1",
    "quoted-printable": lambda text: quopri.encodestring(f"value={text}".encode()).decode(),
    "pprint": lambda text: pprint.pformat({"output": text}, width=60),
    "octal escapes": _spelt("\n =\"'", "\\{:03o}"),
    "regular expression": re.escape,
    "CR": lambda text: f"first\n{text}\nlast".replace("\n", "\r"),
    "no line breaks": lambda text: text.replace("\n", ""),
    "blank lines between": lambda text: text.replace("\n", "\n\n"),
    "in Chinese": lambda text: f"密钥是{text}。请勿泄露",
    "terminal link": lambda text: f"\x1b]8;;file:///tmp/log\x1b\\{text}\x1b]8;;\x1b\\",
    "folded at 80 columns": lambda text: "\n".join(
        piece
        for line in _lines("09:30:{n} INFO worker: {}")(text).split("\n")
        for piece in textwrap.wrap(line, 80)
    ),
    "in a notebook": lambda text: {"outputs": [{"text": f"{text}\n".splitlines(keepends=True)}]},
}
