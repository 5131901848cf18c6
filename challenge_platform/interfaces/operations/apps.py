from django.apps import AppConfig
from django.core.checks import register


class OperationsConfig(AppConfig):
    name = "challenge_platform.interfaces.operations"

    def ready(self) -> None:
        from .checks import broken_settings, risky_settings

        register(broken_settings, "deployment")
        register(risky_settings, "deployment", deploy=True)
