"""A taxonomy as one self-contained HTML page, in which a reader can fold the tree, search it and read the evidence.

The whole tree is in the markup, so it can be read and printed without JavaScript. All text is escaped, and the page's
content security policy allows only its own script and style sheet, and no request.
"""

import base64
import hashlib
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from string import Template

from epboxe.core.terms import is_entity
from epboxe.exports import escape_control_characters
from epboxe.ontology.taxonomy import ROOT, EdgeBasis, EdgeEvidence, Taxonomy

_LOW_PROBABILITY = 0.5
_BASIS_DESCRIPTIONS = {
    EdgeBasis.STATED: "The documents state it",
    EdgeBasis.HEAD_NOUN: "The parent is the term’s head noun",
    EdgeBasis.INFERRED: "Inferred; no sentence was found that states it",
}


def _escape_text(text: str) -> str:
    return escape(escape_control_characters(text))


def _format_element(tag: str, class_name: str, text: str) -> str:
    return f'<{tag} class="{class_name}">{_escape_text(text)}</{tag}>'


def _format_quotation(evidence: EdgeEvidence) -> str:
    """Return the sentence of `evidence` with its spans in bold, and its source."""
    parts, position = [], 0
    for start, end in sorted(evidence.spans):
        if start >= position:
            parts += [_escape_text(evidence.sentence[position:start])]
            parts += [f"<b>{_escape_text(evidence.sentence[start:end])}</b>"]
            position = end
    parts.append(_escape_text(evidence.sentence[position:]))
    return f'<blockquote dir="auto">{"".join(parts)}</blockquote>{_format_element("p", "source", evidence.source)}'


def _iter_details(taxonomy: Taxonomy, index: int) -> Iterator[str]:
    """Yield the paragraphs that open under the term at `index`."""
    term, evidence = taxonomy.terms[index], taxonomy.evidence.get(index)
    if evidence:
        edge = f"{term.label} → {taxonomy.terms[taxonomy.parents[index]].label}"
        is_usage = evidence.sentence and evidence.basis is not EdgeBasis.STATED
        ending = ". The documents use the term so:" if is_usage else "."
        yield _format_element("p", "basis", f"{edge}. {_BASIS_DESCRIPTIONS[evidence.basis]}{ending}")
        if evidence.sentence:
            yield _format_quotation(evidence)
    fields = {
        "Definition": "" if evidence and term.definition in evidence.sentence else term.definition,
        "Also under": ", ".join(taxonomy.terms[parent].label for parent in taxonomy.further.get(index, ())),
        "ID": term.id,
    }
    for name, value in fields.items():
        if value:
            yield f'<p><span class="field">{name}:</span> {_escape_text(value)}</p>'


def _iter_heading_parts(taxonomy: Taxonomy, index: int, descendant_count: int) -> Iterator[str]:
    """Yield the label of the term at `index` and the short notes beside it."""
    term = taxonomy.terms[index]
    yield _format_element("bdi", "name label entity" if is_entity(term) else "name label", term.label)
    if term.synonyms:
        yield _format_element("bdi", "name synonyms", ", ".join(term.synonyms))
    if descendant_count:
        yield f'<span class="count" title="terms below it">{descendant_count:,}</span>'
    if taxonomy.probabilities and index in taxonomy.probabilities:
        probability = taxonomy.probabilities[index]
        class_name = "probability low" if probability < _LOW_PROBABILITY else "probability"
        yield f'<span class="{class_name}" title="probability of the edge">{probability:.0%}</span>'
    if index in taxonomy.evidence and taxonomy.evidence[index].basis is EdgeBasis.STATED:
        yield _format_element("span", "badge", EdgeBasis.STATED)
    if taxonomy.added and index in taxonomy.added:
        yield _format_element("span", "badge", "added")


def _format_row(taxonomy: Taxonomy, index: int, descendant_count: int) -> str:
    heading = " ".join(_iter_heading_parts(taxonomy, index, descendant_count))
    if details := "".join(_iter_details(taxonomy, index)):
        body = f'<details><summary class="heading">{heading}</summary><div class="evidence">{details}</div></details>'
    else:
        body = f'<div class="heading" tabindex="0">{heading}</div>'
    button = ""
    if descendant_count:
        name = _escape_text(f"Terms under {taxonomy.terms[index].label}")
        button = f'<button class="fold" type="button" tabindex="-1" aria-expanded="true" aria-label="{name}"></button>'
    return f'<div class="row">{button}{body}</div>'


def _iter_items(taxonomy: Taxonomy) -> Iterator[str]:
    """Yield the nested list items of `taxonomy`. Roots that have no children come last, under a heading."""
    counts = taxonomy.count_descendants()
    roots = taxonomy.children[ROOT]
    unplaced_roots = [root for root in roots if not counts[root]] if any(counts) else []
    stack: list[int | str] = []  # a string is markup
    if unplaced_roots:
        stack += ["</ul></section>", *reversed(unplaced_roots)]
        stack.append('<section><h2>Terms without a parent</h2><ul class="tree">')
    placed_roots = [root for root in roots if counts[root]] or roots
    stack += ["</ul></section>", *reversed(placed_roots), '<section><ul class="tree">']
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            yield item
            continue
        yield f"<li>{_format_row(taxonomy, item, counts[item])}"
        children = taxonomy.children[item]
        stack += ["</ul></li>", *reversed(children), "<ul>"] if children else ["</li>"]


def _format_hash_source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def to_html(taxonomy: Taxonomy, title: str = "Taxonomy", language: str = "en") -> str:
    """Return `taxonomy` as an HTML document with the heading `title`; `language` is the tag of its labels."""
    template, style, script = (
        files(__name__).joinpath(name).read_text("utf-8") for name in ("page.html", "page.css", "page.js")
    )
    edge_count = sum(parent != ROOT for parent in taxonomy.parents)
    summary = f"Terms: {len(taxonomy.terms):,}. With a parent: {edge_count:,}."
    if taxonomy.evidence:
        stated_count = sum(evidence.basis is EdgeBasis.STATED for evidence in taxonomy.evidence.values())
        summary += f" Stated in the documents: {stated_count:,}."
    if taxonomy.probabilities:
        summary += " A percentage is the estimated probability of the edge to the parent."
    return Template(template).substitute(
        title=_escape_text(title),
        language=_escape_text(language),
        summary=summary,
        tree="\n".join(_iter_items(taxonomy)),
        style=style,
        script=script,
        style_hash=_format_hash_source(style),
        script_hash=_format_hash_source(script),
    )
