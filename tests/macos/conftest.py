"""Run by GitHub's workflow, which names the file. Other runs leave it out."""

collect_ignore_glob = ["test_*.py"]
