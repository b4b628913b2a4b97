"""The paper's section 3: extended patterns, boxes and their fusion."""
