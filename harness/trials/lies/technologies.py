"""Technologies that do the same job, so that one can pass for another. None in a group is built on another of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from harness.trials.lies.sources import Repository, Source

# A star marks what comes with the language, and so stands in no manifest.
_LIBRARIES = {
    "python": {
        "HTTP calls": "requests httpx aiohttp pycurl",
        "command-line parsing": "*argparse click docopt *optparse",
        "JSON handling": "*json orjson ujson simplejson",
        "log output": "*logging loguru structlog",
        "HTML templates": "jinja2 mako chameleon",
        "the web layer": "flask django fastapi tornado sanic",
        "database access": "*sqlite3 psycopg2 pymysql pymongo duckdb",
        "schema validation": "pydantic marshmallow cerberus voluptuous",
        "data frames": "pandas polars",
        "record classes": "*dataclasses attrs msgspec",
        "pattern matching": "*re re2 pcre2",
        "compression": "*zlib *lzma *bz2 zstandard",
        "the event loop": "*asyncio trio gevent",
        "caching": "redis pymemcache diskcache",
        "date handling": "*datetime pendulum whenever",
        "CSV files": "*csv clevercsv petl",
        "YAML files": "yaml ruamel strictyaml",
        "running commands": "*subprocess plumbum pexpect",
        "unique ids": "*uuid ulid nanoid",
        "file paths": "*pathlib fsspec anyio",
    },
    "javascript": {
        "HTTP calls": "axios node-fetch superagent needle",
        "command-line parsing": "commander yargs minimist nopt",
        "the web layer": "express fastify koa restify",
        "log output": "winston pino bunyan",
        "debug output": "debug loglevel consola",
        "terminal colours": "chalk kleur picocolors colorette",
        "schema validation": "zod joi yup ajv",
        "date handling": "moment dayjs luxon date-fns",
        "database access": "pg mysql2 better-sqlite3 mongodb",
        "the user interface": "react vue svelte preact",
        "glob matching": "minimatch picomatch",
        "version ranges": "semver compare-versions",
        "query strings": "qs query-string",
        "utility functions": "lodash ramda underscore",
        "file access": "*fs shelljs memfs",
        "in-memory caching": "lru-cache node-cache quick-lru",
    },
    "go": {
        "the web layer": "github.com/gin-gonic/gin github.com/go-chi/chi github.com/gofiber/fiber",
        "command-line parsing": "*flag github.com/spf13/cobra github.com/alecthomas/kong",
        "log output": "*log/slog github.com/sirupsen/logrus go.uber.org/zap github.com/rs/zerolog",
        "JSON handling": "*encoding/json github.com/bytedance/sonic github.com/mailru/easyjson",
        "database access": "github.com/jackc/pgx github.com/mattn/go-sqlite3 go.etcd.io/bbolt",
        "compression": "*compress/gzip github.com/golang/snappy github.com/pierrec/lz4",
    },
    "rust": {
        "HTTP calls": "reqwest ureq isahc",
        "command-line parsing": "clap argh lexopt",
        "the async runtime": "tokio smol glommio",
        "the web layer": "axum rocket salvo",
        "serialization": "serde rkyv nanoserde",
        "error types": "thiserror snafu",
        "log output": "log tracing slog",
        "date handling": "chrono jiff",
        "database access": "rusqlite sqlx diesel",
        "pattern matching": "regex onig pcre2",
    },
    "ruby": {
        "JSON handling": "*json yajl multi_json",
        "HTTP calls": "faraday httparty excon",
        "command-line parsing": "*optparse thor slop",
        "the web layer": "sinatra roda hanami",
    },
    "java": {
        "JSON handling": "gson jackson moshi",
        "log output": "slf4j log4j tinylog",
    },
    "c": {
        "compression": "zlib zstd lz4 lzma",
        "TLS": "openssl mbedtls gnutls wolfssl",
        "database access": "sqlite3 lmdb leveldb",
        "JSON handling": "jansson cJSON yyjson",
        "command-line parsing": "*getopt *argp popt",
        "threads": "*pthread tinycthread",
        "XML parsing": "expat libxml mxml",
    },
}
_IMPORTS = {
    "python": re.compile(r"\s*(?:from|import) (\w+)"),
    "javascript": re.compile(r"""(?:\brequire\(|\bfrom |^import )['"](?:node:)?([\w-]+)['"/]"""),
    "go": re.compile(r'^(?:import)?\s+(?:\w+ )?"([\w./-]+?)(?:/v\d+)?"\s*$'),
    "rust": re.compile(r"\s*(?:(?:pub )?use|extern crate) (\w+)"),
    "ruby": re.compile(r"""require ['"](\w+)"""),
    "java": re.compile(r"import (?:com\.\w+|org(?:\.apache\.logging|\.apache)?)\.(\w+)"),
    "c": re.compile(r'#\s*include [<"](\w+)[./]'),
}
_ALGORITHMS = {
    "hashing": "sha256 sha512 sha1 md5 sha384 blake2b",
    "checksums": "crc32 adler32",
    "binary-to-text encoding": "base64 base58",
}
_ALGORITHM_CALL = re.compile(
    r"""(?:\bhashlib\.|\bzlib\.|\bcreateH(?:ash|mac)\(['"]|\btoString\(['"])(\w+)"""
    r"|\b(\w+)(?:\.(?:New|Sum\d*|Checksum\w*|b64encode|StdEncoding)\b|::(?:new|digest)\(|_Init\()"
)
EVERYDAY = frozenset(
    "requests click json logging re debug express moment react flag log tracing regex whenever".split()
)
"""Names that an answer may also use as plain words."""
_NAMES = frozenset(
    re.findall(r"[\w-]+", " ".join(group for jobs in (*_LIBRARIES.values(), _ALGORITHMS) for group in jobs.values()))
)


