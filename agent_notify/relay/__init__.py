"""The relay: other machines report their waits to one desktop, through an ntfy server."""
