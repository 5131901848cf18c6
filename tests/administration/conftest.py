from tests.support.people import outbox_and_quick_passwords  # noqa: F401
