"""What every other settings module starts from."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import environ
from django.core.exceptions import ImproperlyConfigured

env = environ.Env()

DATA_DIR = Path(env.str("DATA_DIR", default="data")).resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
SECRET_KEY_FILE = DATA_DIR / "secret_key"
SITE_URL: str = env.str("SITE_URL", default="http://127.0.0.1:8000").rstrip("/")
SITE_NAME: str = env.str("SITE_NAME", default="Challenge Platform")


def data_folder(name: str) -> Path:
    (DATA_DIR / name).mkdir(mode=0o700, exist_ok=True)
    return DATA_DIR / name


def required(name: str, by: str) -> str:
    if value := env.str(name, default=""):
        return value
    raise ImproperlyConfigured(f"{by} is set, so {name} must be set too.")


def generated_secret_key() -> str:
    path = SECRET_KEY_FILE
    if not path.exists():
        # Linking is atomic, so processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=DATA_DIR) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    return path.read_text().strip()


SECRET_KEY: str = env.str("SECRET_KEY", default="") or generated_secret_key()
# The web server does not speak TLS, so an https address means that there is a proxy.
PROXY_COUNT: int = env.int("PROXY_COUNT", default=int(SITE_URL.startswith("https://")))
