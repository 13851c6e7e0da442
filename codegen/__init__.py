"""Build-time code generation: from the table of OpenWire types to Cython and type stubs."""
