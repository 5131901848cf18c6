"""What any site needs, and what knows nothing of challenges."""
