"""What a stored run was computed with, and whether today's code would compute it the same way.

The provenance of a run has three parts:

- `version`: the method's entry in `methods.METHOD_VERSIONS`, which a developer raises when a change of logic alters
  the results.
- `settings`: the settings objects that the method runs with, defaults included.
- `files`: a hash of each trained model and word list in the package that the method reads.

A study records its own version and the provenance of each method that it uses. Nothing here imports torch, since
every table of results checks its runs.
"""

from epboxe.provenance.records import PROVENANCE_KEY, explain_outdated, get_run_provenance, get_study_provenance

__all__ = ["PROVENANCE_KEY", "explain_outdated", "get_run_provenance", "get_study_provenance"]
