"""Evaluators that are installed for one test."""


def install(monkeypatch, folder, kind, target):
    """As pip would, for a package whose entry point `kind` is `target`, such as "module:Class"."""
    info = folder / f"{kind}-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {kind}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[challenge_platform.evaluators]\n{kind} = {target}\n")
    monkeypatch.syspath_prepend(folder)
