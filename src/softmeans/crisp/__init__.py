"""Methods that put each row in one cluster, and the SPSS workflow around k-means."""
