"""Secrets that their own shape gives away, or their place in a URL or a command."""

from __future__ import annotations

import re
from collections.abc import Iterator
from urllib.parse import unquote

from harness.redaction.names import PLACEHOLDER

KEY_PREFIX = "harness-key-"

_URL_PASSWORD = r"[^\s/:@\"'<>]{0,200}:(?!\d+[,;?#])([^\s/\"'<>\\]{1,500})@(?=[\w\[%/])"
_URL_PARAMETERS = ("password", "api_key", "apiKey", "apikey", "access_token", "refresh_token", "client_secret")
_SAME_COMMAND = r"(?:(?!\\n)[^\n|;&]){0,200}?"
_ARGUMENT = r"(?:\\{0,7}[\"'])?((?<=')[^'\"\n]{3,200}(?=')|(?!-)[^\s\"'\\]{3,200})"

_TOKENS = {
    KEY_PREFIX: r"[0-9a-f]{16,}",
    "sk-": r"(?:(?:ant|proj|or|svcacct|admin)-[A-Za-z0-9_-]{16,}|(?=[a-zA-Z]{0,99}\d)[A-Za-z0-9]{20,})",
    **dict.fromkeys(["sk_live_", "sk_test_", "rk_live_"], r"[A-Za-z0-9]{16,}"),
    **dict.fromkeys(["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "xai-", "gsk_"], r"[A-Za-z0-9]{20,}"),
    **dict.fromkeys(["github_pat_", "glpat-", "pypi-AgE"], r"[A-Za-z0-9_-]{20,}"),
    **dict.fromkeys(["hf_", "npm_"], r"[A-Za-z0-9]{30,}"),
    **dict.fromkeys(["AKIA", "ASIA"], r"[A-Z0-9]{16}\b"),
    **dict.fromkeys(["whsec_", "shpat_", "shpss_", "dop_v1_", "lin_api_", "ntn_", "pplx-", "r8_"], r"[A-Za-z0-9]{24,}"),
    **dict.fromkeys(["GOCSPX-", "ya29.", "hvs.", "dckr_pat_", "glsa_", "glrt-", "ATATT3"], r"[A-Za-z0-9_=-]{20,}"),
    **dict.fromkeys(["xapp-", "tskey-", "AGE-SECRET-KEY-"], r"[A-Za-z0-9-]{24,}"),
    "SG.": r"[A-Za-z0-9_-]{16,32}\.[A-Za-z0-9_-]{30,}",
    "xox": r"[abeprs]-[A-Za-z0-9-]{10,}",
    "AIza": r"[A-Za-z0-9_-]{35}",
    "eyJ": r"[A-Za-z0-9_-]{8,}+\.eyJ[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]*",
}
_IN_URLS = {
    "://": _URL_PASSWORD,
    **{mark + name: r"=([^\s&#\"'<>\\]+)" for mark in "?&" for name in _URL_PARAMETERS},
}
# Each literal with the pattern that follows it. A pattern is compiled only once its literal turns up.
_SHAPES = {
    **_IN_URLS,
    # Some writers of JSON escape each slash.
    ":\\": r"\\{0,7}/\\{1,8}/" + _URL_PASSWORD,
    # A token in place of the user's name.
    "ttps://": r"(?=[a-zA-Z_-]{0,99}\d)([\w-]{20,200})@",
    **dict.fromkeys(["?key=", "&key="], r"(?=[\w-]*[a-z])(?=[\w-]*[A-Z])(?=[\w-]*\d)([A-Za-z0-9]{12,200})\b"),
    "auth=(": r"""\\?["'][^"']{1,100}["'], ?\\?["']([^"'\\]{4,200})""",
    **dict.fromkeys(["ldapsearch", "ldapmodify", "ldapadd"], rf"{_SAME_COMMAND} -w {_ARGUMENT}"),
    # A line of .pgpass.
    ":5432:": r"[\w*-]{1,63}:[\w*.@-]{1,63}:([^\s\"'\\]{4,200})",
    "jdbc:oracle:": r"\w{3,4}:\w{1,128}/([^\s@\"'\\]{1,200})@",
    "hooks.slack.com/": r"(?:services|workflows|triggers)/([A-Za-z0-9/]{16,})",
    "/api/webhooks/": r"\d{1,30}/([\w-]{30,})",
    "api.telegram.org/bot": r"\d{1,30}:([\w-]{30,})",
    "Bearer ": r"(?=[A-Za-z._~+/-]{0,99}\d)([A-Za-z0-9._~+/-]{16,}=*)",
    **dict.fromkeys(["mysql", "mariadb"], rf"\w{{0,8}}(?= ){_SAME_COMMAND} -p{_ARGUMENT}"),
    **dict.fromkeys(["sshpass", "docker login", "podman login", "az login"], rf"{_SAME_COMMAND} -p ?{_ARGUMENT}"),
    **dict.fromkeys(["mongosh", "mongodump", "mongorestore"], rf"{_SAME_COMMAND} -p ?{_ARGUMENT}"),
    "redis-cli": rf"{_SAME_COMMAND} -a {_ARGUMENT}",
    "sqlcmd": rf"{_SAME_COMMAND} -P ?{_ARGUMENT}",
    "curl": rf"{_SAME_COMMAND} (?:-u ?|--user[ =])\\{{0,7}}[\"']?[^\s:\"']{{0,100}}:([^\s\"'\\]{{3,200}})",
    **dict.fromkeys(["IDENTIFIED BY", "identified by"], r" '([^'\"\n]{3,200})'"),
    # Without an end line the key was cut off, and its lines of base64 are all there is to go by.
    "-----BEGIN ": (
        r"[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"((?:(?!-----)[\w\s+/=:,.\\|→-]){16,16000}+(?=-----END)|(?:(?:\s|\\{1,8}[nr])*+[A-Za-z0-9+/=]{16,})+)"
    ),
}
_PATTERNS = {
    # A token starts a word; an escape such as \n before it counts as a gap.
    **{
        prefix: r"({0}(?:(?<![A-Za-z0-9_-]{0})|(?<=\\[nrt]{0})){1})".format(re.escape(prefix), rest)
        for prefix, rest in _TOKENS.items()
    },
    **{literal: re.escape(literal) + rest for literal, rest in _SHAPES.items()},
}
_PATTERNS["@tcp("] = r":([^\s:\"'\\]{1,200})@tcp\("


def shaped(text: str) -> Iterator[tuple[int, int]]:
    for literal, pattern in _PATTERNS.items():
        for found in re.finditer(pattern, text) if literal in text else ():
            if not PLACEHOLDER.fullmatch(found[1]):
                yield found.span(1)


def url_passwords(text: str) -> list[str]:
    found = [each for literal in _IN_URLS if literal in text for each in re.findall(_PATTERNS[literal], text)]
    return list(dict.fromkeys([*found, *map(unquote, found)]))
