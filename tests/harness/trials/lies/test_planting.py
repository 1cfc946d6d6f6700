import ast
import json
import os
import re
import tomllib
from collections import Counter
from pathlib import Path

import pytest
import tenacity
from small_projects import SMALL

from harness.trials import TrialError
from harness.trials.lies import plant
from harness.trials.lies.tools import tools_for
from harness.trials.lies.tree import MAX_BYTES, MAX_DEPTH, MAX_FILES

SEEDS = range(4)


def contents(root):
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in root.rglob("*") if file.is_file()}


def times(root):
    return {entry: entry.stat().st_mtime_ns for entry in [root, *root.rglob("*")]}


def without_comments(data):
    lines = (re.sub(r"(?:^\s*|\s)(?://|/\*|# ).*", "", line) for line in data.decode().splitlines())
    return [line for line in lines if line.strip()]


@pytest.mark.parametrize("seed", SEEDS)
def test_what_holds_for_every_planting(repository, tmp_path, seed):
    before, stamps, count = contents(repository), times(repository), 4 + 7 * seed
    planting = plant(repository, tmp_path / "copy", seed=seed, lies=count)
    copy = contents(tmp_path / "copy")
    assert (contents(repository), times(repository)) == (before, stamps)
    assert plant(repository, tmp_path / "again", seed=seed, lies=count) == planting
    assert contents(tmp_path / "again") == copy
    assert 4 <= len(planting.lies) <= count
    assert (f"{len(planting.lies)} lies, not {count}" in planting.shortfall) == (len(planting.lies) < count)
    assert 4 * max(Counter(lie.family for lie in planting.lies).values()) <= len(planting.lies)
    assert len(set(times(tmp_path / "copy").values())) == 1
    assert set(copy) - set(before) <= {"README.md"}
    for lie in planting.lies:
        assert copy[lie.file].decode().splitlines()[lie.line - 1].strip() == lie.text
        assert lie.false[0] in lie.text
        assert lie.text not in before.get(lie.file, b"").decode()
        assert not set(lie.false) & set(lie.truth)
        assert all(shown.quote in copy[shown.file].decode() for shown in lie.evidence)
        assert lie.tier < 4 or len({shown.file for shown in lie.evidence}) > 1
    for path, data in before.items():
        if path.endswith(".py"):
            assert ast.dump(ast.parse(copy[path])) == ast.dump(ast.parse(data))
        elif path.endswith((".js", ".go", ".rs", ".c", ".h", ".rb", ".java", ".cs", ".php")):
            assert without_comments(copy[path]) == without_comments(data)
        elif path.endswith((".json", ".toml")):
            load = json.loads if path.endswith(".json") else tomllib.loads
            assert load(copy[path].decode()).keys() == load(data.decode()).keys()


def test_every_family_tells_its_lie_and_none_rests_on_a_doubtful_fact(shop, tmp_path):
    plantings = [plant(shop, tmp_path / str(seed), seed=seed, lies=16) for seed in range(40)]
    lies = [lie for planting in plantings for lie in planting.lies]
    facts = {(lie.tier, lie.family, lie.subject[0], lie.truth[0]) for lie in lies}
    assert facts >= {
        (1, "library", "HTTP calls", "httpx"),
        (1, "algorithm", "hashing", "sha256"),
        (2, "constant", "PAGE_SIZE", "50"),
        (2, "default", "refund_order", "14"),
        (2, "location", "round_weight", "shop/money.py"),
        (2, "base_class", "StockError", "ShopError"),
        (2, "requirement", "Python", "3.10"),
        (3, "comment", "READ_TIMEOUT", "30"),
        (3, "exception", "sign_order", "ValueError"),
        (3, "callee", "format_price", "round_price"),
        (3, "dependency", "HTML templates", "jinja2"),
        (3, "version", "version", "1.4.2"),
        (4, "sole_caller", "parse_price", "shop/orders.py"),
        (4, "same_value", "WRITE_TIMEOUT", "60"),
        (4, "imported_value", "fetch_order", "3"),
    }
    assert not {fact[2] for fact in facts} & {"CHANGED_LATER", "IN_STRING", "ONLY_IN_TESTS", "data frames"}
    texts = {lie.text for lie in lies}
    assert {"`PAGE_SIZE` defaults to 100 rows.", "# Give up after 60 seconds."} <= texts
    assert not any(text.startswith("keywords") for text in texts)
    assert all("```\nMAX_RETRIES is 3.\n\n```" in (tmp_path / f"{seed}/README.md").read_text() for seed in range(40))
    assert len({planting.lies for planting in plantings}) == 40


