"""What every other settings module starts from."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import environ

env = environ.Env()

DATA_DIR = Path(env.str("DATA_DIR", default="data")).resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
SITE_URL: str = env.str("SITE_URL", default="http://127.0.0.1:8000").rstrip("/")
SITE_NAME: str = env.str("SITE_NAME", default="Challenge Platform")


def data_folder(name: str) -> Path:
    (DATA_DIR / name).mkdir(mode=0o700, exist_ok=True)
    return DATA_DIR / name


def generated_secret_key() -> str:
    path = DATA_DIR / "secret_key"
    if not path.exists():
        # Linking is atomic, so processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=DATA_DIR) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            path.hardlink_to(draft.name)
    return path.read_text()


SECRET_KEY: str = env.str("SECRET_KEY", default="") or generated_secret_key()
PROXY_COUNT: int = env.int("PROXY_COUNT", default=0)
