"""Resolution of an import's IRI to a local file, through the XML catalogs that Protégé and the ODK write."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from xml.etree import ElementTree

from epboxe.core.errors import log
from epboxe.ontology.iris import XML_BASE

CATALOG_NAME = "catalog-v001.xml"


def _iter_entries(catalog_path: Path) -> Iterator[tuple[ElementTree.Element, str]]:
    """Yield each element of the catalog at `catalog_path`, in order, with the base URL of its relative paths."""
    stack = [(ElementTree.parse(catalog_path).getroot(), catalog_path.as_uri())]
    while stack:
        element, base_url = stack.pop()
        base_url = urljoin(base_url, element.get(XML_BASE, ""))
        yield element, base_url
        stack += [(child, base_url) for child in reversed(element)]


def _to_local_path(url: str) -> Path | None:
    """Return the path of `url` if it is a `file:` URL of this machine."""
    parts = urlsplit(url)
    return Path.from_uri(url) if parts.scheme == "file" and parts.netloc in ("", "localhost") else None


@dataclass
class ImportResolver:
    """The entries of the catalogs beside the files read so far. An earlier entry wins."""

    urls: dict[str, str] = field(default_factory=dict)  # from `uri` entries, by IRI
    url_prefixes: dict[str, str] = field(default_factory=dict)  # from `rewriteURI` entries, by the start of an IRI
    directories: set[Path] = field(default_factory=set)  # those searched for a catalog

    def add_catalog(self, directory: Path) -> None:
        """Add the entries of the catalog in `directory`, if there is one."""
        catalog_path = directory / CATALOG_NAME
        if directory in self.directories or not catalog_path.is_file():
            return
        self.directories.add(directory)
        try:
            for element, base_url in _iter_entries(catalog_path):
                entry = element.attrib
                if {"name", "uri"} <= entry.keys():
                    self.urls.setdefault(entry["name"], urljoin(base_url, entry["uri"]))
                elif {"uriStartString", "rewritePrefix"} <= entry.keys():
                    self.url_prefixes.setdefault(entry["uriStartString"], urljoin(base_url, entry["rewritePrefix"]))
        except (ElementTree.ParseError, OSError, ValueError, LookupError) as error:
            log.warning(f"{catalog_path} is not a readable XML catalog ({error}), so it resolves no import")

    def resolve_import(self, iri: str, importing_path: Path) -> Path | None:
        """Return the local path for the import `iri` of the file `importing_path`, or None if it is remote.

        An import that no catalog lists may itself be a relative path or a `file:` URL. The path need not exist.
        """
        start = max((start for start in self.url_prefixes if iri.startswith(start)), key=len, default=None)
        url = self.urls.get(iri) or (iri if start is None else self.url_prefixes[start] + iri.removeprefix(start))
        try:
            return _to_local_path(urljoin(importing_path.as_uri(), url))
        except ValueError:  # not a URL
            return None
