"""`run` and `wrap`. One stays beside each command for as long as that runs: keep them lean."""
