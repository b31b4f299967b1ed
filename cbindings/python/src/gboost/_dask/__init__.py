"""Dask frames and arrays. Imported only once one of them has been given."""
