"""The sections of the report. Each function takes a `Study`, and yields nothing where it does not apply."""
