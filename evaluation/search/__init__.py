"""The search of a file for what teams must not get: patients' identities, and a reference's truth."""
