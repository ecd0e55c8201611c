"""What goes over the user's own ssh, and never through the relay. The worker imports none of it."""
