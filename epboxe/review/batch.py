"""The requests for new terms of one run, and what the reviews so far have decided on them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from epboxe.core.terms import Decision, Term
from epboxe.ontology.labels import LabelIndex, is_same_label, make_bucket_key
from epboxe.ontology.model import Ontology
from epboxe.review.decisions import DecisionSet
from epboxe.text.match_keys import split_label_words

_REQUEST_KEY_PREFIX = "\0"  # no concept ID starts with it


@dataclass(eq=False)
class Request:
    "A requested term. It keeps its identity while reviews correct its definition, synonyms or ID."

    term: Term
    key: str  # its node in `RequestBatch.decisions`
    sense: str = ""  # numbers the meanings of a label that other requests or concepts have too
    is_listed: bool = False  # in the terms of this run, as opposed to only in a review
    is_confirmed_new: bool = False  # a reviewer accepted it although its name is in use
    existing_ids: list[str] = field(default_factory=list)  # the concepts that it already is
    former_ids: set[str] = field(default_factory=set)  # IDs by which an earlier round may refer to it
    reviewed_fields: set[str] = field(default_factory=set)  # the fields of `term` that a review supplied
    accepted_fields: set[str] = field(default_factory=set)  # those that an accepted row supplied
    # The cells of the reviewers' own columns, by column name and by the parent (label, ID) of their row.
    notes: dict[str, dict[tuple[str, str], str]] = field(default_factory=dict)


type Parent = str | Request  # a concept's ID, or another request


def format_reference(label: str, sense: str) -> str:
    "Return the text under `parent_id` that refers to a request with `label` and `sense`, and no usable ID."
    return f"{label} (sense {sense})" if sense else label


class RequestBatch:
    "The requests to place in `ontology`, in the order of their first mention, with the decisions on their parents."

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self.label_index = LabelIndex(ontology)
        self.requests: list[Request] = []
        self.decisions = DecisionSet(label_key=str, node_key=str)  # on request keys and concept IDs
        self.has_reviews = False
        self._requests_by_key: dict[str, Request] = {}
        self._requests_by_label = defaultdict[str, list[Request]](list)

    def add_request(self, term: Term, sense: str = "") -> Request:
        "Add a request for `term`. If others have its label, all of them get a distinct `sense`."
        request = Request(term, f"{_REQUEST_KEY_PREFIX}{len(self._requests_by_key)}", sense)
        self.requests.append(request)
        self._requests_by_key[request.key] = request
        self._requests_by_label[make_bucket_key(term.label)].append(request)
        homonyms = self.find_requests(term.label)
        if len(homonyms) > 1:
            for homonym in homonyms:
                self.assign_sense(homonym)
        return request

    def assign_sense(self, request: Request, start: int = 1) -> None:
        "Give `request`, unless it has one, the lowest sense from `start` that no request with its label has."
        used_senses = {homonym.sense for homonym in self.find_requests(request.term.label)}
        request.sense = request.sense or next(sense for sense in map(str, count(start)) if sense not in used_senses)

    def find_requests(self, label: str) -> list[Request]:
        "Return the requests whose label names the same term as `label`."
        candidates = self._requests_by_label.get(make_bucket_key(label), [])
        return [request for request in candidates if is_same_label(request.term.label, label)]

    def get_request(self, key: str) -> Request:
        "Return the request whose node in `decisions` is `key`."
        return self._requests_by_key[key]

    def get_parents(self, request: Request, *decisions: Decision) -> list[Parent]:
        "Return the parents that have one of `decisions` for `request`. A request that exists stands for its concept."
        parents: list[Parent] = []
        for key in self.decisions.get_hypernyms([request.key], *decisions):
            parent = self._requests_by_key.get(key)
            if parent is None:
                parents.append(key)
            else:
                parents.append(parent.existing_ids[0] if len(parent.existing_ids) == 1 else parent)
        return list(dict.fromkeys(parents))

    def get_excluded_parents(self, request: Request) -> list[Parent]:
        """Return what must not be proposed for `request`: the parents that were turned down, and its descendants.

        The question here is the direct parent, so rejecting `pond` leaves `melt pond` a candidate.
        """
        descendants = map(self.get_request, self.decisions.find_descendants([request.key])[1:])
        return [*self.get_parents(request, Decision.REJECTED, Decision.TOO_GENERAL), *descendants]

    @cached_property
    def _parents_by_words(self) -> dict[tuple[str, ...], list[Parent]]:
        parents_by_words = defaultdict[tuple[str, ...], list[Parent]](list)
        for term in map(self.ontology.get_term, self.ontology.get_live_ids()):
            for name in term.label, *term.synonyms:
                parents_by_words[tuple(split_label_words(name))].append(term.id)
        for request in self.requests:
            parents_by_words[tuple(split_label_words(request.term.label))].append(request)
        return parents_by_words

    def find_namesakes(self, request: Request) -> list[Parent]:
        """Return the other concepts and requests whose names have the same words as that of `request`.

        The ranker would take such a name for the head of the label, but `CO` is no kind of `Co`, nor is one meaning of
        `bank` a kind of another.
        """
        words = tuple(split_label_words(request.term.label))
        return [parent for parent in self._parents_by_words[words] if words and parent is not request]

    def is_accepted(self, request: Request) -> bool:
        "Return whether `request` has an accepted parent."
        return bool(self.decisions.get_hypernyms([request.key], Decision.ACCEPTED))

    def sort_accepted_requests(self) -> list[Request]:
        "Return the accepted requests in their order, except that each parent precedes its children."
        sorted_requests: dict[Request, None] = {}
        stack = [request for request in reversed(self.requests) if self.is_accepted(request)]
        while stack:
            parent_keys = self.decisions.get_hypernyms([stack[-1].key], Decision.ACCEPTED)
            parents = (self._requests_by_key.get(key) for key in parent_keys)
            pending = [parent for parent in parents if parent and self.is_accepted(parent)]
            pending = [parent for parent in pending if parent not in sorted_requests]
            if pending:
                stack += reversed(pending)
            else:
                sorted_requests[stack.pop()] = None
        return list(sorted_requests)

    def build_references(self) -> dict[Request, str]:
        "Return the `parent_id` of each request: its ID if that is unique, and otherwise its label and any sense."
        id_counts = Counter(request.term.id for request in self.requests)
        references = {}
        for request in self.requests:
            term = request.term
            is_unique = bool(term.id) and id_counts[term.id] == 1 and term.id not in self.ontology.concepts
            references[request] = term.id if is_unique else format_reference(term.label, request.sense)
        return references
