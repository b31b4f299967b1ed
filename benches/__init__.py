"""The side-by-side benchmark. Run it with `make bench`."""
