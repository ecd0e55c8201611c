"""What reading the settings loads, seen in a new interpreter."""

import sys


def test_no_file_means_the_defaults_and_loads_no_parser(home):
    code = (
        "import pathlib, sys; from agent_notify import config;"
        "found = config.load(pathlib.Path('none.toml'));"
        "print(found.settings() == config.Settings(), found.problems,"
        " {'tomllib', 'tomlkit', 'filelock'} & set(sys.modules))"
    )
    assert home.call(sys.executable, "-c", code).stdout.strip() == "True [] set()"
