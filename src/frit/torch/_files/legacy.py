"""The format from before zip archives: three pickles that mark it, the object's, one of keys, and then the storages."""

import struct

MAGIC, VERSION = 0x1950A86A20F9469CFC6C, 1001
PREAMBLE = (
    MAGIC,
    VERSION,
    {"protocol_version": VERSION, "little_endian": True, "type_sizes": {"short": 2, "int": 4, "long": 4}},
)
LENGTH = struct.Struct("<q")  # in elements, before each storage
