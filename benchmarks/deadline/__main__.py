"""Deadline night on loopback: last byte to score, a burst of jobs, a rush of uploads and a large download.

python -m benchmarks.deadline [score] [burst] [rush] [download] [--setup embedded|postgresql|s3]

It needs curl, nginx for the download, and about 20 GB of disk, which it gives back.
"""

import argparse
import os

from benchmarks.scratch import SETUPS, scratch_site

PARTS = ["score", "burst", "rush", "download"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="part", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--setup", choices=SETUPS, default="embedded")
    parser.add_argument("--teams", type=int, default=60, help="in the rush")
    parser.add_argument("--gigabytes", type=float, default=4, help="of the download")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")

    with scratch_site(options.setup) as folder:
        from . import download, submitting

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
