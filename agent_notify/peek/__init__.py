"""What a wait is about. It is read when it is asked for, and never stored."""
