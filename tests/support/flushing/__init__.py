"""An app for one command: the `flush` with which Django empties the database after a test."""
