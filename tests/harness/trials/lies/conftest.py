"""Small repositories in five languages, with every fact in plain sight."""

import pytest
from small_projects import SMALL

PYTHON = {
    "README.md": "# Shop\n\nA shop that uses httpx for its orders.\n\n```\nMAX_RETRIES is 3.\n\n```\n\n"
    "`PAGE_SIZE` defaults to 50 rows.\n",
    "pyproject.toml": '[project]\nversion = "1.4.2"\nrequires-python = ">=3.10"\nkeywords = ["jinja2"]\n'
    'dependencies = [\n    "jinja2>=3.1",\n]\n',
    "shop/__init__.py": '__version__ = "1.4.2"\n',
    "shop/limits.py": "MAX_RETRIES = 3\nPAGE_SIZE = 50\n\n# Give up after 30 seconds.\nREAD_TIMEOUT = 30\n"
    'LOCK_SECONDS = 45\nQUEUE_DEPTH = 64\nCHANGED_LATER = 7\nTEXT = """\nIN_STRING = 9\n"""\n',
    "shop/money.py": "import hashlib\n\n\ndef round_price(price, places=2):\n    return round(price, places)\n\n\n"
    "def round_weight(weight, places=4):\n    return round(weight, places)\n\n\n"
    "@staticmethod\ndef sign_order(order):\n    if not order:\n        raise ValueError(order)\n"
    "    return hashlib.sha256(order)\n\n\ndef format_price(price):\n    return str(round_price(price))\n\n\n"
    "def parse_price(text):\n    return float(text)\n",
    "shop/orders.py": "import httpx\nimport jinja2\n\nfrom shop import limits, money\n\nWRITE_TIMEOUT = 60\n"
    "limits.CHANGED_LATER = 8\n\n\ndef fetch_order(url):\n    for _ in range(limits.MAX_RETRIES):\n"
    "        money.parse_price(httpx.get(url).text)\n",
    "shop/refunds.py": "import sqlite3\n\nfrom shop.money import parse_price\n\n\n"
    "def refund_order(text, days=14):\n    return parse_price(text)\n",
    "shop/errors.py": "class ShopError(Exception):\n    pass\n\n\nclass StockError(ShopError):\n    pass\n\n\n"
    "class PriceError(ShopError):\n    pass\n",
    "tests/test_shop.py": "import pandas\n\nONLY_IN_TESTS = 12\n",
}
JAVASCRIPT = {
    "package.json": '{\n  "dependencies": {\n    "express": "^4.1.0"\n  },\n  "engines": {"node": ">=18"}\n}\n',
    "lib/app.js": "const express = require('express')\nconst { trimName } = require('./names')\n\n"
    "const maxSockets = 16\nconst IDLE_MS = 5000\n\nfunction startServer (port = 8080) {\n"
    "  return trimName(port)\n}\n",
    "lib/names.js": "function trimName (name) {\n  if (!name) {\n    throw new TypeError('name')\n  }\n}\n\n"
    "const checkName = (name) => {\n  throw new RangeError(name)\n}\n",
    "lib/cli.js": "const chalk = require('chalk')\n\nrequire('./names').trimName(process.argv[2])\n",
    "lib/queue.js": "const { maxSize } = require('other')\n\nfunction fillQueue () {\n  return maxSize\n}\n",
    "lib/pool.js": "const maxSize = 2048\nconst kDepth = 8\n",
    "lib/symbols.js": "module.exports = {\n  kDepth: Symbol('depth')\n}\n",
}
GO = {
    "go.mod": "module shop\n\ngo 1.21\n\nrequire github.com/spf13/cobra v1.8.0\n",
    "main.go": 'package main\n\nimport (\n\t"encoding/json"\n\t"github.com/spf13/cobra"\n)\n\n'
    "const (\n\tmaxRetries = 5\n\tbatchSize  = 200\n\tidleTime   = 5 * time.Second\n)\n\n"
    "func runShop() {\n\tloadStock()\n}\n",
    "stock.go": "package main\n\nfunc loadStock() {\n\treturn\n}\n\nfunc saveStock() {\n\treturn\n}\n",
    "web.go": "package main\n\nfunc serveShop() {\n\tloadStock()\n}\n",
}
RUST = {
    "Cargo.toml": '[package]\nrust-version = "1.70"\n\n[dependencies]\ntokio = "1"\n',
    "src/main.rs": "use clap::Parser;\nuse tokio::net;\n\nconst MAX_PEERS: usize = 32;\n"
    "pub const RETRY_MS: u64 = 1_500;\n\n#[inline]\nfn run_node() {\n    read_frame();\n}\n",
    "src/frame.rs": "pub fn read_frame() {\n    todo!()\n}\n\npub fn write_frame() {\n    todo!()\n}\n",
    "src/peer.rs": "pub fn greet_peer() {\n    read_frame();\n}\n",
}
C = {
    "pack.h": "#define BLOCK_SIZE 4096\n#define MAX_LEVEL 9\n#ifdef BIG\n#define SLOT_COUNT 8\n#else\n"
    "#define SLOT_COUNT 4\n#endif\nint read_block(void);\n",
    "io.c": "#include <zlib.h>\n\nint read_block(void)\n{\n    return 0;\n}\n\nint write_block(void)\n{\n"
    "    return 0;\n}\n",
    "pack.c": "static int pack_file(void)\n{\n    return read_block();\n}\n",
    "unpack.c": "int unpack_file(void) {\n    return read_block();\n}\n",
}
SAMPLES = {"python": PYTHON, "javascript": JAVASCRIPT, "go": GO, "rust": RUST, "c": C}
SAMPLES["mixed"] = {f"{name}/{path}": text for name, files in SAMPLES.items() for path, text in files.items()}
SAMPLES |= SMALL


@pytest.fixture
def write(tmp_path):
    def write(files, name="shop"):
        for path, content in files.items():
            file = tmp_path / name / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def shop(write):
    return write(PYTHON)


@pytest.fixture(params=SAMPLES)
def repository(request, write):
    return write(SAMPLES[request.param])