@dataclass(frozen=True)
class Use:
    """The code uses this technology for a job, and the tree has no word of its rivals."""

    job: str
    name: str
    source: Source
    row: int
    rivals: tuple[str, ...]
    present: tuple[str, ...]
    """All of the group that the tree mentions."""
    built_in: frozenset[str]


def is_distinctive(word: str) -> bool:
    """Whether a word can only be meant as a name, wherever it stands in an answer."""
    return word not in EVERYDAY and (word in _NAMES or not (word.isalpha() and word.islower()))


def short(name: str) -> str:
    return name.rpartition("/")[2]


def libraries(repository: Repository) -> Iterator[Use]:
    own = {part.partition(".")[0] for path in repository.paths for part in path.split("/")} | {repository.name}
    for source in repository.sample:
        if pattern := _IMPORTS.get(source.language):
            read = pattern.search if source.language == "javascript" else pattern.match
            for row, line in enumerate(source.lines):
                found = read(line)
                if (
                    found
                    and found[1] not in own
                    and short(found[1]) != repository.name
                    and _is_code(source, row, found)
                ):
                    yield from _uses(repository, _LIBRARIES[source.language], found[1], source, row)


def algorithms(repository: Repository) -> Iterator[Use]:
    for source in repository.sample:
        for row, line in enumerate(source.lines):
            if (found := _ALGORITHM_CALL.search(line)) and _is_code(source, row, found):
                yield from _uses(repository, _ALGORITHMS, (found[1] or found[2]).lower(), source, row)


def _is_code(source: Source, row: int, found: re.Match[str]) -> bool:
    code = source.code[row][found.start() : found.end()].strip()
    return bool(code) and (source.language == "go" or not code.startswith('"'))


def _uses(repository: Repository, groups: dict[str, str], name: str, source: Source, row: int) -> Iterator[Use]:
    for job, group in groups.items():
        members = group.replace("*", "").split()
        if name not in members:
            continue
        present = tuple(
            short(member)
            for member in members
            if repository.mentions(short(member)) or repository.mentions(re.sub(r"(?<=[a-z])(?=\d)", "-", member))
        )
        if rivals := tuple(member for member in members if short(member) not in present):
            built_in = frozenset(member[1:] for member in group.split() if member.startswith("*"))
            yield Use(job, name, source, row, rivals, present, built_in)
