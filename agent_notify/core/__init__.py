"""The rules, and the words that every layer shares. Nothing here reads a clock or a file."""
