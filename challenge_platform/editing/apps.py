from django.apps import AppConfig


class EditingConfig(AppConfig):
    name = "challenge_platform.editing"
    label = "bundles"  # stored databases know its tables and migrations by this name
