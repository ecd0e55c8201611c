"""The worker's two ends of the relay: `outbox` on a machine, and `listener` on its desktop."""
