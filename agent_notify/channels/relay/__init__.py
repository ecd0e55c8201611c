"""The relay: machines report their waits to one desktop through an ntfy server, sealed."""
