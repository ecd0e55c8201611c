"""The commands. Only this package imports Typer and Rich."""
