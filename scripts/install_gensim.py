"""Install gensim into the running Python, from its source release. It takes a minute, and a C++ compiler.

gensim 4.4.0 has no wheel for Python 3.14 or later, and pip cannot build it: the release ships C files from a Cython
that is too old. So this generates them again. Delete the script when gensim has wheels.
"""

import re
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

VERSION = "4.4.0"


def run_pip(*arguments: str | Path) -> None:
    """Run this Python's pip with `arguments`."""
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def delete_matching_lines(path: Path, pattern: str) -> None:
    """Delete the lines of the file at `path` that match the regular expression `pattern`."""
    path.write_text(re.sub(rf"(?m)^.*{pattern}.*\n", "", path.read_text(encoding="utf-8")), encoding="utf-8")


def install_gensim(build_directory: Path) -> None:
    """Download the source release into `build_directory`, patch it and install it."""
    run_pip("install", "numpy", "Cython", "setuptools")
    run_pip(
        "download",
        "--no-deps",
        "--no-binary=gensim",
        "--no-build-isolation",
        "-d",
        build_directory,
        f"gensim=={VERSION}",
    )
    with tarfile.open(build_directory / f"gensim-{VERSION}.tar.gz") as archive:
        archive.extractall(build_directory)
    source_directory = build_directory / f"gensim-{VERSION}"
    for cython_path in source_directory.rglob("*.pyx"):
        for suffix in (".c", ".cpp"):
            cython_path.with_suffix(suffix).unlink(missing_ok=True)
    # The release lacks the Cython source of its edit distance, which word2vec does not use.
    delete_matching_lines(source_directory / "setup.py", "fastss")
    delete_matching_lines(source_directory / "gensim/similarities/__init__.py", "levenshtein")
    run_pip("install", "--no-build-isolation", source_directory)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        try:
            install_gensim(Path(temporary_directory))
        except subprocess.CalledProcessError:
            sys.exit("gensim did not build: install a C++ compiler and Python's headers, or take it from conda-forge")
