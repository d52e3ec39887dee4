"""What can go wrong between a kernel's compilation and its launch."""

from frit._compiler.language.errors import TritonError


class OutOfResources(TritonError):
    def __init__(self, required: int, limit: int, name: str) -> None:
        super().__init__(required, limit, name)
        self.required, self.limit, self.name = required, limit, name

    def __str__(self) -> str:
        return (
            f"out of resource: {self.name}. The kernel needs {self.required}, and the device's limit is {self.limit}; "
            "try smaller tiles, or a lower num_stages or num_warps"
        )


class AutotunerError(TritonError):
    pass
