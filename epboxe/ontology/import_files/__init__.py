"""Writers of the files that add new terms to an ontology: a ROBOT template, KGCL, OBO stanzas or SKOS.

The ontology itself is never written. An import file holds only the new terms, and refers to their parents by the
ontology's own IDs. A writer never changes a label: it escapes the text for its target tool, or refuses it.
"""
