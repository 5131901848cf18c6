"""A database backend: PostgreSQL through a pool. Django has one only for psycopg 3."""
