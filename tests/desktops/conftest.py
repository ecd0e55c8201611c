"""Run by `scripts/test --desktops`, which names each file. Other runs leave them out."""

collect_ignore_glob = ["test_*.py"]
