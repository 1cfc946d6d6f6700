"""Ordinary small projects, written with no thought of what the trial needs."""

TODO = {
    "README.md": "# todo\n\nA tiny to-do list for the terminal.\n\n## Usage\n\n    python cli.py add milk\n",
    "config.yaml": "colour: true\nwidth: 72\n",
    "cli.py": "import sys\n\nimport storage\nfrom view import show\n\n\ndef main():\n    tasks = storage.load()\n"
    "    tasks.append(sys.argv[2])\n    storage.save(tasks)\n    show(tasks)\n",
    "storage.py": "import json\n\nFILE = 'tasks.json'\n\n\ndef load():\n    with open(FILE) as file:\n"
    "        return json.load(file)\n\n\ndef save(tasks):\n    json.dump(tasks, open(FILE, 'w'))\n",
    "view.py": "def show(tasks):\n    for task in tasks:\n        print(task)\n",
}
NO_README = {
    "weather/__init__.py": "",
    "weather/api.py": "import requests\n\nTIMEOUT = 10\n\n\ndef fetch(city):\n"
    "    return requests.get(city, timeout=TIMEOUT).json()\n",
    "weather/units.py": "def celsius(kelvin):\n    return kelvin - 273.15\n",
    "weather/report.py": "import json\n\nfrom .api import fetch\nfrom .units import celsius\n\n\n"
    "def summary(city):\n    return celsius(fetch(city))\n",
    "weather/alerts.py": "from . import api\n\n\ndef warn(city):\n    return api.fetch(city)\n",
}
ONE_SCRIPT = {
    "backup.py": "import argparse\nimport subprocess\n\nKEEP = 7\n\n\ndef archive(path):\n"
    "    subprocess.run(['tar', 'cf', path])\n\n\ndef prune(folder):\n    return sorted(folder)[:-KEEP]\n\n\n"
    "parser = argparse.ArgumentParser()\nparser.add_argument('--level', type=int, default=6)\n",
}
NODE = {
    "README.md": "# notes\n",
    "package.json": '{\n  "name": "notes",\n  "dependencies": {\n    "express": "^4.18.2"\n  }\n}\n',
    "server.js": "const express = require('express');\nconst store = require('./store');\n\nconst PORT = 3000;\n"
    "express().get('/', (req, res) => res.json(store.list('a'))).listen(PORT);\n",
    "store.js": "const fs = require('node:fs');\n\nfunction list(user) {\n"
    "  return fs.readFileSync('notes.json')[user];\n}\n\nmodule.exports = { list };\n",
}
RUBY = {
    "settings.yml": "workers: 4\n",
    "lib/mailer.rb": "require 'json'\n\nRETRIES = 3\n\nclass Mailer\n"
    "  def deliver(text)\n    JSON.dump(text)\n  end\nend\n",
    "lib/outbox.rb": "class Outbox\n  def push(item)\n    @all << item\n  end\nend\n",
}
JAVA = {
    "app.properties": "server.port=8080\n",
    "src/Bank.java": "public class Bank {\n    private static final int LIMIT = 500;\n\n"
    "    public void deposit(int amount) {\n        total += amount;\n    }\n}\n",
    "src/Ledger.java": "public class Ledger {\n    public void record(String entry) {\n"
    "        all.add(entry);\n    }\n}\n",
}
CSHARP = {
    "appsettings.json": '{\n  "PoolSize": 20\n}\n',
    "Cart.cs": "public class Cart\n{\n    private const int MaxItems = 40;\n\n    public void Insert(string name)\n"
    "    {\n        all.Add(name);\n    }\n}\n",
    "Till.cs": "public class Till\n{\n    public int Charge(int cents)\n    {\n        return cents;\n    }\n}\n",
}
PHP = {
    "config.ini": "[site]\nper_page = 25\n",
    "posts.php": "<?php\n\nconst EXCERPT_LENGTH = 200;\n\nfunction excerpt($text) {\n    return $text;\n}\n",
    "users.php": "<?php\n\nfunction greet($name) {\n    return $name;\n}\n",
}
SMALL = {
    "todo": TODO,
    "no-readme": NO_README,
    "one-script": ONE_SCRIPT,
    "node": NODE,
    "ruby": RUBY,
    "java": JAVA,
    "csharp": CSHARP,
    "php": PHP,
}
