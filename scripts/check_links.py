"""Check that every internal link of a built site resolves to a file, and to an anchor in it.

Usage: python scripts/check_links.py SITE_DIRECTORY
"""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup


def resolve_link(url_path: str, page_path: Path, site_directory: Path) -> Path:
    """Return the file that `url_path` refers to from the page at `page_path`."""
    if not url_path:
        return page_path
    base_directory = site_directory if url_path.startswith("/") else page_path.parent
    target = (base_directory / unquote(url_path).lstrip("/")).resolve()
    return target / "index.html" if target.is_dir() else target


def is_broken(link: str, page_path: Path, site_directory: Path, pages: Mapping[Path, BeautifulSoup]) -> bool:
    """Return whether `link`, on the page at `page_path`, is internal and has no target. `pages` is the parsed site."""
    url = urlsplit(link)
    if url.scheme or url.netloc:
        return False
    target = resolve_link(url.path, page_path, site_directory)
    if not target.is_file() or not target.is_relative_to(site_directory):
        return True
    return bool(url.fragment) and target in pages and not pages[target].find(id=unquote(url.fragment))


def check_links(site_directory: Path) -> Iterator[str]:
    """Yield an error for each broken link in `site_directory`, which must be an absolute path."""
    pages = {path: BeautifulSoup(path.read_bytes(), "html.parser") for path in sorted(site_directory.rglob("*.html"))}
    if not pages:
        yield f"{site_directory} holds no pages"
    for page_path, page in pages.items():
        links = {str(tag[attribute]) for attribute in ("href", "src") for tag in page.select(f"[{attribute}]")}
        for link in sorted(links):
            if is_broken(link, page_path, site_directory, pages):
                yield f"{page_path.relative_to(site_directory)}: broken link to {link}"


if __name__ == "__main__":
    sys.exit("\n".join(check_links(Path(sys.argv[1]).resolve())) or 0)
