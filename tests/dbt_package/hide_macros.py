"""Run this after adding or removing a macro: dbt can hide macros from its docs only one by one."""

import re
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
FILE = ROOT / "dbt_package/macros/internal.yml"


def properties():
    folders = yaml.safe_load((ROOT / "dbt_project.yml").read_text())["macro-paths"]
    source = "".join(path.read_text("utf-8") for folder in folders for path in (ROOT / folder).rglob("*.sql"))
    public = {macro["name"] for macro in yaml.safe_load(FILE.with_name("properties.yml").read_text())["macros"]}
    internal = sorted(set(re.findall(r"{%-? *macro (\w+)", source)) - public)
    entries = "".join(f"  - {{name: {name}, config: {{docs: {{show: false}}}}}}\n" for name in internal)
    return f"# Keeps internal macros out of dbt docs. Written by tests/dbt_package/hide_macros.py.\nmacros:\n{entries}"


if __name__ == "__main__":
    FILE.write_text(properties())
