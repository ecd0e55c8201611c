"""The live list of `pick`. Other people's text is always given to Textual as plain text."""