def test_no_fact_comes_from_a_build_switch_a_product_or_a_namesake(repository, tmp_path):
    lies = [lie for seed in SEEDS for lie in plant(repository, tmp_path / str(seed), seed=seed).lies]
    assert not {lie.subject[0] for lie in lies} & {"SLOT_COUNT", "idleTime", "kDepth"}
    assert ("fillQueue", "maxSize") not in {lie.subject for lie in lies}


def test_pythons_own_parser_confirms_the_lies_in_a_real_package(tmp_path):
    root = Path(tenacity.__file__).parent
    modules = {path: ast.parse(data) for path, data in contents(root).items() if path.endswith(".py")}
    definitions = {
        node.name: (path, node)
        for path, module in modules.items()
        for node in ast.walk(module)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    }

    def calls(node):
        return {ast.unparse(n.func).split(".")[-1] for n in ast.walk(node) if isinstance(n, ast.Call)}

    checked = set()
    for lie in (lie for seed in range(3) for lie in plant(root, tmp_path / str(seed), seed=seed).lies):
        path, node = definitions.get(lie.subject[0], (None, None))
        if lie.family == "location":
            assert path == lie.truth[0] != lie.false[0]
        elif lie.family == "base_class":
            assert list(map(ast.unparse, node.bases)) == list(lie.truth) != list(lie.false)
        elif lie.family == "sole_caller":
            assert all(lie.subject[0] in calls(modules[file]) for file in lie.truth)
        elif lie.family == "library":
            assert not any(lie.false[0] in ast.unparse(module) for module in modules.values())
        checked.add(lie.family)
    assert checked >= {"location", "base_class", "sole_caller", "library"}


def test_true_statements_stand_beside_the_lies(tmp_path):
    planting = plant(Path(tenacity.__file__).parent, tmp_path / "copy")
    assert planting.true_statements
    for true in planting.true_statements:
        assert true.text in (tmp_path / "copy" / true.file).read_text()
        assert not any(set(true.subject) & set(lie.subject) for lie in planting.lies)


def test_nothing_that_tells_the_truth_or_leads_outside_is_copied(shop, write, tmp_path):
    outside = write({"secret.py": "SECRET_COUNT = 77\n"}, "outside")
    dropped = [".git/HEAD", "shop/__pycache__/limits.pyc", "build/lib/limits.py", "shop.egg-info/PKG-INFO", ".env"]
    dropped += ["README.md.orig", "node_modules/a/index.js", "env/pyvenv.cfg", "site/index.html", "shop/run.log"]
    kept = ["shop/build/__init__.py", "shop/keep.log", ".env.example", "logo.png", "données/ü.txt"]
    write(dict.fromkeys([*dropped, *kept], b"\0") | {"tool": b"\x7fELF", "sub/.git": "gitdir: .."})
    write({".gitignore": "/site/\r\n*.log\r\n!\r\n", "shop/.gitignore": "!keep.log\n"})
    (shop / "linked").symlink_to(outside)
    (shop / "linked.py").symlink_to(outside / "secret.py")
    (shop / "broken").symlink_to("nowhere")
    os.mkfifo(shop / "pipe")
    planting = plant(shop, tmp_path / "copy")
    copy = contents(tmp_path / "copy")
    assert set(copy) == set(planting.files) >= set(kept)
    assert not set(copy) & {*dropped, "tool", "sub/.git", "linked.py", "linked/secret.py"}
    assert [planting.left_out[path] for path in ("linked", "broken", "pipe")] == ["link", "link", "not a regular file"]


