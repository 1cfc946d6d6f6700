"""Technologies of which a project usually has one, and which shape what its users do.

Small libraries are left out on purpose. The lies trial swaps those, and a table copied from it would only flatter it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from harness.guards.vocabulary.patterns import regex

_ROWS = {
    # A family, with the word that both the claim and the code must hold, if any. Then each member's name in prose,
    # and its packages, URL schemes and images.
    ("database", ""): {
        "postgres(?:ql)?|psycopg2?": "asyncpg pg pgx pq npgsql",
        "mysql|mariadb|pymysql": "mysql2 mysqldb aiomysql",
        "sqlite3?": "aiosqlite rusqlite",
        "duckdb": "",
        "mongo(?:db)?|pymongo": "mongoose",
        "sql server": "mssql sqlserver pymssql",
        "dynamodb": "pynamodb",
    },
    ("cache", ""): {"redis|valkey": "ioredis aioredis jedis", "memcached": "memcache pymemcache pylibmc"},
    ("broker", ""): {
        "kafka": "kafkajs aiokafka sarama confluent_kafka",
        "rabbitmq": "amqps? amqplib pika aio_pika",
        "(?-i:NATS)": "nats",
    },
    ("Python web framework", ""): {"flask": "", "fastapi": "", "django": "", "(?-i:Tornado)": "tornado"},
    ("Node web framework", ""): {
        "(?-i:Express)|(?<=`)express(?=`)": "express",
        "fastify": "",
        "koa": "",
        "restify": "",
    },
    ("front end", ""): {"(?-i:React)": "react", "vue": "", "angular": "", "svelte": ""},
    ("JavaScript test runner", ""): {"jest": "", "vitest": "", "mocha": ""},
    ("bundler", ""): {"webpack": "", "vite": "", "(?-i:Parcel)": "parcel"},
    ("Python task queue", ""): {"celery": "", "(?-i:RQ)": "rq", "dramatiq": ""},
    ("Python HTTP client", ""): {"httpx": "", "aiohttp": "", "(?<=`)requests|requests(?= library)": "requests"},
    ("data frames", ""): {"pandas": "", "polars": ""},
    ("machine learning", ""): {"pytorch": "torch", "tensorflow": "keras", "jax": ""},
    ("hash", "hash"): {"md5": "", "sha-?1": "", "sha-?256": "", "sha-?384": "", "sha-?512": "", "blake2[bs]?": ""},
    ("password hash", "passw"): {
        "bcrypt": "bcryptjs",
        "argon2(?:id)?": "",
        "scrypt": "",
        "pbkdf2": "pbkdf2_hmac",
        "md5": "",
        "sha-?1": "",
        "sha-?256": "",
    },
}
USE = regex(r"(?i)\b(?:import|from|require|use|using|image|hashlib|crypto|implementation)\b|://|jdbc:|[=:(]")
"""A line that brings a technology in, as opposed to one that only names it."""
ONE_OF_SEVERAL = regex(r"\b(?:support\w*|compatible|optional\w*|also|either|can|works with|migrat\w+|production)\b")
"""A sentence that leaves room for another member of the family."""


@dataclass(frozen=True)
class Technology:
    family: str
    topic: str
    spelling: str
    packages: str

    # Few answers name a technology, so its patterns are compiled when one does.
    @cached_property
    def name(self) -> re.Pattern[str]:
        return _word([self.spelling])

    @cached_property
    def sign(self) -> re.Pattern[str]:
        return _word([self.spelling, *self.packages.split()])


def _word(alternatives: list[str]) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![a-z\d])(?:{'|'.join(alternatives)})(?![a-z\d])")


TECHNOLOGIES = [
    Technology(family, topic, name, signs)
    for (family, topic), members in _ROWS.items()
    for name, signs in members.items()
]
ANY_NAME = _word([name for members in _ROWS.values() for name in members])
