# Only other Cython modules use this one.
__pyx_capi__: dict[str, object]
