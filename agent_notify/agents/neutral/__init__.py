"""Any other agent or script: it sends the neutral event, and needs no setup."""
