import gc

# Numba's compiler makes millions of objects, and searching them for garbage slows the tests by 6%.
gc.set_threshold(100_000, 20, 50)
