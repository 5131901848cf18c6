from tests.support.stores import bucket, seaweed, storage  # noqa: F401
