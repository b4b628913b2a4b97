"""IDs for new terms: valid, in the ontology's own style, and not in use for anything else."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count

from epboxe.core.errors import EpboxeError
from epboxe.ontology.iris import IRI, OBO, compress_iri, expand_id, get_local_name
from epboxe.ontology.model import Ontology
from epboxe.ontology.rdf_writing import build_iri

_NUMBERED_ID = re.compile(r"(?P<stem>\D*|.*[:/#_][A-Za-z]*)(?P<digits>\d+)")
_LOCAL_NUMBERED_ID = re.compile(r"(?P<prefix>(?:[A-Za-z]\w*?)?)[:_]?(?P<digits>\d+)", re.ASCII)
_CURIE = re.compile(r"(?P<prefix>[A-Za-z][\w.-]*):(?P<local_id>[\w.-]+)")
_LOCAL_NAME = re.compile(r"[^\W\d][\w.-]*")
_PLACEHOLDER = re.compile(r"(?:tb[acd]|todo|ntr|new|none|null|na|unknown|pending|temp|tmp|x+)[\d:_.-]*", re.IGNORECASE)
_MIN_STEM_SHARE = 0.01  # a rarer stem is a typing error or another project's


class IdAllocator:
    """Checks requested IDs against `ontology`, and allocates free ones.

    Where most IDs are numbered, a new one takes the next number after the highest in use, or counts from `first_id`.
    Elsewhere the label ends the new ID. `base` is the namespace of a `first_id` that the ontology cannot resolve.
    """

    def __init__(self, ontology: Ontology, first_id: str | None = None, base: str | None = None) -> None:
        self._ontology = ontology
        self._used_keys = {self._make_key(used_id) for used_id in (*ontology.concepts, *ontology.reserved_ids)}
        native_ids = [
            concept.id
            for concept in ontology.concepts.values()
            if not concept.imported and (concept.iri or concept.id != ontology.get_label(concept.id))
        ]
        self._is_obo_style = any(ontology.get_iri(native_id).startswith(OBO) for native_id in native_ids)
        self._namespace = self._find_namespace(native_ids)
        self._learn_numbering(native_ids)
        # The stems by the prefix that people write: `oeo` for `http://openenergy-platform.org/ontology/oeo/OEO_`.
        self._stems_by_prefix = {
            get_local_name(stem.rstrip(":_")).casefold(): stem for stem, _ in reversed(self._stem_counts.most_common())
        }
        self._first_stem = self._start_numbering(first_id, base) if first_id else None

    def _make_key(self, concept_id: str) -> str:
        "Return the key that the CURIE and the IRI of one ID share."
        return compress_iri(self._ontology.get_iri(concept_id) or concept_id)

    def _find_namespace(self, native_ids: list[str]) -> str:
        "Return the most frequent start of `native_ids`, before the local name; empty for a table without IRIs."
        if self._ontology.kind == "table":
            native_ids = [native_id for native_id in native_ids if IRI.fullmatch(native_id)]
        namespaces = Counter(native_id.removesuffix(get_local_name(native_id)) for native_id in native_ids)
        return namespaces.most_common(1)[0][0] if namespaces else ""

    def _learn_numbering(self, native_ids: list[str]) -> None:
        "Set the stems, the digit count and the last number from `native_ids`, if most of them are numbered."
        matches = [match for native_id in native_ids if (match := _NUMBERED_ID.fullmatch(native_id))]
        if 2 * len(matches) <= len(native_ids):
            matches = []
        stem_counts = Counter(match["stem"] for match in matches)
        min_count = _MIN_STEM_SHARE * len(matches)
        self._stem_counts = Counter({stem: total for stem, total in stem_counts.items() if total >= min_count})
        self._digit_count = Counter(len(match["digits"]) for match in matches).most_common(1)[0][0] if matches else 0
        numbers = (int(match["digits"]) for match in matches if match["stem"] in self._stem_counts)
        self._last_number = max(numbers, default=0)

    def _start_numbering(self, first_id: str, base: str | None) -> str:
        "Make `first_id` the next ID, and return its stem."
        if not re.fullmatch(r"\S*\d", first_id):
            hint = "write one that ends in a number and has no space, like ENVO:03700001"
            raise EpboxeError(f"the first ID {first_id!r} is not valid: {hint}")
        resolved_id = self.resolve_id(first_id)
        kind = self._ontology.kind
        if resolved_id is None and (kind == "table" or (kind == "obo" and _CURIE.fullmatch(first_id))):
            resolved_id = first_id
        elif resolved_id is None and base and kind != "obo":
            resolved_id = build_iri(base, first_id)
        match = _NUMBERED_ID.fullmatch(resolved_id or "")
        if match is None:
            hint = "write it as the ontology writes its own IDs, or as a full IRI"
            raise EpboxeError(f"the first ID {first_id!r} has a prefix that the ontology does not use: {hint}")
        self._digit_count = len(match["digits"])
        self._last_number = int(match["digits"]) - 1
        return match["stem"]

    @property
    def follows_highest_id(self) -> bool:
        "Whether new IDs continue from the highest in use, which ignores any ID ranges of the editors."
        return self._first_stem is None and bool(self._stem_counts)

    def resolve_id(self, text: str) -> str | None:
        """Return the ID that a user's `text` stands for, as the ontology writes it.

        Returns None if `text` is no ID for this ontology, such as `TBD`, `NTR 12` or a row number.
        """
        if IRI.fullmatch(text):
            return compress_iri(text) if self._ontology.kind == "obo" else text
        if numbered_id := self._resolve_numbered_id(text):
            return numbered_id
        if _PLACEHOLDER.fullmatch(text):
            return None
        if match := _CURIE.fullmatch(text):
            return self._resolve_curie(text, match["prefix"])
        if _LOCAL_NAME.fullmatch(text) and not self._stem_counts:
            return self._namespace + text
        return None

    def _resolve_numbered_id(self, text: str) -> str | None:
        "Return the ID for `text` if it is a number after one of the ontology's stems, with any separator or case."
        match = _LOCAL_NUMBERED_ID.fullmatch(text)
        if match is None or match["prefix"].casefold() not in self._stems_by_prefix:
            return None
        stem = self._stems_by_prefix[match["prefix"].casefold()]
        is_row_number = bool(stem) and not match["prefix"] and len(match["digits"]) != self._digit_count
        return None if is_row_number else stem + match["digits"]

    def _resolve_curie(self, curie: str, prefix: str) -> str | None:
        "Return the ID for `curie`, unless its `prefix` would need a namespace that the ontology does not give."
        ontology = self._ontology
        is_known = prefix in ontology.prefixes or prefix + ":" == self._namespace
        is_known |= self._is_obo_style and bool(expand_id(curie))
        if ontology.kind == "table":
            return curie if is_known or not self._stem_counts else None
        if not is_known:
            return None
        return curie if ontology.kind == "obo" else ontology.get_iri(curie)

    def reserve_id(self, concept_id: str) -> bool:
        "Mark `concept_id` as used, and return whether it was free."
        key = self._make_key(concept_id)
        is_free = key not in self._used_keys
        self._used_keys.add(key)
        return is_free

    def allocate_id(self, label: str, parent_id: str) -> str:
        "Return and reserve a free ID for the term `label`, with the stem of `parent_id` if that is a native one."
        is_numbered = self._first_stem is not None or bool(self._stem_counts)
        candidates = self._generate_numbered_ids(parent_id) if is_numbered else self._generate_named_ids(label)
        return next(filter(self.reserve_id, candidates))

    def _generate_numbered_ids(self, parent_id: str) -> Iterator[str]:
        parent_match = _NUMBERED_ID.fullmatch(parent_id)
        if self._first_stem is not None:
            stem = self._first_stem
        elif parent_match and parent_match["stem"] in self._stem_counts:
            stem = parent_match["stem"]
        else:
            stem = self._stem_counts.most_common(1)[0][0]
        while True:
            self._last_number += 1
            yield f"{stem}{self._last_number:0{self._digit_count}}"

    def _generate_named_ids(self, label: str) -> Iterator[str]:
        for attempt in count(1):
            name = label if attempt == 1 else f"{label} {attempt}"
            if self._ontology.kind == "obo":
                yield self._namespace + re.sub(r"\W+", "_", name)
            elif self._namespace:
                yield build_iri(self._namespace, name.replace(" ", "_"))
            else:
                yield name
