"""Setting a challenge up and changing it. Pages, API and bundle import all write through these services."""
