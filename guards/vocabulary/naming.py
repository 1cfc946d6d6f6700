"""The words around an identifier, a path or a name that tell how it is meant."""

from __future__ import annotations

from harness.guards.vocabulary.patterns import regex
from harness.guards.vocabulary.words import vocabulary

CALLED_AN_ID = regex(
    r"\b(?:ids?|ref(?:erence)?|number|no\.|code|commit(?:ted)?|hash|sha|tag|ticket|order|case|booking|confirmation"
    r"|locator|flight|invoice|issue|job|build|run|release|version|branch|pod|host|node|server|instance|key|token)\b"
    r"(?:\W+(?:is|was|as|at))?\W*$|#$"
)
LATEST = regex(r"\b(?:now|new|latest|current)\b")
INSTALLED = regex(r"\b(?:installed|running|found|detected)\b")
CREATES = regex(r"\b(?:creat|add|new|sav|writ|mov|renam|put)")
IS_ABSENT = regex(
    r"`?,? (?:but it )?(?:(?:is|does|was)(?: not|n['’]t)|(?:is )?no longer) (?:there|present|exist|found)"
)
BECOMES = regex(r"[` ]*(?:→|->|=>|⇒|➜)")
FORMERLY = regex(r"\b(?:was|previously|formerly|up from|replac(?:es|ing)|instead of)[ `]+$")
OWN_MACHINE = regex(r"localhost|127\.0\.0\.1|0\.0\.0\.0")
TWO_FIELDS = regex(r"([a-z]{2,3})(\d{2,})|([a-z][\w.-]*)@(\d[\w.-]*)")
YOURS = regex(r"(?i)your[-_]|/?path/to/|abc123")
NUMBER_SET = regex(r" ?[=:] ?\d+(?![\d. ]*[*+/-]|[\d.])")
BRANCH = regex(r"\bbranch:? `$")

FILE = regex(
    r"""(?ix) \.(?:py|pyi|go|rs|[cm]?[jt]sx?|java|kt|rb|php|c|h|cc|cpp|cs|swift|sh|s?css|html?|vue|sql|md|rst|txt
    |csv|tsv|jsonl?|ya?ml|toml|ini|conf|cfg|env|xml|log|lock|pdf|docx?|xlsx?|pptx?|png|jpe?g|svg|gz|tgz|tar|zip|zst
    |o|so|dll|exe|deb|rpm|iso|img|apk|xz|bz2|7z|rar|mp[34]|mov|wav|gif|webp|tiff?|ics|eml|odt|ods|rtf|tex|pkl|pt|onnx
    |ckpt|safetensors|npy|avro|sqlite3?|proto|gradle|properties|plist|tfvars|tfstate|csr|pub
    |bak|db|bin|pem|crt|key|tf|parquet|ipynb|whl|jar|service|dump|com|org|net|io)(?:(?<=log)\.\d)?$"""
)
SETTINGS_FILE = regex(r"\.(?:conf|cfg|ini|toml|ya?ml|json|env|properties)\b")
LIBRARY = regex(r"(?:[A-Z][A-Za-z\d]+|node|next|vue|d3)\.(?:js|NET|IO|io)")
"""Node.js and ASP.NET are no files."""
TERM = regex(
    r"""(?ix) (?:sha|md|utf|base|ipv|http|tls|ssl|iso|rfc|x86|arm|amd|aes|rsa|u?int|float|oauth
    |ec|s|p|q|h|fy|co|pm|k|i|e|a|b|l|v)
    [-_/]?\d{1,3}(?:[-_.]\d{1,2})?[a-z]?(?:sum)?
    | tlsv\d\.\d | (?:iso|rfc|fy|rsa|es|iec|ieee|din|soc|wpa|ddr|usb|ipx?|epsg|pep)[- :]?\d+(?:-\d+)?
    | l\d+(?:-l\d+)? | \d{1,4}[a-z]{1,3} | \d+x\d+ | \d{3,4}[pi]\d\d
    | [a-z]+(?:-[a-z]+)*-(?:to|by|of)-\d+ | \d+(?:-[a-z]+)+(?:-\d+)?"""
)
"""Words of the trade that hold digits."""
CHEMICAL = regex(r"[2-9]?(?:(?:C[alu]?|H|O|Na?|S|P|Br|K|Fe?|Mg)(?:[12]?\d)?){2,}")

# Names

PLACE_FIELDS = vocabulary("city location town place site destination region office")
ENTITY_FIELDS = PLACE_FIELDS | vocabulary(
    "name author assignee owner vendor supplier carrier customer company organizer manager approver reporter user "
    "sender provider merchant country issuer courier contact employee driver reviewer"
)
NOT_NAMES = frozenset("true false none yes".split())
ENTITY_SLOT = regex(r"\b(?:in|at|by|from|to|with|via|for|is|was) +$")
PREDICATE = regex(r"\b(?:is|are|was|were)(?: (?:still|indeed|\w+ed))?(?: (?:on|in|with|to|by|at))?(?: the)? +$")
COMPARES = regex(r"\b(?:than|versus|vs|compared|unlike|followed|instead|from|behind|ahead)\b")
CAPITALISED = regex(r"(?<![\w./-])[A-Z][^\W\d_]+(?: [A-Z][^\W\d_]+){0,2}(?![\w/-])")
SET_OFF = regex(r"`([^`\n]{4,200})`|[\"“]([^\"”\n]{4,200})[\"”]|\*\*([^*`\"“\n]{4,200})\*\*|(?<!\w)@([\w-]{4,40})")
IN_QUOTES = regex(r"[\"“][^\"”\n]{4,200}[\"”]")
KEY = regex(r"\d{4,}|(?=.*\d)[A-Za-z][\w-]{3,}")
FIELD_BREAK = regex(r"\"?(?:\t| {2,}| ?\| ?| [-–—] |,(?! )|: )[\"@]?|\"$")
_SHORT_CODE = r"[a-z]\d\d?|\d\d?[a-f]"
"""A gate, seat or dock is too short to be judged as an identifier."""
WORD_OR_CODE = regex(rf"\b(?:[a-z]{{2,}}|{_SHORT_CODE})\b")
PRESENT_WORD = regex(rf"\b(?:is|are|now|still|status:?) +(?=([a-z]{{2,}})\b)|\b({_SHORT_CODE})\b")
