"""The background process that holds, delivers and withdraws."""
