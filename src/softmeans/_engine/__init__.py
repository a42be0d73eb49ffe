"""The driver: starts, restarts, acceleration, stopping and collapse, for any method and rows."""
