"""The table job on inputs beyond memory, a piece at a time, here or on a Dask cluster."""
