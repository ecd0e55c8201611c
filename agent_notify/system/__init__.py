"""Questions for the operating system: processes, programs, git and presence."""
