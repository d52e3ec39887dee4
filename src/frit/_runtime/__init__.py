"""The devices, behind one interface: memory, launches and vendor libraries."""
