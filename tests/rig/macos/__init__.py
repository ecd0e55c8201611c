"""A simulated Mac. It follows the source and manuals of what it stands for, and is no Mac.

`python/` makes our own processes see macOS, and `programs/` has the stand-ins for its programs.
The agents, tmux, ssh and pytest itself stay Linux programs.
"""
