"""Deadline night on loopback: last byte to score, a burst of jobs, a rush of uploads and a large download.

python -m benchmarks.deadline [score] [burst] [rush] [download] [--setup embedded|postgresql|s3]

It needs curl, nginx for the download, and about 20 GB of disk, which it gives back.
"""

import argparse
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import django

from tests.support import servers

PARTS = ["score", "burst", "rush", "download"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="part", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--setup", choices=["embedded", "postgresql", "s3"], default="embedded")
    parser.add_argument("--teams", type=int, default=60, help="in the rush")
    parser.add_argument("--gigabytes", type=float, default=4, help="of the download")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="challenge-platform-bench-")))
        for name in ("DATABASE_URL", "REDIS_URL", "S3_BUCKET", "EMAIL_URL", "SITE_URL", "DOWNLOADS"):
            os.environ.pop(name, None)  # never the developer's own site
        os.environ.update(DATA_DIR=str(folder / "data"), DJANGO_SETTINGS_MODULE="challenge_platform.settings")
        if options.setup != "embedded":
            os.environ["DATABASE_URL"] = stack.enter_context(servers.Postgres()).url
            os.environ["REDIS_URL"] = stack.enter_context(servers.Redis()).url
        if options.setup == "s3":
            os.environ.update(stack.enter_context(servers.Seaweed()).new_bucket())
        django.setup()
        from challenge_platform.cli.site import migrate

        from . import download, submitting

        migrate()
        print(f"{options.setup}, load average {os.getloadavg()[0]:.1f}", flush=True)
        run = {
            "score": lambda: submitting.last_byte_to_score(folder),
            "burst": submitting.burst,
            "rush": lambda: submitting.rush(folder, options.teams),
            "download": lambda: download.against_nginx(folder, int(options.gigabytes * 10**9)),
        }
        for part in options.parts or PARTS:
            run[part]()


if __name__ == "__main__":
    main()
