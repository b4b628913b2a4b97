"""The base layer: errors, progress bars, atomic files, the cache, worker pools and serialization."""
