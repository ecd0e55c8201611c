"""Any other agent or script: it sends the neutral event, and needs no wiring or evidence."""