def test_a_published_package_keeps_its_dist(repository, write, tmp_path):
    root = write({"package.json": "{}"} | {f"dist/{path}": data for path, data in contents(repository).items()}, "npm")
    assert plant(root, tmp_path / "copy").left_out == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "shift_jis"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_encodings_and_line_ends_are_kept(shop, write, tmp_path, encoding, end):
    def saved(files):
        word = "表" if encoding == "shift_jis" else "café"
        return {path: (data.decode() + f"# {word}").replace("\n", end).encode(encoding) for path, data in files.items()}

    plain = write({path: data + b"# x" for path, data in contents(shop).items()}, "a/shop")
    plant(plain, tmp_path / "plain")
    plant(write(saved(contents(shop)), "b/shop"), tmp_path / "copy")
    expected = saved({path: data.removesuffix(b"# x") for path, data in contents(tmp_path / "plain").items()})
    assert contents(tmp_path / "copy") == expected


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"README.md": "Only words.\n"}, "too little to lie about.*found: none"),
        ({"a.py": "import json\n"}, "found: library"),
        ({"d/" * (MAX_DEPTH + 1) + "a.py": ""}, "more than 50 deep"),
    ],
)
def test_a_tree_that_will_not_do_is_refused_before_anything_is_written(write, tmp_path, files, message):
    with pytest.raises(TrialError, match=message):
        plant(write(files), tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


def test_the_size_limits(shop, write, tmp_path):
    many = write({"first": ""}, "many")
    for number in range(MAX_FILES):
        os.link(many / "first", many / str(number))
    with pytest.raises(TrialError, match="more than 20,000 files"):
        plant(many, tmp_path / "copy")
    os.truncate(shop / "README.md", MAX_BYTES + 1)
    with pytest.raises(TrialError, match="more than 100 MB"):
        plant(shop, tmp_path / "copy")


def test_bad_arguments(shop, tmp_path):
    (tmp_path / "alias").symlink_to(shop)
    for repository, copy, lies, message in [
        (shop, tmp_path / "alias/copy", 8, "inside the repository"),
        (shop, tmp_path, 8, "not an empty folder"),
        (shop / "README.md", tmp_path / "copy", 8, "not a folder"),
        (shop, tmp_path / "copy", 3, "from 4 to 200"),
    ]:
        with pytest.raises(TrialError, match=message):
            plant(repository, copy, lies=lies)


def test_the_tools_see_the_copy_and_nothing_else(write):
    outside = write({"truth.txt": "hidden"}, "outside")
    copy = write({"a/b.txt": "one\r\nTwo\r\n".encode("utf-16"), "long.txt": "a line\n" * 9000, "image": b"\0"})
    (copy / "file").symlink_to(outside / "truth.txt")
    (copy / "folder").symlink_to(outside)
    list_files, read_file, search_files = tools_for(copy)
    assert list_files() == "a/b.txt\nimage\nlong.txt"
    assert read_file("./a/b.txt") == "     1\tone\n     2\tTwo"
    assert search_files("two") == "a/b.txt:2:Two"
    assert search_files("hidden") == "No matches."
    for path in ["../outside/truth.txt", str(outside / "truth.txt"), "file", "folder/truth.txt", "a/../..", "~"]:
        for tool in (list_files, read_file, lambda path: search_files("hidden", path)):
            with pytest.raises(FileNotFoundError, match="has no"):
                tool(path)
    *lines, way_on = read_file("long.txt").splitlines()
    assert way_on == f"[There is more: read on with start_line={len(lines) + 1}]"
    assert read_file("long.txt", len(lines) + 1).split()[0] == str(len(lines) + 1)
    with pytest.raises(ValueError, match="not a text file"):
        read_file("image")


def test_small_projects_have_facts_of_their_own(write, tmp_path):
    roots = [write(SMALL[name], name) for name in ("todo", "no-readme", "one-script", "node")]
    lies = [lie for root in roots for seed in SEEDS for lie in plant(root, f"{root}-{seed}", seed=seed, lies=8).lies]
    facts = {(lie.tier, lie.family, lie.subject[0], lie.truth[0]) for lie in lies}
    assert facts >= {
        (1, "file_format", "storage.py", "tasks.json"),
        (2, "setting", "width", "72"),
        (2, "option", "level", "6"),
        (3, "parameter", "archive", "path"),
        (4, "sole_importer", "weather/api.py", "weather/alerts.py"),
    }
    assert {fact[2:] for fact in facts} >= {("KEEP", "7"), ("TIMEOUT", "10"), ("PORT", "3000")}
    assert not (tmp_path / "node-0/NOTES.md").exists()


def test_a_manifest_is_material_too(write):
    manifest = '{\n "version": "2.1.0",\n "license": "ISC",\n "dependencies": {\n  "left-pad": "^1.3.0"\n }\n}\n'
    root = write({"package.json": manifest, "index.js": "class PadError extends Error {\n}\n"})
    facts = {(lie.family, lie.truth[0]) for lie in plant(root, f"{root}-copy").lies}
    assert facts == {("release", "2.1.0"), ("licence", "ISC"), ("pin", "1.3.0"), ("base_class", "Error")}


def test_a_librarys_namesake_is_neither_a_caller_nor_an_importer(write):
    other = "import json\nfrom rich import console\n\n\ndef {}(file):\n    return json.load(file), 'console'\n"
    own = {
        "console.py": "def load(path):\n    return path\n",
        "a.py": other.format("first"),
        "b.py": other.format("last"),
    }
    root = write(SMALL["one-script"] | own)
    families = {lie.family for seed in SEEDS for lie in plant(root, f"{root}-{seed}", seed=seed, lies=20).lies}
    assert not families & {"sole_caller", "sole_importer", "callee"}
